"""Opening whichever kind of recording a path holds."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from acci_deploy.errors import UserError
from acci_deploy.recordings.bag import Bag
from acci_deploy.recordings.camera_topic import CameraTopic
from acci_deploy.recordings.recording import Recording
from acci_deploy.recordings.storage.finding import is_bag
from acci_deploy.recordings.video import Video

_log = logging.getLogger(__name__)


@contextmanager
def open_recording(path: Path | str, topic: str | None = None) -> Iterator[Recording]:
    """Open a bag or a video that has at least one usable frame. A bag with several cameras needs `topic`."""
    path = Path(path).expanduser()
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    if is_bag(path):
        with ExitStack() as cleanup:
            yield CameraTopic(Bag(path, cleanup), topic)
        return
    video = Video(path)
    if topic is not None:
        raise UserError(f"{path} is a video, which has no topics. Leave out --topic.")
    yield video


def read_frames(path: Path | str, topic: str | None = None) -> Iterator[np.ndarray]:
    """Every readable frame of a bag or a video, as uint8 RGB (height, width, 3)."""
    with open_recording(path, topic) as recording:
        for frame in recording.frames():
            yield frame.rgb
        for note in recording.notes():
            _log.warning(note)
