"""Records PyBullet cart-pole bags with someone walking past, and scores three ways of finding them.

python benchmarks/controllable_split.py [--seeds 100] [--no-diagnose] [--bundle examples/cartpole]

Masks are compared over the policy's 64x64 view. It prints the table of docs/controllable.md.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from acci_deploy import Policy
from acci_deploy.bundle import TASK_FILE
from acci_train.controllable.split.background import differs, median_background
from acci_train.controllable.split.clip import read_clip
from acci_train.controllable.split.splitting import split_frames
from acci_train.diagnosis.fit.robot import fit_robot
from acci_train.diagnosis.footage import Source, read_footage
from acci_train.record import record
from acci_train.rigs import open_rig, parse_shifts
from acci_train.tasks import load_task

SIZE = (192, 144)
DIM = ["light=0.6", "sensor.noise=6", "sensor.blur=0.5", "control.delay=1"]
CASES = {
    "Black wall": ["backdrop.motion=1"],
    "Small figure": ["backdrop.motion=0.3"],
    "Cluttered room": ["backdrop.motion=1", "backdrop=clutter"],
    "Cluttered, dim, noisy, late": ["backdrop.motion=1", "backdrop=clutter", *DIM],
    "Cluttered, nobody there": ["backdrop=clutter"],
}


def central(masks):
    height, width = masks[0].shape
    square = np.array(masks, np.float32)[:, :, (width - height) // 2 : (width + height) // 2]
    return np.array([cv2.resize(mask, (64, 64), interpolation=cv2.INTER_AREA) for mask in square]) > 0.5


def record_with_truth(policy, task, shifts, seed, bag):
    robot, other = [], []
    with open_rig(task, "pybullet", parse_shifts(shifts, task), SIZE, None, seed) as rig:

        def note(_):
            robot.append(rig.render()[1].astype(bool))
            other.append(rig.behind()[1] & ~robot[-1])

        record(policy, rig, bag, watch=note)
    return central(robot), central(other)


def by_median(bag, *_):
    frames = read_clip(bag, None, None, 0, 30).frames
    return differs(frames, median_background(frames))


def by_split(bag, *_):
    clip = read_clip(bag, None, None, 0, 30)
    return split_frames(clip.frames, clip.commands).uncontrollable


def by_diagnosis(bag, policy, task):
    return fit_robot(read_footage(Source(bag, start_s=0), policy, 30), task, policy).moving


METHODS = {"Median background": by_median, "`controllable split`": by_split, "`diagnose`": by_diagnosis}


def measure(policy, task, shifts, seed):
    """For each method: IoU, the share of the robot that it took, the share of the view, and CPU seconds."""
    rows = []
    with TemporaryDirectory() as folder:
        robot, other = record_with_truth(policy, task, shifts, seed, bag := Path(folder, "drive.mcap"))
        for method in METHODS.values():
            started = time.process_time()
            found = central(method(bag, policy, task))
            iou = (found & other).sum() / max(1, (found | other).sum())
            rows.append([iou, found[robot].mean(), found.mean(), time.process_time() - started])
    return rows


def cell(seeds, has_figure):
    iou, robot, view, _ = seeds.T
    if not has_figure:
        return f"marks {view.max():.1%} of the view, {robot.max():.1%} of the robot"
    return "; ".join(f"{overlap:.2f}, {taken:.1%}" for overlap, taken in zip(iou, robot))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bundle", type=Path, default=Path(__file__).parents[1] / "examples" / "cartpole")
    parser.add_argument("--seeds", type=int, nargs="+", default=[100])
    parser.add_argument("--no-diagnose", action="store_true", help="Leave out the slowest method.")
    arguments = parser.parse_args()
    if arguments.no_diagnose:
        del METHODS["`diagnose`"]
    policy, task = Policy.load(arguments.bundle), load_task(arguments.bundle / TASK_FILE)
    print("| IoU, robot's pixels |", " | ".join(METHODS), "|\n|---|" + "---|" * len(METHODS))
    costs = []
    for index, (name, shifts) in enumerate(CASES.items()):
        # Each case gets figures and rooms of its own.
        results = np.array([measure(policy, task, shifts, seed + 1000 * index) for seed in arguments.seeds])
        cells = [cell(seeds, "motion" in shifts[0]) for seeds in results.swapaxes(0, 1)]
        print("|", " | ".join([name, *cells]), "|", flush=True)
        costs.append(results[..., -1].mean(0))
    print("| CPU seconds a bag |", " | ".join(f"{cost:.1f}" for cost in np.mean(costs, 0)), "|")
