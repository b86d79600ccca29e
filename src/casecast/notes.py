"""What casecast repaired, assumed or doubts."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice


@dataclass(frozen=True)
class Note:
    """`code` is stable, for programs; `message` is a sentence, for people."""

    code: str
    count: int
    message: str
    series: str | None = None

    def __str__(self) -> str:
        return self.message if self.series is None else f"{self.series}: {self.message}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(names: Iterable[object], most: int = 8) -> str:
    shown = [repr(str(name)[:60]) for name in islice(names, most + 1)]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")


def figure(value: float) -> str:
    """A number as people read it: three significant digits, and never an exponent in everyday sizes."""
    if value != value:
        return "n/a"
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value + 0.0:.3g}"


def share(value: float, digits: int = 0) -> str:
    return f"{value:.{digits}%}" if value == value else "n/a"


def printable(text: object) -> str:
    """Text from a file or a sensor must not steer a terminal or break a log's line."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(text))
