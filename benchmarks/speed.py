"""Times each speed target beside its peer, in the same run, and gives the table of docs/benchmarks.md.

    python benchmarks/speed.py                       # every row: a quarter of an hour on two cores
    python benchmarks/speed.py step help --write     # these rows, replaced in the docs

Run it on an idle machine. A row that needs a package or a GPU that is not there is marked unmeasured.
"""

import argparse
import compileall
import os
import platform
import re
import statistics
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import replay

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs" / "benchmarks.md"
HEADER = (
    "| Row | What, against what | Ours | Peer | Target | Result | Machine |\n|---|---|---|---|---|---|---|"
)
GPU_LIMIT_S = 30


class Unmeasured(Exception):
    pass


class Figures(NamedTuple):
    ours_s: float
    peer_s: float
    tail_s: float | None = None
    """Our 99th percentile, which must be within twice `ours_s`."""


class Row(NamedTuple):
    what: str
    most: float
    """The target: our time as a multiple of the peer's."""
    measure: Callable[[Path], Figures]


def training(function, bundle):
    import stable_baselines3  # noqa: F401  Better missed now than after the training.
    import training_speed

    with TemporaryDirectory() as scratch:
        return Figures(*getattr(training_speed, function)(Path(scratch))[:2])


def training_on_gpu(bundle):
    import torch

    if not torch.cuda.is_available():
        raise Unmeasured("no GPU")
    with TemporaryDirectory() as scratch:
        run = replay.measure(replay.ROBOT_ACCI, "train", "--device", "cuda", "--out", Path(scratch, "run"))
    return Figures(run.seconds, GPU_LIMIT_S)


def step(provider, bundle):
    import numpy as np
    import policy_step

    from acci_deploy.errors import UserError

    try:
        ours, peer, _ = policy_step.time_steps(bundle, provider).values()
    except UserError as error:
        raise Unmeasured("no CUDA provider" if provider == "cuda" else error) from None
    return Figures(np.median(ours), np.median(peer), np.percentile(ours, 99))


def replay_minute(encoding, bundle):
    peer, ours = replay.compare(bundle, encoding, minutes=1, repeats=3)
    return Figures(ours.seconds, peer.seconds)


def show_help(bundle):
    commands = (replay.ROBOT_ACCI, "--help"), (sys.executable, "-c", "import typer")
    runs = [[replay.measure(*command).seconds for command in commands] for _ in range(15)]
    return Figures(*map(statistics.median, zip(*runs)))


ROWS = {
    "train": Row(
        "Default `train` on two cores; 600 updates of Stable-Baselines3 SAC from pixels",
        1,
        partial(training, "whole_run"),
    ),
    "to-200": Row(
        "To a return of 200 from pixels; Stable-Baselines3 SAC from the true state",
        0.5,
        partial(training, "time_to_200"),
    ),
    "train-gpu": Row(f"Default `train` on a GPU; a limit of {GPU_LIMIT_S} s on an H100", 1, training_on_gpu),
    "step": Row(
        "`Policy.step`, calibrated 640x480, one thread; `undistort`, `resize` and eager torch",
        0.2,
        partial(step, "cpu"),
    ),
    "step-cuda": Row("The same on the CUDA provider", 0.2, partial(step, "cuda")),
    **{
        f"replay-{encoding}": Row(
            f"`replay` of a minute of VGA, {encoding}; reading and decoding it",
            2,
            partial(replay_minute, encoding),
        )
        for encoding in replay.ENCODINGS
    },
    "help": Row("`robot-acci --help`; importing Typer", 2, show_help),
}


def machine():
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return f"{os.cpu_count()} cores, {model[1] if model else platform.machine()}"


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def line(name, figures):
    """A row of the table, from its figures or from the reason that it has none."""
    row = ROWS[name]
    target = f"{row.most:g}x" if row.most >= 1 else f"{1 / row.most:g}x faster"
    if not isinstance(figures, Figures):
        return f"| `{name}` | {row.what} | | | {target} | unmeasured: {figures} | |"
    ours, peer, tail = figures
    met = ours <= row.most * peer and (tail or 0) <= 2 * ours
    ratio = f"{ours / peer:.2f}x" if row.most >= 1 else f"{peer / ours:.2f}x faster"
    times = duration(ours) + (f", p99 {duration(tail)}" if tail else ""), duration(peer)
    cells = f"`{name}`", row.what, *times, target, f"{ratio}, {'met' if met else '**missed**'}", machine()
    return f"| {' | '.join(cells)} |"


def write(name, text):
    page = DOCS.read_text(encoding="utf-8")
    DOCS.write_text(re.sub(rf"(?m)^\| `{name}` \|.*$", lambda _: text, page, count=1), encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join(ROWS)}")
    parser.add_argument("--bundle", type=Path, default=ROOT / "examples" / "cartpole")
    parser.add_argument("--write", action="store_true", help="replace the measured rows in the docs")
    options = parser.parse_args()
    if unknown := set(options.rows) - ROWS.keys():
        parser.error(f"there is no row {', '.join(unknown)}")
    for folder in ("calibration", "deploy", "train"):
        compileall.compile_dir(ROOT / folder, quiet=1)  # As pip does, and has done for the peers.
    print(HEADER)
    for name in options.rows or ROWS:
        # A process a row, so that none inherits another's threads or memory.
        with ProcessPoolExecutor(1) as process:
            try:
                figures = process.submit(ROWS[name].measure, options.bundle).result()
            except (Unmeasured, ModuleNotFoundError) as reason:
                print(line(name, reason), flush=True)
                continue
        print(line(name, figures), flush=True)
        if options.write:
            write(name, line(name, figures))


if __name__ == "__main__":
    main()
