"""Show long work in a terminal. Nothing is written to a pipe or a log."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from rich import console, progress

from .printing import printable

T = TypeVar("T")


@contextmanager
def showing() -> Iterator[Callable[[str], None]]:
    """Yields a function that says what is being done now."""
    if not sys.stderr.isatty():
        yield lambda text: None
        return
    columns = (
        progress.SpinnerColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
    )
    with progress.Progress(
        *columns, console=console.Console(stderr=True), transient=True, redirect_stdout=False
    ) as line:
        task = line.add_task("", total=None)
        yield lambda text: line.update(task, description=printable(text))


def tracked(things: Sequence[T], noun: str) -> Iterator[T]:
    with showing() as say:
        for number, thing in enumerate(things, start=1):
            say(f"{noun} {number:,} of {len(things):,}")
            yield thing
