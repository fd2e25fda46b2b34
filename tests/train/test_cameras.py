"""Each renderer against the pinhole model that labels, manifests and camera_info assume."""

import numpy as np
import pytest

from acci_deploy.errors import UserError
from acci_train.record import rig_camera
from acci_train.rigs import open_rig
from acci_train.tasks import load_task

PLATE = ('name="cart" fromto="-0.1 0 0 0.1 0 0" size="0.1"', 'name="cart" type="box" size="0.2 0.001 0.2"')
ALONE = ("camera: front", "camera: front\nhidden: [rail, pole]"), ("  rail.color: [0, 1]\n", "")
PLACED = ("camera: front", "camera: {position: [0, -3, 0], look_at: [0, 0, 0]}"), (' fovy="45"', "")
SENSOR = 'sensorsize="0.004 0.0027" resolution="640 480" focalpixel="600 500" principalpixel="40 20"'


def inside(body):
    return ("<camera", f"<body {body}><camera"), ('fovy="45"/>', 'fovy="45"/></body>')


@pytest.fixture
def plate(edited_task):
    """The task with nothing in view but a square plate, 0.4 m wide."""
    return lambda *edits: load_task(edited_task(PLATE, *ALONE, ("  pole.color: [0, 1]\n", ""), *edits))


def edge_errors(task, simulator):
    """How far, in pixels, the plate's left, top, right and bottom are from where `rig_camera` puts them."""
    errors = []
    for shift in np.linspace(-0.3, 0.3, 12):
        with open_rig(task, simulator, {"camera.vertical": (shift,)}, size=(160, 120)) as rig:
            rig.reset(np.array([shift, 0]))
            pixels = np.argwhere(rig.render()[1])[:, ::-1]
            expected = rig_camera(rig).project(np.array([[shift + side] * 2 + [3] for side in (-0.2, 0.2)]))
        errors.append([pixels.min(0) - 0.5, pixels.max(0) + 0.5] - expected)
    return np.mean(errors, 0).ravel()


@pytest.mark.parametrize(
    ("edits", "fovy_deg"),
    [
        ((), 45),
        ((('fovy="45"', SENSOR),), np.degrees(2 * np.arctan(240 / 500))),
        ((('fovy="45"', 'fovy="30" ipd="0.5" resolution="640 480"'),), 30),
        ((*PLACED, ("<default>", f"<default><camera {SENSOR}/>")), 45),
        ((*PLACED, ("<default>", '<default><camera projection="orthographic" mode="trackcom"/>')), 45),
        (inside('mocap="true"'), 45),
        ((('euler="90 0 0"', 'mode="targetbody" target="world"'),), 45),
    ],
)
def test_mujoco_draws_any_fixed_camera_as_the_pinhole_in_the_manifest(plate, edits, fovy_deg):
    task = plate(*edits)
    assert task.camera.fovy_deg == pytest.approx(fovy_deg)
    assert edge_errors(task, "mujoco") == pytest.approx([0] * 4, abs=0.2)


def test_pybullet_draws_half_a_pixel_right_and_up(plate):
    assert edge_errors(plate(), "pybullet") == pytest.approx([0.5, -0.5] * 2, abs=0.2)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('fovy="45"', 'fovy="3" projection="orthographic"', "is orthographic"),
        ('fovy="45"', 'sensorsize="0.004 0.003" resolution="640 480"', "no field of view"),
        ('fovy="45"', 'mode="trackcom"', "moves with the robot"),
        ('fovy="45"', 'mode="targetbody" target="cart"', "moves with the robot"),
    ],
)
def test_a_camera_that_no_robot_has_is_refused(edited_task, old, new, message):
    with pytest.raises(UserError, match=message):
        load_task(edited_task((old, new)))
