"""What is going on, on stderr and only if that is a terminal. It leaves no trace when it ends."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    ProgressColumn,
    SpinnerColumn,
    TextColumn,
    TimeElapsedColumn,
)

from svmopt.results import Step


@contextmanager
def working(task: str) -> Iterator[None]:
    """A spinner and a clock, for work whose length is unknown."""
    with _display() as display:
        display.add_task(task, total=None)
        yield


@contextmanager
def closing_gap(task: str, tol: float) -> Iterator[Callable[[Step], None] | None]:
    """Yields the `callback` for `solve`, or None if nobody is watching."""
    with _display(BarColumn(16), TextColumn("{task.fields[gap]}", markup=False)) as display:
        bar = display.add_task(task, total=1.0, gap="")

        def show(step: Step) -> None:
            gap = f"gap {step.gap:.1e} of {tol:g}"
            display.update(bar, completed=share_closed(step.gap, tol), gap=gap)

        yield None if display.disable else show


@contextmanager
def stages() -> Iterator[Callable[[str, int, int | None], None]]:
    """Yields the `callback` for `prove` and `verify`."""
    with _display(BarColumn(16), TextColumn("{task.fields[count]}", markup=False)) as display:
        bar = display.add_task("Starting", total=1, count="")

        def show(stage: str, done: int, total: int | None) -> None:
            count = f"{done:,}" if total is None else f"{done:,} of {total:,}"
            display.update(
                bar, description=stage, completed=done / total if total else 0, count=count
            )

        yield show


def share_closed(gap: float, tol: float) -> float:
    """How many of the digits from a gap of 1 down to `tol` are won. The last is the checker's."""
    if not gap < 1:
        return 0.0
    return 0.99 * (1.0 if gap <= tol else math.log(gap) / math.log(tol))


def _display(*columns: ProgressColumn) -> Progress:
    return Progress(
        SpinnerColumn("line"),
        TextColumn("{task.description}", markup=False),
        *columns,
        TimeElapsedColumn(),
        console=(console := Console(stderr=True)),
        # Rich alone would believe FORCE_COLOR, and draw into a log file.
        disable=not (sys.stderr and sys.stderr.isatty() and console.is_interactive),
        transient=True,
        redirect_stdout=False,
    )
