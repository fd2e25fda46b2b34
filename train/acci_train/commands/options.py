"""The options that several commands share."""

import os
from pathlib import Path
from typing import Annotated

import typer


def _name_reward_code(path: Path | None) -> Path | None:
    if path:
        from acci_train.tasks.reward_code import NAMED_FILE

        os.environ[NAMED_FILE] = str(path.expanduser().absolute())
    return path


RewardCode = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE.py", callback=_name_reward_code, help="Run this file for the task's Python rewards."
    ),
]
Device = Annotated[str, typer.Option(metavar="auto|cpu|cuda")]
Simulator = Annotated[str, typer.Option(metavar="mujoco|pybullet")]
Shift = Annotated[list[str] | None, typer.Option(metavar="FACTOR=VALUE", help="May be repeated.")]

Bag = Annotated[Path, typer.Argument(help="A ROS 1 or ROS 2 bag (a file or a folder), or a video.")]
Topic = Annotated[str | None, typer.Option(help="The camera's topic, if there are several.")]
CommandTopic = Annotated[str | None, typer.Option(help="The commands that the motor was sent.")]
Camera = Annotated[Path | None, typer.Option(help="A calibration file, in place of camera_info.")]
Start = Annotated[
    float | None,
    typer.Option(min=0, metavar="SECONDS", help="Where to start reading. [default: near the last command]"),
]
