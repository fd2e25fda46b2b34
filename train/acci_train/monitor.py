"""What a user sees of a run: a progress bar, and TensorBoard's curves and pictures."""

import time
from collections import deque
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard import summary

from acci_train.trainer import Report, Trainer

PICTURES, PICTURES_EVERY = 12, 10


class Monitor:
    def __init__(self, trainer: Trainer, folder: Path) -> None:
        self._trainer = trainer
        # Not SummaryWriter, whose thread meets a full disk with a traceback, and can then hang its close.
        self._events = RecordWriter((folder / f"events.out.tfevents.{time.time():.6f}").open("xb"))
        # A resumed run repeats the iterations since its checkpoint, and hides their first events.
        self._log(trainer.progress.iteration + 1, file_version="brain.Event:2")
        self._log(trainer.progress.iteration + 1, session_log=SessionLog(status=SessionLog.START))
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
        self._bar = self._progress.add_task("starting", total=1, completed=trainer.progress.share)  # type: ignore[arg-type]

    def __enter__(self) -> "Monitor":
        self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._progress.stop()
        self._events.close()

    def show(self, report: Report) -> None:
        iteration, share = self._trainer.progress.iteration, self._trainer.progress.share
        scalars = report.scalars | ({"return": fmean(report.returns)} if report.returns else {})
        for name, value in scalars.items():
            self._log(iteration, summary=summary.scalar(name, value))
        self._returns += report.returns
        status = f"{report.stage}, return {fmean(self._returns):.0f}" if self._returns else report.stage
        self._progress.update(self._bar, description=status, completed=share)
        if iteration % PICTURES_EVERY == 0 or share == 1:
            if self._trainer.recipe.sees_pixels:
                title, picture = "frames above reconstructions", self._reconstructions()
                self._log(iteration, summary=summary.image(title, picture, dataformats="CHW"))
            if not self._progress.console.is_terminal:
                left = self._progress.tasks[0].time_remaining or 0
                self._progress.console.print(f"{share:.0%}: {status}, {left:.0f} s left")
        self._events.flush()

    def _log(self, iteration: int, **content: Any) -> None:
        self._events.write(Event(wall_time=time.time(), step=iteration, **content).SerializeToString())

    @torch.no_grad()
    def _reconstructions(self) -> torch.Tensor:
        vision = self._trainer.vision
        frames = vision.fresh_frames(PICTURES, self._trainer.spare_rng())
        drawn = vision.vae.decode(vision.vae.encode(frames))
        return torch.cat(torch.cat([frames, drawn], 2).unbind(), 2)
