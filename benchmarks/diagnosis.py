"""How often `diagnose` names the true cause on ten-second PyBullet bags, beside the slot readings alone.

python benchmarks/diagnosis.py FOLDER [--bundle B] [--each 5] [--pairs 15] [--sound 30] [--seed 0]

Finished cases are kept in FOLDER and not repeated. It prints the tables of docs/diagnose.md.
"""

import argparse
import time
from dataclasses import asdict
from pathlib import Path

import numpy as np
from diagnosis_cases import Cases
from keeping import kept

from acci_deploy import Policy
from acci_deploy.bundle import TASK_FILE
from acci_deploy.readings import rank_factors
from acci_train.diagnosis import Source
from acci_train.diagnosis.examination import examine
from acci_train.tasks import load_task

TOLERANCES = {
    "camera.horizontal": (0.03, "3 cm"),
    "camera.vertical": (0.03, "3 cm"),
    "camera.distance": (0.1, "10% of the distance"),
    "camera.roll": (1, "1°"),
    "control.delay": (0.5, "the same whole step"),
    "motor.gain": (0.1, "10%"),
}


def diagnose(bag, bundle):
    """It gets the bag and the bundle, and nothing else."""
    started = time.process_time()
    found = examine(Source(bag), Policy.load(bundle))
    by_slots = rank_factors(found.policy.manifest, found.footage.steps)
    return asdict(found.diagnosis) | {"by_slots": by_slots, "cpu_s": time.process_time() - started}


def run_cases(cases, arguments):
    def run(name, draw):
        index = len(results) + 10_000 * arguments.seed
        bag, rng = arguments.folder / f"{name}.mcap", np.random.default_rng([arguments.seed, *name.encode()])
        case = kept(arguments.folder / f"{name}.case.json", lambda: draw(index, rng, bag))
        if case:
            results.append(
                case | kept(arguments.folder / f"{name}.json", lambda: diagnose(bag, arguments.bundle))
            )
        return case

    results, able = [], []
    for cause in cases.ladders:
        for rung in range(arguments.each):
            severity = rung / max(arguments.each - 1, 1)
            if run(f"{cause}-{rung}", lambda *rest, c=cause, s=severity: cases.failing([c], s, *rest)):
                able.append(cause)
            elif not rung:
                break  # The policy withstands this factor.
    chooser = np.random.default_rng(arguments.seed)
    for pair in range(arguments.pairs):
        causes = chooser.choice(sorted(set(able)), 2, replace=False).tolist()
        run(f"pair-{pair}", lambda *rest, c=causes: cases.failing(c, 0.4, *rest))
    for count in range(arguments.sound):
        run(f"sound-{count}", cases.sound)
    return results


def ranking(result):
    """An unexplained recording has no ranking."""
    return [factor["name"] for factor in result["factors"]] if result["returns"] else []


def accused(result):
    return {factor["name"] for factor in result["factors"] if factor["failed"]}


def print_rankings(results):
    single, double, sound = ([r for r in results if len(r["causes"]) == count] for count in (1, 2, 0))
    groups = {f"`{r['causes'][0]}` first": [s for s in single if s["causes"] == r["causes"]] for r in single}
    groups |= {"**One cause: ranked first**": single, "**Two causes: both in the top three**": double}
    print("| | Bags | `diagnose` | Slot readings alone |\n|---|---:|---:|---:|")
    for title, group in groups.items():
        top = 3 if group is double else 1
        right = [sum(set(r["causes"]) <= set(rank(r)[:top]) for r in group) for rank in (ranking, by_slots)]
        print(f"| {title} | {len(group)} | {right[0]} | {right[1]} |")
    marked = sum(r["causes"][0] in accused(r) for r in single)
    print(f"| One cause: it is marked failed | {len(single)} | {marked} | |")
    wrongly = sum(bool(accused(r) - set(r["causes"])) for r in single + double)
    print(f"| Failing bags: another factor is marked failed | {len(single + double)} | {wrongly} | |")
    print(f"| **Sound bags: any accusation** | {len(sound)} | {sum(bool(accused(r)) for r in sound)} | |")
    print(
        f"| Called unexplained | {len(results)} | {sum(r['verdict'] == 'unexplained' for r in results)} | |"
    )


def by_slots(result):
    return result["by_slots"]


def print_values(results, task):
    print("\n| Value | Aim | Within it | Unknown | Median error | Within the stated uncertainty |")
    print("|---|---|---:|---:|---:|---:|")
    for name, (tolerance, aim) in TOLERANCES.items():
        rows = []
        # Only `plain` turns the camera, and by an amount that the shifts do not state in metres.
        for result in (r for r in results if "camera.pan" not in r["shifts"]):
            (true,) = result["shifts"].get(name, task.factors[name].nominal)
            found = next(factor for factor in result["factors"] if factor["name"] == name)
            scale = {"camera.distance": task.camera.focus_distance + true, "motor.gain": true}.get(name, 1)
            error = np.nan if found["value"] is None else abs(found["value"] - true)
            rows.append((error, tolerance * scale, found["uncertainty"] or 0))
        errors, allowed, stated = np.transpose(rows)
        known = np.isfinite(errors).sum()
        print(
            f"| `{name}` | {aim} | {(errors <= allowed).sum()} of {known} | {len(errors) - known} "
            f"| {np.nanmedian(errors):.2g} {task.factors[name].unit} "
            f"| {(errors <= stated).sum() / known:.0%} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--bundle", type=Path, default=Path("examples/cartpole"))
    parser.add_argument("--each", type=int, default=5, help="failing bags a factor")
    parser.add_argument("--pairs", type=int, default=15, help="bags with two causes")
    parser.add_argument("--sound", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    task = load_task(arguments.bundle / TASK_FILE)
    results = run_cases(Cases(Policy.load(arguments.bundle), task), arguments)
    print_rankings(results)
    print_values(results, task)
    seconds = [result["cpu_s"] for result in results]
    print(f"\nProcessor time a bag: median {np.median(seconds):.0f} s, longest {max(seconds):.0f} s.")
