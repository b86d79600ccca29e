"""The inputs of the members. Nearly all are departures from the routine, which drift does not spoil."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from casecast.arrays import Bools, Floats, carried_on
from casecast.forecast.horizon import Horizon
from casecast.forecast.recipe import Recipe, trailing_mean
from casecast.forecast.routine import Routine
from casecast.forecast.window import Window

RECENT_LEVEL, USUAL_LEVEL, KIND_OF_DAY, SEASON = (
    "recent level",
    "level of recent weeks",
    "kind of day",
    "time of year",
)


class Features:
    """Collects three kinds of input for a batch of cases.

    `plain` and `bent` vary by lead, and only a linear model needs the bent ones. `attributes`
    describe a case as a whole, each under the name by which precedents explain it; `departures` are
    further attributes, too technical to explain by.
    """

    def __init__(self, window: Window, routine: Routine, recipe: Recipe, horizon: Horizon) -> None:
        self._window, self._routine, self._horizon = window, routine, horizon
        self._before, self._ahead = np.s_[:, : horizon.cycle], np.s_[:, horizon.cycle :]
        self._hour = max(horizon.cycle // 24, 1)
        self._places, self._last = routine.places[self._ahead], routine.places[:, horizon.cycle - 1]
        self._same_time = np.arange(horizon.gap, horizon.reach) % horizon.cycle
        self.plain: list[Floats | Bools] = []
        self.bent: list[Floats] = []
        self.attributes: list[tuple[str, Floats]] = []
        self.departures: list[tuple[str, Floats]] = []
        self.usual = routine.usual[self._ahead]
        self._day_before = routine.latest_every(1, 1, routine.latest)
        self.naive = self._day_before[self._ahead]
        if recipe.naive_cycles == horizon.season:
            self.naive = routine.latest_every(horizon.season, 1, self._day_before)[self._ahead]
        elif recipe.naive_cycles > horizon.season:
            year_ago = window.year_ago[self._places]
            self.naive = np.where(np.isnan(year_ago), self.naive, year_ago)
            self.plain.append(self.naive - self.usual)
        self._add_history()
        self._add_calendar(recipe)
        self._add_known(recipe)
        self._add_past(recipe)

    def stacked(self) -> Floats:
        """(case, block, input), the plain inputs first."""
        inputs = self.plain + self.bent
        stacked = np.empty((len(inputs), len(self.usual), len(self._horizon.block_starts)), np.float32)
        for place, values in enumerate(inputs):
            stacked[place] = (
                values[:, None] if values.ndim == 1 else self._horizon.to_blocks(values.astype(np.float32))
            )
        return np.ascontiguousarray(stacked.transpose(1, 2, 0))

    def _add_history(self) -> None:
        routine, before, ahead, hour = self._routine, self._before, self._ahead, self._hour
        slow, unrest = routine.level_and_unrest()
        self.unrest = unrest[ahead]
        any_day = routine.decaying_mean(14)
        seasonal = routine.latest_every(self._horizon.season, 4, routine.usual)
        last_season = routine.latest_every(self._horizon.season, 1, routine.usual)
        fast = routine.decaying_mean(1, routine.prefer(routine.same_kind))
        rivals = [fast, slow, any_day, seasonal, last_season, routine.median_of_kind(5)]
        self.plain += [rival[ahead] - self.usual for rival in rivals]

        # A missing reading is taken to be as unusual as the last one before it.
        unusual = carried_on(self._window.target[routine.places[before]] - routine.usual[before])
        recent = routine.usual[before] + unusual
        self.seasonal, self.last_cycle = seasonal[ahead] - self.usual, recent[:, self._same_time]
        self.last_cycle_mean = recent.mean(axis=1)
        self.upset = np.maximum(np.abs(unusual).mean(axis=1), self.unrest.mean(axis=1))
        self.change = np.abs(recent - self._day_before[before]).mean(axis=1)
        off = self._window.off
        self.plain += [
            unusual[:, -1],
            unusual[:, -1:] * off[self._places],
            unusual[:, self._same_time],
            unusual[:, self._same_time] * (off[self._places] == off[routine.places[:, self._same_time]]),
            recent[:, self._same_time] - self.usual,
            (recent - any_day[before])[:, -1],
            (recent - any_day[before]).mean(axis=1),
            (recent - seasonal[before])[:, -3 * hour :].mean(axis=1),
            self.usual,
            recent.mean(axis=1),
            self.unrest,
        ]
        self.attributes += [
            (RECENT_LEVEL, recent.mean(axis=1)),
            (USUAL_LEVEL, self.usual.mean(axis=1)),
        ]
        self.departures += [
            (RECENT_LEVEL, recent[:, -1]),
            (RECENT_LEVEL, unusual[:, -hour:].mean(axis=1)),
            (RECENT_LEVEL, (fast[ahead] - self.usual).mean(axis=1)),
            (USUAL_LEVEL, (seasonal[ahead] - self.usual).mean(axis=1)),
        ]
        if self._horizon.cycle > 1:
            self.plain += [
                unusual[:, -2 * hour - 1 : -1].mean(axis=1),
                unusual[:, -6 * hour :].mean(axis=1),
                unusual.mean(axis=1),
                recent.min(axis=1) - routine.usual[before].min(axis=1),
                uniform_filter1d(self.usual, 3 * hour, axis=1, mode="nearest") - self.usual,
            ]
            self.departures.append((RECENT_LEVEL, unusual.mean(axis=1)))
        else:
            self.plain.append((recent - last_season[before])[:, -1])

    def _add_calendar(self, recipe: Recipe) -> None:
        window, routine, places = self._window, self._routine, self._places
        day_before = places - self._horizon.cycle
        working, resting = (
            routine.decaying_mean(10, routine.prefer(days)) for days in (~routine.was_off, routine.was_off)
        )
        swing = (working - resting)[self._ahead]
        special = np.column_stack([window.year_end, *window.events.values()]).astype(np.float32)
        usually_special = routine.as_usual(special)[self._ahead]
        kinds = [
            window.off[places],
            window.holiday[places],
            *(window.weekday[places] == day for day in (0, 4, 5, 6)),
        ]
        self.plain += [*kinds, window.off[day_before], window.holiday[day_before], window.holiday_eve[places]]
        self.plain += [swing, swing * (window.holiday & ~window.weekend)[places]]
        for place in range(special.shape[1]):
            flag = special[places, place]
            self.plain += [flag, swing * flag, usually_special[..., place]]
            kinds.append(flag)
        self.attributes += [(KIND_OF_DAY, kind.mean(axis=1)) for kind in kinds]
        self.special = (window.holiday | special.any(axis=1))[places]
        if recipe.has_seen_a_year:
            angle = window.day_of_year[places] * (2 * np.pi / 365.25)
            waves = [wave(harmonic * angle) for harmonic in (1, 2) for wave in (np.sin, np.cos)]
            self.plain += waves
            self.attributes += [(SEASON, wave[:, 0]) for wave in waves[:2]]

    def _add_known(self, recipe: Recipe) -> None:
        if not recipe.known:
            return
        known, ahead, cycle = self._window.known, self._ahead, self._horizon.cycle
        # Buildings and air respond to the last hours and the last day as well as to the moment.
        smoothed = [
            known,
            *(trailing_mean(known, length) for length in (4 * self._hour, cycle if cycle > 1 else 10)),
        ]
        for place, each in enumerate(recipe.known):
            levels = np.column_stack([version[:, place] for version in smoothed]).astype(np.float32)
            shapes = np.hstack([levels, *(np.maximum(levels - np.float32(bend), 0) for bend in each.bends)])
            unusual = shapes[self._routine.places] - self._routine.as_usual(shapes)
            for shape in range(shapes.shape[1]):
                inputs = self.plain if shape < len(smoothed) else self.bent
                inputs.append(unusual[ahead][..., shape])
                if shape % len(smoothed) == 1:  # what the weather did to the readings just before the origin
                    inputs += [unusual[:, cycle - 1, shape], unusual[:, self._same_time, shape]]
            path = levels[self._places, 0]
            self.plain += [
                *np.moveaxis(levels[self._places], -1, 0),
                path.mean(axis=1),
                np.cumsum(path, axis=1) / np.arange(1, path.shape[1] + 1),
                path - levels[self._last, :1],
            ]
            parts = np.array_split(path, min(3 if each.category is None else 1, path.shape[1]), axis=1)
            self.attributes += [(each.column, part.mean(axis=1)) for part in parts]
            self.departures += [
                (each.column, unusual[part][..., 0].mean(axis=1)) for part in (self._before, ahead)
            ]

    def _add_past(self, recipe: Recipe) -> None:
        if not recipe.past:
            return
        past, cycle = self._window.past, self._horizon.cycle
        latest = past[self._last]
        summaries = [latest, latest - trailing_mean(past, 7 * cycle)[self._last]]
        if cycle > 1:
            summaries += [trailing_mean(past, length)[self._last] for length in (4 * self._hour, cycle)]
        for place, each in enumerate(recipe.past):
            self.plain += [summary[:, place] for summary in summaries]
            self.attributes.append((each.column, summaries[-1 if cycle > 1 else 0][:, place]))
