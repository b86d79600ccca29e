"""The forecast of one target of one series from one origin."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from casecast.arrays import Floats, Ints
from casecast.forecast.ensemble.calibration import LEVELS, PATH_LEVELS, Standard
from casecast.forecast.ensemble.ledger import Ledger
from casecast.forecast.inputs.recipe import Recipe
from casecast.forecast.members.cable import Likeness
from casecast.forecast.opinions.opinion import Opinion, blended
from casecast.forecast.task import Task
from casecast.tables.readings import Track

LOW, HIGH = (int(place) for place in np.searchsorted(LEVELS, [0.1, 0.9]))


class Reasons(Protocol):
    """They cost more than the forecast itself, so they are worked out when asked for."""

    @property
    def effects(self) -> dict[str, Floats]:
        """Of each known column."""

    @property
    def likeness(self) -> Likeness | None: ...


@dataclass(frozen=True)
class Outlook:
    """Forecasts are in the target's units, except `centre`, `spread` and `what_if_median`."""

    series: str
    task: Task
    recipe: Recipe
    track: Track  # the history, and the known columns through the horizon
    origin: int
    leads: Ints  # counted from the horizon's start
    centre: Floats
    spread: Floats
    standard: Standard
    opinions: list[Opinion]  # averaged in turn with the quantiles that the last three give
    ledger: Ledger
    weights: dict[str, float]
    rule: str
    members: dict[str, Floats]  # none for a simple forecast
    columns_read: list[str]  # the known ones; a simple forecast may leave some out
    naive: Floats
    reasons: Reasons
    what_if_median: Floats | None
    never_above: Outlook | None = None  # the other end of a range
    never_below: Outlook | None = None

    @property
    def target(self) -> str:
        return self.recipe.target

    @property
    def positions(self) -> Ints:
        return self.origin + self.task.horizon.gap + self.leads

    def following(self, track: Track, column: str, origin: int) -> Floats:
        """A column's values at this forecast's leads from any origin."""
        start = origin + self.task.horizon.gap
        return track.window(column, start, start + self.leads[-1] + 1)[self.leads]

    @cached_property
    def quantiles(self) -> Floats:
        """(lead, level)."""
        return self._in_order(lambda each: each._at(LEVELS)).T

    @cached_property
    def paths(self) -> Floats:
        """(path, lead), each equally likely."""
        offered = [
            each.courses for each in self.opinions if each.courses is not None and np.mean(each.weight) > 0.5
        ]
        courses = offered[-1] if offered else self.standard.courses(self.leads, self.task.seed)
        levels = self._in_order(lambda each: each._at(PATH_LEVELS))
        return np.take_along_axis(levels, courses.argsort(axis=0).argsort(axis=0), axis=0)

    @cached_property
    def what_if(self) -> Floats | None:
        return (
            None
            if self.what_if_median is None
            else self._in_order(lambda each: np.asarray(each.what_if_median))
        )

    def _at(self, levels: Floats) -> Floats:
        return blended(self.standard.around(self.centre, self.spread, levels), levels, self.opinions)

    def _in_order(self, standard: Callable[[Outlook], Floats]) -> Floats:
        """Where a range's ends would cross at some level, they change places."""
        values = self.recipe.as_readings(standard(self))
        for other, bound in (self.never_above, np.minimum), (self.never_below, np.maximum):
            if other is not None:
                values = bound(values, other.recipe.as_readings(standard(other)))
        return values
