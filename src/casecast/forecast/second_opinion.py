"""The pretrained network's own quantiles, for far forecasts that the ledger cannot vouch for.

Five years hold only a few separate outcomes of a year's forecast, and none that follows a closure.
"""

import numpy as np

from casecast.arrays import Floats
from casecast.forecast.calibration import DOUBT, LEVELS, network_quantiles
from casecast.forecast.cases import Cases
from casecast.forecast.ensemble import Ensemble
from casecast.forecast.horizon import Horizon
from casecast.forecast.opinion import Opinion
from casecast.tables.spans import WEEK

_EVEN_OUTCOMES = 4  # with so many separate outcomes, the ledger counts as much as the network
# Times the ledger's usual doubt. Where known columns sway a series, other members know what it does not.
_SURPRISING, _SURPRISING_IF_SWAYED = 1.3, 2.2
_WIDENING = 0.6


def network_opinion(ensemble: Ensemble, case: Cases, horizon: Horizon) -> Opinion | None:
    ledger, is_near = ensemble.ledger, horizon.reach * horizon.step.mean_seconds <= WEEK
    if is_near or ledger is None or case.pretrained is None:
        return None
    scarcity = 0 if case.is_swayed else 1 / (1 + (len(ledger) / horizon.overlap / _EVEN_OUTCOMES) ** 2)
    usual_doubt = np.median(ledger.situation[..., DOUBT].mean(axis=1))
    surprising = usual_doubt * (_SURPRISING_IF_SWAYED if case.is_swayed else _SURPRISING)
    familiarity = min(float(surprising / case.doubt.mean()) ** 2, 1)
    # A few readings do not tell whether a change adds to the seasons or multiplies them.
    doubt = horizon.to_leads(case.doubt) * (1 + _WIDENING * (1 - familiarity))
    return as_opinion(case.pretrained, doubt, 1 - (1 - scarcity) * familiarity)


def as_opinion(median: Floats, doubt: Floats, weight: float) -> Opinion:
    return Opinion(LEVELS, median + doubt * network_quantiles(LEVELS)[:, None], weight)
