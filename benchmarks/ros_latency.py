"""Frame-to-command time and lost frames of the policy node, beside a bare rclpy node that answers a constant.

One process publishes frames and hears commands. The time runs from just before `publish` until the command is
in hand. The two nodes take turns in rounds, so that both meet the same machine; every process has the shipped
transport profile, unless --default-transport.
"""

import argparse
import os
import sys
import time
from collections import defaultdict

import numpy as np
from ros_harness import PROFILE, Harness, isolate, leave, wait_for

RATE_HZ = 30
BARE = """
import sys, rclpy
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image
from std_msgs.msg import Float64MultiArray
rclpy.init(args=[])
node = rclpy.create_node("bare")
publisher = node.create_publisher(Float64MultiArray, "/bare/command", 10)
answer = Float64MultiArray(data=[0.0])
qos = QoSProfile(depth=1, reliability=ReliabilityPolicy[sys.argv[1]])
node.create_subscription(Image, "/bare/image", lambda image: publisher.publish(answer), qos)
rclpy.spin(node)
"""


def swing(bundle, size):
    """Frames of the robot in motion, as messages, so that the guard has no reason to trip."""
    import cv2
    from builtin_interfaces.msg import Time

    from acci_bridge.pictures import image_message
    from acci_deploy.bundle import TASK_FILE
    from acci_train.rigs import open_rig
    from acci_train.tasks import load_task

    task, messages = load_task(f"{bundle}/{TASK_FILE}"), []
    with open_rig(task, "pybullet", size=(size[0] // 4, size[1] // 4)) as rig:
        start = rig.qpos
        for phase in np.linspace(0, 2 * np.pi, 24, endpoint=False):
            rig.reset(start + 0.3 * np.sin(phase + 0.1))
            messages.append(image_message(cv2.resize(rig.frame(), size), Time(), "camera"))
    return messages


def play(harness, publisher, heard, frames, count):
    """Seconds to each command. Frames that thinning drops have none."""
    times, due = [], time.monotonic()
    for index in range(count):
        frame = frames[index % len(frames)]
        frame.header.stamp = harness.node.get_clock().now().to_msg()
        heard.clear()
        sent = time.monotonic()
        publisher.publish(frame)
        due = max(due + 1 / RATE_HZ, sent + 0.5 / RATE_HZ)  # A camera sends no burst after a pause.
        harness.spin_for(due - time.monotonic())
        times += [at - sent for at in heard[:1] if index >= 5]
    return times


def measure(harness, arguments, size, reliability):
    from diagnostic_msgs.msg import DiagnosticArray
    from rclpy.qos import QoSProfile, ReliabilityPolicy
    from sensor_msgs.msg import Image
    from std_msgs.msg import Float64MultiArray

    node, frames = harness.node, swing(arguments.bundle, size)
    # The pauses between rounds are no fault of the camera's.
    patient = {"bundle": arguments.bundle, "armed": True, "stall_periods": 1e6, "late_periods": 1e6}
    harness.start_node("policy_node", patient, {"image": "/acci_policy/image"})
    harness.start_node("watchdog_node")
    harness.start("bare", [sys.executable, "-c", BARE, reliability])
    qos = QoSProfile(depth=5, reliability=ReliabilityPolicy[reliability])
    heard, publishers, times = {"acci_policy": [], "bare": []}, {}, defaultdict(list)
    for name, log in heard.items():
        publishers[name] = node.create_publisher(Image, f"/{name}/image", qos)
        node.create_subscription(
            Float64MultiArray, f"/{name}/command", lambda _, log=log: log.append(time.monotonic()), 10
        )
        wait_for(publishers[name].get_subscription_count)
    wait_for(lambda: "Guarding" in harness.log("watchdog_node"))
    harness.spin_for(1)
    for _ in range(arguments.rounds):
        for name in heard:
            times[name] += play(harness, publishers[name], heard[name], frames, arguments.frames)

    statuses = {}
    node.create_subscription(
        DiagnosticArray, "/diagnostics", lambda m: statuses.update({s.name: s for s in m.status}), 10
    )
    harness.spin_for(2.2)
    counts = {pair.key: pair.value for pair in statuses["acci_policy: camera"].values}
    ours, bare = (1000 * np.percentile(times[name] or [np.nan], [50, 99]) for name in heard)
    print(
        f"{size[0]}x{size[1]} {reliability.lower():11}  p50 {ours[0]:.2f} / {bare[0]:.2f} ms = "
        f"{ours[0] / bare[0]:.2f}  p99 {ours[1]:.2f} / {bare[1]:.2f} ms = {ours[1] / bare[1]:.2f}  "
        f"received {counts['frames received']} of {arguments.rounds * arguments.frames}, "
        f"lost {counts['frames lost']}, overtaken {counts['frames overtaken']}; "
        f"{statuses['acci_policy: safety'].message}",
        flush=True,
    )
    for process in harness.processes.values():
        process.terminate()
        process.wait()
    for publisher in publishers.values():
        node.destroy_publisher(publisher)
    for subscription in list(node.subscriptions):
        node.destroy_subscription(subscription)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle")
    parser.add_argument("--sizes", nargs="+", default=["640x480", "1280x720"])
    parser.add_argument("--qos", nargs="+", default=["RELIABLE", "BEST_EFFORT"])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--frames", type=int, default=125, help="for each node in each round")
    parser.add_argument("--default-transport", action="store_true", help="for the camera and the bare node")
    arguments = parser.parse_args()
    isolate()
    if not arguments.default_transport:
        os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(PROFILE)
    with Harness(spin=False) as harness:
        for size in arguments.sizes:
            for reliability in arguments.qos:
                measure(harness, arguments, tuple(map(int, size.split("x"))), reliability)
    leave()


if __name__ == "__main__":
    main()
