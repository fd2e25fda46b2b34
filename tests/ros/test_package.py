"""The package as colcon builds it, and as `ros2 launch` runs it where that is installed."""

import math
import os
import re
import runpy
import shutil
import signal
import subprocess
import sys
from functools import partial
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from acci_deploy.bundle import Bundle
from acci_deploy.live.settings import LiveSettings
from acci_deploy.settings import parse_yaml

ROOT = Path(__file__).parent.parent.parent
PARAMETERS = ROOT / "ros2_ws/src/acci_bridge/config/policy.yaml"


def test_the_parameter_file_lists_every_parameter_at_its_default():
    values = parse_yaml(re.sub(r"# (\w+: \S+\n)", r"\1", PARAMETERS.read_text()), PARAMETERS)["/**"][
        "ros__parameters"
    ]
    assert values.keys() == LiveSettings.model_fields.keys()
    assert LiveSettings(**values) == LiveSettings()


@pytest.fixture(scope="module")
def install(can_run_ros, tmp_path_factory):
    """Built from a copy, so that nothing is written into the checkout."""
    own_folder = str(Path(sys.prefix, "colcon"))  # Where scripts/setup-ros.sh puts it.
    if not find_spec("colcon_ros") and not PathFinder.find_spec("colcon_ros", [own_folder]):
        pytest.skip("colcon is not installed: see scripts/setup-ros.sh")
    copy = tmp_path_factory.mktemp("checkout")
    for folder in ("ros2_ws/src", "examples/cartpole"):
        shutil.copytree(ROOT / folder, copy / folder)
    paths = os.pathsep.join(filter(None, [own_folder, os.environ.get("PYTHONPATH")]))
    build = [sys.executable, "-m", "colcon", "build"]
    subprocess.run(build, cwd=copy / "ros2_ws", env=os.environ | {"PYTHONPATH": paths}, check=True)
    return copy / "ros2_ws" / "install"


def start_sourced(ros, name, install, *command):
    """With the installed package alone on the path."""
    script = f'source "{install}/setup.bash" && exec "$@"'
    ros.start(
        name, ["bash", "-c", script, "bash", *command], {"PYTHONPATH": os.environ.get("PYTHONPATH", "")}
    )


def moves(ros):
    """Either joint counts: DDS may connect a listener only once the pole is up and the cart is back."""
    from sensor_msgs.msg import JointState

    ros.listen("/acci_sim/joint_states", JointState)
    heard = partial(ros.messages, "/acci_sim/joint_states")
    return ros.until(lambda: any(math.dist(m.position, (0, math.pi)) > 0.2 for m in heard()), pause=0.1)


def test_the_installed_executables_drive_the_installed_example(ros, install):
    share, programs = (install / "acci_bridge" / folder / "acci_bridge" for folder in ("share", "lib"))
    assert Bundle.open(share / "examples/cartpole").manifest.task == "cartpole"
    assert all(
        (share / name).is_file()
        for name in ("launch/policy.launch.py", "config/fastdds.xml", "config/policy.rviz")
    )
    settings = [
        f"bundle:={share}/examples/cartpole",
        "armed:=true",
        "stall_periods:=1000",
        "late_periods:=1000",
    ]
    flags = [word for setting in settings for word in ("-p", setting)]
    arguments = {"policy_node": ["--ros-args", "--params-file", share / "config/policy.yaml", *flags]}
    names = "policy_node", "watchdog_node", "sim_node"
    for name in names:
        start_sourced(ros, name, install, programs / name, *arguments.get(name, []))
    assert moves(ros)
    ros.until(lambda: "Guarding /acci_policy/command" in ros.log("watchdog_node"))
    for name in names:
        ros.signal(name, signal.SIGINT)
    assert [ros.exit_code(name) for name in names] == [0, 0, 0]


@pytest.fixture
def launch(ros, install, tmp_path):
    if not find_spec("launch_ros") or not shutil.which("ros2"):
        pytest.skip("needs ROS's own launch")
    patient = tmp_path / "patient.yaml"
    patient.write_text(
        "/**: {ros__parameters: {stall_periods: 1000, late_periods: 1000, max_action: 250, scale: 2}}"
    )
    command = (
        "ros2",
        "launch",
        "--noninteractive",
        "acci_bridge",
        "policy.launch.py",
        f"params_file:={patient}",
    )
    yield partial(start_sourced, ros, "launch", install, *command)
    ros.signal("launch", signal.SIGINT)
    assert ros.exit_code("launch") == 0
    assert ros.log("launch").count("process has finished cleanly") == ros.log("launch").count(
        "started with pid"
    )


def test_one_launch_command_starts_the_simulated_robot_and_drives_it(ros, launch):
    launch("sim:=true", "max_action:=[200]", "scale:=0.9", "image:=/camera/image_raw")
    assert moves(ros)
    ros.until(lambda: "Guarding" in ros.log("launch"))
    assert "from -200 to 200 N times 0.9" in ros.log("launch")


def test_launch_joins_the_node_and_the_simulated_robot_on_the_joint_states_given(ros, launch, servo_bundle):
    from diagnostic_msgs.msg import DiagnosticArray

    ros.listen("/diagnostics", DiagnosticArray)
    launch("sim:=true", "armed:=false", f"bundle:={servo_bundle}", "joint_states:=/arm/joints")
    assert abs(float(ros.until_status("joints", "message", "Measured")["slide"])) < 0.1
    assert (ros.publishers("/arm/joints"), ros.subscribers("/arm/joints")) == (1, 1)


def test_a_simulation_that_falls_behind_drops_time(example_bundle):
    from acci_train.rigs import open_rig
    from acci_train.tasks import load_task

    simulation = runpy.run_path(str(ROOT / "ros2_ws/src/acci_bridge/acci_bridge/simulation.py"))["Simulation"]
    with open_rig(load_task(example_bundle / "task" / "task.yaml"), "pybullet") as rig:
        running = simulation(rig, 0.0, print)
        running.command(np.array([30.0]), 0.0)
        running.frame(3600.0)
        assert 0.01 < rig.qpos[0] < 0.5  # A quarter of a second's push, not an hour's.
