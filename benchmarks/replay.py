"""Times `robot-acci replay` of VGA bags beside only reading and decoding them, and measures its memory.

Each figure is of a whole process, start-up included. The bags go to the temporary folder and are removed;
a minute of raw frames takes 1.7 GB.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

ROBOT_ACCI = Path(sys.executable).with_name("robot-acci")
RATE_HZ = 30
ENCODINGS = ["jpeg", "raw-zstd", "raw"]

# Decodes with the libraries alone, as a short script of the user's own would.
PEER = """
import sys, pathlib, cv2
from rosbags.highlevel import AnyReader
with AnyReader([pathlib.Path(sys.argv[1])]) as reader:
    for connection, _, data in reader.messages():
        message = reader.deserialize(data, connection.msgtype)
        if hasattr(message, "format"):
            rgb = cv2.cvtColor(cv2.imdecode(message.data, cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)
        elif hasattr(message, "encoding"):
            rgb = message.data.reshape(message.height, message.width, 3)
"""


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float


def write_vga_bag(path: Path, encoding: str, minutes: float) -> None:
    """A drifting texture with sensor noise, which compresses like a photograph, and its camera_info."""
    import cv2
    import numpy as np

    from acci_calibration.camera import CameraModel
    from acci_deploy.recordings.writer import encode_jpeg, write_bag

    random = np.random.default_rng(0)
    texture = cv2.resize(random.uniform(0, 255, (30, 60, 3)), (960, 480), interpolation=cv2.INTER_CUBIC)
    views = (texture[:, left : left + 640] + random.normal(0, 3, (480, 640, 3)) for left in range(0, 300, 10))
    frames = [view.clip(0, 255).astype(np.uint8) for view in views]
    jpegs = [encode_jpeg(rgb, 80) for rgb in frames]
    camera = CameraModel(640, 480, 480, 480, 319.5, 239.5, (-0.1, 0.02, 0, 0, 0))
    with write_bag(path, compress=encoding == "raw-zstd") as bag:
        for index in range(round(minutes * 60 * RATE_HZ)):
            stamp_ns, shown = 10**18 + index * 10**9 // RATE_HZ, index % len(frames)
            image = (
                bag.jpeg(stamp_ns, jpegs[shown]) if encoding == "jpeg" else bag.image(stamp_ns, frames[shown])
            )
            bag.write("/camera/camera_info", stamp_ns, bag.camera_info(stamp_ns, camera))
            bag.write("/camera/image", stamp_ns, image)


def measure(*command: str | Path) -> Run:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return Run(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def compare(bundle: Path, encoding: str, minutes: float, repeats: int) -> tuple[Run, Run]:
    """The peer's medians, then ours."""
    with TemporaryDirectory() as scratch:
        bag, out = Path(scratch, "vga.mcap"), Path(scratch, "out")
        # A child's peak memory starts at its parent's, so the parent must stay small.
        with ProcessPoolExecutor(1) as process:
            process.submit(write_vga_bag, bag, encoding, minutes).result()
        os.sync()
        command = ROBOT_ACCI, "replay", bag, "--bundle", bundle, "--out", out
        runs = [
            (measure(sys.executable, "-c", PEER, bag), measure(*command, "--overwrite"))
            for _ in range(repeats)
        ]
    peer, ours = (Run(*map(statistics.median, zip(*side))) for side in zip(*runs))
    return peer, ours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bundle", type=Path, default=Path(__file__).parent.parent / "examples" / "cartpole")
    parser.add_argument("--encodings", nargs="+", choices=ENCODINGS, default=ENCODINGS)
    parser.add_argument("--minutes", nargs="+", type=float, default=[1, 10])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print("| Bag | Read and decode | `replay` | Ratio | CPU time | Peak memory |\n|---|---|---|---|---|---|")
    for encoding in options.encodings:
        for minutes in options.minutes:
            peer, ours = compare(options.bundle, encoding, minutes, options.repeats)
            print(
                f"| {encoding}, {minutes:g} min | {peer.seconds:.1f} s | {ours.seconds:.1f} s | "
                f"{ours.seconds / peer.seconds:.2f} | {ours.cpu_seconds:.1f} s | {ours.peak_mb:.0f} MB |",
                flush=True,
            )


if __name__ == "__main__":
    main()
