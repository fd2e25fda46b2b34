"""Trains with the default command on several seeds, and measures each bundle in PyBullet.

python benchmarks/transfer.py FOLDER [--seeds 0 1 2]

Finished steps are kept in FOLDER and not repeated. It prints the table of docs/results.md.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from keeping import kept

ROBOT_ACCI = Path(sys.executable).with_name("robot-acci")


def train(run, seed):
    started = time.monotonic()
    process = subprocess.Popen([ROBOT_ACCI, "train", "--seed", str(seed), "--out", run])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Seed {seed} did not train.")
    return {"seconds": time.monotonic() - started, "gigabytes": usage.ru_maxrss / 1e6}


def measure(run):
    bundle = run / "bundle"
    commands = {
        "hard": [ROBOT_ACCI, "eval", bundle, "--suite", "hard", "--json"],
        "plain": [ROBOT_ACCI, "eval", bundle, "--suite", "plain", "--json"],
        "slots": [
            sys.executable,
            Path(__file__).with_name("slots.py"),
            bundle,
            "--picture",
            run / "slots.png",
        ],
    }

    def result(name):
        return kept(run / f"{name}.json", lambda: json.loads(subprocess.check_output(commands[name])))

    with ThreadPoolExecutor(2) as pool:
        return dict(zip(commands, pool.map(result, commands)))


def column(cost, plain, hard, slots):
    return {
        "Training, whole process (s)": f"{cost['seconds']:.0f}",
        "Peak memory (GB)": f"{cost['gigabytes']:.1f}",
        "`plain`: mean return": f"{plain['mean_return']:.1f}",
        "`plain`: lowest episode": f"{plain['min_return']:.1f}",
        "`plain`: nearest to an end stop (cm)": f"{100 * min(plain['min_clearance'].values()):.0f}",
        "`hard`: mean return": f"{hard['mean_return']:.1f}",
        **{f"`hard`: {name}": f"{case['mean_return']:.1f}" for name, case in hard["cases"].items()},
        **{f"Median error: {name}": f"{error:.2f}" for name, error in slots["median_error"].items()},
        **{f"R²: `{name}`": f"{share:.2f}" for name, share in slots["r2"].items()},
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    arguments = parser.parse_args()
    columns = []
    for seed in arguments.seeds:
        run = arguments.folder / f"seed-{seed}"
        cost = kept(run / "cost.json", lambda run=run, seed=seed: train(run, seed))
        columns.append(column(cost, **measure(run)))
    print("| |", " | ".join(f"Seed {seed}" for seed in arguments.seeds), "|")
    print("|---|" + "---:|" * len(columns))
    for row in columns[0]:
        print("|", " | ".join([row, *(values[row] for values in columns)]), "|")
