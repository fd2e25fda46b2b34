import shutil

import mujoco
import numpy as np
import pytest

from acci_deploy.errors import UserError
from acci_train.evaluation.suites import load_suite
from acci_train.rigs import open_rig, parse_shifts
from acci_train.sim.canvas import Canvas
from acci_train.sim.physics import Physics
from acci_train.sim.scenes import draw_styles
from acci_train.tasks import load_task

SIMULATORS = ["mujoco", "pybullet"]
ELBOW = 'name="elbow" axis="0 1 0"'


def wave(task, simulator, shifts=()):
    with open_rig(task, simulator, parse_shifts(list(shifts), task)) as rig:
        rig.reset(np.array([0.2, 0.5]))
        path = []
        for step in range(20):
            rig.apply(task.to_si(0.8 * np.cos([step / 3, step / 2])))
            rig.advance(task.period)
            path.append(rig.qpos)
    return np.array(path)


def test_actions_are_read_in_si_units(desk_task):
    task = desk_task(("factors:", "joints: {shoulder: {start: 0.3}}\nfactors:"))
    described = [(a.name, a.mode, a.unit, a.low, a.high, a.safe) for a in task.actions]
    assert described == [
        ("lift", "position", "rad", -0.5, 1.5, 0.3),
        ("elbow", "effort", "N m", -0.2, 0.1, 0),
    ]


def test_joint_forces_are_mujocos(desk_task):
    task, rng = desk_task(), np.random.default_rng(0)
    data = mujoco.MjData(task.model)
    for action in task.to_si(rng.uniform(-1, 1, (20, 2))):
        data.qpos, data.qvel = action + rng.normal(0, 0.2, 2), rng.normal(size=2)
        data.ctrl = action * [2, -10]
        mujoco.mj_forward(task.model, data)
        assert task.drives.joint_forces(action, data.qpos, data.qvel) == pytest.approx(data.qfrc_actuator)


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_a_servo_holds_where_it_is_put(desk_task, simulator):
    with open_rig(desk_task(('kp="1"', 'kp="10"')), simulator) as rig:
        rig.reset(np.array([1.0, 0.57]))
        rig.advance(1)
        assert rig.qpos[0] == pytest.approx(1, abs=0.02)


def test_parts_take_their_bodies_names_and_their_materials_colours(desk_task):
    parts = {part.name: part.color for part in desk_task().parts}
    assert list(parts) == ["world_2", "upper", "fore"]  # The floor is backdrop.
    assert parts["world_2"] == pytest.approx([0.6, 0.4, 0.2], abs=0.01)


def test_many_geoms_that_move_together_in_one_colour_are_one_part(desk_task):
    bolts = "".join(f'<geom size="0.01" pos="0.0{x} -0.03 0" rgba="1 0 0 1"/>' for x in range(5))
    task = desk_task(('<body name="fore"', bolts + '<body name="fore"'))
    assert [(part.name, len(part.geoms)) for part in task.parts] == [
        ("world_2", 1),
        ("upper", 6),
        ("fore", 1),
    ]


def test_a_saved_task_needs_none_of_the_original_files(desk_task, tmp_path_factory, tmp_path):
    task, saved = desk_task(), tmp_path_factory.mktemp("elsewhere") / "task"
    task.files.save(saved)
    shutil.rmtree(tmp_path)
    assert load_task(saved).same_as(task)
    assert (load_task(saved).model.body_inertia == task.model.body_inertia).all()


@pytest.mark.parametrize(
    "edit",
    [
        (ELBOW, ELBOW),
        (ELBOW, f'{ELBOW} armature="0.01"'),
        (ELBOW, f'{ELBOW} frictionloss="0.05" armature="0.002"'),
        (ELBOW, f'{ELBOW} stiffness="0.2" springref="1" ref="0.4"'),
        (ELBOW, f'{ELBOW} actuatorfrcrange="-0.05 0.05"'),
        ('<body name="fore"', '<body name="fore" gravcomp="1"'),
        ('<motor joint="elbow" gear="-0.1"', '<velocity joint="elbow" kv="0.1"'),
    ],
)
def test_the_two_physics_agree(desk_task, edit):
    task = desk_task(edit, ('timestep="0.002"', 'timestep="0.001"'))
    ours = wave(task, "mujoco")
    assert (gap := np.abs(ours - wave(task, "pybullet")).max()) < 0.03, gap
    weak = wave(task, "mujoco", ["motor.gain=0.6"])
    assert np.abs(weak - ours).max() > 0.1
    assert np.abs(weak - wave(task, "pybullet", ["motor.gain=0.6"])).max() < 0.03


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_the_arm_comes_to_rest_on_a_floor(desk_task, simulator):
    with open_rig(desk_task(('pos="0 0 -1"', 'pos="0 0 -0.1"')), simulator, {"motor.gain": (0,)}) as rig:
        rig.advance(1.5)
        assert rig.outcome().point("tip")[2] == pytest.approx(-0.09, abs=0.02)


