"""How often each reading has come at each time of day, for loads that come in bursts.

A kettle is on or off. No spread around a median has that shape, and yesterday's bursts say little of today's.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from casecast.arrays import Floats, Ints, present_mean
from casecast.forecast.combination import luck
from casecast.forecast.ensemble.calibration import LEVELS, MEDIAN, PATH_LEVELS
from casecast.forecast.ensemble.ledger import Ledger
from casecast.forecast.ensemble.question import Question
from casecast.forecast.ensemble.walk import Ensemble
from casecast.forecast.inputs.recipe import Recipe
from casecast.forecast.opinions.opinion import Opinion
from casecast.forecast.scores import pinball
from casecast.forecast.task import Task, origins_at
from casecast.tables.readings import Track

FREQUENCIES = "frequencies"
_DAYS, _TRIAL_CASES, _MOST_DAYS_AHEAD = 84, 56, 14
_LEAST_UNEXPLAINED = 0.8  # the members' error, over that of each lead's plain median
_WEIGHTS = np.linspace(0, 1, 6)
_UNLIKE = 3.5  # standard errors
_LEEWAY = 2  # times the greatest distance in the trial
_ORDINARY, _ODD = (0.15, 0.85), 0.75  # quantiles of the days' means, and widths beyond them
_HIGH, _LONGEST_BURST = 0.85, 1 / 3  # a quantile of the readings at one time of day, and a share of a day


@dataclass(frozen=True)
class Frequencies:
    opinion: Opinion
    leeway: float  # how far the members' forecast may lie from its median

    def beside(self, centre: Floats) -> Opinion | None:
        """None where the members foresee what the trial never met, such as a planned event."""
        return self.opinion if _distance(centre, self.opinion.median) <= self.leeway else None


def frequencies(question: Question) -> Frequencies | None:
    """Their weight is what would have done best on the latest cases."""
    ledger, task, origin, leads = question.ledger, question.task, question.origin, question.leads
    horizon = task.horizon
    if horizon.cycle == 1 or horizon.cycles_ahead > _MOST_DAYS_AHEAD or not _is_unexplained(ledger):
        return None
    days = _Days(question.track, question.recipe, task, int(ledger.origins[-_TRIAL_CASES:][0]), origin)
    if days.has_changed:
        return None
    losses, distances = _trial(question.ensemble, ledger, days)
    if (proven := _proven_weight(losses, horizon.overlap)) is None:
        return None
    if np.isnan(quantiles := days.quantiles(origin, PATH_LEVELS, leads)).any():
        return None
    weight, tried = proven
    opinion = Opinion(
        PATH_LEVELS, quantiles, weight, days.courses(leads, quantiles[len(quantiles) // 2], task.seed)
    )
    leeway = _LEEWAY * float(np.fmax.reduce(distances[tried]))
    leeway = np.inf if _is_misled(question, opinion.median, leeway) else leeway
    return Frequencies(_with_burst(opinion, days.odd_burst, horizon.gap + leads), leeway)


def _with_burst(opinion: Opinion, burst: Floats, ahead: Ints) -> Opinion:
    """Nothing shows how long a burst of a new kind lasts, so it is as likely as not to be half over."""
    if not len(burst):
        return opinion
    is_on = PATH_LEVELS[:, None] < len(burst) / (len(burst) + 1 + ahead)
    quantiles = np.sort(np.where(is_on[::-1], burst[-1], opinion.quantiles), axis=0)
    assert opinion.courses is not None
    return replace(opinion, quantiles=quantiles, courses=opinion.courses + is_on * np.ptp(quantiles))


def _proven_weight(losses: Floats, overlap: int) -> tuple[float, slice] | None:
    """With the cases on which it gained beyond luck.

    The later half follows a change sooner, and the whole shows a gain that comes on few days.
    """
    for tried in slice(-_TRIAL_CASES // 2, None), slice(None):
        best = losses[:, tried].sum(axis=1).argmin()
        gains = losses[0, tried] - losses[best, tried]
        if gains.sum() > luck(gains, overlap):
            return float(_WEIGHTS[best]), tried
    return None


def _is_misled(question: Question, median: Floats, leeway: float) -> bool:
    """Members that stray though nothing unusual lies ahead have mistaken the last burst for a new level."""
    task, distance = question.task, _distance(question.centre, median)
    if distance <= leeway or (task.calendar.events and question.case.special.any()):
        return False
    return bool(_distance(question.with_usual(*task.known).centre, median) > distance / 2)


class _Days:
    """Those that begin at the forecast's time of day, in standard units."""

    def __init__(self, track: Track, recipe: Recipe, task: Task, first_origin: int, origin: int) -> None:
        cycle, self.horizon = task.horizon.cycle, task.horizon
        first = max(track.start, first_origin - _DAYS * cycle)
        starts = origins_at(task.grid, task.horizon, task.time_of_day(origin), first, origin - cycle)
        values = recipe.standard_readings(track, first, origin)
        self.values = values[starts[:, None] - first + np.arange(cycle)]
        self.ends = starts + cycle

    @property
    def has_changed(self) -> bool:
        """As when the household is away or a pipe leaks, which the other days know nothing of."""
        if np.isnan(days := self.values[-_DAYS:]).all():
            return True
        mean, (low, high) = present_mean(days[-1]), self._ordinary_means
        is_lasting = np.mean((days[-1] > days).mean(axis=0) > _HIGH) > _LONGEST_BURST
        return bool(mean < low or (mean > high and is_lasting))

    @property
    def odd_burst(self) -> Floats:
        """The readings of one that is still on, and has lifted its day above the others."""
        latest = self.values[-1]
        if not present_mean(latest) > (high := self._ordinary_means[1]):
            return np.empty(0)
        is_on = latest > np.maximum(high, (latest[-1] + high) / 2)
        return np.asarray(latest[len(latest) - is_on[::-1].cumprod().sum() :])

    @cached_property
    def _ordinary_means(self) -> tuple[float, float]:
        low, high = np.nanquantile(present_mean(self.values[-_DAYS:], axis=1), _ORDINARY)
        return low - _ODD * (high - low), high + _ODD * (high - low)

    @cached_property
    def _with_neighbours(self) -> Floats:
        """(day, source, step). Steps under an hour borrow from neighbours, but not across a timer."""
        sources = [self.values]
        for shift in (-1, 1) * (self.horizon.hour > 1):
            beside = np.roll(self.values, shift, axis=1)
            gaps = np.nan_to_num(beside - self.values)
            is_alike = np.abs(gaps.sum(axis=0)) <= _UNLIKE * np.linalg.norm(gaps, axis=0)
            sources.append(np.where(is_alike, beside, np.nan))
        return np.stack(sources, axis=1)

    def quantiles(self, origin: int, levels: Floats, leads: Ints) -> Floats:
        """(level, lead), of the days before this origin."""
        readings = self._with_neighbours[self.ends <= origin][-_DAYS:].reshape(-1, self.horizon.cycle)
        if not len(readings):
            return np.full((len(levels), len(leads)), np.nan)
        places = levels[:, None] * np.count_nonzero(~np.isnan(readings), axis=0)
        by_step = np.take_along_axis(np.sort(readings, axis=0), places.astype(int), axis=0)
        return by_step[:, (self.horizon.gap + leads) % self.horizon.cycle]

    def courses(self, leads: Ints, median: Floats, seed: int) -> Floats:
        """(path, lead): runs of the days themselves, with a little noise to break their ties."""
        days, (ahead, steps) = self.values[-_DAYS:], np.divmod(self.horizon.gap + leads, self.horizon.cycle)
        runs = days[((PATH_LEVELS[:, None] * len(days)).astype(int) + ahead) % len(days), steps]
        noise = np.random.default_rng(seed).normal(0, 1e-3, runs.shape)
        return np.asarray(noise + np.where(np.isnan(runs), median, runs))


