"""What a series read when a flag, a category or an event last stood as it will: a shutdown, or term again.

The members' weights are earned on ordinary days, by some that cannot see such a switch coming. Those
readings settle it where the members disagree.
"""

from typing import NamedTuple

import numpy as np

from casecast.arrays import Bools, Floats, Ints, is_flag, present_mean, ratio
from casecast.forecast.ensemble.calibration import PATH_LEVELS
from casecast.forecast.ensemble.question import Question
from casecast.forecast.opinions.opinion import Opinion
from casecast.tables.spans import DAY

LAST_TIME = "last time"
_MOST_WEEKS, _ALIKE_WEEKS = 160, 3
_LEAST_CHANGE = 14  # in the members' usual errors
_SECONDERS, _NEAR = 2, 0.3  # so many members must expect the same, to within this share of the change
_FORESEEN, _WEIGHTS = (0.75, 0.95), (0.9, 0)  # by the share of the change that the members already foresee


class _Switch(NamedTuple):
    """By lead, in standard units."""

    changed: Bools
    then: Floats  # in the coming state
    before: Floats  # in another state, before those weeks
    now: Floats  # in the present state


def opinion_on_switch(question: Question, spread: Floats) -> Opinion | None:
    """It counts only at the leads whose state has changed since the same time last week."""
    if DAY % question.horizon.step.mean_seconds or not (states := changing_states(question)):
        return None
    positions, sources = _same_time_of_week(question)
    track, recipe, ordinary = question.track, question.recipe, ~question.on_holidays
    readings = recipe.scale.apply(track.columns[recipe.target].take(sources))
    readings[sources == 0] = np.nan
    least = _LEAST_CHANGE * present_mean(np.abs(question.ledger.errors))
    for state in states:
        switch = _switch(state[positions], state[sources], readings)
        if not (changed := switch.changed & ordinary).any():
            continue
        then, now = switch.then[changed], switch.now[changed]
        size = _size(then - now)
        # If the level before was not today's, the season may have made the difference.
        if size < least or size < 2 * _size(switch.before[changed] - now):
            continue
        if sum(_size(vote[changed] - then) < _NEAR * size for vote in _votes(question)) < _SECONDERS:
            continue
        foreseen = np.mean((question.centre[changed] - now) * (then - now)) / size**2
        if weight := np.interp(foreseen, _FORESEEN, _WEIGHTS):
            centre = np.where(changed, switch.then, question.centre)
            quantiles = question.ensemble.calibration.standard.around(centre, spread, PATH_LEVELS)
            return Opinion(PATH_LEVELS, quantiles, weight * changed)
    return None


def _votes(question: Question) -> Floats:
    """(member, lead)."""
    return np.asarray(question.issued.votes[0, question.leads, : len(question.ensemble.members)].T)


def _size(differences: Floats) -> float:
    return float(np.sqrt(np.mean(differences**2)))


def changing_states(question: Question) -> list[Floats | Bools]:
    """Along the track, the flags, categories and events that change from the last week to the horizon."""
    task, track, week = question.task, question.track, 7 * question.horizon.cycle
    states: list[Floats | Bools] = [
        track.columns[name] for name in task.known if name in task.labels or is_flag(track.columns[name])
    ]
    if task.calendar.events:
        days = task.grid.wall(np.arange(track.start, track.stop)) // DAY
        states += [np.isin(days, each) for each in task.calendar.events.values()]
    ahead, now = question.horizon.gap + question.leads, question.origin - track.start
    return [each for each in states if (each[now + ahead] != each[now + ahead % week - week]).any()]


def _same_time_of_week(question: Question) -> tuple[Ints, Ints]:
    """The leads' places in the track, and (lead, week) those before the origin, latest first; 0 if none."""
    grid, track, week = question.task.grid, question.track, 7 * question.horizon.cycle
    ahead, now = question.horizon.gap + question.leads, question.origin - track.start
    weeks = np.arange(min(now // week + 1, _MOST_WEEKS))
    sources = (now + ahead % week - week)[:, None] - week * weeks
    # By the local clock, which may have changed since.
    positions = np.arange(track.start, track.stop)
    shift = grid.wall(positions) // grid.step.seconds - positions
    sources += shift[now + ahead, None] - shift.take(sources, mode="clip")
    return now + ahead, sources.clip(0, now - 1)


def _switch(coming: Floats | Bools, states: Floats | Bools, readings: Floats) -> _Switch:
    present = ~np.isnan(readings + states)
    alike, other = present & (states == coming[:, None]), present & (states != coming[:, None])
    then, before, now = (
        _latest(readings, weeks) for weeks in (alike, other & (alike.cumsum(axis=1) > 0), other)
    )
    return _Switch(other[:, 0] & ~np.isnan(before), then, before, now)


def _latest(readings: Floats, weeks: Bools) -> Floats:
    """The mean of the first few of these weeks."""
    weeks = weeks & (weeks.cumsum(axis=1) <= _ALIKE_WEEKS)
    return ratio(np.where(weeks, readings, 0).sum(axis=1), weeks.sum(axis=1))
