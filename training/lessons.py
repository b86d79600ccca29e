"""Random cases from a stock of simulated series."""

from functools import partial
from multiprocessing import Pool

import numpy as np
import torch

from casecast.arrays import trailing_mean
from casecast.forecast.pretrained.network import DEPTH, PERIODS, TRAINED_AHEAD, Weeks
from training.series import Simulation

_ROWS = {"hourly": 112 * 24, "daily": 420}
# The hours in a row and the days in a year, taken in turn. The daily weights also serve weeks and months.
# A year of twelve weeks stands in for months, which would take too long to simulate.
_STEPS = {"hourly": [(1, 365)], "daily": [(24, 365)] * 4 + [(7 * 24, 365), (7 * 24, 12 * 7)]}


class Lessons:
    def __init__(self, kind: str, series: int, device: str) -> None:
        with Pool() as pool:
            stock = np.stack(pool.map(partial(_simulated, kind), range(series)), axis=1)
        self.stock, self.period, self.device = torch.from_numpy(stock).to(device), PERIODS[kind], device

    def draw(self, count: int) -> tuple[torch.Tensor, Weeks]:
        """Outcomes and inputs. Some cases have a short history, and some look several periods ahead."""

        def uniform(low: float = 0, high: float = 1) -> torch.Tensor:
            return low + (high - low) * torch.rand(count, 1, 1, device=self.device)

        period, (_, stocked, length) = self.period, self.stock.shape
        offsets = torch.arange(period, device=self.device)
        offsets = offsets - period * torch.arange(DEPTH, device=self.device)[:, None]
        series, start = uniform(0, stocked - 0.5).long(), uniform(DEPTH, length // period - 2).long()
        rows = start * period + (uniform(0, period) * (uniform() < 0.6)).long() + offsets
        waited = period * (uniform() < 0.3) * (TRAINED_AHEAD ** uniform()).floor()
        history = period * torch.where(uniform() < 0.4, 1 + uniform() ** 2 * DEPTH, DEPTH)
        values, *others = self.stock[:, series, rows]
        seen = ~values.isnan() & (offsets < -waited) & (offsets >= -waited - history)
        clock, newest = rows[:, :1] % period, offsets[:, 0] == -waited - period
        return values[:, 0], Weeks(
            torch.where(seen, values, 0), seen.float(), *others, clock.float(), newest.float()
        )


def _simulated(kind: str, seed: int) -> np.ndarray:
    series = Simulation(seed, _ROWS[kind], *_STEPS[kind][seed % len(_STEPS[kind])])
    slow = trailing_mean(series.weather, PERIODS[kind] // 2)
    return np.array([series.values, series.rest, series.special, series.weather, slow], np.float32)
