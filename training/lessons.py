"""Random cases from a stock of simulated series."""

from multiprocessing import Pool

import numpy as np
import torch

from casecast.arrays import trailing_mean
from casecast.forecast.pretrained.network import DAYS, HOURS, SLOW_HOURS, Weeks
from casecast.forecast.timeline import MOST_DAYS_AHEAD
from training.series import Simulation


class Lessons:
    def __init__(self, series: int, device: str) -> None:
        with Pool() as pool:
            days = torch.from_numpy(np.stack(pool.map(_simulated, range(series)))).to(device)
        self.values, self.weather, self.slow = (each.flatten(1) for each in days[..., :-2].chunk(3, -1))
        self.rest, self.special, self.device = days[..., -2], days[..., -1], device

    def draw(self, count: int) -> tuple[torch.Tensor, Weeks]:
        """Outcomes and inputs. Some cases have a short history, and some look several days ahead."""

        def uniform(low: float = 0, high: float = 1) -> torch.Tensor:
            return low + (high - low) * torch.rand(count, 1, 1, device=self.device)

        offsets = (
            torch.arange(HOURS, device=self.device) - HOURS * torch.arange(DAYS, device=self.device)[:, None]
        )
        series, day = uniform(0, len(self.values) - 0.5).long(), uniform(DAYS, self.rest.shape[1] - 2).long()
        hours = day * HOURS + (uniform(0, HOURS) * (uniform() < 0.6)).long() + offsets
        waited = HOURS * (uniform() < 0.2) * (MOST_DAYS_AHEAD ** uniform()).floor()
        history = HOURS * torch.where(uniform() < 0.2, 2 + uniform() ** 1.5 * DAYS, DAYS)
        values = self.values[series, hours]
        seen = ~values.isnan() & (offsets < -waited) & (offsets >= -waited - history)
        return values[:, 0], Weeks(
            values=torch.where(seen, values, 0),
            seen=seen.float(),
            rest=self.rest[series, hours // HOURS],
            special=self.special[series, hours // HOURS],
            weather=self.weather[series, hours],
            slow_weather=self.slow[series, hours],
            clock=(hours[:, :1] % HOURS).float(),
            newest=(offsets[:, 0] == -waited - HOURS).float(),
        )


def _simulated(seed: int) -> np.ndarray:
    series = Simulation(seed)
    slow = trailing_mean(series.weather.ravel(), SLOW_HOURS).reshape(-1, HOURS)
    return np.column_stack([series.values, series.weather, slow, series.rest, series.special]).astype(
        np.float32
    )
