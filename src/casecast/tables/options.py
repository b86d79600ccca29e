"""What the user can say about a file when it does not speak for itself."""

from dataclasses import dataclass, field

from casecast.errors import check_choice
from casecast.tables.dates import ORDERS
from casecast.tables.habits import Habits

HOW = ("mean", "sum", "min", "max")


@dataclass(frozen=True)
class ReadingOptions:
    time: str | None = None
    series: str | None = None
    where: dict[str, list[str]] = field(default_factory=dict)
    sheet: str | None = None
    timezone: str | None = None
    stamps: str | None = None
    every: str | None = None
    how: str = "mean"
    counter: bool | None = None
    date_order: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    habits: Habits = field(default_factory=Habits)  # of the table that a model was fitted on

    def __post_init__(self) -> None:
        check_choice("--stamps", self.stamps, (None, "start", "end"))
        check_choice("--how", self.how, HOW)
        check_choice("--date-order", self.date_order, (None, *ORDERS))
