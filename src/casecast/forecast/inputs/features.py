"""The inputs of the members. Nearly all are departures from the routine, which drift does not spoil."""

import numpy as np

from casecast.arrays import Bools, Floats, carried_on, trailing_mean
from casecast.forecast.horizon import Horizon
from casecast.forecast.inputs.analogues import Analogues
from casecast.forecast.inputs.recipe import Recipe
from casecast.forecast.inputs.routine import Routine
from casecast.forecast.inputs.window import Window

_RESTED = 0.7  # the share of a weekend's drop that a partial day off is first taken to bring
CORE_INPUTS = 10  # the first ones, which say how the latest readings carry over
RECENT_LEVEL, USUAL_LEVEL = "recent level", "usual level"
KIND_OF_DAY, SEASON = "kind of day", "time of year"


class Features:
    """Collects three kinds of input for a batch of cases.

    `plain` and `bent` vary by lead, and only a linear model needs the bent ones. `attributes`
    describe a case as a whole, each under the name by which precedents explain it; `departures` are
    further attributes, too technical to explain by.
    """

    def __init__(
        self, window: Window, routine: Routine, recipe: Recipe, horizon: Horizon, pretrained: Floats | None
    ) -> None:
        self._window, self._routine, self._horizon = window, routine, horizon
        self._before, self._ahead = np.s_[:, : horizon.cycle], np.s_[:, horizon.cycle :]
        self._places, self._last = routine.places[self._ahead], routine.places[:, horizon.cycle - 1]
        self._same_time = np.arange(horizon.gap, horizon.reach) % horizon.cycle
        self.plain: list[Floats | Bools] = []
        self.bent: list[Floats] = []
        self.attributes: list[tuple[str, Floats]] = []
        self.departures: list[tuple[str, Floats]] = []
        # A missing reading is taken to be as unusual as the last one before it.
        usual_before = routine.usual[self._before]
        self._unusual = carried_on(window.target[routine.places[self._before]] - usual_before)
        self._recent = usual_before + self._unusual
        self.last_cycle, self.last_cycle_mean = self._recent[:, self._same_time], self._recent.mean(axis=1)
        self._add_routines(pretrained)
        self._add_last_cycle()
        self._add_naive(recipe)
        self._add_calendar(recipe)
        self._add_known(recipe)
        self._add_past(recipe)

    def stacked(self) -> Floats:
        """(case, block, input), the plain inputs first."""
        inputs = self.plain + self.bent
        stacked = np.empty((len(inputs), len(self.usual), len(self._horizon.block_starts)), np.float32)
        by_block = stacked.shape[2] < self._horizon.steps
        for place, values in enumerate(inputs):
            if values.ndim == 1:
                stacked[place] = values[:, None]
            else:
                stacked[place] = self._horizon.to_blocks(values.astype(np.float32)) if by_block else values
        return np.ascontiguousarray(stacked.transpose(1, 2, 0))

    def _add_routines(self, pretrained: Floats | None) -> None:
        routine, recent, before, ahead = self._routine, self._recent, self._before, self._ahead
        analogues = Analogues(routine, recent, self._horizon)
        working, resting = (
            routine.decaying_mean(10, routine.prefer(days)) for days in (~routine.was_off, routine.was_off)
        )
        self._swing = (working - resting)[ahead]
        self._rested = self._swing * analogues.more_rest
        # Analogues suit a series that drifts, and the plain routine one that the weather drives.
        self.usual = (analogues.carried_over() + routine.usual[ahead]) / 2 - _RESTED * self._rested
        self.scatter = analogues.scatter
        fast, slow = routine.decaying_mean(1), routine.decaying_mean(10)
        any_day = routine.decaying_mean(14, routine.usable.astype(np.float32))
        seasonal = routine.latest_every(self._horizon.season, 4, routine.usual)
        self.unrest, self.seasonal = routine.unrest(slow)[ahead], seasonal[ahead] - self.usual
        self.upset = np.maximum(np.abs(self._unusual).mean(axis=1), self.unrest.mean(axis=1))
        self._lasting = [analogues.shifts[2], recent[:, -1:] - self.usual]
        rivals = [each[ahead] - self.usual for each in (routine.usual, fast, seasonal, slow, any_day)]
        self.plain += [
            *analogues.shifts[:2],
            0 * self.usual if pretrained is None else pretrained - self.usual,
            *self._lasting,
            analogues.same_time_shift,
            self._unusual[:, -1],
            *rivals,
            (recent - any_day[before])[:, -1],
            (recent - any_day[before]).mean(axis=1),
            (recent - seasonal[before])[:, -3 * self._horizon.hour :].mean(axis=1),
            self.usual,
            self.unrest,
            self.scatter,
        ]
        self.attributes += [(RECENT_LEVEL, self.last_cycle_mean), (USUAL_LEVEL, self.usual.mean(axis=1))]
        self.departures += [(RECENT_LEVEL, rivals[1].mean(axis=1)), (USUAL_LEVEL, rivals[2].mean(axis=1))]

    def _add_last_cycle(self) -> None:
        recent, unusual, hour, cycle = self._recent, self._unusual, self._horizon.hour, self._horizon.cycle
        off, latest = self._window.off, recent[:, -1]
        self.off = off[self._places]
        self.like_last = self.off == off[self._routine.places[:, self._same_time]]
        self.plain += [
            unusual[:, -1:] * self.off,
            unusual[:, self._same_time],
            unusual[:, self._same_time] * self.like_last,
            self.last_cycle - self.usual,
            self.last_cycle_mean,
        ]
        self.departures += [(RECENT_LEVEL, latest), (RECENT_LEVEL, unusual[:, -hour:].mean(axis=1))]
        if cycle == 1:
            last_season = self._routine.latest_every(self._horizon.season, 1, self._routine.usual)
            self.plain += [latest - last_season[:, 0], last_season[self._ahead] - self.usual]
            return
        usual_before, whole = self._routine.usual[self._before], unusual.mean(axis=1)
        # By how much the last cycle's daily swing was larger than usual.
        height, swing = (
            self.usual - self.usual.min(axis=1, keepdims=True),
            usual_before.T - usual_before.mean(axis=1),
        )
        stretch = (unusual * swing.T).mean(axis=1) / (
            (swing * swing).mean(axis=0) + 0.3 * height.var(axis=1) + 1e-3
        )
        self.plain += [
            *(latest - recent[:, -min(1 + hours * hour, cycle)] for hours in (1, 3, 6, 12)),
            latest,
            recent.min(axis=1) - latest,
            recent.max(axis=1) - latest,
            np.abs(np.diff(recent[:, cycle // 2 - 1 :])).mean(axis=1),
            unusual[:, -2 * hour - 1 : -1].mean(axis=1),
            unusual[:, -6 * hour :].mean(axis=1),
            whole,
            recent.min(axis=1) - usual_before.min(axis=1),
            height,
            height * stretch[:, None],
            height * self.plain[1],
        ]
        self.departures.append((RECENT_LEVEL, whole))

    def _add_naive(self, recipe: Recipe) -> None:
        routine, season = self._routine, self._horizon.season
        day_before = routine.latest_every(1, 1, routine.latest)
        self.change = np.abs(self._recent - day_before[self._before]).mean(axis=1)
        self.naive = day_before[self._ahead]
        if recipe.naive_cycles == season:
            self.naive = routine.latest_every(season, 1, day_before)[self._ahead]
        elif recipe.naive_cycles > season:
            year_ago = self._window.year_ago[self._places]
            self.naive = np.where(np.isnan(year_ago), self.naive, year_ago)
            self.plain.append(self.naive - self.usual)

    def _add_calendar(self, recipe: Recipe) -> None:
        window, routine, places = self._window, self._routine, self._places
        swing, holiday, kinds = self._swing, window.holiday[places], []
        if recipe.is_weekly:
            day_before, weekday = places - self._horizon.cycle, window.weekday[places]
            kinds += [weekday == day for day in (0, 4, 5, 6)]
            self.plain += [window.off[day_before], window.holiday[day_before]]
            self.plain += [swing, swing * (holiday & ~window.weekend[places]), self._rested]
        kinds += [self.off, holiday]
        self.plain += [*kinds, window.holiday_eve[places]]
        special = np.column_stack([window.year_end, *window.events.values()]).astype(np.float32)
        usually_special = routine.as_usual(special)[self._ahead]
        for place in range(special.shape[1]):
            flag = special[places, place]
            self.plain += [flag, swing * flag, usually_special[..., place]]
            kinds.append(flag)
        self.attributes += [(KIND_OF_DAY, share) for share in np.mean(kinds, axis=2)]
        self.special = holiday | window.occasion[places] | special[places].any(axis=-1)
        if recipe.has_seen_a_year:
            angle = window.day_of_year[places].astype(np.float32) * (2 * np.pi / 365.25)
            waves = [wave(harmonic * angle) for harmonic in (1, 2) for wave in (np.sin, np.cos)]
            self.plain += waves
            # Smog lingers in winter and clears in summer.
            self.bent += [each * wave for each in self._lasting for wave in waves[:2]]
            self.attributes += [(SEASON, wave[:, 0]) for wave in waves[:2]]

    def _add_known(self, recipe: Recipe) -> None:
        if not recipe.known:
            return
        known, ahead, cycle = self._window.known, self._ahead, self._horizon.cycle
        # Buildings and air respond to the last hours and the last day as well as to the moment.
        lengths = (4 * self._horizon.hour, 10 * self._horizon.hour, cycle) if cycle > 1 else (2, 4, 10)
        smoothed = np.stack(
            [known, *(trailing_mean(known, length) for length in lengths)], axis=-1, dtype=np.float32
        )
        by_column = np.ascontiguousarray(smoothed.transpose(1, 0, 2))
        shapes = [
            column if bend is None else np.maximum(column - np.float32(bend), 0)
            for column, each in zip(by_column, recipe.known, strict=True)
            for bend in (None, *each.bends)
        ]
        table = np.hstack(shapes)
        unusual = table[self._routine.places] - self._routine.as_usual(table)
        by_shape = iter(np.moveaxis(unusual.reshape(*unusual.shape[:2], -1, 4), (2, 3), (0, 1)))
        for place, each in enumerate(recipe.known):
            for bend in range(1 + len(each.bends)):
                moment, hours, half_day, day = next(by_shape)
                self.bent.append(half_day[ahead])
                inputs = self.bent if bend else self.plain
                # The last two are what the weather did to the readings just before the origin.
                inputs += [
                    moment[ahead],
                    hours[ahead],
                    day[ahead],
                    hours[:, cycle - 1],
                    hours[:, self._same_time],
                ]
                if not bend:
                    self.departures += [
                        (each.column, moment[part].mean(axis=1)) for part in (self._before, ahead)
                    ]
            levels = smoothed[self._places, place]
            path = levels[..., 0]
            running = np.cumsum(path, axis=1) / np.arange(1, path.shape[1] + 1)
            self.plain += [path, levels[..., 1], levels[..., 3], running[:, -1], running]
            self.plain.append(path - smoothed[self._last, place, :1])
            if each.category is None:
                self.plain += [path.max(axis=1), path.min(axis=1)]
            parts = np.array_split(path, min(3 if each.category is None else 1, path.shape[1]), axis=1)
            self.attributes += [(each.column, part.mean(axis=1)) for part in parts]

    def _add_past(self, recipe: Recipe) -> None:
        if not self._window.past.size:
            return
        past, cycle = self._window.past, self._horizon.cycle
        latest = past[self._last]
        summaries = [latest, latest - trailing_mean(past, 7 * cycle)[self._last]]
        if cycle > 1:
            summaries += [
                trailing_mean(past, length)[self._last] for length in (4 * self._horizon.hour, cycle)
            ]
        self.plain += [summary[:, place] for place in range(past.shape[1]) for summary in summaries]
        for place, each in enumerate(recipe.past):
            self.attributes.append((each.column, summaries[-1 if cycle > 1 else 0][:, place]))
