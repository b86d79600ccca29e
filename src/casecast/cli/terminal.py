"""Results go to standard output; progress and notes, to standard error."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

from casecast.notes import Note, printable

_QUIET_SECONDS = 3
_MOST_OF_A_KIND = 5


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


def say_notes(notes: Iterable[Note], in_full: str = "--json") -> None:
    by_code: dict[str, list[Note]] = {}
    for note in notes:
        by_code.setdefault(note.code, []).append(note)
    for code, alike in by_code.items():
        shown = alike if code == "series_failed" else alike[:_MOST_OF_A_KIND]
        for note in shown:
            say(f"Note: {note}")
        if len(alike) > len(shown):
            say(f"Note: and {len(alike) - len(shown)} more like that; {in_full} lists them all.")


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], file: TextIO | None = None
) -> None:
    """The first column is set left and the others right. Nothing is cut to fit."""
    cells = [[printable(cell) for cell in row] for row in [headings, *rows]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    print(file=file)
    for first, *others in cells:
        print(
            first.ljust(widths[0]),
            *(cell.rjust(width) for cell, width in zip(others, widths[1:], strict=True)),
            sep="  ",
            file=file,
        )


@contextmanager
def progress(work: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal; in a log, a line every few seconds."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress, SpinnerColumn

        with Progress(
            SpinnerColumn(), *Progress.get_default_columns(), console=Console(stderr=True), transient=True
        ) as bar:
            task = bar.add_task(work, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return
    last_said = time.monotonic()

    def log(done: int, total: int) -> None:
        nonlocal last_said
        if done < total and time.monotonic() - last_said >= _QUIET_SECONDS:
            say(f"{work}: {done} of {total}")
            last_said = time.monotonic()

    yield log
