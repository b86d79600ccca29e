"""Simulated series of the kinds that casecast forecasts. Nothing here was measured."""

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit

from training.draws import Draws, standard

HOUR = np.arange(24.0)
# Of buildings, regions, remainders, air and weather.
_HOURLY_SHARES, _COARSE_SHARES = (0.62, 0.08, 0.1, 0.13, 0.07), (0.55, 0.15, 0.03, 0.12, 0.15)


class Simulation(Draws):
    """One series with its calendar, in `rows` of so many `hours`, whose `year` has so many days.

    It is made as (day, hour) arrays, and its habits are drawn on the way.
    """

    def __init__(self, seed: int, rows: int, hours: int, year: int) -> None:
        super().__init__(seed)
        self.rows, self.days = rows, rows * hours // 24
        self.shape, self.cycle = (self.days, 24), max(24 // hours, 1)
        self.elapsed = np.arange(rows * hours).reshape(self.shape)
        self.season = self.elapsed * np.pi / (12 * year) + self.random.uniform(0, 7)
        self._draw_calendar(year)
        self.weather = self._temperature()
        kinds = [self._building, self._region, self._remainder, self._air, self._weather]
        kind = self.random.choice(kinds, p=_HOURLY_SHARES if hours == 1 else _COARSE_SHARES)
        self.values = self._recorded(self._with_faults(kind()))
        self.weather = self._known_weather()
        self.rest, self.special = (
            self._in_rows(np.repeat(each, 24)) * (hours <= 24) for each in (self.rest, self.special)
        )

    def hourly(self, shortest: float, longest: float) -> np.ndarray:
        return self.wander(self.size(shortest, longest), 24 * self.days).reshape(self.shape)

    def daily(self, shortest: float, longest: float) -> np.ndarray:
        return self.wander(self.size(shortest, longest), self.days)[:, None]

    def spells(self, length: float) -> np.ndarray:
        """A level for each day that holds for about `length` days, and mostly changes with the week."""
        rate = np.where(np.isin(self.weekday, (0, 5)), 2.2, 0.5) / length
        spell = np.cumsum(self.random.random(self.days) < rate)
        levels = self.random.normal(size=spell[-1] + 1)
        return (levels[spell % 2] if self.chance(0.3) and spell[-1] else levels[spell])[:, None]

    def curve(self, roughness: float) -> np.ndarray:
        waves = np.arange(1, 13)[:, None]
        heights = self.random.normal(size=(12, 1)) / waves ** (2 - roughness)
        return (heights * np.cos(waves * HOUR * np.pi / 12 + self.random.uniform(0, 7, (12, 1)))).sum(axis=0)

    def drifting_curve(self) -> np.ndarray:
        """Habits that change over weeks, by degrees or at once."""
        roughness = self.random.uniform(0.8, 1.9)
        weights = [
            self.daily(8, 100) if self.chance(0.65) else self.spells(self.size(15, 80)) for _ in range(5)
        ]
        curves = np.array([self.curve(roughness) for _ in weights])
        return np.hstack(weights) @ curves / (curves.std() * len(weights) ** 0.5)

    def _draw_calendar(self, year: int) -> None:
        """`closed` is how far each day really is a day off, and `rest` what the calendar expects."""
        random = self.random
        self.weekday = (np.arange(self.days) + random.integers(7)) % 7
        weekend = self.weekday >= 5
        closed, rest, special = np.zeros((3, self.days))
        observance, is_learned = random.beta(2.5, 0.8), self.chance(0.6)

        def mark(days: np.ndarray, share: float, expected: float) -> None:
            days = days[(days >= 0) & (days < self.days)]
            closed[days] = np.clip(share + random.normal(0, 0.08, len(days)), 0, 1.15)
            rest[days] = np.clip(share + random.normal(0, 0.12), 0, 1) if is_learned else expected
            special[days] = 1

        for day in random.integers(self.days, size=random.poisson(self.days / 45)):
            day -= self.weekday[day] * self.chance(0.6)
            share = observance if self.chance(0.75) else random.random()
            mark(np.array([day - 3, day] if self.chance(0.25) else [day]), share, 0.8)
            if self.chance(0.15):
                mark(np.array([day - 1, day + 1]), random.beta(1, 3), 0.15)
        for day in range(random.integers(year), self.days, year):  # the years' ends
            mark(day + np.arange(-2, 11), observance * random.uniform(0.1, 0.6), 0.2)
            mark(day + np.arange(9), observance * random.uniform(0.6, 1.1), 0.45)
            mark(day + np.array([1, 2, 8]), min(observance + 0.25, 1.1), 0.8)
        if self.chance(0.15):  # no country was given
            rest, special = 0 * rest, 0 * special
        closed[random.random(self.days) < self.size(0.001, 0.02)] = random.random()
        self.closed, self.weekend = closed[:, None], weekend[:, None]
        self.rest, self.special = np.maximum(rest, weekend), special
        # People follow summer time where a meter's clock does not.
        is_later = np.arange(self.days)[:, None] > random.integers(self.days)
        self.hour = HOUR + self.chance(0.25) * random.choice([-1, 1]) * is_later

    def _open_hours(self, start: float, length: float, jitter: float, sharpness: float) -> np.ndarray:
        week = self.random.normal(0, jitter * self.size(0.1, 2), (2, 7))
        week[:, 5:] += self.random.normal([[1], [-1.5]], 1.2) * self.chance(0.7)
        week[1, 4] -= self.random.exponential(0.5)
        early, late = week[:, self.weekday, None] + jitter * np.stack(
            [self.daily(0.2, 2), 2 * self.daily(0.2, 2)]
        )
        if self.chance(0.3):
            early, late = early + 0.7 * self.spells(50), late + self.spells(50)
        early, late = (
            early + self.size(0.03, 0.4) * self.daily(20, 100),
            late + self.size(0.05, 0.8) * self.daily(20, 100),
        )
        since = (self.hour - start - length / 2 + 12) % 24 - 12 + length / 2
        return expit((since - early) / sharpness) * expit(
            (length + late - since) / (sharpness * self.size(0.8, 2.5))
        )

    def _attendance(self, unrest: float, weekend: float) -> np.ndarray:
        random = self.random
        week = np.exp(random.normal(0, unrest * self.size(0.1, 1.2), 7))
        week[4] *= 1 - random.exponential(0.05)
        week[5:] *= weekend, weekend * (random.uniform(0.7, 1.05) if self.chance(0.7) else random.random())
        usual = week[self.weekday, None]
        share = np.maximum(
            usual + self.closed * (np.where(self.weekend, 1 - 0.5 * random.random(), 1) * week[6] - usual), 0
        )
        drift = self.size(0.3, 1.2) * self.daily(0.1, 1.2) + self.size(0.5, 2.5) * self.daily(5, 80)
        drift += self.size(0.3, 3) * self.spells(self.size(10, 80)) * self.chance(0.7)
        drift += self.size(0.2, 1.5) * self.spells(4) * self.chance(0.5)
        on_weekends = (
            unrest
            * self.size(0.15, 1.3)
            * np.maximum(self.daily(0.5, 4) + self.daily(10, 60), -0.5)
            * self.weekend
        )
        return share * np.exp(np.clip(0.7 * unrest * drift, -3, 1.5)) + on_weekends

    def _temperature(self) -> np.ndarray:
        fronts = lfilter([0.2], [1, -0.8], self.hourly(15, 120).ravel()).reshape(self.shape)
        sun = np.cos((HOUR - 15) * np.pi / 12) + 0.2 * np.cos((HOUR - 13) * np.pi / 6)
        sunny = np.interp(self.elapsed, self.elapsed[:, 12], np.exp(0.35 * self.daily(0.5, 2))[:, 0])
        return self.size(0.6, 1.8) * fronts + 2 * np.sin(self.season) + self.size(0.4, 1.3) * sun * sunny

    def _climate(self, busy: np.ndarray) -> np.ndarray:
        kept, at_once = np.exp(-1 / self.size(2, 30)), self.random.random()
        stored = lfilter([1 - kept], [1, -kept], self.weather.ravel()).reshape(self.shape)
        felt = at_once * self.weather + (1 - at_once) * stored + self.random.normal(0, 0.7)
        felt += self.size(0.05, 0.6) * self.hourly(3, 30)  # sun, wind and damp
        heating, cooling = (np.logaddexp(0, 2 * way * felt - 1) / 2 * self.random.random() for way in (-1, 1))
        return (heating + cooling) * (1 + self.random.random() * (busy / (busy.mean() + 1e-3) - 1))

    def _sun(self) -> np.ndarray:
        arc = np.maximum(
            np.cos((HOUR - self.random.normal(12, 0.7)) * np.pi / 12) + self.random.uniform(-0.5, 0.4), 0
        )
        return arc * expit(self.random.normal(0.5) + 1.3 * self.daily(0.4, 2) + 0.7 * self.hourly(1, 6))

    def _switched(self, busy: np.ndarray, per_day: float, hours: float) -> np.ndarray:
        """Machines that are started, mostly while people are in, and run for a while."""
        odds = (busy + 0.15 * busy.mean() + 1e-6).ravel().clip(0)
        starts = self.random.choice(odds.size, self.random.poisson(per_day * self.days), p=odds / odds.sum())
        stops = starts + np.ceil(hours * self.random.lognormal(0, self.size(0.3, 1.3), len(starts))).astype(
            int
        )
        loads = self.random.lognormal(0, self.size(0.1, 0.8), len(starts))
        changes = np.bincount(starts, loads, odds.size) - np.bincount(stops, loads, odds.size)[: odds.size]
        return lfilter([0.7, 0.3], [1], np.cumsum(changes)).reshape(self.shape)

    def _building(self) -> np.ndarray:
        random, unrest = self.random, self.size(0.03, 0.3)
        weekend = random.beta(0.6, 3) if self.chance(0.75) else random.uniform(0.5, 1.3)
        attendance = self._attendance(unrest, weekend)
        start, length = (
            (random.normal(8, 1), random.uniform(8, 13))
            if self.chance(0.8)
            else random.uniform([0, 4], [24, 18])
        )
        busy = self._open_hours(start, length, self.size(0.05, 0.5), self.size(0.3, 1.3)) * attendance
        busy = busy * np.exp(self.size(0.03, 0.3) * self.curve(1))
        use = busy.copy()
        for _ in range(random.integers(4)):  # timers, kitchens, cleaners, evening classes
            hours = self._open_hours(
                random.normal(10, 5), self.size(1, 14), self.size(0.01, 0.6), self.size(0.1, 1)
            )
            own = self._attendance(unrest * self.size(0.3, 4), weekend if self.chance(0.5) else 1)
            use += self.size(0.05, 0.6) * hours * (attendance if self.chance(0.3) else own)
        timetable = random.normal(size=(7, 24))[self.weekday]
        use *= np.exp(
            unrest
            * (
                self.size(0.15, 0.9) * self.hourly(0.7, 5)
                + self.size(0.02, 0.4) * timetable
                + self.size(0.05, 0.7) * self.drifting_curve()
            )
        )
        use += (
            unrest * self.size(0.06, 0.7) * self.drifting_curve() * (1 if self.chance(0.6) else self.weekend)
        )
        use += self.size(0.005, 0.08) * self.curve(1.3)
        use *= 1 if self.chance(0.8) else self.size(0.03, 1)

        base = self.size(0.2, 1.3) * self.hourly(150, 1500) + self.size(0.08, 0.6) * self.hourly(8, 80)
        base += self.size(0.03, 0.3) * self.hourly(1, 6)
        base *= np.exp(self.size(0.05, 0.5) * self.daily(3, 30))
        # What is left on at the end of a busy day stays on until people come back.
        base += self.size(0.02, 0.5) * lfilter(
            [0.15], [1, -0.985], (busy.clip(0, 2) * random.normal(size=self.shape)).ravel()
        ).reshape(self.shape)
        use += 0.5 * unrest * base
        use += self.size(0.01, 0.3) * lfilter([0.04], [1, -0.96], busy.ravel()).reshape(self.shape)
        use -= self.size(0.01, 0.2) * self.closed * self.chance(0.6)
        for share, per_day, hours in (
            (0.5, (0.005, 0.05), (100, 1000)),
            (0.4, (0.02, 0.5), (8, 80)),
            (0.6, (0.03, 2), (1, 6)),
        ):
            if self.chance(share):
                use += (
                    unrest
                    * self.size(0.3, 3)
                    * random.choice([1, 1, 1, -1 if hours[0] > 1 else 1])
                    * self._switched(busy, self.size(*per_day), self.size(*hours))
                )
        if self.chance(0.8):
            use += self.size(0.03, 0.7) * self._climate(busy)
        if self.chance(0.6):  # lights and heaters that follow the season, whatever the day's weather
            winter = 1 - np.sin(self.season + random.normal(0, 0.3))
            use += self.size(0.02, 0.4) * winter * (1 + 2 * random.random() * busy.clip(0, 2))
        if self.chance(0.08):
            use -= self.size(0.1, 1.5) * self._sun()
        noise = unrest * self.size(0.06, 0.5) * self.shocks(use.size).reshape(self.shape)
        use += (
            noise
            * (1 + self.size(0.1, 2) * busy.clip(0, 2))
            * np.exp(self.size(0.05, 0.5) * self.daily(2, 30))
        )
        return np.maximum(use - np.quantile(use, 0.02) + self.size(0.1, 4), 0)

    def _region(self) -> np.ndarray:
        random = self.random
        awake = self._open_hours(random.normal(6.5, 0.7), random.normal(15.5, 1), 0.05, self.size(0.6, 1.2))
        work = self._open_hours(random.normal(7.5, 0.7), random.normal(10, 1), 0.05, 1) * self._attendance(
            0.03, random.uniform(0.1, 0.6)
        )
        course = self.size(0.05, 0.2) * (self.curve(1) + 0.4 * self.curve(1) * self.daily(30, 100))
        use = awake * (1 + course) + self.size(0.2, 1.2) * work + self.size(0.1, 0.8) * self._climate(awake)
        use += self.size(0.01, 0.06) * self.hourly(3, 50) + self.size(0.003, 0.03) * self.hourly(0.3, 2)
        return np.maximum(use + self.size(1, 4) - self.size(0.03, 1) * self._sun(), 0)

    def _remainder(self) -> np.ndarray:
        """What is left of a load when a model of weather and calendar has been taken out."""
        awake = self._open_hours(7, 14, 0.1, 1)
        left = self.hourly(4, 30) * (1 + self.size(0.1, 2) * awake) + self.size(0.2, 2) * self.hourly(
            100, 1500
        )
        left += self.size(0.1, 1.5) * self._climate(awake) * self.daily(5, 40) + self.size(
            0.05, 0.4
        ) * self.hourly(0.5, 3)
        for memory in (0.3, 3), (3, 30), (20, 200):
            left += self.size(0.1, 0.7) * self.curve(1) * self.daily(*memory)
        left += (
            self.size(0.1, 1) * awake * self._attendance(1, 1).clip(0, 3) - self.size(0.3, 6) * self._sun()
        )
        left += self.closed * awake * self.random.normal(0, 1.5, (self.days, 1))
        return left - left.min() + 10 * left.std()

    def _air(self) -> np.ndarray:
        """Pollution gathers in still air, and a front clears it within hours."""
        random, self.rest = self.random, self.rest * self.chance(0.5)
        wind = (
            self.hourly(6, 28)
            + self.size(0.04, 0.3) * self.hourly(50, 500)
            + self.size(0.1, 0.4) * self.hourly(1, 3)
        )
        wind += self.size(0.05, 0.35) * np.cos((HOUR - random.normal(13, 2)) * np.pi / 12)
        self.weather = random.choice([-1, 1]) * wind + self.size(0.3, 3) * self.weather
        front = expit((wind - random.uniform(0.2, 1.2)) * self.size(2, 9))
        clearing = self.size(0.025, 0.1) * np.exp(0.25 * wind.clip(-3, 3)) + self.size(0.35, 1.5) * front
        traffic = self._open_hours(7, 13, 0.1, 1) * self._attendance(0.1, random.uniform(0.4, 1))
        evening = np.cos((HOUR - random.normal(21, 2)) * np.pi / 12) + 0.4 * self.curve(1)
        source = (
            self.size(0.1, 0.8) * evening
            + self.size(0.2, 0.6) * self.hourly(2, 20)
            + self.size(0.05, 0.35) * self.daily(2, 60)
        )
        source = source + np.log1p(self.size(0.01, 1) * traffic.clip(0))
        source -= self.size(0.03, 0.6) * np.sin(self.season + random.normal(0, 0.4))
        kept = -np.cumsum(clearing)
        stock = np.exp(kept + np.logaddexp.accumulate(source.ravel() - kept)).reshape(self.shape)
        stock *= np.exp(self.size(0.05, 0.2) * self.hourly(2, 8))
        noise = self.size(0.02, 0.12) * self.hourly(0.3, 2) * np.exp(0.4 * self.hourly(2, 10))
        return stock + self.size(0.01, 0.3) * stock.mean() + noise * np.sqrt(stock * stock.mean())

    def _weather(self) -> np.ndarray:
        self.rest = self.rest * self.chance(0.4)
        if self.chance(0.25):
            return self._sun()
        if self.chance(0.5):
            return 8 + self._temperature() + self.size(0.03, 0.3) * self.hourly(1, 6)
        course = (
            self.size(0.02, 3)
            * self.curve(self.random.uniform(0, 2))
            * np.exp(self.size(0.02, 0.4) * self.daily(1, 30))
        )
        trend = self.random.normal(0, self.size(0.001, 0.2)) * self.elapsed / 24
        values = course + trend + self.hourly(2, 2000) + self.size(0.01, 1) * self.hourly(0.2, 10)
        return values - values.min()

    def _known_weather(self) -> np.ndarray:
        """Where the user gives none, the time of year stands in for it on longer steps."""
        if self.chance(0.75 if self.cycle > 1 else 0.55):
            measured = self._in_rows(self.weather + self.size(0.02, 0.4) * self.hourly(0.5, 20))
            return standard(measured) * self.size(0.5, 1)
        seasons = self.random.choice([-1, 1]) * np.sin(self.season + self.random.normal(0, 0.2))
        return self._in_rows(seasons) * (self.cycle == 1)

    def _with_faults(self, values: np.ndarray) -> np.ndarray:
        random, values = self.random, values.ravel().clip(0)
        if self.chance(self.days / 1100):
            values[random.integers(values.size) :] *= self.size(0.3, 3)
        if self.chance(0.04):  # a meter that goes live, or dies
            values[:: random.choice([1, 1, -1])][: random.integers(values.size * 0.9)] = 0
        if self.chance(0.15):
            step = values.std() * self.size(0.03, 0.5) + 1e-9
            values = np.diff(np.round(np.cumsum(values) / step), prepend=0) * step
        for start in random.integers(values.size, size=random.poisson(self.days / 280)):
            values[start : start + int(self.size(1, 100))] *= random.choice([0, random.random()])
        return values

    def _recorded(self, hourly: np.ndarray) -> np.ndarray:
        values = self.recorded(self._in_rows(hourly), self.cycle, 15 + 6 * self.cycle)
        if self.chance(0.02):  # readings only while open
            shut = (abs(HOUR - 13) > self.size(4, 9)) | (self.weekend & self.chance(0.5))
            values[self._in_rows(shut) == 1] = np.nan
        return values

    def _in_rows(self, hourly: np.ndarray) -> np.ndarray:
        return hourly.reshape(self.rows, -1).mean(axis=1)
