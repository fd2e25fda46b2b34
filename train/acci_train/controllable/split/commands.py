"""Commands, each of which holds until the next, as they bear on a stretch of frames."""

import numpy as np


def mean_between(edges: np.ndarray, issued: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The mean of `values` (commands, actions) between each two `edges`. The first holds before it too."""
    knots = np.r_[min(issued[0], edges[0]), issued[1:], max(issued[-1], edges[-1])]
    totals = np.vstack([np.zeros(values.shape[1]), (np.diff(knots)[:, None] * values).cumsum(0)])
    gained = np.diff([np.interp(edges, knots, column) for column in totals.T]).T
    spans = np.diff(edges)[:, None]
    held = values[(np.searchsorted(issued, edges[:-1], "right") - 1).clip(0)]
    return np.divide(gained, spans, out=held, where=spans > 0)


def varying_commands(seconds: np.ndarray, issued: np.ndarray, values: np.ndarray) -> np.ndarray:
    """What acted from each frame to the next (frames, actions), without the actions that never change."""
    commands = mean_between(np.r_[seconds, 2 * seconds[-1] - seconds[-2]], issued, values)
    return commands[:, np.ptp(commands, axis=0) > 1e-6 * np.abs(commands).max(0)]
