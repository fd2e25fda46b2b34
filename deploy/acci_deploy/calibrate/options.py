"""The options that the `calibrate` commands share, and their parsing."""

import math
import re
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from acci_deploy.errors import UserError

if TYPE_CHECKING:
    from acci_calibration.boards.board import Board


class BoardKind(str, Enum):
    chessboard = "chessboard"
    charuco = "charuco"


class LensKind(str, Enum):
    pinhole = "pinhole"
    rational = "rational"
    fisheye = "fisheye"


Photos = Annotated[Path, typer.Argument(help="A photo or a folder of them, a video, or a bag.")]
Topic = Annotated[str | None, typer.Option(help="The bag's camera topic, if there are several.")]
Kind = Annotated[BoardKind, typer.Option(help="The pattern.")]
Size = Annotated[
    str,
    typer.Option(
        metavar="9x6", help="Across and down: a chessboard's inner corners, a ChArUco board's squares."
    ),
]
Square = Annotated[float, typer.Option(help="The side of a square, in metres.")]
CameraOut = Annotated[Path, typer.Option(help="The ROS camera_info YAML to write.")]
CameraName = Annotated[str, typer.Option(help="The camera_name to write, which ROS drivers check.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what is at --out.")]


def parse_board(kind: BoardKind, size: str, square: float) -> "Board":
    from acci_calibration.boards.board import Board

    return Board(parse_size(size, "--size", "9x6"), square, kind is BoardKind.charuco)


def parse_size(text: str, option: str, example: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d+)\s*[xX\u00d7,]\s*(\d+)\s*", text)
    if match is None:
        raise UserError(f"{option} takes two whole numbers, as in {example}, not {text!r}.")
    return int(match[1]), int(match[2])


def parse_vector(text: str | None, option: str) -> tuple[float, float, float] | None:
    if text is None:
        return None
    try:
        x, y, z = map(float, text.split(","))
    except ValueError:
        x = y = z = math.nan
    if not math.isfinite(x + y + z):
        raise UserError(f"{option} takes three numbers, as in 0,-1,0.5, not {text!r}.")
    return x, y, z


def output_file(out: Path) -> Path:
    out = out.expanduser()
    if out.is_dir():
        raise UserError(f"{out} is a folder. Give --out a file's name.")
    return out
