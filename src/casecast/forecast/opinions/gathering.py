"""Which opinions join one forecast."""

import copy
from dataclasses import replace

from casecast.arrays import Floats
from casecast.forecast.ensemble.question import Question
from casecast.forecast.inputs.on_timeline import DYNAMICS, PRETRAINED
from casecast.forecast.members import dynamics
from casecast.forecast.opinions.chronos import CHRONOS, ChronosMember
from casecast.forecast.opinions.closures import opinion_after_closure
from casecast.forecast.opinions.frequencies import FREQUENCIES, frequencies
from casecast.forecast.opinions.last_year import LAST_YEAR, last_years_opinion
from casecast.forecast.opinions.network import network_opinion
from casecast.forecast.opinions.opinion import Opinion
from casecast.forecast.opinions.switches import LAST_TIME, opinion_on_switch


class Opinions:
    """Those that read no known column are worked out once, and serve every what-if."""

    def __init__(self, question: Question, spread: Floats, chronos: ChronosMember | None) -> None:
        self._chronos = None if chronos is None or chronos.rests else copy.copy(chronos)
        self._dynamics = _dynamics_opinion(question)
        self._frequencies = self._last_year = None
        # Someone who named fewer members than the default hears only from those.
        self._is_full, self._spread = bool(question.ensemble.members and question.ensemble.reserves), spread
        if self._is_full:
            self._frequencies, self._last_year = frequencies(question), last_years_opinion(question, spread)

    def on(self, question: Question) -> dict[str, Opinion]:
        """In the order in which they are blended."""

        def at_leads(opinion: Opinion | None) -> Opinion | None:
            return opinion and replace(opinion, quantiles=opinion.quantiles[:, question.leads])

        found = {DYNAMICS: self._dynamics}
        if self._frequencies:
            found[FREQUENCIES] = self._frequencies.beside(question.centre)
        if PRETRAINED in question.ensemble.members:
            found[PRETRAINED] = at_leads(opinion_after_closure(question) or network_opinion(question))
        if self._chronos:
            found[CHRONOS] = at_leads(
                self._chronos.opinion(
                    question.track, question.recipe, question.task, question.origin, question.horizon
                )
            )
        found[LAST_YEAR] = self._last_year
        if self._is_full:
            found[LAST_TIME] = opinion_on_switch(question, self._spread)
        return {name: opinion for name, opinion in found.items() if opinion}


def _dynamics_opinion(question: Question) -> Opinion | None:
    """Its median so counts twice: the others share much, and its record was made on fewer cases."""
    member, case = question.ensemble.members.get(DYNAMICS), question.case
    if not isinstance(member, dynamics.DynamicsMember) or case.placed is None:
        return None
    quantiles = member.quantiles(case.placed)[0]
    median = quantiles[dynamics.MEDIAN]
    quantiles = median[question.leads] + (quantiles - median)[:, question.leads_since_last_reading]
    return Opinion(
        dynamics.LEVELS, quantiles, question.weights[DYNAMICS] * member.familiarity(case.latest.item())
    )
