"""`calibrate pose`: from the user's files to a placement."""

from pathlib import Path

import numpy as np

from acci_calibration.boards.board import Board
from acci_calibration.camera import CameraModel
from acci_calibration.files import read_camera
from acci_deploy.bundle import Bundle
from acci_deploy.calibrate.pictures import list_photos, search
from acci_deploy.calibrate.placement import Placement, measure_placement
from acci_deploy.errors import UserError
from acci_deploy.manifest import Vector
from acci_deploy.recordings import open_recording

_STILL_PIXELS = 3


def run(
    source: Path,
    topic: str | None,
    board: Board,
    bundle: Path,
    camera_file: Path | None,
    at: Vector | None,
    facing: Vector | None,
    up: Vector | None,
) -> Placement:
    """The latest picture of the board counts, so that the camera may be adjusted while it records."""
    manifest = Bundle.open(bundle).manifest
    camera = read_camera(camera_file) if camera_file else _recorded_camera(source, topic)
    if camera is None:
        raise UserError(
            f"{source} holds no calibration. Make one with `calibrate intrinsics`, and give it as --camera."
        )
    sightings = search(source, topic, board)
    camera = camera.scaled_to(sightings.image_size)
    placement = measure_placement(manifest, camera, board, sightings.views[-1], at, facing, up)
    whole = [view.pixels.mean(axis=0) for view in sightings.views if len(view.points) == len(board.corners)]
    if whole and np.ptp(whole, axis=0).max() > _STILL_PIXELS:
        placement.notes.append(
            "The camera or the board moved between pictures. This holds only if the board was in its place "
            f"in {placement.picture}, the last to show it."
        )
    return placement


def _recorded_camera(source: Path, topic: str | None) -> CameraModel | None:
    if list_photos(source):
        return None
    with open_recording(source, topic) as recording:
        return recording.calibration()
