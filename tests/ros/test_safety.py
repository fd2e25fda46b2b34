import shutil
import signal

import cv2
import numpy as np
import pytest

from acci_deploy.bundle import Bundle, seal

pytest.importorskip("rclpy", reason="see scripts/setup-ros.sh")

from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray


def drive(ros, frames):
    """Shows frames until the latest command on the wire is the policy's."""
    own, applied = ros.show(frames)[-1].action
    assert own == applied != 0
    ros.until(lambda: ros.commands(-1) == [own])


def tripped(ros, cause):
    assert ros.until_status("safety", "trip", cause)["level"] == 2
    ros.until_safe()


def test_each_fault_in_the_picture_trips_and_latches(ros, swing, example_bundle):
    from acci_train.rigs import open_rig
    from acci_train.tasks import load_task

    with open_rig(load_task(example_bundle / "task" / "task.yaml"), "pybullet") as rig:
        rig.reset(np.array([1.0, 3.0]))
        at_end_stop = rig.frame()
    hands = [
        cv2.ellipse(rgb.copy(), (64, 64), (52, 44), 0, 0, 360, (205, 150, 125), -1) for rgb in swing[:12]
    ]
    ros.start_policy(armed=True)
    ros.camera()
    faults = [
        ("blank", [np.zeros_like(swing[0])] * 3),
        ("scene", hands),
        ("limits", [at_end_stop] * 8),
        ("frozen", [swing[9]] * 20),
    ]
    for cause, frames in faults:
        drive(ros, swing[:10])
        ros.show(frames)
        tripped(ros, cause)
        refusal = ros.trigger("arm")
        assert not refusal.success and cause in refusal.message
        assert [record.action[1] for record in ros.show(swing[:10])] == [0] * 10
        assert ros.trigger("arm").success

    drive(ros, swing[:10])

    def repeat_stamp():
        ros.stamp_ns -= 40_000_000
        return ros.image(swing[ros.count("/acci_policy/step") % 10])

    ros.stream_until(lambda: "one stamp" in ros.status("safety")["message"], repeat_stamp)
    tripped(ros, "frozen")
    assert ros.log("policy_node").count("Tripped") == 5


def test_simulated_time_rules_the_timeouts(ros, swing):
    ros.advertise("/clock", Clock)
    ros.start_policy(armed=True, use_sim_time=True, stall_periods=3, late_periods=2.5)
    ros.camera()

    def set_clock(ms):
        """Waits until the node has heard, which its diagnostics' stamps show."""
        message = Clock()
        message.clock.sec, message.clock.nanosec = divmod(ms * 10**6, 10**9)
        ros.until(
            lambda: (
                ros.publish("/clock", message)
                or ros.messages("/diagnostics", -1)[0].header.stamp == message.clock
            ),
            pause=0.05,
        )

    set_clock(50_000)
    assert all(record.action[1] for record in ros.show(swing[:3]))
    ros.until_safe()  # The simulation is paused, which is no fault.
    assert ros.status("safety")["state"] == "driving"

    set_clock(1_000)
    ros.stamp_ns -= 10**10
    (record,) = ros.show(swing[3:4])
    assert record.reset and record.action[1]

    for index in (1, 2, 3, 4):
        set_clock(1_000 + 110 * index)
        ros.show([swing[3 + index]])
    tripped(ros, "late")
    assert ros.trigger("arm").success
    assert ros.show(swing[8:9])[0].action[1]
    set_clock(1_440 + 125)
    tripped(ros, "stalled")


def test_a_killed_camera_trips_and_a_restarted_one_waits_for_arming(ros, example_bundle):
    ros.start_node("sim_node", {"bundle": example_bundle})
    ros.start_policy(stall_periods=40, max_action=5)
    ros.until(lambda: ros.count("/acci_policy/step"))
    ros.until(lambda: ros.trigger("arm").success and any(ros.commands()))
    ros.signal("sim_node", signal.SIGKILL)
    ros.until(lambda: ros.status("safety")["fault now"] == "stalled")
    assert ros.status("safety")["state"] == "tripped"
    ros.until_safe()

    commands, steps = ros.count(ros.command_topic), ros.count("/acci_policy/step")
    ros.start_node("sim_node", {"bundle": example_bundle, "reliable": False, "seed": 1})
    assert ros.until(lambda: ros.messages("/acci_policy/step", steps + 10))
    assert not any(ros.commands(commands))
    assert ros.trigger("arm").success
    ros.until(lambda: any(ros.commands(commands)))


