import re

import numpy as np
import pytest

from acci_deploy.errors import UserError
from acci_train.authoring.checks import check_task
from acci_train.authoring.draft import draft_task
from acci_train.rigs import open_rig
from acci_train.tasks import load_task

INERTIAL = '<inertial><origin xyz="0.1 0 0"/><mass value="0.2"/><inertia ixx="1e-4" iyy="1e-3" izz="1e-3" ixy="0" ixz="0" iyz="0"/></inertial>'  # noqa: E501
URDF = f"""<?xml version="1.0"?>
<robot name="wand">
  <material name="green"><color rgba="0 0.8 0 1"/></material>
  <link name="base"/>
  <link name="wand">{INERTIAL}
    <visual>
      <origin xyz="0.1 0 0"/><material name="green"/>
      <geometry><mesh filename="package://wand_description/meshes/egg.obj" scale="0.1 0.02 0.02"/></geometry>
    </visual>
    <collision><geometry><box size="0.5 0.5 0.5"/></geometry></collision>
  </link>
  <joint name="wave" type="revolute">
    <parent link="base"/><child link="wand"/><axis xyz="0 0 1"/><dynamics damping="0.02"/>
    <limit lower="0" upper="3" effort="0.3" velocity="5"/>
  </joint>
</robot>"""


@pytest.fixture
def urdf(desk_arm):
    def write(*replacements):
        package, text = desk_arm().parent / "checkout", URDF
        for old, new in replacements:
            text = text.replace(old, new)
        (package / "urdf").mkdir(parents=True)
        (package.parent / "cad files").rename(package / "meshes")
        (package / "urdf/wand.urdf").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
        return package / "urdf/wand.urdf"

    return write


def draft(source, folder):
    notes = " ".join(draft_task(source, folder))
    task = load_task(folder)
    assert [finding for finding in check_task(task) if finding.is_fault] == []
    return task, notes


def test_a_draft_frames_the_robot_and_scales_its_factors(desk_arm, tmp_path):
    table = '<geom name="table: oak" type="box" size="2 2 0.02" pos="0 0 -0.6"/><geom type="plane"'
    task, notes = draft(desk_arm(('<geom type="plane"', table)) / "scene.xml", tmp_path / "out")
    assert "one is placed" in notes
    assert task.settings.hidden == ["table: oak"]
    assert np.array(task.camera.rotation)[:, 2] == pytest.approx([0, 1, 0])
    assert task.settings.actions == {"lift": (-0.5, 1.5), "elbow": (-0.2, 0.1)}
    assert task.settings.reward[0].target == 0.5  # A quarter of what the servo reaches, not the joint.
    assert {"upper.color", "fore.color"} < set(task.settings.factors)
    assert task.factors["camera.distance"].widest[1] == pytest.approx(
        0.4 / 3 * task.camera.focus_distance, 0.05
    )


def test_a_draft_keeps_the_models_camera_and_its_commented_settings_work(tmp_path, example_bundle):
    draft_task(example_bundle / "task/cartpole.xml", tmp_path)
    text = (tmp_path / "task.yaml").read_text()
    (tmp_path / "task.yaml").write_text(re.sub(r"# (history:|cart\.mass:)", r"\1", text))
    task = load_task(tmp_path)
    assert (task.settings.camera, task.settings.history, task.parameters) == ("front", 30, ["cart.mass"])
    assert task.factors["camera.vertical"].widest == (-0.2, 0.2)


def test_a_urdf_brings_its_package_mesh_colour_and_effort(urdf, tmp_path):
    task, _ = draft(urdf(), tmp_path / "out")
    (part,), (action,) = task.parts, task.actions
    assert (part.name, *part.color) == ("wand", 0, 0.8, 0)
    assert (action.mode, action.low, action.high) == ("effort", -0.3, 0.3)
    assert abs(task.camera.rotation[2][2]) == 1  # It moves in a level plane, so it is seen from above.
    assert task.start[0] > 0.3  # Clear of the end stop, where the guard would trip.
    with open_rig(task, "pybullet") as rig:
        assert rig.frame()[..., 1].max() > 100


@pytest.mark.parametrize(
    ("declaration", "expected"),
    [
        (
            '<ros2_control><joint name="wave"><command_interface name="position"/></joint></ros2_control>',
            ("position", 0, 3),
        ),
        (
            '<transmission><joint name="wave"><hardwareInterface>VelocityJointInterface</hardwareInterface>'
            "</joint></transmission>",
            ("velocity", -5, 5),
        ),
    ],
)
def test_a_urdf_declares_its_servos(urdf, tmp_path, declaration, expected):
    task, notes = draft(urdf(("</robot>", declaration + "</robot>")), tmp_path / "out")
    assert [(action.mode, action.low, action.high) for action in task.actions] == [expected]
    assert "gains of the servo on wave are guessed" in notes


def test_a_bare_model_gets_motors_limits_and_a_range(tmp_path):
    (tmp_path / "puck.xml").write_text(
        '<mujoco><worldbody><body><joint type="slide" axis="1 0 0"/><geom size="0.1"/></body>'
        "</worldbody></mujoco>"
    )
    task, notes = draft(tmp_path / "puck.xml", tmp_path)
    assert task.joints[0].limits == (-0.3, 0.3)
    assert "no actuator" in notes
    assert "had no limits" in notes


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (("egg.obj", "ham.obj"), "needs the mesh package://wand_description/meshes/ham.obj"),
        (('<link name="base"/>', '<xacro:base xmlns:xacro="http://ros.org/wiki/xacro"/>'), "Expand them"),
        (('"revolute"', '"floating"'), "cannot be converted.*free joint"),
    ],
)
def test_a_failed_draft_names_its_fault_and_writes_nothing(urdf, tmp_path, edit, message):
    with pytest.raises(UserError, match=message):
        draft_task(urdf(edit), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_init_never_overwrites_unasked(robot_acci, example_bundle, tmp_path):
    (tmp_path / "task.yaml").write_text("mine")
    result = robot_acci("init", example_bundle / "task/cartpole.xml", "--out", tmp_path, fails=True)
    assert "--overwrite" in result.stderr
    assert (tmp_path / "task.yaml").read_text() == "mine"
