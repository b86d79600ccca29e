"""Simulated years of weekly or monthly amounts, such as bills. Nothing here was measured."""

import numpy as np

from training.draws import Draws, standard


class Years(Draws):
    """One series of `rows`, of which `year` make a year."""

    def __init__(self, seed: int, rows: int, year: int) -> None:
        super().__init__(seed)
        self.rows, self.year, self.month = rows, year, year / 12
        # Fifty-two weeks fall a day short of a year.
        self.years = np.arange(rows) / (year if year == 12 else 365.25 / 7) + self.random.random()
        temperature = self._temperature()
        if self.chance(0.12):
            values = 10 + temperature + self.size(0.01, 0.2) * self.slow(10, 200)
        else:
            values = self._use(temperature)
        values = self._with_faults(values.clip(0))
        measured = temperature + self.size(0.01, 0.15) * self.slow(0.1, 2)
        if year == 12 and self.chance(0.1):  # a quarter stands in each of its months
            values, measured = (each.reshape(-1, 3).mean(axis=1).repeat(3) for each in (values, measured))
        self.values = self.recorded(values, 1, int(5 * self.month))
        self.weather = standard(measured) * self.chance(0.4)
        self.rest = self.special = np.zeros(rows)

    def slow(self, shortest: float, longest: float) -> np.ndarray:
        """With a memory of so many months."""
        return self.wander(self.month * self.size(shortest, longest), self.rows)

    def _profile(self, roughness: float) -> np.ndarray:
        waves = np.arange(1, self.year // 2 + 1)[:, None]
        heights = self.random.normal(size=waves.shape) / waves ** (2 - roughness)
        angles = 2 * np.pi * waves * self.years + self.random.uniform(0, 7, waves.shape)
        return standard((heights * np.cos(angles)).sum(axis=0))

    def _temperature(self) -> np.ndarray:
        course = np.cos(2 * np.pi * self.years) + self.size(0.02, 0.15) * self._profile(0)
        spells = self.month**0.4 * self.slow(0.15, 1.2) + self.size(0.1, 1.5) * self.slow(3, 15)
        return course + self.size(0.05, 0.25) * spells * (1 - 0.4 * self.random.random() * course)

    def _spells(self, count: int) -> np.ndarray:
        """The share of each row in spells that come back every year, some of them on shifting dates."""
        share, length = np.zeros(self.rows), self.years[1] - self.years[0]
        for _ in range(count):
            span = self.size(0.015, 0.2)
            starts = np.arange(-1, int(self.years[-1]) + 2)[:, None] + self.random.random()
            starts += self.random.normal(0, self.size(0.001, 0.03), starts.shape)
            shared = np.minimum(self.years + length, starts + span) - np.maximum(self.years, starts)
            share += self.random.uniform(0.3, 1) * shared.clip(0).sum(axis=0) / length
        return share.clip(0, 1)

    def _growth(self, unrest: float) -> np.ndarray:
        """Of the logarithm: a trend that bends, a wandering level, and changes of plant or tenant."""
        slope = self.size(0.005, 0.12) * (self.random.normal(0.2) + self.size(0.2, 1.5) * self.slow(10, 100))
        level = np.cumsum(slope) / self.year + unrest * self.size(0.3, 6) * self.slow(7, 150)
        jumps = self.random.random(self.rows) < self.size(0.04, 1) / self.year
        level += np.cumsum(jumps * self.random.normal(0, unrest * self.size(1, 6), self.rows))
        return (level - level.mean()).clip(-3, 3)

    def _use(self, temperature: np.ndarray) -> np.ndarray:
        random, unrest = self.random, self.size(0.006, 0.2) * self.month**0.2
        heating, cooling = (
            np.logaddexp(0, 5 * (way * temperature + random.normal(0.1, 0.4))) / 5 for way in (-1, 1)
        )
        climate = self.chance(0.7) * self.size(0.03, 8) * heating
        climate += self.chance(0.45) * self.size(0.03, 1.2) * cooling
        roughness = random.uniform(0, 1.9)
        changing = sum(self._profile(roughness) * self.slow(30, 400) for _ in range(3))
        habits = self._profile(roughness) + self.size(0.03, 0.8) * changing
        use = np.exp(self.chance(0.8) * min(unrest * self.size(0.3, 10), 0.5) * habits)
        use *= 1 - self.chance(0.5) * self.size(0.03, 0.8) * self._spells(1 + random.integers(4))  # holidays
        if self.chance(0.08):  # a harvest, or a site that is open for one season
            use *= 1 + self.size(1, 40) * self._spells(1)
        use += climate * np.exp(self.size(0.02, 0.3) * self.slow(20, 200))
        noise = unrest * (
            self.size(0.3, 1.3) * self.slow(0.05, 0.5) + self.size(0.15, 1.5) * self.slow(0.5, 6)
        )
        if self.chance(0.1):  # pollution, which comes and goes with the wind
            noise += self.size(0.1, 0.3) * self.month**0.5 * self.slow(0.03, 0.2)
        noise *= np.exp(self.size(0.03, 0.4) * (self.slow(3, 50) + self._profile(0)))
        if self.chance(0.06):  # gas that only heats
            use = (use - np.quantile(use, random.uniform(0.1, 0.4))).clip(0)
        return use * np.exp(self._growth(unrest) + noise.clip(-2, 2))

    def _with_faults(self, values: np.ndarray) -> np.ndarray:
        random = self.random
        if self.chance(0.25):  # meters read early or late, or estimated and put right in the next bill
            is_off = random.random(self.rows) < self.size(0.05, 1)
            moved = values * is_off * random.normal(0, self.size(0.01, 0.25), self.rows)
            values = values + np.diff(moved, prepend=0)
        if self.chance(0.3):  # a new wing, a refurbishment or a closure
            values[random.integers(self.year, self.rows) :] *= self.size(0.3, 3) * self.chance(0.8)
        odd = random.random(self.rows) < self.chance(0.3) * self.size(0.03, 0.3) / self.year
        return np.where(odd, values * random.uniform(0, 1.6, self.rows), values).clip(0)
