"""The pretrained network's own quantiles, for far forecasts that the ledger cannot vouch for.

Five years hold only a few separate outcomes of a year's forecast, and none that follows a closure.
"""

import numpy as np

from casecast.arrays import Bools, Floats, ratio
from casecast.forecast.ensemble.calibration import DOUBT, LEVELS, network_quantiles
from casecast.forecast.ensemble.question import Question
from casecast.forecast.inputs.on_timeline import PRETRAINED
from casecast.forecast.opinions.opinion import Opinion
from casecast.tables.spans import WEEK

_EVEN_OUTCOMES = 4  # with so many separate outcomes, the ledger counts as much as the network
# Times the ledger's usual doubt. Where known columns sway a series, other members know what it does not.
_SURPRISING, _SURPRISING_IF_SWAYED = 1.3, 2.2
_WIDENING = 0.6
_ALIKE = 0.6  # of the present doubt
_BEATEN = 0.3, 0.6  # how much nearer the others were than the network, over the distance between them


def network_opinion(question: Question) -> Opinion | None:
    case, ledger, horizon = question.case, question.ledger, question.horizon
    if horizon.reach * horizon.step.mean_seconds <= WEEK or case.pretrained is None:
        return None
    scarcity = 0 if case.is_swayed else 1 / (1 + (len(ledger) / horizon.overlap / _EVEN_OUTCOMES) ** 2)
    doubts, doubt_now = ledger.situation[..., DOUBT].mean(axis=1), float(case.doubt.mean())
    surprising = np.median(doubts) * (_SURPRISING_IF_SWAYED if case.is_swayed else _SURPRISING)
    familiarity = min(float(surprising / doubt_now) ** 2, 1)
    familiarity += (1 - familiarity) * _false_alarm(question, doubts > max(surprising, _ALIKE * doubt_now))
    # A few readings do not tell whether a change adds to the seasons or multiplies them.
    doubt = horizon.to_leads(case.doubt) * (1 + _WIDENING * (1 - familiarity))
    return as_opinion(case.pretrained, doubt, 1 - (1 - scarcity) * familiarity)


def _false_alarm(question: Question, alike: Bools) -> float:
    """From 0 to 1, how plainly the others beat the network when it was as surprised, as after a match day."""
    ensemble, ledger = question.ensemble, question.ledger
    network = ledger.voter_errors[alike, :, ensemble.voters.index(PRETRAINED)] * ledger.upheaval[alike]
    issued = ensemble.horizon.to_blocks(ledger.errors[alike])
    lead = ratio(np.nansum(abs(network) - abs(issued)), np.nansum(abs(network - issued)), otherwise=0)
    return float(np.interp(lead, _BEATEN, (0, 1)))


def as_opinion(median: Floats, doubt: Floats, weight: float) -> Opinion:
    return Opinion(LEVELS, median + doubt * network_quantiles(LEVELS)[:, None], weight)
