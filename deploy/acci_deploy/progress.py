"""A progress bar that shows in a terminal and stays out of logs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress


@contextmanager
def progress_bar(description: str, total: float) -> Iterator[Callable[[float], None]]:
    """Gives a function that takes how much is done. A `total` of zero means that it is unknown."""
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task(description, total=total or None)
        yield lambda done: progress.update(bar, completed=done)
