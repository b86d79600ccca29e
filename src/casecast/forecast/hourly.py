"""A batch of cases on their timeline, and the pretrained network's forecast of them."""

import numpy as np

from casecast.arrays import Floats
from casecast.forecast.horizon import Horizon
from casecast.forecast.pretrained.forecasts import pretrained_forecasts
from casecast.forecast.recipe import Recipe
from casecast.forecast.routine import Routine
from casecast.forecast.timeline import Timeline
from casecast.forecast.window import Window

PRETRAINED, RESPONSE = HOURLY_MEMBERS = "pretrained", "response"


class Hourly:
    """Arrays of (case, lead). Those that none of `members` needs are left empty."""

    def __init__(
        self, window: Window, routine: Routine, recipe: Recipe, horizon: Horizon, members: list[str]
    ) -> None:
        origins, places = routine.places[:, horizon.cycle - 1] + 1, routine.places[:, horizon.cycle :]
        self.timeline: Timeline | None = None
        self.origin_hours, self.hours = origins, places[:, :0]
        self.within_hour: Floats = np.zeros((len(origins), 0), np.float32)
        self.forecast: Floats = self.within_hour
        self.width: Floats = self.within_hour
        if set(members).isdisjoint(HOURLY_MEMBERS):
            return
        timeline, hours = Timeline.of(window, recipe, origins[0])
        self.timeline, self.origin_hours, self.hours = timeline, hours[origins], hours[places]
        self.within_hour = np.zeros((len(origins), 1), np.float32)
        if horizon.hour > 1:
            within = np.nan_to_num(window.target - timeline.target[hours - timeline.start])
            self.within_hour = routine.as_usual(within[:, None])[:, horizon.cycle :, 0]
        if PRETRAINED in members:
            median, self.width = pretrained_forecasts(
                timeline, timeline.target, self.origin_hours, self.hours
            )
            self.forecast = median + self.within_hour
