import numpy as np
import pytest
from PIL import Image

from acci_train.tasks import load_task

FILES = {
    "scene.xml": """
<mujoco model="desk arm">
  <!-- ---- MuJoCo allows this comment, and XML does not ---- -->
  <compiler angle="radian" meshdir="../cad files"/>
  <option timestep="0.002" integrator="implicitfast"/>
  <include file="parts/looks.xml"/>
  <worldbody>
    <geom type="plane" size="1 1 0.1" pos="0 0 -1"/>
    <geom type="box" size="0.1 0.02 0.02" pos="0 0.06 0" material="wood"/>
    <include file="parts/arm.xml"/>
  </worldbody>
  <actuator>
    <position name="lift" joint="shoulder" gear="2" kp="1" kv="0.05" ctrlrange="-1 3" forcerange="-0.5 0.5"/>
    <motor joint="elbow" gear="-0.1" ctrlrange="-1 2"/>
  </actuator>
</mujoco>""",
    "parts/looks.xml": """
<mujoco>
  <asset>
    <mesh file="egg.obj" scale="0.1 0.02 0.02"/>
    <texture name="grain" type="2d" file="grain.png"/>
    <material name="wood" texture="grain" rgba="1 0.5 1 1"/>
  </asset>
</mujoco>""",
    "parts/arm.xml": """
<mujoco>
  <body name="upper">
    <joint name="shoulder" axis="0 1 0" range="-1 2" damping="0.01"/>
    <geom type="capsule" fromto="0 0 0 0.2 0 0" size="0.02" mass="0.2" rgba="1 0 0 1"/>
    <body name="fore" pos="0.2 0 0">
      <joint name="elbow" axis="0 1 0" damping="0.01"/>
      <geom type="mesh" mesh="egg" pos="0.1 0 0" mass="0.1" rgba="0 0 1 1"/>
      <site name="tip" pos="0.2 0 0"/>
    </body>
  </body>
</mujoco>""",
    "task.yaml": """
name: desk-arm
model: scene.xml
camera: {position: [0, -1.3, 0], look_at: [0, 0, 0]}
control_rate_hz: 25
episode_steps: 12
solved_return: -1
reward:
  - {term: distance, between: [tip, upper]}
factors:
  motor.gain: [0.7, 1.2]
""",
}


def egg(rings=40):
    """A unit sphere of 3,000 faces, as an OBJ file."""
    down, around = np.meshgrid(
        np.linspace(0.01, np.pi - 0.01, rings), np.arange(rings) * 2 * np.pi / rings, indexing="ij"
    )
    points = np.stack([np.sin(down) * np.cos(around), np.sin(down) * np.sin(around), np.cos(down)], -1)
    number = np.arange(rings**2).reshape(rings, rings) + 1
    beside = np.roll(number, -1, 1)
    quads = np.stack([number[:-1], number[1:], beside[1:], beside[:-1]], -1).reshape(-1, 4)
    lines = [f"v {x} {y} {z}\n" for x, y, z in points.reshape(-1, 3)]
    return "".join(lines + [f"f {a} {b} {c}\nf {a} {c} {d}\n" for a, b, c, d in quads])


@pytest.fixture
def desk_arm(tmp_path):
    """Writes an arm with includes, a mesh, a texture and a servo, some text replaced. Gives its folder."""

    def write(*replacements):
        folder, files = tmp_path / "bras à moi", FILES | {"../cad files/egg.obj": egg()}
        for old, new in replacements:
            assert any(old in text for text in files.values()), old
            files = {name: text.replace(old, new) for name, text in files.items()}
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
        Image.fromarray(np.uint8([[[255, 204, 0], [51, 204, 102]]] * 2)).save(folder / "parts/grain.png")
        return folder

    return write


@pytest.fixture
def desk_task(desk_arm):
    return lambda *replacements: load_task(desk_arm(*replacements))
