"""What a user sees of a run: a progress bar, and TensorBoard's curves and pictures."""

from collections import deque
from pathlib import Path
from statistics import fmean

import torch
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn
from torch.utils.tensorboard import SummaryWriter

from acci_train.trainer import Report, Trainer

PICTURES, PICTURES_EVERY = 12, 10


class Monitor:
    def __init__(self, trainer: Trainer, folder: Path) -> None:
        self._trainer = trainer
        # A resumed run repeats the iterations since its checkpoint, and hides their first events.
        self._events = SummaryWriter(str(folder), purge_step=trainer.progress.iteration + 1)
        self._returns: deque[float] = deque(maxlen=4)
        columns = (
            TextColumn("{task.description}"),
            BarColumn(),
            TimeRemainingColumn(compact=True),
            TextColumn("left"),
        )
        self._progress = Progress(
            *columns, console=Console(stderr=True), speed_estimate_period=120, transient=True
        )
        self._bar = self._progress.add_task("starting", total=1)

    def __enter__(self) -> "Monitor":
        self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._progress.stop()
        self._events.close()

    def show(self, report: Report) -> None:
        iteration, share = self._trainer.progress.iteration, self._trainer.progress.share
        for name, value in report.scalars.items():
            self._events.add_scalar(name, value, iteration)
        if report.returns:
            self._events.add_scalar("return", fmean(report.returns), iteration)
            self._returns += report.returns
        status = f"{report.stage}, return {fmean(self._returns):.0f}" if self._returns else report.stage
        self._progress.update(self._bar, description=status, completed=share)
        if iteration % PICTURES_EVERY == 0 or share == 1:
            if self._trainer.recipe.sees_pixels:
                self._events.add_image("frames above reconstructions", self._reconstructions(), iteration)
            if not self._progress.console.is_terminal:
                left = self._progress.tasks[0].time_remaining or 0
                self._progress.console.print(f"{share:.0%}: {status}, {left:.0f} s left")

    @torch.no_grad()
    def _reconstructions(self) -> torch.Tensor:
        vision = self._trainer.vision
        frames = vision.fresh_frames(PICTURES, self._trainer.spare_rng())
        drawn = vision.vae.decode(vision.vae.encode(frames))
        return torch.cat(torch.cat([frames, drawn], 2).unbind(), 2)
