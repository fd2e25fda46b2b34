"""How well a bundle's slots read PyBullet frames at the task's full range, on plain backdrops.

python benchmarks/slots.py BUNDLE [--picture FILE.png]
"""

import argparse
import json
from pathlib import Path

import cv2
import numpy as np

from acci_deploy import Policy
from acci_deploy.bundle import TASK_FILE
from acci_train.rigs import open_rig
from acci_train.tasks import load_task
from acci_train.tasks.factors import CLUTTER


def colors_as_lit(task, rig, shifts):
    """The mean colour of each visible part's own pixels, found by drawing it alone in white."""
    picture, _ = rig.render()
    colors = {}
    for part in task.parts:
        marked = {f"{other.name}.color": (float(other is part),) * 3 for other in task.parts}
        with open_rig(task, "pybullet", shifts | marked) as twin:
            twin.reset(rig.qpos)
            pixels, covered = twin.render()
        own = covered & (pixels.max(-1) > 0)
        lit = np.minimum(1, picture[own] / 255 * shifts["light"][0])
        colors[f"{part.name}.color"] = lit.mean(0) if own.any() else np.full(3, np.nan)
    return colors


def r_squared(read, true):
    return float((1 - np.nanmean((read - true) ** 2, 0) / np.nanvar(true, 0)).min())


def fitted(latents, true):
    """Slots without anchors have no unit, so each half of the frames is read by a fit to the other."""
    inputs, read = np.c_[latents, np.ones(len(latents))], np.empty_like(true)
    even, known = np.arange(len(true)) % 2 == 0, ~np.isnan(true).any(1)
    for half in (even, ~even):
        read[~half] = inputs[~half] @ np.linalg.lstsq(inputs[half & known], true[half & known], rcond=None)[0]
    return read


def measure(bundle, frames=500):
    """Median state errors, each factor's R² (the lowest channel's for a colour), and a sheet of examples."""
    policy = Policy.load(bundle)
    task = load_task(policy.bundle.folder / TASK_FILE)
    rng = np.random.default_rng(0)
    shown = [name for name, factor in task.factors.items() if factor.widest and name != CLUTTER]
    slots = policy.manifest.slots
    latents, poses, truths, examples = [], [], [], []
    for qpos in task.draw_anywhere(rng, frames):
        shifts = {name: tuple(rng.uniform(*task.factors[name].bounds(1))) for name in shown}
        with open_rig(task, "pybullet", shifts, seed=int(rng.integers(2**32))) as rig:
            rig.reset(qpos)
            step = policy.step(rig.frame())
            shifts = {name: tuple(task.factors[name].nominal) for name in ("backdrop", "light")} | shifts
            wall = np.minimum(1, np.multiply(shifts["backdrop"], shifts["light"]))
            truths.append(shifts | colors_as_lit(task, rig, shifts) | {"backdrop": wall})
        latents.append(step.latent)
        poses.append(qpos)
        examples.append(np.vstack([step.frame, policy.reconstruct(step.latent)]))

    latents, errors, explained = np.array(latents), {}, {}
    for joint, true in zip(policy.manifest.joints, np.transpose(poses)):
        error = joint.read(latents) - true
        in_units = np.degrees(np.angle(np.exp(1j * error))) if joint.unit == "rad" else 100 * error
        errors[f"{joint.name} ({'deg' if joint.unit == 'rad' else 'cm'})"] = float(
            np.median(np.abs(in_units))
        )
    elsewhere = {}
    for name in shown:
        own = np.array([name in (slot.factor, slot.name.rpartition(".")[0]) for slot in slots])
        true = np.array([row[name] for row in truths])
        if own.any() and policy.manifest.joints:
            explained[name] = r_squared(latents[:, own], true)
        elif own.any():
            explained[name], elsewhere[name] = (
                r_squared(fitted(latents[:, chosen], true), true) for chosen in (own, ~own)
            )
    return {"median_error": errors, "r2": explained, "r2_from_other_slots": elsewhere}, np.hstack(
        examples[:8]
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("--picture", help="where to save frames above their reconstructions")
    arguments = parser.parse_args()
    figures, sheet = measure(arguments.bundle)
    print(json.dumps(figures, indent=2))
    if arguments.picture:
        cv2.imwrite(arguments.picture, sheet[..., ::-1].repeat(2, 0).repeat(2, 1))
