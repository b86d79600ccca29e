"""Random cases from a stock of simulated series, and the loss on them."""

import numpy as np
import torch

from casecast.arrays import trailing_mean
from casecast.forecast.pretrained.kinds import DAILY, HOURLY, Kind
from casecast.forecast.pretrained.network import LEVELS, Guess, Weeks
from training.series import Simulation
from training.years import Years

_ROWS = {HOURLY: 112 * 24, DAILY: 420}
# The hours in a row and the days in a year, taken in turn. The daily weights also serve fortnights and the
# like, which would take long to simulate, so weeks and a short year stand in.
_STEPS = {HOURLY: [(1, 365)], DAILY: [(24, 365)] * 4 + [(7 * 24, 365), (7 * 24, 12 * 7)]}


class Lessons:
    def __init__(self, kind: Kind, series: list[np.ndarray], device: str) -> None:
        self.stock, self.kind, self.device = (
            torch.from_numpy(np.stack(series, axis=1)).to(device),
            kind,
            device,
        )
        self.offsets = torch.from_numpy(kind.offsets).to(device)
        # Of a whole year, the first months are the most asked for, and have the smallest errors.
        emphasis = 1 / (1 + 6 * self.offsets[0] / kind.period * kind.is_yearly)
        self.emphasis = emphasis / emphasis.mean()
        self.levels = torch.tensor(LEVELS, device=device)

    def draw(self, count: int) -> tuple[torch.Tensor, Weeks]:
        """Outcomes and inputs. Some cases have a short history, and some look several periods ahead."""

        def uniform(low: float = 0, high: float = 1) -> torch.Tensor:
            return low + (high - low) * torch.rand(count, 1, 1, device=self.device)

        kind, offsets, (_, stocked, length) = self.kind, self.offsets, self.stock.shape
        period, depth = kind.period, kind.depth
        far_share, short_share, shortest = (0.12, 0.92, 0.15) if kind.is_yearly else (0.3, 0.4, 1)
        series, start = uniform(0, stocked - 0.5).long(), uniform(depth, length // period - 2).long()
        rows = start * period + (uniform(0, period) * (uniform() < 0.6)).long() + offsets
        waited = period * (uniform() < far_share) * (kind.trained_ahead ** uniform()).floor()
        history = period * torch.where(uniform() < short_share, shortest + uniform() ** 2 * depth, depth)
        values, *others = self.stock[:, series, rows]
        seen = ~values.isnan() & (offsets < -waited) & (offsets >= -waited - history)
        clock, newest = rows[:, :1] % period, offsets[:, 0] == -waited - period
        return values[:, 0], Weeks(
            torch.where(seen, values, 0), seen.float(), *others, clock.float(), newest.float()
        )

    def loss(self, guess: Guess, outcome: torch.Tensor, weeks: Weeks) -> torch.Tensor:
        below, above = guess.steps.chunk(2, -1)
        distances = torch.cat([-below.cumsum(-1).flip(-1), 0 * below[..., :1], above.cumsum(-1)], -1)
        errors = (outcome.nan_to_num() - guess.median)[..., None] - distances
        pinball = (errors * (self.levels - (errors < 0).float())).mean(-1) * ~outcome.isnan() * self.emphasis
        return (pinball / (guess.unit + 0.03) * (weeks.seen.sum((1, 2)) > 4)[:, None]).mean()


def simulated(kind: Kind, seed: int) -> np.ndarray:
    series = (
        Years(seed, (kind.depth + 5) * kind.period, kind.period)
        if kind.is_yearly
        else Simulation(seed, _ROWS[kind], *_STEPS[kind][seed % len(_STEPS[kind])])
    )
    slow = trailing_mean(series.weather, kind.period // 2)
    return np.array([series.values, series.rest, series.special, series.weather, slow], np.float32)
