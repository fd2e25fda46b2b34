"""Line charts against time, as the SVG paths that `chart.html` draws."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

SIDE = 1000
"""A chart's width and height in its own units. The page stretches it."""


@dataclass(frozen=True)
class Chart:
    title: str
    unit: str
    lines: dict[str, str]
    """An SVG path for each name."""
    bands: dict[str, str]
    """A closed path around the line of the same name."""
    levels: list[tuple[str, float]]
    """Dashed horizontal lines: a label, and the distance from the top."""
    ticks: list[tuple[str, float]]
    time_ticks: list[tuple[str, float]]


def line_chart(
    title: str,
    unit: str,
    seconds: np.ndarray,
    series: Mapping[str, np.ndarray],
    duration_s: float,
    levels: Mapping[float, str] | None = None,
    x_unit: str = "s",
    bands: Mapping[str, tuple[np.ndarray, np.ndarray]] | None = None,
) -> Chart:
    """NaN leaves a gap in a line. The scale takes in zero, every value, level and (low, high) band."""
    levels, bands = levels or {}, bands or {}
    drawn = [*series.values(), *(edge for band in bands.values() for edge in band)]
    extremes = [f(v[np.isfinite(v)], initial=0) for v in drawn for f in (np.min, np.max)]
    low, high = float(min([*extremes, *levels])), float(max([*extremes, *levels]))
    margin = 0.06 * (high - low) or 1.0
    low, high, duration_s = low - margin, high + margin, duration_s or 1.0

    def from_top(value: np.ndarray | float) -> np.ndarray:
        return SIDE * (high - np.asarray(value, float)) / (high - low)

    across = SIDE * seconds / duration_s
    return Chart(
        title,
        unit,
        lines={name: _path(across, from_top(values)) for name, values in series.items()},
        bands={name: _outline(across, *map(from_top, band)) for name, band in bands.items()},
        levels=[(label, float(from_top(level))) for level, label in levels.items()],
        ticks=[(f"{value:g}", float(from_top(value))) for value in _round_values(low, high, 5)],
        time_ticks=[
            (f"{value:g} {x_unit}".strip(), SIDE * value / duration_s)
            for value in _round_values(0, duration_s, 7)
        ],
    )


def _round_values(low: float, high: float, most: int) -> list[float]:
    power = 10 ** math.floor(math.log10((high - low) / most))
    step = next(power * multiple for multiple in (1, 2, 5, 10) if (high - low) / (power * multiple) <= most)
    return [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _outline(x: np.ndarray, low: np.ndarray, high: np.ndarray) -> str:
    known = np.isfinite(low + high)
    points = [*zip(x[known], low[known]), *zip(x[known][::-1], high[known][::-1])]
    return "M" + "L".join(f"{across:.1f} {down:.0f}" for across, down in points) + "Z" if points else ""


def _path(x: np.ndarray, y: np.ndarray) -> str:
    if len(x) > 2 * SIDE:
        # Each column keeps its lowest and highest value, so that one bad step in an hour still shows.
        starts = np.unique(x.astype(int), return_index=True)[1]
        extremes = np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts)
        x, y = np.repeat(x[starts], 2), np.column_stack(extremes).ravel()
    parts, drawing = [], False
    for across, down in zip(x.tolist(), y.tolist()):
        if math.isfinite(down):
            # A stroke of no length shows a lone point as a dot.
            parts.append(f"L{across:.1f} {down:.0f}" if drawing else f"M{across:.1f} {down:.0f}h0")
        drawing = math.isfinite(down)
    return "".join(parts)
