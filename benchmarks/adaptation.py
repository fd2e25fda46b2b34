"""What `adapt` makes of rigs on which a run's policy fails, from one PyBullet bag each.

python benchmarks/adaptation.py RUN FOLDER [--rigs NAME ...]

Finished rigs are kept in FOLDER and not repeated. It prints the table of docs/diagnose.md.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from keeping import kept

ROBOT_ACCI = Path(sys.executable).with_name("robot-acci")
RIGS = {
    "rolled": "camera.roll=25 backdrop=0.4,0.5,0.6",
    "late": "control.delay=3 light=0.6",
    "askew": "camera.vertical=0.55 camera.horizontal=-0.4 sensor.blur=2",
    "near": "camera.distance=-1.1 camera.roll=-15",
    "strong": "motor.gain=3 control.delay=1",
}


def robot_acci(*arguments):
    return subprocess.check_output([ROBOT_ACCI, *map(str, arguments)], text=True)


def measure(run, folder, shifts):
    shifts = [word for shift in shifts.split() for word in ("--shift", shift)]
    folder.mkdir(parents=True, exist_ok=True)
    robot_acci("record", run / "bundle", *shifts, "--out", folder / "fall.mcap", "--overwrite")
    started, used = time.monotonic(), os.times()
    robot_acci("adapt", folder / "fall.mcap", "--run", run, "--out", folder / "run")
    cost = {"seconds": time.monotonic() - started, "cpu_s": sum(os.times()[2:4]) - sum(used[2:4])}
    # Other seeds than the recording's.
    before, after = (
        json.loads(robot_acci("eval", each / "bundle", *shifts, "--seed", 1, "--episodes", count, "--json"))
        for each, count in ((run, 4), (folder / "run", 10))
    )
    fitted = json.loads((folder / "run/adaptation.json").read_text())
    returns = {"before": before["mean_return"], "after": after["mean_return"], "lowest": after["min_return"]}
    return returns | {"fitted_before": fitted["before"], "fitted_after": fitted["after"]} | cost


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rigs", nargs="+", choices=RIGS, default=list(RIGS))
    arguments = parser.parse_args()
    print("| Rig | PyBullet: before | after | lowest | Fitted: before | after | Wall s | Processor s |")
    print("|---|" + "---:|" * 7)
    for name in arguments.rigs:
        measuring = partial(measure, arguments.run, arguments.folder / name, RIGS[name])
        result = kept(arguments.folder / f"{name}.json", measuring)
        figures = " | ".join(f"{figure:.0f}" for figure in result.values())
        print(f"| `{RIGS[name]}` | {figures} |", flush=True)
