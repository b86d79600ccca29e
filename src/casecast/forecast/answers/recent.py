"""How the latest out-of-sample forecasts of a series did, in its own units."""

from dataclasses import dataclass

import numpy as np

from casecast.arrays import Floats, Ints
from casecast.forecast.issuing.outlook import Outlook
from casecast.forecast.scores import mean_error, mean_size

_CASES = 28


@dataclass(frozen=True)
class Recent:
    count: int
    error: float
    naive_error: float
    size: float
    positions: Ints  # one unbroken line: each forecast until the next takes over
    forecast: Floats
    actual: Floats


def recent_record(outlook: Outlook) -> Recent | None:
    """Forecasts made from less than a year say nothing of one that repeats a year, so there may be none."""
    ledger, horizon, cycles = outlook.ledger, outlook.task.horizon, outlook.recipe.naive_cycles
    earliest = outlook.track.start + cycles * horizon.cycle * (cycles == horizon.year)
    if not len(cases := np.flatnonzero(ledger.origins >= earliest)[-_CASES:]):
        return None
    issued, naive = (outlook.recipe.in_units(values[cases]) for values in (ledger.issued, ledger.naive))
    positions = ledger.origins[cases, None] + np.arange(horizon.gap, horizon.reach)
    first, stop = int(positions.min()), int(positions.max()) + 1
    actual = outlook.track.window(outlook.target, first, stop)
    line = np.full(len(actual), np.nan)
    for places, values in zip(positions - first, issued, strict=True):
        line[places] = values
    happened = actual[positions - first]
    errors = mean_error(happened, issued), mean_error(happened, naive)
    return Recent(len(issued), *errors, mean_size(happened), np.arange(first, stop), line, actual)
