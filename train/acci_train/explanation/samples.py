"""Fresh frames whose causes are known, as a bundle reads them."""

from dataclasses import dataclass

import numpy as np

from acci_deploy import Policy, Step
from acci_deploy.manifest import Manifest, Slot
from acci_train.rigs import Shifts, open_rig
from acci_train.tasks import Task

# Some actors read the posterior's variances too. They follow its means, as slots whose names end in this.
VARIANCE = ".variance"


@dataclass(frozen=True)
class Samples:
    latents: np.ndarray
    """(frames, slots): the posterior's means."""
    factors: dict[str, np.ndarray]
    """The true value (frames,) of each joint and factor. A colour is three entries, and a full turn two."""


def mean_slots(manifest: Manifest) -> list[Slot]:
    return [slot for slot in manifest.slots if not slot.name.endswith(VARIANCE)]


def draw_shifts(manifest: Manifest, task: Task, rng: np.random.Generator) -> Shifts:
    """Each factor that one frame shows as a number, uniformly from the range that training reached."""
    return {
        factor.name: tuple(rng.uniform(factor.low, factor.high))
        for factor in manifest.factors
        if task.factors[factor.name].has_slot and factor.low != factor.high
    }


def look(policy: Policy, task: Task, simulator: str, shifts: Shifts, qpos: np.ndarray, seed: int = 0) -> Step:
    """What the policy makes of a robot at rest."""
    with open_rig(task, simulator, shifts, seed=seed) as rig:
        rig.reset(qpos)
        policy.reset()
        return policy.step(rig.frame(), rig.encoders)


def draw_samples(policy: Policy, task: Task, frames: int) -> Samples:
    """MuJoCo frames in which every joint and factor is drawn independently, as MIG and DCI assume."""
    rng, means = np.random.default_rng(0), len(mean_slots(policy.manifest))
    latents, truths = [], []
    for index, qpos in enumerate(task.draw_anywhere(rng, frames)):
        shifts = draw_shifts(policy.manifest, task, rng)
        latents.append(look(policy, task, "mujoco", shifts, qpos, index).latent[:means])
        truths.append(_scalars(task, qpos, shifts))
    return Samples(np.array(latents), {name: np.array([row[name] for row in truths]) for name in truths[0]})


def _scalars(task: Task, qpos: np.ndarray, shifts: Shifts) -> dict[str, float]:
    scalars: dict[str, float] = {}
    for joint, position in zip(task.joints, qpos):
        if joint.wraps:
            scalars |= {f"{joint.name}.cos": np.cos(position), f"{joint.name}.sin": np.sin(position)}
        else:
            scalars[joint.name] = position
    for name, values in shifts.items():
        scalars |= zip([name] if len(values) == 1 else [f"{name}.{channel}" for channel in "rgb"], values)
    return scalars
