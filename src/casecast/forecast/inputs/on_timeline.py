"""Where a batch of cases lies on its timeline."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from casecast.arrays import Floats, Ints
from casecast.forecast.horizon import Horizon
from casecast.forecast.inputs.recipe import Recipe
from casecast.forecast.inputs.routine import Routine
from casecast.forecast.inputs.timeline import Timeline
from casecast.forecast.inputs.window import Window

PRETRAINED, RESPONSE, DYNAMICS = NETWORKS = "pretrained", "response", "dynamics"
_KEPT_ROWS = 44_000  # five years of hours


@dataclass(frozen=True)
class OnTimeline:
    timeline: Timeline
    origins: Ints
    rows: Ints  # (case, lead, hour of a step)
    within: Floats  # (case, lead): how far each lead usually lies above the mean of its hour

    @classmethod
    def of(cls, window: Window, routine: Routine, recipe: Recipe, horizon: Horizon) -> OnTimeline:
        origins, places = routine.places[:, horizon.cycle - 1] + 1, routine.places[:, horizon.cycle :]
        timeline, rows = Timeline.of(window, recipe, horizon, origins[0])
        within: Floats = np.zeros((len(origins), 1), np.float32)
        if horizon.hour > 1:
            within = np.nan_to_num(window.target - timeline.target[rows[:, 0] - timeline.start])
            within = routine.as_usual(within[:, None])[:, horizon.cycle :, 0]
        return cls(timeline, rows[origins, 0], rows[places], within)

    def __getitem__(self, chosen: Any) -> OnTimeline:
        origins, rows = self.origins[chosen], self.rows[chosen]
        return OnTimeline(self.timeline.around(origins, rows), origins, rows, self.within[chosen])

    @staticmethod
    def joined(parts: Sequence[OnTimeline]) -> OnTimeline:
        parts = [part for part in parts if len(part.origins)] or parts
        columns = zip(*((part.origins, part.rows, part.within) for part in parts), strict=True)
        timeline = reduce(Timeline.followed_by, [part.timeline for part in parts])
        return OnTimeline(timeline, *map(np.concatenate, columns))

    def learned_after(self, earlier: Timeline | None) -> Timeline:
        """What a member knows once it has learned these cases too."""
        timeline = self.timeline if earlier is None else earlier.followed_by(self.timeline)
        stop = int(self.rows[-1, -1, -1]) + 1
        return timeline.between(stop - _KEPT_ROWS, stop)
