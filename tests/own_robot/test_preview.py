import pytest
from PIL import Image
from typer.testing import CliRunner

from acci_train.authoring.checks import check_task
from acci_train.commands.preview import app
from acci_train.sim.stability import quiet_physics
from acci_train.tasks import load_task


@pytest.mark.parametrize("name", ["furuta", "reacher"])
def test_the_built_in_tasks_draw_no_remark(name):
    assert check_task(load_task(name)) == []


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("look_at: [0, 0, 0]", "look_at: [-0.6, 0, 0]", "out of view"),
        ("[0, -1.3, 0]", "[0, -9, 0]", "too small"),
        ("[tip, upper]", "[fore, upper]", "reward is constant"),
        ('kp="1" kv="0.05" ctrlrange="-1 3" forcerange="-0.5 0.5"', 'kp="9e3" ctrlrange="-1 3"', "unstable"),
        ("factors:", "factors:\n  elbow.springref: [0, 1]", "elbow.springref changes nothing"),
        ("factors:", "factors:\n  camera.roll: [0, 0.0000001]", "camera.roll changes nothing"),
    ],
)
def test_each_usual_mistake_is_a_fault(desk_task, old, new, fault):
    with quiet_physics():
        (finding,) = [finding for finding in check_task(desk_task((old, new))) if finding.is_fault]
    assert fault in finding.text


def test_a_joint_that_no_picture_shows_needs_an_encoder(desk_task):
    spinning = ('name="elbow" axis="0 1 0"', 'name="elbow" axis="1 0 0" armature="0.01"')

    def remarks(*edits):
        return [finding.text for finding in check_task(desk_task(*edits)) if "elbow moves" in finding.text]

    assert remarks(spinning)
    assert not remarks(spinning, ("factors:", "encoders: [elbow]\nfactors:"))


def test_a_part_that_looks_the_same_half_a_turn_on_is_named(desk_task):
    findings = check_task(desk_task(('mesh="egg" pos="0.1 0 0"', 'mesh="egg"')))
    assert any("elbow makes half a turn" in finding.text for finding in findings)


def test_preview_draws_its_pictures_even_of_a_faulty_task(desk_arm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(app, [str(desk_arm())]).exit_code == 0
    result = CliRunner().invoke(app, [str(desk_arm(("[0, -1.3, 0]", "[0, -9, 0]")))])
    assert result.exit_code != 0
    assert "Fault: The robot is too small" in result.output
    with Image.open("previews/1/rollout.gif") as film, Image.open("previews/2/frames.png") as sheet:
        assert film.n_frames > 50
        assert len(sheet.getcolors(2**24)) > 1
