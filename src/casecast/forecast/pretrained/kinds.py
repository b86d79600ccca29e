"""The network's sets of weights. Each forecasts one period of rows from the periods before it."""

from typing import NamedTuple

import numpy as np

from casecast.arrays import Ints
from casecast.forecast.horizon import Horizon
from casecast.tables.spans import HOUR, MEAN_MONTH, WEEK


class Kind(NamedTuple):
    name: str
    period: int  # in rows
    depth: int  # the periods read, with the one to forecast
    trained_ahead: int  # in periods
    is_yearly: bool = False  # whether a period is a year

    @property
    def offsets(self) -> Ints:
        """(period, row), from the first row to forecast. Each next period is earlier."""
        return np.arange(self.period) - self.period * np.arange(self.depth)[:, None]


HOURLY, DAILY, WEEKLY, MONTHLY = KINDS = (
    Kind("hourly", 24, depth=36, trained_ahead=15),
    Kind("daily", 7, depth=36, trained_ahead=15),
    Kind("weekly", 52, depth=8, trained_ahead=3, is_yearly=True),
    Kind("monthly", 12, depth=12, trained_ahead=5, is_yearly=True),
)


def kind_for(row_seconds: int) -> Kind:
    """The daily weights also take steps of several days."""
    return {HOUR: HOURLY, WEEK: WEEKLY, MEAN_MONTH: MONTHLY}.get(row_seconds, DAILY)


def period_steps(horizon: Horizon) -> int:
    """What the network forecasts at once: a day, or seven steps of a day or more."""
    return horizon.cycle if horizon.cycle > 1 else DAILY.period