def test_both_renderers_draw_a_coarsened_mesh(desk_task):
    task, blue = desk_task(), []
    canvas = Canvas(task, (8, 8), 45, np.ones((3, 3)))
    assert canvas.model.mesh_facenum[0] < task.model.mesh_facenum[0] / 10
    canvas.close()
    for simulator in SIMULATORS:
        with open_rig(task, simulator, size=(256, 256)) as rig:
            rig.reset(np.array([-0.5, 1.0]))
            blue.append(rig.frame()[..., 2] > 80)
    pixels_per_metre = 128 / np.tan(np.pi / 8) / 1.3
    assert blue[0].sum() == pytest.approx(np.pi * 0.1 * 0.02 * pixels_per_metre**2, rel=0.25)
    assert (blue[0] & blue[1]).sum() / (blue[0] | blue[1]).sum() > 0.75


def test_batched_physics_gives_each_robot_its_own_servo_strength_and_parameters(desk_task):
    task = desk_task(("factors:", "factors:\n  fore.mass: [0.1, 0.3]\n  upper.length: [0.15, 0.3]"))
    drawn = {"motor.gain": [0.7, 1.2], "fore.mass": [0.3, 0.1], "upper.length": [0.25, 0.15]}
    scenes = {name: np.array(values)[:, None] for name, values in (drawn | {"control.delay": [0, 0]}).items()}
    scenes |= draw_styles(task, np.random.default_rng(0), 2)
    physics, action = Physics(task, 2), np.full((2, 2), 0.3)
    physics.reset(np.arange(2), np.zeros((2, 2)))
    for step in range(1, 6):
        physics.step(task.to_si(action), scenes, np.full(2, step))
    for row, reward in enumerate(task.reward(physics.outcome(action, 0 * action))):
        with open_rig(task, "mujoco", {name: (values[row],) for name, values in drawn.items()}) as rig:
            rig.apply(task.to_si(action[row]))
            rig.advance(5 * task.period)
            assert (*physics.qpos[row], reward) == pytest.approx((*rig.qpos, rig.score()), abs=1e-6)


def test_suites_scale_to_the_scene(desk_task):
    def nudge(task):
        return abs(load_suite("plain", task)["camera nudged"](np.random.default_rng(0))["camera.vertical"][0])

    assert nudge(load_task("cartpole")) == 0.03
    assert nudge(desk_task()) == pytest.approx(0.03 * 1.32 / 3)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("egg.obj", "ham.obj", "looks.xml needs .*ham.obj"),
        ("parts/arm.xml", "scene.xml", "includes itself"),
        ('kp="1"', 'kp="1" timeconst="0.1"', "Remove its timeconst"),
        (' ctrlrange="-1 2"', "", "elbow has no ctrlrange"),
        ("factors:", "actions: {lfit: [0, 1]}\nfactors:", "no actuator lfit. Did you mean lift"),
        ("factors:", "encoders: [elbo]\nfactors:", "Did you mean elbow"),
        ("factors:", "joints: {shoulder: {start: 90}}\nfactors:", "shoulder cannot start at 90"),
        ("[tip, upper]", "[tpi, upper]", "no site, geom or body tpi"),
        ("[0, -1.3, 0]", "[0, 0, 1]", "not along its `up`"),
        ("motor.gain", "fore.pos", "Name one, as in fore.pos.0"),
        ("motor.gain", "fore.length", "fore is a mesh"),
        ("motor.gain: [0.7", "fore.mass: [-1", "fore.mass cannot be -1"),
    ],
)
def test_a_bad_model_or_setting_names_its_fault(desk_task, old, new, message):
    with pytest.raises(UserError, match=message):
        desk_task((old, new))
