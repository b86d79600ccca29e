"""How far apart a table's rows are: a regular step, several steps in turn, or no rhythm at all."""

from dataclasses import dataclass

import numpy as np

from casecast.arrays import Floats, Ints, runs
from casecast.errors import CasecastError
from casecast.tables.grid import Grid
from casecast.tables.spans import DAY, HOUR, MEAN_MONTH, WEEK, Span
from casecast.tables.zones import to_wall

_ROUND_STEPS = np.array(
    [1, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, *(HOUR * np.array([1, 2, 3, 6, 12, 24, 168]))]
)
_LONG_RUN = 24


@dataclass(frozen=True)
class Spacing:
    step: Span
    regular: bool = True  # rows sit on the step's grid, or within a tenth of a step of it
    other_step: Span | None = None  # a second step that part of the rows follow


def find_spacing(seconds: Ints, series: Ints) -> Spacing | None:
    """None if no series has two different times."""
    gaps = _gaps(seconds, series)
    if not len(gaps):
        return None
    sample = gaps[:: len(gaps) // 20_000 * 2 + 1]
    sizes, counts = np.unique(sample, return_counts=True)
    mode, median = int(sizes[counts.argmax()]), float(np.median(sample))
    if sizes[0] >= 20 * DAY and median >= 27 * DAY and not _keeps_fixed_days(seconds, sample):
        return Spacing(Span(months=max(round(np.quantile(sample, 0.25) / MEAN_MONTH), 1)))
    # With many rows missing, the step is not the commonest gap but the one that divides the others.
    if not (sizes % sizes[0]).any() and counts[0] >= 0.2 * len(sample) and sizes[0] in _ROUND_STEPS[5:]:
        mode = int(sizes[0])
    if (other := _other_step(gaps, mode)) or (
        counts[sizes % mode == 0].sum() >= 0.9 * len(sample)
        and counts[sizes == mode].sum() >= 0.2 * len(sample)
        and (mode % 60 == 0 or mode in _ROUND_STEPS)
    ):
        return Spacing(Span(mode), True, other)
    near = int(_ROUND_STEPS[np.abs(np.log(_ROUND_STEPS / median)).argmin()])
    phases = (seconds[:: len(seconds) // 20_000 + 1] - seconds[0] + near // 2) % near - near // 2
    if (np.abs(phases - np.median(phases)) <= near / 10).mean() >= 0.85:
        return Spacing(Span(near))
    # Wide enough that most intervals get a reading.
    wide_enough = int(np.searchsorted(_ROUND_STEPS, max(0.9 * np.quantile(sample, 0.85), 60)))
    return Spacing(Span(int(_ROUND_STEPS[min(wide_enough, len(_ROUND_STEPS) - 1)])), regular=False)


def steadiest(clocks: list[Ints], series: Ints) -> Ints:
    """The same rows' times on whichever clock most often repeats a gap."""
    return max(clocks, key=lambda seconds: np.count_nonzero(np.diff(_gaps(seconds, series)) == 0))


def find_grid(instants: Ints, spacing: Spacing, zone: str | None) -> Grid:
    step = spacing.step
    if not spacing.regular:
        return Grid.aligned(step, zone, int(instants[0]))
    sample = instants[:: len(instants) // 2000 + 1]
    wall = to_wall(sample, zone)
    if step.months:
        months = Grid(Span(months=1), on_wall=True).positions(wall)
        return Grid(step, _commonest(months % step.months)[0], zone, True)
    (phase, share), (wall_phase, wall_share) = (_commonest(each % step.seconds) for each in (sample, wall))
    if max(share, wall_share) < 0.4:  # a logger that is a few seconds early or late
        aligned = Grid.aligned(step, zone, int(instants[0]))
        late = np.median(sample - aligned.instants(aligned.positions(sample, nearest=True)))
        shift = 0 if abs(late) <= step.seconds / 10 else int(late)
        return Grid(step, (aligned.phase + shift) % step.seconds, zone, aligned.on_wall)
    if step.follows_calendar or (step.seconds > HOUR and wall_share > share):
        return Grid(step, wall_phase, zone, True)
    return Grid(step, phase, zone)


def durations(instants: Ints, series: Ints, spacing: Spacing) -> Floats:
    """The seconds that each row stands for."""
    if spacing.regular and spacing.other_step is None:
        return np.full(len(instants), float(spacing.step.mean_seconds))
    order = np.lexsort((instants, series))
    gaps = np.where(np.diff(series[order]) == 0, np.diff(instants[order]), np.inf)
    after, before = np.append(gaps, np.inf), np.append(np.inf, gaps)
    if spacing.other_step:
        steps = spacing.step.seconds, spacing.other_step.seconds
        lengths = np.where(
            (after == max(steps)) | (np.minimum(before, after) >= max(steps)), max(steps), min(steps)
        )
        lengths = np.where((before == min(steps)) & (instants[order] % max(steps) > 0), min(steps), lengths)
    else:
        lengths = np.minimum(after, 2 * spacing.step.seconds)
    return np.asarray(lengths[np.argsort(order)], float)


def check_no_stray_time(seconds: Ints, step: Span, rows: Ints) -> None:
    """A mistyped year would otherwise become the origin of the forecast."""
    days = seconds // DAY
    counts = np.bincount(days - days.min())
    held = np.flatnonzero(counts)
    if len(held) < 2:
        return
    cut = int(np.diff(held).argmax())
    gap, later = held[cut + 1] - held[cut], int(counts[held[cut + 1] :].sum())
    strays = min(later, len(days) - later)
    far = gap > max(5 * 365, int(held[-1] - gap)) and strays <= max(len(days) // 10, 2)
    if (far or (gap > 60 and later <= 2 and len(days) >= 8)) and gap * DAY > 30 * step.mean_seconds:
        row = int(seconds.argmax() if strays == later else seconds.argmin())
        day = days[row].astype("datetime64[D]")
        raise CasecastError(f"Row {rows[row]} is dated {day}, far from the other rows; correct or remove it.")


def nearest_months(instants: Ints, grid: Grid) -> Ints:
    """Bills are dated around one day of the month, now a little before it and now a little after."""
    months = grid.positions(instants)
    starts, stops = grid.instants(months), grid.instants(months + 1)
    parts = (instants - starts) / (stops - starts)
    usual = np.angle(np.exp(2j * np.pi * parts).mean()) / (2 * np.pi)
    usual += usual < -0.15 or (usual < 0 and parts.min() > 0.5)
    return np.asarray(months + np.round(parts - usual).astype(int))


def _gaps(seconds: Ints, series: Ints) -> Ints:
    gaps, stays = np.diff(seconds), series[1:] == series[:-1]
    if (series[1:] < series[:-1]).any() or (stays & (gaps < 0)).any():
        order = np.lexsort((seconds, series))
        gaps, stays = np.diff(seconds[order]), np.diff(series[order]) == 0
    within = stays & (gaps > 0)
    return np.asarray(gaps if within.all() else gaps[within])


def _keeps_fixed_days(seconds: Ints, gaps: Ints) -> bool:
    """Whole weeks, or 30 days, more often in a row than the calendar's months could be."""
    in_weeks, in_thirties = (not (gaps % size).any() for size in (WEEK, 30 * DAY))
    return (in_weeks and len(gaps) > 1) or (in_thirties and len(np.unique(seconds)) > 3)


def _other_step(gaps: Ints, mode: int) -> Span | None:
    if np.count_nonzero(gaps != mode) < _LONG_RUN:
        return None
    starts, lengths = runs((gaps[1:] == gaps[:-1]) & (gaps[1:] != mode))
    for size in np.unique(gaps[starts[lengths >= _LONG_RUN - 1]]):
        # A short spell of sparser readings is only a run of gaps.
        if size < mode or size * np.count_nonzero(gaps == size) > 0.1 * gaps.sum():
            return Span(int(size))
    return None


def _commonest(values: Ints) -> tuple[int, float]:
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()]), float(counts.max() / len(values))
