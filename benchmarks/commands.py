"""Times the other commands as whole processes, on a small input (mostly start-up) and a large one.

python benchmarks/commands.py [--run RUN]     # `export` needs a run
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from replay import ROBOT_ACCI, measure, write_vga_bag

BOARD = "--board", "chessboard", "--size", "9x6", "--square", "0.025"


def write_photos(folder, count, width):
    """A chessboard from many sides, with sensor noise."""
    import cv2
    import numpy as np

    rng, height = np.random.default_rng(0), 3 * width // 4
    squares = np.pad(np.indices((7, 10)).sum(0) % 2 * 200 + 25, 1, constant_values=225).astype(np.uint8)
    board = squares.repeat(100, 0).repeat(100, 1)
    lens = np.array([[width, 0, width / 2], [0, width, height / 2], [0, 0, 1]])
    centred = np.array([[1, 0, -600], [0, 1, -450], [0, 0, 1]])
    grain = rng.integers(0, 8, (height, width), np.uint8)
    folder.mkdir()
    for index in range(count):
        turn = cv2.Rodrigues(rng.uniform(-0.45, 0.45, 3))[0]
        pose = np.column_stack([turn[:, :2], [*rng.uniform(-200, 200, 2), 2300]])
        photo = cv2.warpPerspective(board, lens @ pose @ centred, (width, height), borderValue=120)
        cv2.imwrite(str(folder / f"{index:03}.jpg"), photo + grain)


def prepare(scratch):
    write_photos(scratch / "few", 8, 640)
    write_photos(scratch / "many", 30, 4000)
    write_vga_bag(scratch / "short.mcap", "jpeg", 1 / 60)


def cases(scratch, bundle, run):
    def out(name):
        return "--out", scratch / name

    intrinsics = "calibrate", "intrinsics"
    yield "`calibrate board`", "A4 PDF", ("calibrate", "board", *BOARD, *out("board.pdf"))
    yield "`calibrate intrinsics`", "8 VGA photos", (*intrinsics, scratch / "few", *BOARD, *out("a.yaml"))
    yield "", "30 photos of 12 megapixels", (*intrinsics, scratch / "many", *BOARD, *out("b.yaml"))
    yield "`calibrate convert`", "One file", ("calibrate", "convert", scratch / "a.yaml", *out("c.yaml"))
    yield "`record`", "1 s at 320x240", ("record", bundle, "--seconds", "1", *out("a.mcap"))
    yield "", "10 s at 640x480", ("record", bundle, "--size", "640x480", *out("b.mcap"))
    yield "`eval`", "1 episode", ("eval", bundle, "--episodes", "1")
    yield "", "10 episodes", ("eval", bundle, "--episodes", "10")
    yield (
        "`replay`",
        "1 s of VGA JPEG",
        ("replay", scratch / "short.mcap", "--bundle", bundle, *out("replay")),
    )
    if run:
        yield "`export`", "The cart-pole", ("export", run, *out("bundle"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bundle", type=Path, default=Path(__file__).parent.parent / "examples" / "cartpole")
    parser.add_argument("--run", type=Path)
    options = parser.parse_args()
    print("| Command | Input | Time | CPU time | Peak memory |\n|---|---|---|---|---|")
    with TemporaryDirectory() as scratch:
        with ProcessPoolExecutor(1) as process:  # A child's peak memory starts at its parent's.
            process.submit(prepare, Path(scratch)).result()
        for command, given, arguments in cases(Path(scratch), options.bundle, options.run):
            run = measure(ROBOT_ACCI, *arguments)
            figures = f"{run.seconds:.1f} s | {run.cpu_seconds:.1f} s | {run.peak_mb:.0f} MB"
            print(f"| {command} | {given} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
