"""The policy node and its watchdog, and with sim:=true a simulated robot for them to drive."""

import atexit
import posixpath
from difflib import get_close_matches
from pathlib import Path
from tempfile import NamedTemporaryFile

import yaml
from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown, TimerAction
from launch.substitutions import TextSubstitution
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchDescription

SHARE = Path(get_package_share_directory("acci_bridge"))

# Each replaces the parameter of its name. One that is left empty leaves that to the parameter file.
TEXTS = {
    "bundle": "The bundle's folder. With sim:=true it defaults to the example.",
    "calibration": "A camera calibration file, used in place of camera_info.",
    "provider": "Where the networks run: cpu, cuda, auto (the faster), or another ONNX Runtime provider.",
    "command_type": "Float64MultiArray, TwistStamped or JointState.",
}
VALUES = {
    "armed": "true starts the motor with the first good frame. With sim:=true that is the default.",
    "allow_unlearned": "true lets a policy that did not learn be armed. With sim:=true that is the default.",
    "max_action": "A cap on commands, in SI units.",
    "scale": "The drive's units for each SI unit, negative if it runs the other way.",
    "probe": "true plays a small timed motion in place of the policy.",
    "use_sim_time": "true follows /clock.",
}
OTHERS = {
    "image": "The camera's topic, raw or compressed. Default: image.",
    "camera_info": "The calibration's topic. Default: camera_info beside the image topic.",
    "joint_states": "The joints' topic, for a bundle with encoders or servos. Default: joint_states.",
    "command": "The drive's topic. Default: acci_policy/command.",
    "params_file": "A parameter file. Default: config/policy.yaml.",
    "namespace": "The namespace of all the nodes.",
    "sim": "true adds a simulated robot.",
    "simulator": "With sim:=true: pybullet (the default) or mujoco.",
    "shifts": "With sim:=true: how the robot departs from its task, as in 'camera.roll=5 camera.rate=30'.",
}
ARGUMENTS = TEXTS | VALUES | OTHERS


def generate_launch_description():
    declared = [
        DeclareLaunchArgument(name, default_value="", description=text) for name, text in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=nodes)])


def nodes(context):
    given = read_arguments(context)
    sim = given.get("sim", "false").lower() == "true"
    if sim:
        given = {"bundle": str(SHARE / "examples" / "cartpole"), "armed": "true"} | given
        if "command" not in given:  # No real drive listens.
            given.setdefault("allow_unlearned", "true")
    image = given.get("image", "image")
    beside = posixpath.join(posixpath.dirname(image.removesuffix("/compressed")), "camera_info")
    camera = [("image", image), ("camera_info", given.get("camera_info", beside))]
    joints = given.get("joint_states", "acci_sim/joint_states" if sim else "joint_states")
    command = given.get("command", "acci_policy/command")

    def node(executable, **options):
        namespace = given.get("namespace")
        return Node(
            package="acci_bridge", executable=executable, namespace=namespace, output="screen", **options
        )

    def parameters(texts, values=()):
        types = dict.fromkeys(texts, str) | dict.fromkeys(values)
        return {
            name: ParameterValue([TextSubstitution(text=given[name])], value_type=kind)
            for name, kind in types.items()
            if name in given
        }

    launched = [
        # Without the watchdog, the policy node must not go on.
        node("watchdog_node", on_exit=Shutdown()),
        node(
            "policy_node",
            parameters=[
                file_without(given),
                parameters(TEXTS, VALUES),
            ],
            remappings=[*camera, ("joint_states", joints), ("~/command", command)],
            # The watchdog gets time to send the safe action.
            on_exit=lambda event, context: (
                None if context.is_shutdown else TimerAction(period=3.0, actions=[Shutdown()])
            ),
        ),
    ]
    if sim:
        launched.append(
            node(
                "sim_node",
                parameters=[parameters(["bundle", "simulator", "shifts"])],
                remappings=[*camera, ("~/joint_states", joints), ("acci_policy/command", command)],
                on_exit=Shutdown(),
            )
        )
    return launched


def read_arguments(context):
    """Those that were given. Launch would ignore a misspelt one, and that could be the cap."""
    given = context.launch_configurations
    for name in given.keys() - ARGUMENTS.keys():
        if close := get_close_matches(name, ARGUMENTS, n=1, cutoff=0.85):
            raise ValueError(f"There is no argument {name}. Did you mean {close[0]}?")
    given = {name: given[name].strip() for name in ARGUMENTS if given[name].strip()}
    if given.get("sim", "false").lower() not in ("true", "false"):
        raise ValueError(f"sim is true or false, not {given['sim']}.")
    if given.get("sim", "").lower() == "true" and "command" in given and "armed" not in given:
        raise ValueError(
            "sim:=true arms the node, and command:= may name a real drive. Say armed:=true or armed:=false."
        )
    for name in given.keys() & {"max_action", "scale"}:
        if given[name].startswith("["):  # ROS refuses a list that mixes integers with reals.
            given[name] = yaml.safe_dump([float(number) for number in yaml.safe_load(given[name])])
    return given


def file_without(given):
    """A copy of the parameter file, less what the arguments replace.

    Of two values with different types, ROS keeps the integer or the scalar, not the later one: a cap of 30 in
    the file would outlive max_action:=10.0.
    """

    def prune(section):
        if not isinstance(section, dict):
            return section
        return {
            key: {name: value[name] for name in value if name not in given.keys() - OTHERS.keys()}
            if key == "ros__parameters"
            else prune(value)
            for key, value in section.items()
        }

    source = Path(given.get("params_file", SHARE / "config" / "policy.yaml")).expanduser()
    with NamedTemporaryFile("w", suffix=".yaml", delete=False) as copy:
        yaml.safe_dump(prune(yaml.safe_load(source.read_bytes())), copy, sort_keys=False)
    atexit.register(Path(copy.name).unlink)
    return copy.name