def test_a_network_that_gives_nan_trips(ros, swing, example_bundle, tmp_path):
    import onnx

    bundle = shutil.copytree(example_bundle, tmp_path / "broken")
    actor = onnx.load(bundle / "actor.onnx")
    for weights in actor.graph.initializer:
        if weights.data_type == onnx.TensorProto.FLOAT and len(weights.dims) == 2:
            weights.CopyFrom(onnx.numpy_helper.from_array(np.full(weights.dims, np.nan, "f4"), weights.name))
    onnx.save(actor, bundle / "actor.onnx")
    seal(bundle, Bundle.open(example_bundle).manifest)
    ros.start_policy(bundle=bundle, armed=True)
    ros.camera()
    ros.show(swing[:3])
    tripped(ros, "not finite")
    assert set(ros.commands()) == {0}


def test_deactivation_is_safe_and_nothing_but_arming_undoes_it(ros, swing):
    def change(*labels):
        for label in labels:
            request = ChangeState.Request(transition=Transition(label=label))
            assert ros.call("/acci_policy/change_state", ChangeState, request).success

    ros.start_policy(armed=True)
    assert ros.call("/acci_policy/get_state", GetState).current_state.label == "active"
    ros.camera()
    # launch_ros and lifecycle managers ask by number, and may not know that the node starts by itself.
    again = ChangeState.Request(transition=Transition(id=Transition.TRANSITION_CONFIGURE))
    assert not ros.call("/acci_policy/change_state", ChangeState, again).success
    drive(ros, swing[:5])
    change("deactivate")
    ros.until_safe()
    assert not ros.trigger("arm").success
    for labels in (["activate"], ["deactivate", "cleanup", "configure", "activate"]):
        change(*labels)
        ros.stream_until_step(swing[0])
        assert ros.messages("/acci_policy/step", -1)[0].data[-1] == 0
    assert ros.trigger("arm").success
    drive(ros, swing[1:5])
    change("shutdown")
    ros.until_safe()


@pytest.mark.parametrize(
    "number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda number: number.name
)
def test_a_signal_sends_the_safe_action_last(ros, swing, number):
    ros.start_policy(armed=True)
    ros.camera()
    drive(ros, swing[:5])
    ros.signal("policy_node", number)
    assert ros.exit_code("policy_node") == 0
    ros.until_safe()
    assert number.name in ros.log("policy_node")


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP], ids=lambda number: number.name)
def test_the_watchdog_sends_the_safe_action_for_a_dead_or_hung_node(ros, swing, number):
    ros.start_node("watchdog_node")
    ros.start_policy(armed=True, stall_periods=50, remaps={"~/command": "/effort_controller/commands"})
    ros.until(lambda: ros.publishers("/effort_controller/commands") == 2)
    ros.camera()
    drive(ros, swing[:5])
    ros.until_status("watchdog", "message", "Listening")
    assert "silent" not in ros.log("watchdog_node")
    ros.signal("policy_node", number)
    ros.until_safe()
    count = ros.count(ros.command_topic)
    assert set(ros.until(lambda: ros.commands(count + 3))) == {0}
    if number == signal.SIGSTOP:
        ros.signal("policy_node", signal.SIGCONT)
        assert ros.show(swing[5:6])[0].action[1] == 0
        tripped(ros, "stalled")


def test_a_servo_is_held_where_it_was_measured_even_by_the_watchdog(ros, swing, servo_bundle):
    def targets(start=0):
        return [message.position[0] for message in ros.messages("/acci_policy/command", start)]

    def report(position):
        ros.publish("/joint_states", JointState(name=["other", "slide"], position=[9.0, position]))

    ros.listen("/acci_policy/command", JointState)
    ros.listen("/acci_policy/step", Float64MultiArray)
    ros.listen("/diagnostics", DiagnosticArray)
    ros.start_node("watchdog_node")
    ros.start_node(
        "policy_node",
        {"bundle": servo_bundle, "command_type": "JointState", "stall_periods": 100, "late_periods": 10_000},
    )
    ros.until_status("joints", "message", "no fresh position of slide")
    assert not targets()
    ros.advertise("/joint_states", JointState, False)
    ros.until(lambda: report(0.25) or targets(), pause=0.05)
    assert set(targets()) == {0.25}

    ros.camera()
    ros.until_status("watchdog", "message", "Listening")
    assert ros.trigger("arm").success
    for frame in swing[:6]:
        report(0.5)
        (record,) = ros.show([frame])
    ros.until(lambda: targets(-1) == [record.action[0]])
    ros.signal("policy_node", signal.SIGKILL)
    ros.until(lambda: targets(-3) == [0.5] * 3)
