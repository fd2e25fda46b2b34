import numpy as np
import pytest
from PIL import Image

from acci_deploy.errors import UserError
from acci_train.recipes import load_recipe
from acci_train.tasks import load_task
from acci_train.tasks.rewards import total


def test_actions_are_in_si_units(task):
    (action,) = task.actions
    assert (action.joint, action.unit, action.low, action.high, action.safe) == ("slide", "N", -300, 300, 0)


def test_a_reversed_lopsided_motor_keeps_its_limits(edited_task):
    task = load_task(edited_task(('gear="100" ctrlrange="-3 3"', 'gear="-50" ctrlrange="-1 3"')))
    assert task.to_si(np.array([[-1.0], [1.0]])).ravel().tolist() == [-150, 50]


def test_the_return_holds_no_shaping(task):
    outcome = task.outcome(np.array([[0.85, np.pi / 3]]), np.array([[1.0]]))
    assert total(task.settings.reward, outcome) == pytest.approx([0.5])
    assert total(task.settings.shaping[:1], outcome) == pytest.approx([-3 * 0.5**2])


def test_only_the_pole_swings_about_an_end(task):
    assert [part.name for part in task.parts if part.pivot is not None] == ["pole"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("episode_steps", "episode_step", "Did you mean episode_steps"),
        ("control_rate_hz: 25", "control_rate_hz: 0", "control_rate_hz: .* greater than or equal to 0.1"),
        ("image_size: 64", "image_size: 4096", r"image_size: .* less than or equal to 256.*line 5"),
        ("episode_steps: 250", "episode_steps: 1e9", "episode_steps: .* less than or equal to 100000"),
        ('timestep="0.02"', 'timestep="1e-9"', "limit of 10,000 physics steps"),
        ("[0, 1.25]", "[0, 1e9]", "control.delay cannot be"),
        ("<worldbody>", "<worldbody>" + "<body>" * 200 + "</body>" * 200, "limit of 200 levels"),
        ("camera: front", "camera: frnt", "no camera frnt. Did you mean front"),
        ("joint: hinge", "joint: hing", "no joint hing"),
        ("off_limits, joint: slide", "off_limits, joint: hinge", "hinge, which has no range"),
        ("pole.color", "pole.colour", "Did you mean pole.color"),
        ("[-7, 7]", "[7, -7]", "camera.roll must rise"),
        ("cart.color: [0, 1]", "cart.color: [0, 255]", "cart.color cannot be 255"),
        ("light: [0.35", "light: [[0.35", "line"),
        ("model: cartpole.xml", "model: other.xml", "other.xml does not exist"),
        ("<worldbody>", "<worldbod>", "MuJoCo cannot load"),
        (' ctrlrange="-3 3"', "", "push has no ctrlrange"),
        ("<motor", '<general gaintype="affine"', "not a <motor>"),
    ],
)
def test_a_bad_task_names_its_fault(edited_task, old, new, message):
    with pytest.raises(UserError, match=message):
        load_task(edited_task((old, new)))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_task_saved_on_windows_is_the_same(task, edited_task, encoding):
    path = edited_task(("start_spread: 0.01", "start_spread: 1e-2"))
    for file in (path, path.with_name("cartpole.xml")):
        file.write_bytes(file.read_text().replace("\n", "\r\n").encode(encoding))
    loaded = load_task(path)
    assert loaded.settings == task.settings
    assert (loaded.camera, loaded.actions) == (task.camera, task.actions)


def test_a_saved_task_is_the_same_whatever_its_files_were_called(edited_task, tmp_path):
    path = edited_task(("model: cartpole.xml", "model: .\\cartpole.xml\nbackdrop_picture: mur é.png"))
    Image.new("RGB", (8, 8), "red").save(tmp_path / "mur é.png")
    load_task(path).files.save(saved := tmp_path / "tâche 1")
    assert load_task(saved).same_as(load_task(path))
    Image.new("RGB", (8, 8), "blue").save(tmp_path / "mur é.png")
    assert not load_task(saved).same_as(load_task(path))
    Image.new("1", (9000, 8)).save(tmp_path / "mur é.png")
    with pytest.raises(UserError, match=r"mur é.png cannot be read.*9000"):
        load_task(path)


def test_a_bundles_task_cannot_name_a_file_outside_it(task, tmp_path):
    task.files.save(saved := tmp_path / "task")
    (tmp_path / "manifest.json").touch()
    path = saved / "task.yaml"
    path.write_text(path.read_text().replace("cartpole.xml", "../../cartpole.xml"))
    with pytest.raises(UserError, match="lies outside the bundle"):
        load_task(saved)


def test_a_misspelt_renderer_is_named_without_a_traceback(robot_acci, monkeypatch, tmp_path):
    monkeypatch.setenv("MUJOCO_GL", "elg")
    assert "elg" in robot_acci("train", "--out", tmp_path, fails=True).stderr


def test_a_recipe_takes_its_file_then_changes_then_scale(tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_text("sac:\n  learning_rate: 1e-3\nschedule: {iterations: 10, warmup_iterations: 10}\n")
    recipe = load_recipe(path, ["schedule.iterations=50", "vae.channels=[8, 8, 8, 8]"], scale=0.1)
    assert (recipe.sac.learning_rate, recipe.vae.channels) == (0.001, (8, 8, 8, 8))
    assert (recipe.schedule.iterations, recipe.schedule.warmup_iterations) == (5, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name_or_file": "aci"}, "Did you mean acci"),
        ({"changes": ["sac.discont=0.9"]}, "Did you mean sac.discount"),
        ({"changes": ["sac.discount"]}, "KEY=VALUE"),
        ({"changes": ["sac.discount=2"]}, "sac.discount: Input should be less than 1"),
        ({"changes": ["vae.learning_rate=.nan"]}, "vae.learning_rate: Input should be a finite number"),
        ({"scale": 0}, "--scale must be"),
    ],
)
def test_a_bad_recipe_names_its_fault(arguments, message):
    with pytest.raises(UserError, match=message):
        load_recipe(**arguments)
