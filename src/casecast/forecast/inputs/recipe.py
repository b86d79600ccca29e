"""How one series' columns become inputs, settled from the history at fit."""

from dataclasses import dataclass, replace

import numpy as np

from casecast.arrays import Floats, is_flag, ratio
from casecast.forecast.horizon import Horizon
from casecast.forecast.inputs.bounds import Bounds
from casecast.forecast.inputs.cleaning import Cleaning
from casecast.forecast.inputs.days_off import learn_days_off
from casecast.forecast.intake.companions import nearby
from casecast.forecast.task import Task
from casecast.tables.readings import Track
from casecast.tables.spans import DAY

_MOST_PAST_COLUMNS = 12
_MOST_CATEGORIES = 20
_MOST_BENT_COLUMNS, _MOST_BESIDE_WEATHER = 5, 6
_BENDS = (0.25, 0.5, 0.75, 0.92)
_HOTTEST = 130  # in degrees Fahrenheit
_WEEKLY_GAIN = 0.025
_LEAST_SWAY, _DECIDING_SWAY = 0.25, 0.8
_SHIFT = 0.25  # of the mean, added before a logarithm so that readings near zero do not dominate


@dataclass(frozen=True)
class Scale:
    """To standard units, through log(value + shift) if there is a shift."""

    centre: float
    spread: float
    shift: float | None = None

    @classmethod
    def of(cls, values: Floats, shift: float | None = None) -> Scale:
        plain = cls(0, 1, shift).apply(values)
        if plain.min() == plain.max():
            return cls(float(plain[0]), abs(float(plain[0])) or 1.0, shift)
        return cls(float(plain.mean()), float(plain.std()), shift)

    def apply(self, values: Floats) -> Floats:
        plain = values if self.shift is None else np.log(np.maximum(values, 0) + self.shift)
        return (plain - self.centre) / self.spread

    def undo(self, standard: Floats) -> Floats:
        plain: Floats = standard.astype(float) * self.spread + self.centre
        if self.shift is None:
            return plain
        plain = np.minimum(plain, 300)
        return np.asarray(np.exp(plain) - self.shift)


@dataclass(frozen=True)
class Input:
    """A column of numbers, or whether a column of text holds one category."""

    column: str
    scale: Scale
    category: int | None = None
    bends: tuple[float, ...] = ()  # where a linear model may change slope, as load does with temperature

    def read(self, values: Floats) -> Floats:
        if self.category is not None:
            values = np.where(np.isnan(values), np.nan, values == self.category)
        return np.clip(self.scale.apply(values), -12, 12)


