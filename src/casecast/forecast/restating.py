"""A later file beside the rows that a model has stored, which it may continue, overlap or restate."""

from dataclasses import replace

import numpy as np

from casecast.arrays import Floats, rank_correlation
from casecast.errors import CasecastError
from casecast.forecast.task import Task
from casecast.tables.readings import Track

_MOST_COMPARED, _FEWEST_CYCLES, _FEWEST_VALUES = 5000, 3, 5
_SMALLEST_CHANGE = 0.05
_LARGEST_REVISION = 5  # times; beyond that it is another unit, though the rows be revised too
_SAME_METER = 0.5  # a rank correlation
_LEAST_REPEATED = 0.2


def joined(stored: Track, given: Track, target: str, task: Task) -> Track:
    """The given rows, and up to their last reading the stored values that they lack."""
    if given.start <= stored.start and given.blanks_erase:
        return given
    if given.start > stored.start:
        _check_unit(stored, given, target, task.horizon.cycle)
    start, until = min(stored.start, given.start), (given.extent(target) or [given.start])[-1]
    columns = {name: given.window(name, start, given.stop) for name in given.columns}
    kept = slice((given.start if given.blanks_erase else until) - start)
    unread = np.isnan(columns[target][kept])
    for name, values in columns.items():
        # A diary says none also for the rows that the file skips.
        if (lacking := unread if name in task.marks else np.isnan(values[kept])).any():
            earlier = stored.window(name, start, start + len(lacking))
            np.copyto(values[kept], earlier, where=lacking & ~np.isnan(earlier))
    if target in stored.end_totals.keys() & given.end_totals.keys():
        (before, old), (after, new) = stored.end_totals[target][-1], given.end_totals[target][0]
        if after == before + 1 and new >= old:  # neither file alone shows the use in this step
            columns[target][before - start] = new - old
    return Track(start, given.stop, columns, end_totals=given.end_totals)


def corrected(stored: Track, given: Track, target: str, task: Task) -> Track:
    """The stored rows with those of a file that ends before they do."""
    head, until = joined(stored, given, target, task), (given.extent(target) or [given.start])[-1]
    columns = {
        name: np.append(head.window(name, head.start, until), stored.window(name, until, stored.stop))
        for name in head.columns
    }
    return replace(stored, start=head.start, columns=columns)


def restated(stored: Track, given: Track, target: str, task: Task) -> tuple[Track, list[str]]:
    """The stored rows in the terms of the given ones. If most had changed, sentences say what was done."""
    span = stored.stop - _MOST_COMPARED, stored.stop
    columns, sentences = dict(stored.columns), []
    for name in [target, *(name for name in task.known if name not in task.labels)]:
        old, new = stored.window(name, *span), given.window(name, *span)
        compared = np.isfinite(old + new) & (old != 0)
        old, new = old[compared], new[compared]
        if (np.abs(new - old) > _SMALLEST_CHANGE * np.abs(old)).sum() <= len(old) / 2:
            continue
        if not _overlaps(stored, given, name, task.horizon.cycle):  # a correction says nothing of other rows
            continue
        if line := _conversion(old, new):
            columns[name] = columns[name] * line[0] + line[1]
            fate = f"converted alike (times {line[0]:.4g}{f', plus {line[1]:.4g}' * bool(line[1])})"
        elif name != target:  # observed weather has replaced its forecast
            continue
        elif _is_same_meter(old, new):
            fate = "kept"
        else:
            columns[name], fate = np.full_like(columns[name], np.nan), "left out, as of another meter"
        earlier = f", and its earlier rows were {fate}" * (given.start > stored.start)
        sentences.append(f"The file restates {name!r}, so the model was fitted again{earlier}.")
    return replace(stored, columns=columns), sentences


def _is_same_meter(old: Floats, new: Floats) -> bool:
    """So it is, too, where true readings replace a spell of placeholders or faults."""
    was_stuck = len(np.unique(old)) < min(_FEWEST_VALUES, len(old))
    return bool(
        was_stuck or np.mean(old == new) > _LEAST_REPEATED or rank_correlation(old, new) >= _SAME_METER
    )


def _conversion(old: Floats, new: Floats) -> tuple[float, float] | None:
    """The slope and offset of a change of unit or a new calibration."""
    factor = float(np.median(new / old))
    if factor and np.isclose(new, factor * old, rtol=0.01, atol=0).mean() > 0.9:
        return factor, 0
    if len(np.unique(old)) >= _FEWEST_VALUES:
        slope, offset = np.polyfit(old, new, 1)
        if np.std(new - slope * old) < 0.05 * new.std():
            return float(slope), float(offset)
    is_far = factor > 0 and abs(np.log(factor)) > np.log(_LARGEST_REVISION)
    return (factor, 0) if is_far and rank_correlation(old, new) >= _SAME_METER else None


def _check_unit(stored: Track, given: Track, target: str, cycle: int) -> None:
    """Low and high readings that both change a thousandfold, with too little overlap to prove a factor."""
    if _overlaps(stored, given, target, cycle):
        return
    old, new = (values[values > 0] for values in (stored.columns[target], given.columns[target]))
    if min(len(old), len(new)) < _FEWEST_VALUES or old.min() / 2 < np.median(new) < 2 * old.max():
        return
    factors = np.quantile(new, [0.1, 0.9]) / np.quantile(old[-7 * cycle :], [0.1, 0.9])
    if np.isclose(np.abs(np.log10(factors)), 3, atol=0.4).all():
        raise CasecastError(
            f"{target!r} is about {factors.mean():.2g} times what the model learned, as in another unit; "
            f"convert it, or give a file that also has the last {_FEWEST_CYCLES * cycle} rows learned."
        )


def _overlaps(stored: Track, given: Track, column: str, cycle: int) -> bool:
    """Whether the given rows repeat some of each of the last stored cycles that have values."""
    span = stored.stop - _MOST_COMPARED // cycle * cycle, stored.stop
    has_old, has_new = (
        np.isfinite(each.window(column, *span)).reshape(-1, cycle) for each in (stored, given)
    )
    repeated = (has_old & has_new).any(axis=1)[has_old.any(axis=1)]
    return bool(repeated[-_FEWEST_CYCLES:].sum() == _FEWEST_CYCLES)
