"""`robot-acci calibrate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from acci_deploy.calibrate import options
from acci_deploy.calibrate.options import BoardKind, LensKind
from acci_deploy.errors import UserError

group = typer.Typer(help="Match a real camera to the one that a policy was trained on.", no_args_is_help=True)
app = typer.Typer()
app.add_typer(group, name="calibrate")


@group.command("board")
def print_board(
    out: Annotated[Path, typer.Option(help="A .pdf, .svg or .png file.")],
    board: options.Kind = BoardKind.chessboard,
    size: options.Size = "9x6",
    square: options.Square = 0.025,
    paper: Annotated[
        str | None, typer.Option(help="a4 to a0, letter or tabloid. [default: the smallest A]")
    ] = None,
    dictionary: Annotated[str, typer.Option(help="ChArUco markers, by OpenCV's name.")] = "5x5_1000",
    legacy: Annotated[
        bool, typer.Option("--legacy", help="The ChArUco pattern of OpenCV before 4.6.")
    ] = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Write a board to print, at true scale."""
    from acci_calibration.boards.printing import FORMATS
    from acci_calibration.boards.sheet import lay_out
    from acci_deploy.staging import staged_path

    out = options.output_file(out)
    if out.suffix.lower() not in FORMATS:
        raise UserError(f"--out must end in one of {', '.join(FORMATS)}, and {out} does not.")
    sheet = lay_out(options.parse_board(board, size, square), paper, dictionary, legacy)
    with staged_path(out, overwrite) as draft:
        draft.write_bytes(FORMATS[out.suffix.lower()](sheet))
    print(f"Wrote {out}. Print it on {sheet.paper} at 100%, measure its 100 mm line, and mount it flat.")


@group.command()
def intrinsics(
    photos: options.Photos,
    size: options.Size,
    square: options.Square,
    out: options.CameraOut,
    board: options.Kind = BoardKind.chessboard,
    model: Annotated[LensKind, typer.Option(help="The lens model.")] = LensKind.pinhole,
    topic: options.Topic = None,
    name: options.CameraName = "camera",
    overwrite: options.Overwrite = False,
) -> None:
    """Measure focal length and distortion from views of a board."""
    from acci_deploy.calibrate.intrinsics import run

    layout = options.parse_board(board, size, square)
    lines = run(photos.expanduser(), topic, layout, model.value, name, options.output_file(out), overwrite)
    print("\n".join(lines))


@group.command()
def convert(
    file: Annotated[Path, typer.Argument(help="A ROS, OpenCV or Kalibr file. FILE:NAME picks one camera.")],
    out: options.CameraOut,
    image_size: Annotated[
        str | None,
        typer.Option(metavar="WxH", help="The calibration's size, if the file lacks or misstates it."),
    ] = None,
    resize: Annotated[str | None, typer.Option(metavar="WxH", help="Rescale to frames of this size.")] = None,
    name: options.CameraName = "camera",
    overwrite: options.Overwrite = False,
) -> None:
    """Turn another tool's calibration into ROS camera_info YAML."""
    from acci_calibration.files import read_camera, write_camera
    from acci_deploy.staging import staged_path

    out = options.output_file(out)
    camera = read_camera(
        file, size=options.parse_size(image_size, "--image-size", "640x480") if image_size else None
    )
    if resize:
        camera = camera.scaled_to(options.parse_size(resize, "--resize", "640x480"))
    with staged_path(out, overwrite) as draft:
        write_camera(camera, draft, name)
    print(
        f"Wrote {out}: {camera.width}x{camera.height}, {camera.distortion_model}, "
        f"fx {camera.fx:.3f}, fy {camera.fy:.3f}, cx {camera.cx:.3f}, cy {camera.cy:.3f}."
    )


@group.command()
def pose(
    photos: options.Photos,
    bundle: Annotated[Path, typer.Option(help="The bundle's folder.")],
    size: options.Size,
    square: options.Square,
    board: options.Kind = BoardKind.chessboard,
    camera: Annotated[Path | None, typer.Option(help="A calibration file, in place of camera_info.")] = None,
    at: Annotated[
        str | None,
        typer.Option(
            metavar="X,Y,Z",
            help="The board's centre, in the task's frame. [default: in mid-view, at the robot]",
        ),
    ] = None,
    facing: Annotated[
        str | None,
        typer.Option(metavar="X,Y,Z", help="Where its printed side points. [default: at the camera]"),
    ] = None,
    up: Annotated[
        str | None,
        typer.Option(metavar="X,Y,Z", help="Where its top edge points. [default: up in the picture]"),
    ] = None,
    topic: options.Topic = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Say how to move the camera into the trained range, from a board at a known place."""
    from acci_deploy.calibrate.pose import run

    place = map(options.parse_vector, (at, facing, up), ("--at", "--facing", "--up"))
    placement = run(
        photos.expanduser(), topic, options.parse_board(board, size, square), bundle, camera, *place
    )
    print(json.dumps(asdict(placement), indent=2) if as_json else "\n".join(placement.lines()))
