"""Series that move together, as a city's air stations do. A front reaches one of them before the others."""

from dataclasses import replace

import numpy as np

from casecast.arrays import Floats, present_mean, ratio
from casecast.forecast.horizon import Horizon
from casecast.forecast.task import Companions
from casecast.tables.readings import Readings, Track
from casecast.tables.spans import HOUR

_MOST_COMPANIONS, _LEAST_CORRELATION = 8, 0.6
_FEWEST_DAYS, _MOST_DAYS = 45, 365


def nearby(target: str) -> tuple[str, str]:
    """The columns of the companions' mean, and of the group's least reading, where clean air shows first."""
    return f"{target} nearby", f"least {target} nearby"


def find_companions(readings: Readings, horizon: Horizon) -> Companions:
    if horizon.step.mean_seconds > HOUR:
        return {}
    found = {
        target: _companions(readings.tracks, target, horizon)
        for target in readings.targets
        if len(readings.tracks) > 1 and set(nearby(target)).isdisjoint(readings.columns)
    }
    return {target: each for target, each in found.items() if each}


def with_companions(readings: Readings, companions: Companions, horizon: Horizon) -> Readings:
    """A companion is left out where the table lacks it, or it may be dead or stuck."""
    tracks = dict(readings.tracks)
    for target, by_series in companions.items():
        for series in by_series.keys() & tracks.keys():
            track, present = tracks[series], [tracks[each] for each in by_series[series] if each in tracks]
            values = np.array([each.window(target, track.start, track.stop) for each in present])
            values = _lively(values.reshape(-1, track.stop - track.start), horizon.hour)
            both = present_mean(values, axis=0), np.fmin.reduce([track.columns[target], *values])
            added = dict(zip(nearby(target), both, strict=True))
            tracks[series] = replace(track, columns=track.columns | added)
    return replace(readings, tracks=tracks)


def _lively(values: Floats, hour: int) -> Floats:
    """Stricter than the notes on health, as leaving out a sound reading costs next to nothing."""
    repeats = np.zeros(values.shape, bool)
    repeats[:, hour:] = values[:, hour:] == values[:, :-hour]
    return np.where(repeats | (values == 0), np.nan, values)


def _companions(tracks: dict[str, Track], target: str, horizon: Horizon) -> dict[str, list[str]]:
    """By their changes over a week, which leave out any routine. Series that keep to one need no company."""
    stop, week = max(track.stop for track in tracks.values()), 7 * horizon.cycle
    changes = {}
    for name, track in tracks.items():
        values = track.window(target, stop - _MOST_DAYS * horizon.cycle, stop)
        change = (values[week:] - values[:-week])[:: horizon.hour]
        if np.isfinite(change).sum() >= 24 * _FEWEST_DAYS and np.nanstd(change) > np.nanstd(values):
            changes[name] = change
    if len(changes) < 2:
        return {}
    names, correlations = np.array(list(changes), object), _correlations(np.array(list(changes.values())))
    found = {}
    for name, row in zip(names, correlations, strict=True):
        closest = np.argsort(-row, kind="stable")[:_MOST_COMPANIONS]
        if len(closest := closest[row[closest] >= _LEAST_CORRELATION]):
            found[name] = names[closest].tolist()
    return found


def _correlations(changes: Floats) -> Floats:
    """Of each two rows where both have values; 0 of a row with itself, and where they overlap too little."""
    present = np.isfinite(changes) * 1.0
    changes = np.nan_to_num(changes)
    sizes = np.sqrt((changes * changes) @ present.T)
    correlations = ratio(changes @ changes.T, sizes * sizes.T, otherwise=0)
    np.fill_diagonal(correlations, 0)
    return np.where(present @ present.T >= 24 * _FEWEST_DAYS, correlations, 0)
