import numpy as np
import pytest
import torch

from acci_train.rigs import open_rig, parse_shifts
from acci_train.sim.layers import LayerRenderer
from acci_train.sim.scenes import STATE, TURN, draw_styles
from acci_train.tasks.camera import focal_length


def with_factor(desk_task, name):
    return desk_task(("factors:", f"factors:\n  {name}: [0.1, 0.3]"))


@pytest.mark.parametrize(
    ("name", "unit", "nominal", "has_slot", "read"),
    [
        ("upper.mass", "kg", 0.2, False, lambda model: model.body("upper").mass[0]),
        ("geom.fore.mass", "kg", 0.1, False, lambda model: model.body("fore").mass[0]),
        ("elbow.damping", "N m s/rad", 0.01, False, lambda model: model.dof_damping[1]),
        ("lift.kp", "N m/rad", 1, False, lambda model: -model.actuator_biasprm[0, 1]),
        ("option.gravity.x", "m/s²", 0, False, lambda model: model.opt.gravity[0]),
        ("upper.length", "m", 0.2, True, lambda model: 2 * model.geom("upper").size[1]),
        ("upper.size", "m", 0.02, True, lambda model: model.geom("upper").size[0]),
        ("fore.pos.z", "m", 0, True, lambda model: model.body("fore").pos[2]),
    ],
)
def test_a_parameter_has_a_unit_and_a_slot_if_it_shows(desk_task, name, unit, nominal, has_slot, read):
    task = with_factor(desk_task, name)
    factor = task.factors[name]
    assert (factor.unit, factor.nominal, factor.has_slot) == (unit, pytest.approx((nominal,)), has_slot)
    assert read(task.blueprint.compile({name: 0.25})) == pytest.approx(0.25)


@pytest.mark.parametrize("simulator", ["mujoco", "pybullet"])
def test_a_longer_link_carries_the_next_one_out_without_being_listed(desk_task, simulator):
    task = desk_task()
    with open_rig(task, simulator, parse_shifts(["upper.length=0.3"], task)) as rig:
        assert rig.outcome().point("tip") == pytest.approx([0.5, 0, 0])
        rightmost = np.flatnonzero(rig.render()[1].any(0)).max() - 64
    assert rightmost == pytest.approx(2 * focal_length(task.camera) * 0.5 / 1.3, abs=2.5)


def test_training_frames_and_their_labels_show_a_length(desk_task):
    task = with_factor(desk_task, "upper.length")
    scenes = {name: np.tile(factor.nominal, (3, 1)).astype(float) for name, factor in task.factors.items()}
    scenes |= draw_styles(task, np.random.default_rng(0), 3) | {STATE: np.zeros((3, 2))}
    scenes[TURN][:], scenes["upper.length"][:, 0] = 0.5, (0.3, 0.1, 0.2)
    layers, ends = LayerRenderer(task, torch.device("cpu"))(scenes)
    pixels = focal_length(task.camera) / 1.3 * scenes["upper.length"][:, 0]
    assert ends[:, 1, :, 0].amax(1).numpy() == pytest.approx(pixels, abs=0.01)
    forearm = layers[:, 2].sum(1).numpy()
    assert forearm @ (np.arange(64) - 31.5) / forearm.sum(1) == pytest.approx(pixels + pixels[1], abs=0.7)
