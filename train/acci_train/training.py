"""Takes a run from wherever it stands to its bundle."""

import sys
from statistics import fmean

import torch

from acci_train import hardware
from acci_train.export import export_bundle
from acci_train.monitor import Monitor
from acci_train.playing import usual_returns
from acci_train.run import Run
from acci_train.sim import gl


def train(run: Run, device: torch.device, cores: int | None = None) -> float:
    """Gives the exported bundle's return over one MuJoCo episode. `cores` is the most that it may use.

    A recipe that reads the true state has no bundle, and gives the mean return of ten episodes.
    """
    hardware.use_threads(1)
    trainer, sees_pixels = run.restore(device), run.recipe.sees_pixels
    precision = "bfloat16" if sees_pixels and hardware.has_bfloat16(device) else "float32"
    source = f"drawing through {gl.describe()}" if sees_pixels else "from the true state"
    print(f"Training on {device} in {precision}, {source}.", file=sys.stderr)
    with Monitor(trainer, run.folder) as monitor:
        for report in trainer.iterate(cores):
            monitor.show(report)
            progress = trainer.progress
            if progress.iteration % run.recipe.schedule.checkpoint_every == 0 or progress.share == 1:
                run.save(trainer)
    return (
        export_bundle(trainer, run.bundle, overwrite=True) if sees_pixels else fmean(usual_returns(trainer))
    )
