"""Named grey pictures from photos, a video or a bag."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from acci_calibration.boards.board import Board
from acci_calibration.boards.search import Sightings, find_views
from acci_deploy.errors import UserError
from acci_deploy.frames import UnreadableFrame
from acci_deploy.frames.picture_files import decode_picture
from acci_deploy.progress import progress_bar
from acci_deploy.recordings import Recording, open_recording

_log = logging.getLogger(__name__)

_PHOTO_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"}
# A frame is searched once this share of its thumbnail has changed by this many grey levels.
_CHANGED_SHARE, _CHANGED_LEVELS = 0.01, 40
_THUMBNAIL = 64, 48
_FRAMES_SEARCHED = 120

Picture = tuple[str, np.ndarray]
Item = TypeVar("Item")


def search(source: Path, topic: str | None, board: Board) -> Sightings:
    photos = list_photos(source)
    if photos and topic is not None:
        raise UserError(f"{source} is not a bag, so it has no topics. Leave out --topic.")
    if photos:
        return find_views(_read_photos(photos), board)
    with open_recording(source, topic) as recording:
        try:
            return find_views(_changing_frames(recording), board)
        finally:
            for note in recording.notes():
                _log.warning(note)


def list_photos(source: Path) -> list[Path]:
    """Empty for a video or a bag."""
    if not source.exists():
        raise UserError(f"{source} does not exist.")
    files = sorted(filter(Path.is_file, source.iterdir())) if source.is_dir() else [source]
    if any(file.suffix in (".db3", ".mcap") for file in files):
        return []
    photos = [file for file in files if file.suffix.lower() in _PHOTO_SUFFIXES and file.name[0] != "."]
    if source.is_dir() and not photos and not any({".db3", ".mcap", ".bag"} & {*f.suffixes} for f in files):
        raise UserError(f"{source} holds neither photos ({', '.join(sorted(_PHOTO_SUFFIXES))}) nor a bag.")
    return photos


def _read_photos(paths: list[Path]) -> Iterator[Picture]:
    skipped = 0
    for path in _with_progress(paths, len(paths)):
        try:
            # The sensor's own rows and columns are wanted, however the camera was held.
            yield (
                path.name,
                decode_picture(path.read_bytes(), cv2.IMREAD_GRAYSCALE | cv2.IMREAD_IGNORE_ORIENTATION),
            )
        except UnreadableFrame as error:
            skipped += 1
            if skipped == len(paths):
                raise UserError(f"No photo can be read. {path}: {error}.") from None
            _log.warning(f"{path} is not a readable picture, and is skipped: {error}.")


def _changing_frames(recording: Recording) -> Iterator[Picture]:
    """Evenly spaced frames that differ from the one given before, and the last frame."""
    stride, given = max(1, recording.frame_count // _FRAMES_SEARCHED), None
    for index, frame in enumerate(_with_progress(recording.frames(), recording.frame_count)):
        held_back = True
        if index % stride == 0:
            gray = cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY)
            thumbnail = cv2.resize(gray, _THUMBNAIL, interpolation=cv2.INTER_AREA)
            if given is None or (cv2.absdiff(thumbnail, given) > _CHANGED_LEVELS).mean() > _CHANGED_SHARE:
                given, held_back = thumbnail, False
                yield f"frame {index}", gray
    if held_back:
        yield f"frame {index}", cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY)


def _with_progress(items: Iterable[Item], count: int) -> Iterator[Item]:
    with progress_bar("Finding the board", count) as advance_to:
        for done, item in enumerate(items):
            advance_to(done)
            yield item
