"""The memory of the policy node and its watchdog over a long run, with every output subscribed."""

import argparse
import re
from pathlib import Path

from ros_harness import Harness, isolate, leave, wait_for
from ros_latency import RATE_HZ, play, swing


def resident_mb(process):
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle")
    parser.add_argument("--minutes", type=int, default=10)
    arguments = parser.parse_args()
    isolate()
    from diagnostic_msgs.msg import DiagnosticArray
    from sensor_msgs.msg import Image, JointState
    from std_msgs.msg import Float64MultiArray

    with Harness(spin=False) as harness:
        node, frames, statuses = harness.node, swing(arguments.bundle, (640, 480)), {}
        # Memory is the question, so a busy machine may not end the driving.
        patient = {"bundle": arguments.bundle, "armed": True, "stall_periods": 1e6, "late_periods": 1e6}
        harness.start_node("policy_node", patient)
        harness.start_node("watchdog_node")
        outputs = {
            "command": Float64MultiArray,
            "step": Float64MultiArray,
            "latent": JointState,
            "reconstruction": Image,
        }
        for name, kind in outputs.items():
            node.create_subscription(kind, f"/acci_policy/{name}", lambda _: None, 1, raw=True)
        node.create_subscription(
            DiagnosticArray, "/diagnostics", lambda m: statuses.update({s.name: s for s in m.status}), 10
        )
        publisher = node.create_publisher(Image, "/image", 5)
        wait_for(publisher.get_subscription_count)
        for minute in range(1, arguments.minutes + 1):
            play(harness, publisher, [], frames, 60 * RATE_HZ)
            counts = {pair.key: pair.value for pair in statuses["acci_policy: camera"].values}
            sizes = ", ".join(f"{name} {resident_mb(p):.1f} MB" for name, p in harness.processes.items())
            print(
                f"minute {minute}: {sizes}; received {counts['frames received']}, "
                f"lost {counts['frames lost']}; {statuses['acci_policy: safety'].message}",
                flush=True,
            )
    leave()


if __name__ == "__main__":
    main()
