"""From a series' model and its latest rows to an outlook."""

import copy
from dataclasses import replace
from functools import cached_property

import numpy as np

from casecast.arrays import Floats, Ints, ratio
from casecast.errors import CasecastError
from casecast.forecast.calibration import MEDIAN
from casecast.forecast.cases import Cases, build_cases
from casecast.forecast.chronos import CHRONOS
from casecast.forecast.closures import opinion_after_closure
from casecast.forecast.filling import fillings
from casecast.forecast.frequencies import FREQUENCIES, Frequencies, frequencies
from casecast.forecast.last_year import LAST_YEAR, last_years_opinion
from casecast.forecast.members import dynamics, has_full_set
from casecast.forecast.members.cable import CableMember, Likeness
from casecast.forecast.on_timeline import DYNAMICS, PRETRAINED
from casecast.forecast.opinion import Opinion, blended
from casecast.forecast.outlook import HIGH, LOW, Outlook
from casecast.forecast.scenarios import Change, as_usual, changed, with_values
from casecast.forecast.second_opinion import network_opinion
from casecast.forecast.series_model import SeriesModel
from casecast.forecast.task import Task
from casecast.tables.readings import Track
from casecast.tables.spans import DAY

_DEVIATIONS_IN_BAND = 2.56  # of a normal error, from 10% to 90%


