import csv
import json
from itertools import count
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from acci_deploy import Policy
from acci_deploy.recordings.writer import write_bag
from acci_deploy.replay.run import replay

START_NS = 1_700_000_000_123_456_789


@pytest.fixture(scope="session")
def pictures():
    """Sixty different frames of a block that slides under a turning stick."""
    frames = np.zeros((60, 48, 64, 3), np.uint8)
    for index, frame in enumerate(frames):
        x, angle = 17 + index // 2, 0.3 * index
        cv2.rectangle(frame, (x - 4, 22), (x + 4, 26), (200, 60 + index, 30), -1)
        tip = round(x + 16 * np.sin(angle)), round(24 + 16 * np.cos(angle))
        cv2.line(frame, (x, 24), tip, (20, 180, 220), 2)
    return frames


@pytest.fixture
def policy(example_bundle):
    return Policy.load(example_bundle)


@pytest.fixture
def actions_on(policy):
    """What a fresh policy does on these frames."""

    def run(frames):
        policy.reset()
        return [policy.step(frame).action[0] for frame in frames]

    return run


@pytest.fixture
def camera_bag(tmp_path):
    """Writes frames to a bag. `more(bag, index, log_ns, image)` adds to each frame."""

    def write(
        frames, name="drive.mcap", *, rate_hz=25, stamps=None, logs=None, more=None, topic="/cam/image"
    ):
        regular = [START_NS + round(index * 1e9 / rate_hz) for index in range(len(frames))]
        with write_bag(tmp_path / name) as bag:
            for index, (rgb, stamp_ns, log_ns) in enumerate(zip(frames, stamps or regular, logs or regular)):
                image = bag.image(stamp_ns, rgb)
                if more:
                    more(bag, index, log_ns, image)
                bag.write(topic, log_ns, image)
        return tmp_path / name

    return write


@pytest.fixture
def replayed(tmp_path, example_bundle):
    """Replays a recording, and reads back the files that it wrote."""
    numbers = count()

    def run(path, **options):
        out = tmp_path / f"out{next(numbers)}"
        replay(path, example_bundle, out, **options)
        with (out / "steps.csv").open() as file:
            rows = list(csv.DictReader(file))
        summary = json.loads((out / "summary.json").read_text())
        return SimpleNamespace(
            out=out,
            rows=rows,
            stamps=[int(row["stamp_ns"]) for row in rows],
            actions=[float(np.float32(row["action_0"])) for row in rows],
            summary=summary,
            # The drawn pictures are not quite the trained scene, so the guard has its own say on them.
            notes=" ".join(note for note in summary["notes"] if not note.startswith("The guard")),
            page=(out / "report.html").read_text(encoding="utf-8"),
        )

    return run
