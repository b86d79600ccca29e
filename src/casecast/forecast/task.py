"""What is fixed at fit for all series: the clock, the horizon and each column's role."""

from dataclasses import dataclass

import numpy as np

from casecast.arrays import Ints
from casecast.forecast.calendar import Calendar
from casecast.forecast.horizon import Horizon
from casecast.tables.grid import Grid
from casecast.tables.spans import DAY
from casecast.tables.zones import to_instants

Companions = dict[str, dict[str, list[str]]]  # for each target and series, the series most like it


@dataclass(frozen=True)
class Task:
    grid: Grid
    horizon: Horizon
    calendar: Calendar
    targets: list[str]
    known: list[str]  # values are supplied for the horizon
    past: list[str]  # values are used only up to the origin
    labels: dict[str, list[str]]  # for columns of text; new labels are appended as they are met
    marks: list[str]  # known columns whose blanks mean none
    members: list[str]
    seed: int
    low_high: tuple[str, str] | None
    expert_weights: dict[str, float]  # of columns and aspects, in CABLE's similarity
    chronos_model: str | None  # a folder that holds Chronos-2
    companions: Companions

    @property
    def columns(self) -> list[str]:
        return [*self.targets, *self.known, *self.past]

    def in_words(self) -> dict[str, object]:
        return {
            "horizon": f"{self.horizon.steps} steps of {self.grid.step}",
            "gap before the horizon": f"{self.horizon.gap} steps",
            "known columns": ", ".join(self.known) or "none",
            "past columns": ", ".join(self.past) or "none",
            "series with companions": ", ".join(sorted(set().union(*self.companions.values()))) or "none",
            "holidays": self.calendar.country or "none",
            "events": ", ".join(f"{name} ({len(days)} days)" for name, days in self.calendar.events.items())
            or "none",
            "members": ", ".join(self.members),
            "experts' weights": ", ".join(
                f"{name} {weight:.2f}" for name, weight in self.expert_weights.items()
            )
            or "none",
            "seed": self.seed,
        }

    def time_of_day(self, position: int) -> int:
        """Members are fitted for origins at one time of day."""
        return int(self.grid.wall(np.array([position]))[0] % DAY) if self.horizon.cycle > 1 else 0


def origins_at(grid: Grid, horizon: Horizon, time_of_day: int, first: int, last: int) -> Ints:
    """The origins at this time of day from `first` to `last`, both included."""
    if horizon.cycle == 1 or last < first:
        return np.arange(first, last + 1)
    first_day, last_day = grid.wall(np.array([first, last])) // DAY
    wall = np.arange(first_day - 1, last_day + 2) * DAY + time_of_day
    origins = grid.positions(to_instants(wall, grid.zone), nearest=True)
    return origins[(origins >= first) & (origins <= last)]
