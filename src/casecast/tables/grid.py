"""The regular clock that readings sit on: every interval has a whole number, its position."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from casecast.arrays import Ints
from casecast.tables.spans import DAY, HOUR, WEEK, Span
from casecast.tables.zones import as_index, to_instants, to_wall

_MONDAY = 4 * DAY  # 1970 began on a Thursday
_DEFAULT_UNIT = pd.to_datetime(["2000-01-01"]).unit


@dataclass(frozen=True)
class Grid:
    """Instants are seconds since 1970: in UTC if there is a zone, and otherwise on the wall clock."""

    step: Span
    phase: int = 0  # seconds, or months for monthly steps
    zone: str | None = None
    on_wall: bool = False  # intervals keep their local times through a clock change

    @classmethod
    def aligned(cls, step: Span, zone: str | None, instant: int) -> Grid:
        """The grid whose intervals begin at local midnight, and whose weeks begin on Monday."""
        if step.months or step.seconds > HOUR:
            return cls(
                step,
                _MONDAY % step.seconds if step.seconds % WEEK == 0 < step.seconds else 0,
                zone,
                True,
            )
        offset = int(to_wall(np.array([instant]), zone)[0]) - instant
        return cls(step, -offset % step.seconds, zone)

    def positions(self, instants: Ints, nearest: bool = False) -> Ints:
        """The interval that each instant falls in, or the one whose start is nearest."""
        seconds = to_wall(instants, self.zone) if self.on_wall else instants
        if self.step.months:
            months = seconds.astype("datetime64[s]").astype("datetime64[M]").astype("int64")
            return np.asarray((months - self.phase) // self.step.months)
        return (seconds + (self.step.seconds // 2 * nearest - self.phase)) // self.step.seconds

    def instants(self, positions: Ints) -> Ints:
        return to_instants(self._starts(positions), self.zone) if self.on_wall else self._starts(positions)

    def wall(self, positions: Ints) -> Ints:
        return self._starts(positions) if self.on_wall else to_wall(self._starts(positions), self.zone)

    def times(self, positions: Ints) -> pd.DatetimeIndex:
        times = as_index(self.instants(positions)).as_unit(_DEFAULT_UNIT)
        return times if self.zone is None else times.tz_localize("UTC").tz_convert(self.zone)

    def time(self, position: int) -> pd.Timestamp:
        return self.times(np.array([position]))[0]

    def label(self, position: int | np.integer) -> str:
        """A position as people read it."""
        wall = self.wall(np.array([position])).astype("datetime64[s]")[0]
        return str(np.datetime_as_string(wall, "D" if self.step.follows_calendar else "m")).replace("T", " ")

    def _starts(self, positions: Ints) -> Ints:
        if self.step.months:
            months = (positions * self.step.months + self.phase).astype("datetime64[M]")
            return months.astype("datetime64[s]").astype("int64")
        return positions * self.step.seconds + self.phase
