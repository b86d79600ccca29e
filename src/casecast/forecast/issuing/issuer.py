"""From a series' model and its latest rows to an outlook."""

from functools import cached_property

import numpy as np

from casecast.arrays import Floats, Ints, ratio
from casecast.errors import CasecastError
from casecast.forecast.ensemble.calibration import MEDIAN
from casecast.forecast.ensemble.question import Question
from casecast.forecast.inputs.on_timeline import PRETRAINED
from casecast.forecast.intake.filling import Filling, fillings
from casecast.forecast.intake.scenarios import Change, changed, with_values
from casecast.forecast.issuing.outlook import HIGH, LOW, Outlook
from casecast.forecast.members.cable import CableMember, Likeness
from casecast.forecast.opinions.gathering import Opinions
from casecast.forecast.opinions.opinion import blended
from casecast.forecast.pretrained.signature import columns_read
from casecast.forecast.series_model import SeriesModel
from casecast.forecast.task import Task
from casecast.tables.readings import Track
from casecast.tables.spans import DAY

_DEVIATIONS_IN_BAND = 2.56  # of a normal error, from 10% to 90%


class Issuer:
    """One origin's forecast, and the same with other values in the known columns."""

    def __init__(self, model: SeriesModel, track: Track, origin: int) -> None:
        task, filled = model.task, fillings(track, origin, model.task)
        for column, filling in filled.items():
            track = with_values(track, column, origin, filling.values)
        recipe, leads = model.recipe.bounded(track, task.horizon), _leads(track, model.target, origin, task)
        question = self._question = Question(task, recipe, model.ensemble_for(origin), track, origin, leads)
        self._spread = _spread(question, filled)
        self._standard = question.ensemble.calibration.standard
        self._opinions = Opinions(question, self._spread, model.chronos)
        self._own_opinions = self._opinions.on(question)

    def outlook(self, series: str, changes: list[Change]) -> Outlook:
        question = self._question
        ensemble, recipe, leads, weights = (
            question.ensemble,
            question.recipe,
            question.leads,
            question.weights,
        )
        votes = dict(zip(ensemble.voters, recipe.in_units(question.issued.votes[0, leads].T), strict=True))
        members = {name: votes[name] for name in ensemble.members}
        if members:
            weights = dict.fromkeys(question.task.members, 0.0) | weights
        for name, opinion in self._own_opinions.items():
            members.setdefault(name, recipe.in_units(opinion.median))
            share = float(np.mean(opinion.weight))
            weights = {each: (1 - share) * weight for each, weight in weights.items()}
            weights[name] = weights.get(name, 0) + share
        read = columns_read(recipe, question.horizon.row_seconds) if PRETRAINED in votes else set()
        self._explained = [column for column in question.task.known if members or column in read]
        ensemble.before_learning(self)
        what_if = question.on(changed(question.track, changes, question.origin, question.task))
        return Outlook(
            series=series,
            task=question.task,
            recipe=recipe,
            track=question.track,
            origin=question.origin,
            leads=leads,
            centre=question.centre,
            spread=self._spread,
            standard=self._standard,
            opinions=list(self._own_opinions.values()),
            ledger=question.ledger,
            weights=weights,
            rule=ensemble.combiner.rule,
            members=members,
            columns_read=self._explained,
            naive=recipe.in_units(question.case.naive[0, leads]),
            reasons=self,
            what_if_median=self._median(what_if) if changes else None,
        )

    @cached_property
    def effects(self) -> dict[str, Floats]:
        question, in_units = self._question, self._question.recipe.in_units
        own = in_units(self._median(question))
        return {
            column: own - in_units(self._median(question.with_usual(column))) for column in self._explained
        }

    @cached_property
    def likeness(self) -> Likeness | None:
        ensemble = self._question.ensemble
        if not isinstance(cable := ensemble.members.get("cable"), CableMember):
            return None
        return cable.likeness(ensemble.panel.normaliser(self._question.case))

    def finish(self) -> object:
        return self.effects, self.likeness

    def _median(self, question: Question) -> Floats:
        opinions = self._own_opinions if question is self._question else self._opinions.on(question)
        median = question.centre + self._spread * self._standard.quantiles[MEDIAN]
        return np.asarray(blended(median[None], np.array([0.5]), opinions.values())[0])


def _spread(question: Question, filled: dict[str, Filling]) -> Floats:
    """The ledger's errors were made with the true future values, so filled ones add their own doubt."""
    calibration = question.ensemble.calibration
    by_block = calibration.spread(question.case.origins, question.issued.situation, question.ledger)
    spread = question.horizon.to_leads(by_block[0])
    spread = np.maximum(spread[question.leads], spread[question.leads_since_last_reading])
    others = [
        question.on(with_values(question.track, column, question.origin, values)).centre
        for column, filling in filled.items()
        for values in filling.others
    ]
    if not others:
        return spread
    deviation = np.linalg.norm(others - question.centre, axis=0) / np.sqrt(2)
    low, high = calibration.standard.quantiles[[LOW, HIGH]]
    return np.asarray(np.hypot(spread, ratio(_DEVIATIONS_IN_BAND * deviation, high - low, otherwise=0)))


def _leads(track: Track, target: str, origin: int, task: Task) -> Ints:
    """All of the horizon, less times of the week that never have a reading, such as a shop's nights."""
    grid, leads = task.grid, np.arange(task.horizon.steps_from(origin, task.grid))
    if grid.step.mean_seconds > DAY or DAY % grid.step.seconds:
        return leads
    start = max(track.start, origin - 70 * task.horizon.cycle)
    present = np.isfinite(track.window(target, start, origin))
    if present.mean() > 0.9:
        return leads
    seen = grid.wall(np.arange(start, origin))[present]
    days = len(np.unique(seen // DAY))
    if days < 10:
        return leads
    ahead = grid.wall(origin + task.horizon.gap + leads)
    # By slot, as a clock change shifts steps of several hours within theirs.
    kept = np.isin(ahead % DAY // grid.step.seconds, seen % DAY // grid.step.seconds)
    kept &= np.isin(ahead // DAY % 7, seen // DAY % 7) | (days < 15)
    if not kept.any():
        raise CasecastError(
            f"{target!r} never has readings at the times of this horizon; give a longer --horizon."
        )
    return leads[kept]
