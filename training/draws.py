"""The random draws and the recording that all simulated series share."""

import numpy as np
from scipy.signal import lfilter


class Draws:
    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)

    def chance(self, share: float) -> bool:
        return bool(self.random.random() < share)

    def size(self, low: float, high: float) -> float:
        return float(np.exp(self.random.uniform(np.log(low), np.log(high))))

    def shocks(self, count: int) -> np.ndarray:
        return self.random.standard_t(self.size(3, 20), count)

    def wander(self, memory: float, count: int) -> np.ndarray:
        kept, shocks = np.exp(-1 / memory), self.shocks(count + 1)
        return lfilter([np.sqrt(1 - kept**2)], [1, -kept], shocks[1:], zi=kept * shocks[:1])[0]

    def recorded(self, values: np.ndarray, cycle: int, longest_gap: int) -> np.ndarray:
        """With gaps, on the scale that the forecaster would choose, in standard units."""
        random, logs = self.random, np.log(values + 0.25 * values.mean() + 1e-9)
        on_logs, plain = (np.abs(each[cycle:] - each[:-cycle]).mean() for each in (logs, values))
        if (on_logs * np.exp(logs.mean()) < 0.995 * plain) != self.chance(0.1):
            values = logs
        values = standard(values).clip(-30, 30)
        for start in random.integers(values.size, size=random.poisson(self.size(0.1, 6))):
            values[start : start + int(self.size(1, longest_gap))] = np.nan
        if self.chance(0.1):
            values[random.random(values.size) < self.size(0.01, 0.3)] = np.nan
        return values


def standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() + 1e-9)
