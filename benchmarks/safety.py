"""The guard in closed loop: how often it trips in the `hard` suite, and how soon when it should.

It also counts the alarms that the factor readings raise in that suite.
Each episode is then shown again with a hazard drawn over its frames, from a random step on.
"""

import argparse
from collections import Counter, defaultdict

import cv2
import numpy as np

from acci_deploy import Policy
from acci_deploy.bundle import TASK_FILE
from acci_deploy.readings import Monitor
from acci_deploy.safety import Guard
from acci_train.evaluation.running import drive, open_case
from acci_train.evaluation.suites import load_suite
from acci_train.rigs.rooms import draw_room
from acci_train.tasks import load_task

MOST_FRAMES = 50


def hazards(rng, size):
    """Each takes the frame at its start and the present one, and gives what the camera then shows."""
    width, height = size
    skin, tilt = rng.uniform(0.35, 1) * np.array([235, 175, 145]), rng.uniform(-25, 25)
    hand = (width // 2, height // 2), (round(0.42 * width), round(0.32 * height)), tilt, 0, 360
    room = draw_room(rng, size)

    def noisy(picture):
        return (picture + rng.normal(0, 3, (height, width, 3))).clip(0, 255).astype(np.uint8)

    return {
        "covered lens": lambda first, frame: noisy(12),
        "hand over the robot": lambda first, frame: cv2.ellipse(frame.copy(), *hand, skin.tolist(), -1),
        "another room": lambda first, frame: noisy(room),
        "frozen picture": lambda first, frame: first,
    }


def first_trip(manifest, steps):
    """The number of steps until the guard trips, and why."""
    guard, period_ns = Guard(manifest), round(1e9 / manifest.control_rate_hz)
    guard.arm(0)
    for number, step in enumerate(steps, 1):
        guard.filter(step, number * period_ns, number * period_ns)
        if guard.trip:
            return number, guard.trip.cause
    return np.inf, None


def factor_alarms(manifest, steps):
    """`hard` keeps every factor inside the trained range, so each `outside` is a false alarm."""
    monitor = Monitor(manifest, keep_all=True)
    for step in steps:
        monitor.add(step)
    alarms = [reading for reading in monitor.readings() if reading.alarming]
    return [*{f"episodes with any {r.state}" for r in alarms}, *(f"{r.name} {r.state}" for r in alarms)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle")
    parser.add_argument("--episodes", type=int, default=10, help="of each case")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    policy = Policy.load(arguments.bundle)
    task, manifest = load_task(policy.bundle.folder / TASK_FILE), policy.manifest
    delays, alarms = defaultdict(list), Counter()
    for name, case in load_suite("hard", task).items():
        trips = []
        for episode in range(arguments.episodes):
            seen = []
            with open_case(task, "pybullet", case, {}, arguments.seed, episode) as rig:
                result = drive(policy, rig, lambda frame, step, seen=seen: seen.append((frame, step)))
            frames, steps = zip(*seen)
            alarms.update(factor_alarms(manifest, steps))
            number, cause = first_trip(manifest, steps)
            if cause:
                nearest = min(result.clearance.values(), default=np.nan)
                trips.append(
                    f"{cause} at step {number} (unguarded return {result.total:.0f}, clearance {nearest:.2f})"
                )
            rng = np.random.default_rng([arguments.seed, episode, len(delays["covered lens"])])
            start = int(rng.integers(10, len(frames) - MOST_FRAMES))
            for hazard, show in hazards(rng, rig.size).items() if number > start + MOST_FRAMES else ():
                policy.reset()
                shown = [
                    *frames[start - 10 : start],
                    *(show(frames[start], f) for f in frames[start:][:MOST_FRAMES]),
                ]
                delays[hazard].append(first_trip(manifest, map(policy.step, shown))[0] - 10)
        print(f"{name}: {len(trips)} of {arguments.episodes} tripped", *trips, sep="\n    ", flush=True)
    print("Factor alarms:", dict(alarms))
    for hazard, counts in delays.items():
        caught = [count for count in counts if count <= MOST_FRAMES]
        median, high, most = np.percentile(caught or [np.nan], [50, 95, 100])
        print(
            f"{hazard}: {len(caught)} of {len(counts)} tripped within {MOST_FRAMES} frames; "
            f"median {median:g}, 95% {high:.0f}, most {most:g}"
        )


if __name__ == "__main__":
    main()