class Issuer:
    """One origin's forecast, and the same with other values in the known columns."""

    def __init__(self, model: SeriesModel, track: Track, origin: int) -> None:
        self._fillings = fillings(track, origin, model.task)
        for column, filling in self._fillings.items():
            track = with_values(track, column, origin, filling.values)
        self._task, self._track, self._origin = model.task, track, origin
        self._recipe, self._ensemble = (
            model.recipe.bounded(track, model.task.horizon),
            model.ensemble_for(origin),
        )
        self._chronos = copy.copy(model.chronos)
        self._leads = _leads(track, model.target, origin, model.task)
        self._horizon = model.task.horizon.at_least(self._leads[-1] + 1)

    def outlook(self, series: str, changes: list[Change]) -> Outlook:
        ensemble, recipe, leads, track = self._ensemble, self._recipe, self._leads, self._track
        assert ensemble.ledger is not None
        case = self._own_case = self._case(track)
        issued, calibration = ensemble.issue(case, self._horizon), ensemble.calibration
        by_block = calibration.spread(case.origins, issued.situation, ensemble.ledger)
        spread, further = self._horizon.to_leads(by_block[0]), self._leads_since_last_reading()
        spread = np.maximum(spread[leads], spread[further])
        if self._fillings:
            low, high = calibration.standard.quantiles[[LOW, HIGH]]
            added = _DEVIATIONS_IN_BAND * self._doubt_of_filling(issued.centre[0, leads])
            spread = np.hypot(spread, ratio(added, high - low, otherwise=0))
        self._bias = spread * calibration.standard.quantiles[MEDIAN]

        votes = dict(zip(ensemble.voters, recipe.in_units(issued.votes[0, leads].T), strict=True))
        members = {name: votes[name] for name in ensemble.members}
        shares = ensemble.combiner.shares(issued.accuracy[0, 0], self._horizon.places[leads]).tolist()
        weights = dict(zip(ensemble.voters, shares, strict=True))
        self._dynamics = self._dynamics_opinion(further, weights)
        self._frequencies = self._tried_frequencies(issued.centre[0, leads])
        self._last_year = None
        if ensemble.members and ensemble.reserves:
            positions, centre = self._origin + self._horizon.gap + leads, issued.centre[0, leads]
            self._last_year = last_years_opinion(ensemble, track, recipe, positions, centre, spread)
        self._network_vote = weights[PRETRAINED] if PRETRAINED in members else None
        opinions = self._opinions(track, case, issued.centre)
        self._median = self._median_of(issued.centre, opinions)
        if members:
            weights = dict.fromkeys(self._task.members, 0.0) | weights
        for name, opinion in opinions.items():
            members.setdefault(name, recipe.in_units(opinion.median))
            weights = {each: (1 - opinion.weight) * weight for each, weight in weights.items()}
            weights[name] = weights.get(name, 0) + opinion.weight
        self._explained = self._task.known if members or PRETRAINED in votes else []
        ensemble.before_learning(self)
        return Outlook(
            series=series,
            task=self._task,
            recipe=recipe,
            track=track,
            origin=self._origin,
            leads=leads,
            centre=issued.centre[0, leads],
            spread=spread,
            standard=calibration.standard,
            opinions=list(opinions.values()),
            ledger=ensemble.ledger,
            weights=weights,
            rule=ensemble.combiner.rule,
            members=members,
            naive=recipe.in_units(case.naive[0, leads]),
            reasons=self,
            what_if_median=self._median_with(changed(track, changes, self._origin)) if changes else None,
        )

    @cached_property
    def effects(self) -> dict[str, Floats]:
        in_units = self._recipe.in_units
        return {
            column: in_units(self._median)
            - in_units(self._median_with(as_usual(self._track, column, self._origin, self._task)))
            for column in self._explained
        }

    @cached_property
    def likeness(self) -> Likeness | None:
        cable = self._ensemble.members.get("cable")
        if not isinstance(cable, CableMember):
            return None
        return cable.likeness(self._ensemble.panel.normaliser(self._own_case))

    def finish(self) -> object:
        return self.effects, self.likeness

    def _leads_since_last_reading(self) -> Ints:
        """When the last readings are missing, each lead is as uncertain as one that much further ahead."""
        lately = self._track.window(self._recipe.target, self._origin - self._horizon.steps, self._origin)
        silence = int(np.isnan(lately)[::-1].cumprod().sum())
        return np.minimum(self._leads + silence, self._horizon.steps - 1)

    def _doubt_of_filling(self, centre: Floats) -> Floats:
        """A standard deviation. The ledger's errors were made with the true future values."""
        squares = np.zeros(len(self._leads))
        for column, filling in self._fillings.items():
            for values in filling.low, filling.high:
                other = self._centre_with(with_values(self._track, column, self._origin, values))
                squares += (other - centre) ** 2 / 2
        return np.sqrt(squares)

    def _centre_with(self, track: Track) -> Floats:
        return np.asarray(self._ensemble.issue(self._case(track), self._horizon).centre[0, self._leads])

    def _case(self, track: Track) -> Cases:
        return build_cases(
            track, self._recipe, self._task, np.array([self._origin]), self._origin, self._horizon
        )

    def _opinions(self, track: Track, case: Cases, centre: Floats) -> dict[str, Opinion]:
        found: dict[str, Opinion | None] = {}
        if (vote := self._network_vote) is not None:
            after_closure = opinion_after_closure(case, track, self._recipe, self._horizon, vote)
            found[PRETRAINED] = after_closure or network_opinion(self._ensemble, case, self._horizon)
        if self._chronos and not self._chronos.rests:
            found[CHRONOS] = self._chronos.opinion(
                track, self._recipe, self._task, self._origin, self._horizon
            )
        opinions = dict(self._dynamics)
        if self._frequencies and (usual := self._frequencies.beside(centre[0, self._leads])):
            opinions[FREQUENCIES] = usual
        opinions |= {
            name: replace(each, quantiles=each.quantiles[:, self._leads])
            for name, each in found.items()
            if each
        }
        return opinions | ({LAST_YEAR: self._last_year} if self._last_year else {})

    def _tried_frequencies(self, centre: Floats) -> Frequencies | None:
        """Someone who named fewer members than the default hears only from those."""
        task, track = self._task, self._track
        if self._ensemble.is_simple or not has_full_set(task.members):
            return None
        found = frequencies(self._ensemble, track, self._recipe, task, self._origin, self._leads)
        if found is None or (task.calendar.events and self._own_case.special.any()):
            return found
        if task.known and found.beside(centre):
            return found
        for column in task.known:
            track = as_usual(track, column, self._origin, task)
        # Members that stray with nothing unusual ahead have only mistaken the last burst for a new level.
        is_foreseen = task.known and found.is_explained(centre, self._centre_with(track))
        return found if is_foreseen else replace(found, leeway=np.inf)

    def _dynamics_opinion(self, further: Ints, weights: dict[str, float]) -> dict[str, Opinion]:
        """Its median so counts twice: the others share much, and its record was made on fewer cases."""
        member, placed = self._ensemble.members.get(DYNAMICS), self._own_case.placed
        if not isinstance(member, dynamics.DynamicsMember) or placed is None:
            return {}
        quantiles = member.quantiles(placed)[0]
        median = quantiles[dynamics.MEDIAN]
        quantiles = median[self._leads] + (quantiles - median)[:, further]
        weight = weights[DYNAMICS] * member.familiarity(self._own_case.latest.item())
        return {DYNAMICS: Opinion(dynamics.LEVELS, quantiles, weight)}

    def _median_with(self, track: Track) -> Floats:
        case = self._case(track)
        centre = self._ensemble.issue(case, self._horizon).centre
        return self._median_of(centre, self._opinions(track, case, centre))

    def _median_of(self, centre: Floats, opinions: dict[str, Opinion]) -> Floats:
        median = centre[:, self._leads] + self._bias
        return np.asarray(blended(median, np.array([0.5]), opinions.values())[0])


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
