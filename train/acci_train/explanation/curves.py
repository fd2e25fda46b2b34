"""A run's TensorBoard scalars, read back."""

from pathlib import Path

from tensorboard.backend.event_processing.event_accumulator import SCALARS, EventAccumulator

Curves = dict[str, dict[int, float]]
"""By tag, then by iteration."""


def read_curves(run_folder: Path) -> Curves:
    """An iteration that was run again after a crash counts once, as it last went."""
    events = EventAccumulator(str(run_folder), size_guidance={SCALARS: 0}).Reload()
    return {tag: {event.step: event.value for event in events.Scalars(tag)} for tag in events.Tags()[SCALARS]}
