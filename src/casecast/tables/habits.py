"""What a long table showed of how it is written, for later ones that are too short to show it."""

from dataclasses import dataclass, field

from casecast.tables.spans import Span


@dataclass
class Habits:
    """Mostly by column name. Reading a table follows them only in doubt, and adds what it finds."""

    date_orders: dict[str, str] = field(default_factory=dict)
    decimal_marks: dict[str, str] = field(default_factory=dict)
    units: dict[str, float] = field(default_factory=dict)  # by kind: the multiple that all series were given
    ending_times: list[str] = field(default_factory=list)  # the time columns, if they mark intervals' ends
    step: Span | None = None  # of its rows, which `--every` may have lengthened
    # Where all times had one offset from UTC, which may be only a season's: the first and last, and that.
    steady_offset: tuple[int, int, int] | None = None