@dataclass(frozen=True)
class Recipe:
    target: str
    scale: Scale
    bounds: Bounds  # only a floor of zero, until `bounded`
    cleaning: Cleaning
    naive_cycles: int  # seasonal naive repeats the value this many cycles back
    known: list[Input]
    weather: int | None  # the place of the known input that the target follows most closely
    beside_weather: list[int]  # and of those that come next, which an energy signature reads too
    is_swayed: bool  # whether its changes from one cycle to the next plainly follow some known input
    is_decided: bool  # whether they follow the weather almost wholly, at the times when it changes at all
    past: list[Input]
    nearby: list[str]  # the columns of its companions' readings
    weekend: list[int]  # weekdays, from Monday as 0
    days_off: list[str]  # known flags and events on which the series behaves as at a weekend
    rest: dict[str, float]  # how far each occasion of the calendar has been a day off
    is_weekly: bool  # whether the kind of day shapes the routine, as it does not for weather
    has_seen_a_year: bool

    @classmethod
    def of(cls, track: Track, target: str, task: Task) -> Recipe:
        """`track` ends at the origin."""
        cleaning = Cleaning.of(track, target, task)
        track, horizon = cleaning.cleaned(track), task.horizon
        values = track.columns[target]
        present = values[~np.isnan(values)]
        positive = is_never_negative(values, horizon.cycle)
        scale = Scale.of(present, _shift(values, horizon.cycle) if positive else None)
        standard = scale.apply(values)
        weekend, rest, days_off = learn_days_off(track, standard, task)
        others = [name for name in [*task.targets, *task.past] if name != target]
        others.sort(key=lambda name: -_relation(track.columns[name], values, name in task.labels))
        known, sways = _known_inputs(track, task, standard)
        weather = max(
            (place for place, each in enumerate(known) if each.bends), key=sways.__getitem__, default=None
        )
        by_sway = sorted(range(len(known)), key=lambda place: -sways[place])
        return cls(
            target=target,
            scale=scale,
            bounds=Bounds(0.0 if positive else -np.inf),
            cleaning=cleaning,
            naive_cycles=_naive_cycles(values, horizon),
            known=known,
            weather=weather,
            beside_weather=[place for place in by_sway if place != weather][:_MOST_BESIDE_WEATHER],
            is_swayed=max(sways, default=0) >= _LEAST_SWAY,
            is_decided=weather is not None
            and _is_decided(values, track.columns[known[weather].column], horizon.cycle),
            past=[each for name in others for each in _inputs(name, track, task)][:_MOST_PAST_COLUMNS],
            nearby=[name for name in nearby(target) if name in track.columns.keys() - task.columns],
            weekend=weekend,
            days_off=days_off,
            rest=rest,
            is_weekly=bool(rest) or _is_weekly(standard, horizon),
            has_seen_a_year=len(present) * horizon.step.mean_seconds >= 330 * DAY,
        )

    def bounded(self, track: Track, horizon: Horizon) -> Recipe:
        """By all readings up to the origin, so that a new record counts at once."""
        values = self.cleaning.readings(track, track.start, track.stop)
        return replace(
            self, bounds=Bounds.of(values, horizon, self.bounds.floor, self.scale.shift is not None)
        )

    def standard_readings(self, track: Track, start: int, stop: int) -> Floats:
        """Without spikes."""
        return self.scale.apply(self.cleaning.readings(track, start, stop))

    def in_units(self, standard: Floats) -> Floats:
        return np.clip(self.scale.undo(standard), self.bounds.floor, self.bounds.ceiling)

    def as_readings(self, standard: Floats) -> Floats:
        return self.bounds.as_readings(self.in_units(standard))


def is_never_negative(values: Floats, cycle: int) -> bool:
    """True of a concentration, even if sensor noise dips below zero; not of a net load."""
    present, below = values[~np.isnan(values)], values < 0
    if not below.any():
        like_weather = _mean_change(values, 7 * cycle) > 1.15 * _mean_change(
            values, cycle
        )  # no weekly routine
        return not (like_weather and present.max() < _HOTTEST and _thins_out_toward_zero(present))
    small = present.min() > -0.15 * np.quantile(present, 0.999)
    regular = any((below[lag:] & below[:-lag]).sum() > 0.5 * below.sum() for lag in (cycle, 7 * cycle))
    return bool(small and not regular and below.sum() < 0.05 * len(present) and _skew(present) > 1)


def _thins_out_toward_zero(values: Floats) -> bool:
    """As a temperature does before its first frost. A load stops at a base, or drops to zero in outages."""
    lowest, low = np.quantile(values, [0.01, 0.1]) / (values.std() or 1)
    return bool(0 < lowest < 1.5 and 0.45 < low - lowest < 1.2 and abs(_skew(values)) < 0.5)


def _skew(values: Floats) -> float:
    centred = values - values.mean()
    return float(ratio((centred * centred * centred).mean(), values.std() ** 3, otherwise=0))


def _mean_change(values: Floats, lag: int) -> float:
    changes = np.abs(values[lag:] - values[:-lag])
    return float(np.nanmean(changes)) if np.isfinite(changes).sum() >= max(lag / 4, 1) else np.inf


