import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch

from acci_deploy.errors import UserError
from acci_train.rigs import open_rig
from acci_train.sim import gl
from acci_train.sim.layers import LayerRenderer
from acci_train.sim.painter import Painter
from acci_train.sim.physics import Physics
from acci_train.sim.scenes import COMPRESSION, LAMP, SHAPE, STATE, TIMING, TURN, draw_styles

CPU = torch.device("cpu")


def scene(task, changes=None):
    scenes = {name: np.array([factor.nominal], float) for name, factor in task.factors.items()}
    scenes |= draw_styles(task, np.random.default_rng(0), 1) | {STATE: np.array([[0.3, 1.0]])}
    scenes[TURN][:], scenes[SHAPE][:], scenes[TIMING][:], scenes[COMPRESSION][:] = 0.5, 0.5, 0.9, 0.9
    return scenes | {name: np.array([values], float) for name, values in (changes or {}).items()}


@pytest.fixture(scope="module")
def draw(task):
    renderer, painter = LayerRenderer(task, CPU), Painter(task, np.random.default_rng(0), CPU)

    def frame_and_labels(changes=None):
        scenes = scene(task, changes)
        layers, ends = renderer(scenes)
        frames, lit = painter(layers, scenes, np.random.default_rng(0))
        return frames[0].permute(1, 2, 0).numpy(), ends[0].numpy(), lit

    return frame_and_labels


def test_painted_layers_match_a_direct_render(task, draw):
    shifts = {
        "camera.roll": (6,),
        "camera.vertical": (0.1,),
        "backdrop": (0.9, 0.9, 0.9),
        "pole.color": (0.5, 0, 0),
    }
    with open_rig(task, "mujoco", shifts) as rig:
        rig.reset(np.array([0.3, 1.0]))
        direct = cv2.resize(rig.frame(), (64, 64), interpolation=cv2.INTER_AREA) / 255
    lamp_of_the_rig = 0.25 / 0.6, 1, 0.55, 0.5, 0.5, 1
    painted, _, _ = draw(shifts | {LAMP: lamp_of_the_rig})
    assert np.abs(direct - painted).max() < 0.02


def test_labels_describe_the_picture(draw):
    frame, ends, lit = draw({"light": (0.6,)})
    pixels_per_metre = 32 / np.tan(np.pi / 8) / 3
    tip = pixels_per_metre * np.array([0.3 + 0.6 * np.sin(1), -0.6 * np.cos(1)])
    assert np.abs(ends[2] - tip).sum(-1).min() < 0.01
    column, row = (ends[1].mean(0) + np.array([31, 33])).astype(int)
    assert frame[row, column] == pytest.approx(lit["cart.color"][0].numpy(), abs=0.08)


def test_every_visual_factor_changes_the_frame(task, draw):
    nominal, _, _ = draw()
    for name, factor in task.factors.items():
        if factor.widest and factor.visible:
            assert np.abs(draw({name: factor.bounds(1)[1]})[0] - nominal).max() > 0.05, name


def test_training_and_rigs_mean_the_same_by_noise(draw):
    frame, _, _ = draw({"backdrop": (0.5, 0.5, 0.5), "sensor.noise": (8,)})
    assert 255 * frame[:16].std() == pytest.approx(4, abs=0.2)


def run_physics(task, changes, steps=8):
    physics, scenes, now, pictured = Physics(task, 1), scene(task, changes), [], []
    physics.reset(np.arange(1), np.array([[0.0, 2.0]]))
    for step in np.arange(1, steps + 1)[:, None]:
        physics.step(np.array([[100.0]]), scenes, step)
        now.append(physics.qpos[0])
        pictured.append(physics.pictured(scenes, step)[0])
    return np.array(now), np.array(pictured)


def test_batched_physics_matches_a_rig(task):
    with open_rig(task, "mujoco", {"motor.gain": (0.8,)}) as rig:
        rig.reset(np.array([0.0, 2.0]))
        rig.apply(np.array([100.0]))
        rig.advance(8 * task.period)
        assert run_physics(task, {"motor.gain": (0.8,)})[0][-1] == pytest.approx(rig.qpos)


def test_a_delayed_camera_shows_the_past(task):
    now, pictured = run_physics(task, {"control.delay": (1,)})
    assert pictured[1:] == pytest.approx(now[:-1])
    _, half = run_physics(task, {"control.delay": (0.5,)})
    assert ((pictured[:, 0] < half[:, 0]) & (half[:, 0] < now[:, 0])).all()


def test_a_free_running_camera_gives_uneven_frames(task):
    frames_per_step_of_30_hz = np.sqrt(0.1)
    physics, scenes = Physics(task, 1), scene(task, {TIMING: (0, frames_per_step_of_30_hz, 0.1)})
    physics.reset(np.arange(1), np.zeros((1, 2)))
    times = []
    for step in np.arange(1, 12)[:, None]:
        physics.step(np.zeros((1, 1)), scenes, step)
        times.append(physics.trail[0, -1, 0])
    assert set(np.round(1000 * np.diff(times))) == {33, 67}


def test_without_gl_the_error_gives_the_install_command(monkeypatch):
    for variable in "MUJOCO_GL", "PYOPENGL_PLATFORM":
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(gl, "find_library", lambda name: None)
    monkeypatch.setattr(gl, "_egl_works", lambda: False)
    with pytest.raises(UserError, match="apt-get install libosmesa6"):
        gl.backend.__wrapped__()


@pytest.mark.skipif(sys.platform != "linux", reason="EGL is Linux's")
def test_egl_is_chosen_where_osmesa_is_absent_and_draws():
    script = """
from acci_train.sim import gl
gl.find_library = lambda name: None
from acci_train.rigs import open_rig
from acci_train.tasks import load_task
with open_rig(load_task("cartpole"), "mujoco") as rig:
    print(gl.backend(), rig.render()[1].sum())
"""
    environment = {
        name: value for name, value in os.environ.items() if name not in ("PYOPENGL_PLATFORM", "MUJOCO_GL")
    }
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=environment)
    assert result.returncode == 0, result.stderr
    backend, covered = result.stdout.split()
    assert backend == "egl"
    assert 400 < int(covered) < 700
