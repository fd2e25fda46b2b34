"""Takes a run from wherever it stands to its bundle."""

import sys

import torch

from acci_train import hardware
from acci_train.export import export_bundle
from acci_train.monitor import Monitor
from acci_train.run import Run
from acci_train.sim import gl


def train(run: Run, device: torch.device) -> float:
    """Gives the exported bundle's return over one MuJoCo episode."""
    hardware.use_threads(1)
    trainer = run.restore(device)
    precision = "bfloat16" if trainer.vae.encoder.use_bfloat16 else "float32"
    print(f"Training on {device} in {precision}, drawing through {gl.describe()}.", file=sys.stderr)
    with Monitor(trainer, run.folder) as monitor:
        for report in trainer.iterate():
            monitor.show(report)
            if (
                trainer.iteration % run.recipe.schedule.checkpoint_every == 0
                or trainer.iteration == trainer.length
            ):
                run.save(trainer)
    return export_bundle(trainer, run.bundle, overwrite=True)
