"""`calibrate intrinsics`: the files that it writes and what it reports."""

import math
from pathlib import Path

from acci_calibration.boards.board import Board
from acci_calibration.boards.search import Sightings
from acci_calibration.files import write_camera
from acci_calibration.intrinsics.coverage import covered_cells, draw_coverage
from acci_calibration.intrinsics.fit import Calibration, calibrate
from acci_calibration.intrinsics.solve import Lens
from acci_deploy.calibrate.pictures import search
from acci_deploy.staging import staged

_NAMES_SHOWN = 8
_THIN_COVERAGE = 0.7
# As a share of the picture's diagonal: 0.8 px at 640x480.
_HIGH_RMS = 0.001


def run(
    source: Path, topic: str | None, board: Board, lens: Lens, name: str, out: Path, overwrite: bool
) -> list[str]:
    coverage = out.with_name(f"{out.stem}_coverage.png")
    with staged(out.parent, [out.name, coverage.name], overwrite) as scratch:
        sightings = search(source, topic, board)
        calibration = calibrate(sightings.views, sightings.image_size, lens)
        write_camera(calibration.solution.camera, scratch / out.name, name)
        (scratch / coverage.name).write_bytes(draw_coverage(calibration.solution))
    return [
        *_describe_views(sightings, calibration),
        *_describe_fit(calibration),
        f"Wrote {out} and {coverage}.",
    ]


def _describe_views(sightings: Sightings, calibration: Calibration) -> list[str]:
    found = len(sightings.views) + len(sightings.other_size)
    groups = {
        "No board in": sightings.without_board,
        "Left out for their different size": sightings.other_size,
        "Dropped as outliers": [f"{name} ({error:.2f} px)" for name, error in calibration.outliers.items()],
    }
    return [
        f"Found the board in {found} of {found + len(sightings.without_board)} pictures, "
        f"and used {len(calibration.solution.views)} distinct views.",
        *(f"{title}: {_shorten(names)}" for title, names in groups.items() if names),
    ]


def _describe_fit(calibration: Calibration) -> list[str]:
    solution = calibration.solution
    camera, covered = solution.camera, covered_cells(solution).mean()
    values = {"fx": camera.fx, "fy": camera.fy, "cx": camera.cx, "cy": camera.cy}
    lines = [
        f"{camera.width}x{camera.height}, {camera.distortion_model}",
        *(
            f"  {key} = {value:.2f} ± {doubt:.2f}"
            for (key, value), doubt in zip(values.items(), solution.uncertainty())
        ),
        f"RMS error {solution.rms:.2f} px. Corners cover {covered:.0%} of the picture.",
    ]
    if covered < _THIN_COVERAGE:
        lines.append("The distortion is a guess where the coverage picture is red. Add views there.")
    if solution.rms > _HIGH_RMS * math.hypot(*camera.size):
        lines.append("That error is high. Check that the board is flat, or try another --model.")
    return lines


def _shorten(names: list[str]) -> str:
    rest = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {rest} more" if rest > 0 else "")
