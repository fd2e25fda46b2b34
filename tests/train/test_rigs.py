import numpy as np
import pytest

from acci_deploy.errors import UserError
from acci_train.episode import run_episode
from acci_train.rigs import open_rig, parse_shifts
from acci_train.tasks import load_task

SIMULATORS = ["mujoco", "pybullet"]
ASKEW = (
    ('<body name="pole">', '<body name="pole" pos="0.05 0 0.1" euler="10 20 30">'),
    ('axis="0 1 0"', 'axis="0 1 0" pos="0.02 0 0.1"'),
)


def centre_of(mask):
    return np.argwhere(mask).mean(0)[::-1]


def swing(task, simulator, shifts=None):
    with open_rig(task, simulator, shifts) as rig:
        rig.reset(np.array([0.1, 2.0]))
        path = []
        for step in range(25):
            rig.apply(np.array([80 * np.cos(step / 3)]))
            rig.advance(task.period)
            path.append(rig.qpos)
    return np.array(path)


@pytest.mark.parametrize("edits", [(), ASKEW])
def test_the_two_physics_agree_over_a_second(edited_task, edits):
    task = load_task(edited_task(*edits))
    ours, theirs = swing(task, "mujoco"), swing(task, "pybullet")
    assert np.ptp(ours[:, 1]) > 1
    assert np.abs(ours - theirs).max() < 0.01
    assert np.abs(ours - swing(task, "pybullet", {"motor.gain": (0.9,)})).max() > 0.02


@pytest.mark.parametrize("edits", [(), ASKEW])
def test_the_two_renderers_put_the_robot_in_the_same_place(edited_task, edits):
    task, masks = load_task(edited_task(*edits)), []
    for simulator in SIMULATORS:
        with open_rig(task, simulator, {"camera.roll": (8,), "camera.pan": (3,)}, size=(320, 240)) as rig:
            rig.reset(np.array([0.4, 1.0]))
            masks.append(rig.render()[1])
    assert (masks[0] & masks[1]).sum() / (masks[0] | masks[1]).sum() > 0.7


@pytest.mark.parametrize("simulator", SIMULATORS)
@pytest.mark.parametrize(
    ("shift", "moves"),
    [
        ("camera.horizontal=0.2", (-10.3, 0)),
        ("camera.pan=3.814", (-10.3, 0)),
        ("camera.vertical=0.2", (0, 10.3)),
        ("camera.distance=1", (-6.4, 0)),
        ("camera.roll=10", (-0.4, -4.5)),
    ],
)
def test_camera_shifts_have_the_documented_signs(task, simulator, shift, moves):
    centres = []
    for texts in ([], [shift]):
        with open_rig(task, simulator, parse_shifts([*texts, "cart.color=1,0,0"], task)) as rig:
            rig.reset(np.array([0.5, 0.0]))
            frame = rig.frame().astype(int)
            centres.append(centre_of(frame[..., 0] > frame[..., 2] + 40))
    assert centres[1] - centres[0] == pytest.approx(moves, abs=0.8)


def test_sensor_shifts_have_their_units(task):
    with open_rig(
        task, "mujoco", parse_shifts(["backdrop=0.8,0.8,0.8", "light=0.5", "sensor.noise=8"], task)
    ) as rig:
        wall = rig.frame()[:40]
    assert (wall.mean(), wall.std()) == pytest.approx((102, 8), abs=0.3)


def test_a_delay_holds_back_the_motor(task):
    def travel(shifts, steps):
        with open_rig(task, "mujoco", shifts) as rig:
            rig.reset(np.array([0.0, np.pi]))
            run_episode(lambda frame: np.array([100.0]), rig, steps)
            return rig.qpos

    assert travel({"control.delay": (2,)}, 7) == pytest.approx(travel({}, 5))


def test_a_blow_up_does_not_pass_for_a_balanced_pole(task):
    with open_rig(task, "mujoco", {"motor.gain": (1e7,)}) as rig, pytest.raises(UserError, match="blew up"):
        run_episode(lambda frame: np.array([300.0]), rig, 10)


def test_a_30_hz_camera_is_thinned_to_uneven_steps(task):
    shots = []
    with open_rig(task, "mujoco", {"camera.rate": (30,)}) as rig:
        episode = run_episode(lambda frame: np.zeros(1), rig, 50, shots.append)
    kept = [shot.stamp_ns for shot in shots if shot.action is not None]
    assert (len(shots), len(kept)) == (60, 50)
    assert set(np.diff(kept) // 1_000_000) == {33, 66}
    assert episode.total == pytest.approx(-50, abs=0.01)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("camera.rol=3", "Did you mean camera.roll"),
        ("camera.roll", "FACTOR=VALUE"),
        ("camera.roll=nan", "cannot be nan"),
        ("pole.color=red", "R,G,B"),
        ("control.delay=-1", "cannot be -1"),
    ],
)
def test_a_bad_shift_names_its_fault(task, text, message):
    with pytest.raises(UserError, match=message):
        parse_shifts([text], task)


def test_pybullet_refuses_a_model_that_it_would_get_wrong(edited_task):
    with pytest.raises(UserError, match="air or water"):
        open_rig(load_task(edited_task(("<option", '<option density="1"'))), "pybullet")
