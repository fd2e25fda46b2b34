"""Puts a finished run through every analysis."""

import math
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from acci_deploy import Policy
from acci_deploy.errors import UserError
from acci_deploy.progress import progress_bar
from acci_train import hardware
from acci_train.explanation.attribution import Attribution, attribute
from acci_train.explanation.curves import Curves, read_curves
from acci_train.explanation.decoding import Reconstructions, Traversal, open_pose, reconstruct, traverse
from acci_train.explanation.disentanglement import Disentanglement, measure_disentanglement
from acci_train.explanation.embedding import Embedding, embed
from acci_train.explanation.freezing import Loss, freeze_each, group_slots
from acci_train.explanation.samples import draw_samples, look, mean_slots
from acci_train.playing import latents_and_values
from acci_train.run import LEARNED, Run

# The PCA follows this share of each episode. Later on, a good policy only holds still.
FOLLOWED_SHARE = 0.25


@dataclass(frozen=True)
class Explanation:
    slots: list[str]
    factors: list[str]
    frames: int
    disentanglement: Disentanglement
    whole: Loss
    """The episodes with nothing frozen."""
    losses: list[Loss]
    """Costliest first."""
    frame: np.ndarray
    """The one that the traversals start from and the attributions are of."""
    traversals: list[Traversal]
    attribution: Attribution
    reconstructions: dict[str, Reconstructions]
    embedding: Embedding
    curves: Curves

    def figures(self) -> dict[str, Any]:
        measured = self.disentanglement
        return measured.scores | {
            "information": {
                slot: dict(zip(self.factors, row))
                for slot, row in zip(self.slots, measured.information.tolist())
            },
            "explained": dict(zip(self.factors, measured.explained.tolist())),
            "returns": self.whole.returns,
            "return_lost": {loss.slot: loss.mean_lost for loss in self.losses},
            "components": list(map(asdict, self.embedding.components)),
            "reconstruction_error": {name: shown.error for name, shown in self.reconstructions.items()},
        }


@hardware.using_threads(1)
def explain_run(run: Run, frames: int, episodes: int) -> Explanation:
    """The bundle answers all that it can, since it is what a robot runs. The checkpoint gives the rest."""
    policy, task = _open_policy(run), run.task
    trainer = run.restore(hardware.choose_device("cpu"), only=LEARNED)
    slots = [slot.name for slot in mean_slots(policy.manifest)]
    start = look(policy, task, "mujoco", {}, open_pose(task))
    reconstructions = {"MuJoCo": reconstruct(policy, task, "mujoco")}
    with suppress(UserError):  # PyBullet cannot reproduce every model, and the page then says so.
        reconstructions["PyBullet"] = reconstruct(policy, task, "pybullet")
    vae, steps = trainer.vision.vae, math.ceil(FOLLOWED_SHARE * task.settings.episode_steps)
    vae.encoder.use_bfloat16 = False  # As in the bundle.
    with progress_bar("Reading frames", 0):
        attribution = attribute(vae.encode, vae.encoder.feature_layer, start.frame, len(slots))
        latents, values = latents_and_values(trainer, math.ceil(frames / steps), steps, trainer.spare_rng())
        embedding = embed(latents[:, : len(slots)], values, slots)
        samples = draw_samples(policy, task, frames)
        disentanglement = measure_disentanglement(samples)
    losses: list[Loss] = []
    with progress_bar("Freezing slots", 1 + len(group_slots(policy.manifest))) as advance_to:
        for loss in freeze_each(policy.bundle, task, episodes):
            losses.append(loss)
            advance_to(len(losses))
    return Explanation(
        slots=slots,
        factors=list(samples.factors),
        frames=frames,
        disentanglement=disentanglement,
        whole=losses[0],
        losses=sorted(losses[1:], key=lambda loss: -loss.mean_lost),
        frame=start.frame,
        traversals=traverse(policy, start.latent, samples.latents),
        attribution=attribution,
        reconstructions=reconstructions,
        embedding=embedding,
        curves=read_curves(run.folder),
    )


def _open_policy(run: Run) -> Policy:
    if not run.recipe.sees_pixels:
        raise UserError(f"{run.folder} learned from the true state, so it has no latents to explain.")
    for needed in (run.checkpoint, run.bundle):
        if not needed.exists():
            raise UserError(
                f"There is no {needed}. Finish the run with: robot-acci train --resume --out {run.folder}"
            )
    return Policy.load(run.bundle)