def _is_unexplained(ledger: Ledger) -> bool:
    """Where the members know much more than the time of day, the trial is not worth its time."""
    outcome = ledger.outcome[-_DAYS:]
    plain = outcome - np.median(np.nan_to_num(outcome), axis=0)
    own, others = present_mean(np.abs([outcome - ledger.issued[-_DAYS:], plain]), axis=(1, 2))
    return bool(own > _LEAST_UNEXPLAINED * others)


def _trial(ensemble: Ensemble, ledger: Ledger, days: _Days) -> tuple[Floats, Floats]:
    """The losses as (weight, case), and each case's distance between the two forecasts."""
    tried, horizon, calibration = slice(-_TRIAL_CASES, None), ensemble.horizon, ensemble.calibration
    origins, leads = ledger.origins[tried], np.arange(horizon.steps)
    spreads = horizon.to_leads(calibration.spread(origins, ledger.situation[tried], ledger))
    own = ledger.issued[tried, :, None] + spreads[..., None] * calibration.standard.quantiles
    past = np.array([days.quantiles(origin, LEVELS, leads).T for origin in origins.tolist()])
    errors, change = ledger.outcome[tried, :, None] - own, past - own
    losses = np.array(
        [np.nansum(pinball(errors - weight * change, LEVELS), axis=(1, 2)) for weight in _WEIGHTS]
    )
    return losses, _distance(ledger.issued[tried], past[..., MEDIAN])


def _distance(one: Floats, other: Floats) -> Floats:
    """By squares, so that a few hours' event shows."""
    return present_mean((one - other) ** 2, axis=-1)
