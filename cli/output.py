"""Results go to stdout, and everything else to stderr."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from rich import box
from rich.console import Console
from rich.measure import Measurement
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TaskProgressColumn,
    TimeRemainingColumn,
)
from rich.table import Table as RichTable
from rich.text import Text

from ..files.tables import Table

ItemT = TypeVar("ItemT")


def _console(*, stderr: bool = False) -> Console:
    # Users' names are text, never markup.
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=False)


def notify(message: str) -> None:
    """Prints a line to stderr."""
    print(message, file=sys.stderr, flush=True)


def warn(*messages: str) -> None:
    """Prints warnings to stderr."""
    for message in messages:
        _console(stderr=True).print(f"Warning: {message}", style="yellow", soft_wrap=True)


def print_json(value: Any) -> None:
    """Prints a value as JSON."""
    print(json.dumps(value, indent=1))


def print_tables(tables: Iterable[Table], *, text_columns: int = 1) -> None:
    """Prints tables, whose first `text_columns` are aligned to the left."""
    for table in tables:
        drawn = RichTable(
            box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True
        )
        for i, column in enumerate(table.columns):
            is_text = i < text_columns or column in ("licence", "verdict", "over", "split")
            drawn.add_column(Text(column), justify="left" if is_text else "right", overflow="fold")
        for row in table.rows:
            drawn.add_row(*map(Text, row))
        console = _console()
        if not console.is_terminal:  # A log has no width to fit.
            console.width = Measurement.get(
                console, console.options.update_width(400), drawn
            ).maximum
        console.print(f"\n{table.title}\n", style="bold", soft_wrap=True)
        console.print(drawn)
        if table.notes:
            console.print("", *table.notes, sep="\n", style="dim", soft_wrap=True)
    print()


def _progress(done: MofNCompleteColumn | TaskProgressColumn) -> Progress:
    console = _console(stderr=True)
    columns = ("{task.description}", BarColumn(), done, TimeRemainingColumn())
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


def with_progress(items: Iterable[ItemT], total: int, description: str) -> Iterator[ItemT]:
    """Yields the items, and shows on stderr how many are done."""
    with _progress(MofNCompleteColumn()) as progress:
        bar = progress.add_task(description, total=total)
        for done, item in enumerate(items, 1):
            progress.advance(bar)
            if progress.disable and 10 * done // total > 10 * (done - 1) // total:
                notify(f"{description}: {done}/{total}")
            yield item


@contextmanager
def share_done(description: str) -> Iterator[Callable[[float], None]]:
    """Shows a bar, and yields the function that sets it, from 0 to 1."""
    with _progress(TaskProgressColumn()) as progress:
        bar = progress.add_task(description, total=1)
        yield lambda share: progress.update(bar, completed=share)
