"""Where a batch of cases lies on its timeline."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from casecast.arrays import Floats, Ints
from casecast.forecast.horizon import Horizon
from casecast.forecast.recipe import Recipe
from casecast.forecast.routine import Routine
from casecast.forecast.timeline import YEAR, Timeline
from casecast.forecast.window import Window

PRETRAINED, RESPONSE, DYNAMICS = HOURLY_MEMBERS = "pretrained", "response", "dynamics"
_KEPT_HOURS = 5 * YEAR


@dataclass(frozen=True)
class Hourly:
    timeline: Timeline
    origins: Ints  # as hours of the timeline
    hours: Ints  # (case, lead), like the next
    within: Floats  # how far each lead usually lies above the mean of its hour

    @classmethod
    def of(cls, window: Window, routine: Routine, recipe: Recipe, horizon: Horizon) -> "Hourly":
        origins, places = routine.places[:, horizon.cycle - 1] + 1, routine.places[:, horizon.cycle :]
        timeline, hours = Timeline.of(window, recipe, origins[0])
        within: Floats = np.zeros((len(origins), 1), np.float32)
        if horizon.hour > 1:
            within = np.nan_to_num(window.target - timeline.target[hours - timeline.start])
            within = routine.as_usual(within[:, None])[:, horizon.cycle :, 0]
        return cls(timeline, hours[origins], hours[places], within)

    def __getitem__(self, chosen: Any) -> "Hourly":
        origins, hours = self.origins[chosen], self.hours[chosen]
        return Hourly(self.timeline.around(origins, hours), origins, hours, self.within[chosen])

    @staticmethod
    def joined(parts: Sequence["Hourly"]) -> "Hourly":
        parts = [part for part in parts if len(part.origins)] or parts
        columns = zip(*((part.origins, part.hours, part.within) for part in parts), strict=True)
        timeline = reduce(Timeline.followed_by, [part.timeline for part in parts])
        return Hourly(timeline, *map(np.concatenate, columns))

    def learned_after(self, earlier: Timeline | None) -> Timeline:
        """What a member knows once it has learned these cases too."""
        timeline = self.timeline if earlier is None else earlier.followed_by(self.timeline)
        stop = int(self.hours[-1, -1]) + 1
        return timeline.between(stop - _KEPT_HOURS, stop)