def _naive_cycles(values: Floats, horizon: Horizon) -> int:
    """A cycle, a season or a year: whichever has repeated best, from as far back as the horizon needs."""
    year, is_far = horizon.year, horizon.step.mean_seconds <= DAY and horizon.cycles_ahead > 28
    lengths = {1, horizon.season, *[year] * is_far}

    def error(cycles: int) -> float:
        return _mean_change(values, cycles * -(-horizon.cycles_ahead // (2 * cycles)) * horizon.cycle)

    # A first year cannot show how it repeats, but over months it is what people would compare with.
    if year in lengths and len(values) >= year * horizon.cycle and np.isinf(error(year)):
        return year
    return min(sorted(lengths), key=error)


def _is_weekly(values: Floats, horizon: Horizon) -> bool:
    """Whether days a week apart are more alike than those six or eight days apart. In doubt, they are."""
    if horizon.season != 7 or np.isfinite(values).sum() < 70 * horizon.cycle:
        return horizon.season == 7
    six, seven, eight = (_mean_change(values, days * horizon.cycle) for days in (6, 7, 8))
    return seven <= (1 - _WEEKLY_GAIN) * (six + eight) / 2


def _shift(values: Floats, cycle: int) -> float | None:
    """None unless day-to-day changes are likelier on a logarithmic scale, by the Box-Cox likelihood."""
    present = values[~np.isnan(values)]
    if present.mean() <= 0 or len(present) < 14 * cycle:
        return None
    # Idle months lower the mean, and a small shift would make the first cold days look like a steep rise.
    shift = float(_SHIFT * np.abs(present).mean() / (present > 0).mean() ** 3)
    logs = np.log(np.maximum(values, 0) + shift)
    # Readings of zero have no density. Counted, they would favour the logarithm for any meter that idles.
    later = cycle + np.flatnonzero((values[cycle:] > 0) & ~np.isnan(values[:-cycle]))
    plain, logged = (np.abs(each[later] - each[later - cycle]).sum() for each in (values, logs))
    return shift if len(later) and logged * np.exp(logs[later].mean()) < 0.995 * plain else None


def _relation(column: Floats, target: Floats, is_text: bool) -> float:
    both = np.isfinite(column + target)
    if is_text or both.sum() < 3 or not (column[both].std() and target[both].std()):
        return 0
    return float(abs(np.corrcoef(column[both], target[both])[0, 1]) * both.mean())


def _known_inputs(track: Track, task: Task, target: Floats) -> tuple[list[Input], list[float]]:
    """With their sways. Only the weightiest keep their bends, which multiply the members' inputs."""
    known = [each for name in task.known for each in _inputs(name, track, task, bent=True)]
    sways = [_sway(each, track, target, task.horizon.cycle) for each in known]
    bent = sorted((place for place, each in enumerate(known) if each.bends), key=lambda place: -sways[place])
    for place in bent[_MOST_BENT_COLUMNS:]:
        known[place] = replace(known[place], bends=())
    return known, sways


def _sway(known: Input, track: Track, target: Floats, cycle: int) -> float:
    """How closely the target's changes between cycles follow those of the input, or of its size."""
    values = known.read(track.columns[known.column])
    changes = [each[cycle:] - each[:-cycle] for each in (target, values, np.abs(values))]
    return max(_relation(each, changes[0], is_text=False) for each in changes[1:])


def _is_decided(target: Floats, weather: Floats, cycle: int) -> bool:
    own, outside = (each[cycle:] - each[:-cycle] for each in (target, weather))
    moves = np.abs(own) > 0
    return _relation(outside[moves], own[moves], is_text=False) >= _DECIDING_SWAY


def _inputs(name: str, track: Track, task: Task, bent: bool = False) -> list[Input]:
    """None for a past column that says nothing; a known one is kept, as it may begin to vary."""
    values = track.columns[name][~np.isnan(track.columns[name])]
    if not len(values) or (values.min() == values.max() and name not in task.known):
        return []
    if name in task.labels:
        counts = np.bincount(values.astype(int))
        # By name among equals, so that the order of the file's rows does not matter.
        common = sorted(np.flatnonzero(counts), key=lambda code: (-counts[code], task.labels[name][code]))
        return [
            Input(name, Scale.of((values == code) * 1.0), int(code))
            for code in common[:_MOST_CATEGORIES]
            if counts[code] > 1
        ]
    continuous = not is_flag(values)
    is_skewed = continuous and values.min() >= 0 and _skew(values) > 1
    scale = Scale.of(values, _SHIFT * float(values.mean()) if is_skewed else None)
    bends = np.unique(np.quantile(scale.apply(values), _BENDS)).tolist() if continuous and bent else []
    return [Input(name, scale, bends=tuple(bends))]
