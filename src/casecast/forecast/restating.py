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


def joined(stored: Track, given: Track, target: str, task: Task) -> Track:
    """The given rows, after the stored ones that come before them."""
    if given.start <= stored.start:
        return given
    _check_unit(stored, given, target, task.horizon.cycle)
    first_reading = (given.extent(target) or [given.start])[0]
    columns = {}
    for name, values in given.columns.items():
        split = first_reading if name == target else given.start
        columns[name] = np.append(stored.window(name, stored.start, split), values[split - given.start :])
    if target in stored.end_totals.keys() & given.end_totals.keys():
        (before, old), (after, new) = stored.end_totals[target][-1], given.end_totals[target][0]
        if after == before + 1 and new >= old:  # neither file alone shows the use in this step
            columns[target][before - stored.start] = new - old
    return Track(stored.start, given.stop, columns, end_totals=given.end_totals)


def restated(stored: Track, given: Track, target: str, task: Task) -> tuple[Track, list[str]]:
    """The stored rows in the terms of the given ones. If most had changed, sentences say what was done."""
    if (overlap := _overlap(stored, given)) < _FEWEST_CYCLES * task.horizon.cycle:
        return stored, []
    span = stored.stop - min(overlap, _MOST_COMPARED), stored.stop
    columns, sentences = dict(stored.columns), []
    for name in [target, *(name for name in task.known if name not in task.labels)]:
        old, new = stored.window(name, *span), given.window(name, *span)
        compared = np.isfinite(old + new) & (old != 0)
        old, new = old[compared], new[compared]
        if (np.abs(new - old) > _SMALLEST_CHANGE * np.abs(old)).sum() <= len(old) / 2:
            continue
        if line := _conversion(old, new):
            columns[name] = columns[name] * line[0] + line[1]
            fate = f"converted alike (times {line[0]:.4g}{f', plus {line[1]:.4g}' * bool(line[1])})"
        elif name != target:  # observed weather has replaced its forecast
            continue
        elif rank_correlation(old, new) >= _SAME_METER:
            fate = "kept"
        else:
            columns[name], fate = np.full_like(columns[name], np.nan), "left out, as of another meter"
        earlier = f", and its earlier rows were {fate}" * (given.start > stored.start)
        sentences.append(f"The file restates {name!r}, so the model was fitted again{earlier}.")
    return replace(stored, columns=columns), sentences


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
    if _overlap(stored, given) >= _FEWEST_CYCLES * cycle:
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


def _overlap(stored: Track, given: Track) -> int:
    return stored.stop - max(given.start, stored.start)
