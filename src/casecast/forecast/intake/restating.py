"""A later file in other terms than a model's stored rows: another unit, calibration or meter.

Most files that differ merely correct rows. The rows that a file lacks are changed only if they would
otherwise not join on to it.
"""

from dataclasses import replace

import numpy as np

from casecast.arrays import Bools, Floats, rank_correlation, trailing_mean
from casecast.errors import CasecastError
from casecast.forecast.task import Task
from casecast.tables.readings import Track

_FEWEST_CYCLES, _FEWEST_VALUES, _SEAM_CYCLES = 3, 5, 7
_SMALLEST_CHANGE = 0.05
_LARGEST_REVISION = 5  # times; beyond that it is another unit, though the rows be revised too
_SAME_METER = 0.5  # a rank correlation
_ODD_STEP = 2  # times the 90% quantile of the stored rows' own steps


def restated(stored: Track, given: Track, target: str, task: Task) -> tuple[Track, list[str]]:
    """The stored rows in the terms of the given ones, and a sentence for each column that was converted."""
    columns, sentences, cycle = dict(stored.columns), [], task.horizon.cycle
    for name in [name for name in stored.columns if name not in task.labels]:
        old, new = columns[name], given.window(name, stored.start, stored.stop)
        changes = np.abs(new - old)
        if (changes > _SMALLEST_CHANGE * np.abs(old)).sum() <= ((changes >= 0) & (old != 0)).sum() / 2:
            continue
        if not _overlaps(old, new, cycle):
            continue
        both, lacking = ~np.isnan(changes), _lacking(old, new, cycle)
        line = _conversion(old[both], new[both])
        if lacking.any() and not _leaves_a_step(old, new, lacking, line, cycle):
            continue
        if line:
            columns[name] = old * line[0] + line[1]
            alike = f"times {line[0]:.4g}{f', plus {line[1]:.4g}' * bool(line[1])}"
            others = f", and its other rows were converted alike ({alike})" * bool(lacking.any())
            sentences.append(f"The file restates {name!r}, so the model was fitted again{others}.")
        elif name == target and lacking.any() and rank_correlation(old, new) < _SAME_METER:
            raise CasecastError(
                f"{target!r} is unlike what the model has for the same times, as from another meter or a "
                "faulty export; check the file, or fit a new model."
            )
    return replace(stored, columns=columns, last_rows=None) if sentences else stored, sentences


def check_unit(stored: Track, given: Track, target: str, cycle: int) -> None:
    """Refuse readings that change a thousandfold, with too little overlap to prove a factor."""
    is_new = given.columns[target] != stored.window(target, given.start, given.stop)
    old, new = (values[values > 0] for values in (stored.columns[target], given.columns[target][is_new]))
    if len(old) < _FEWEST_VALUES or len(new) < (_FEWEST_VALUES if cycle > 1 else 1):
        return
    if old.min() / 2 < np.median(new) < 2 * old.max():
        return
    if _overlaps(stored.columns[target], given.window(target, stored.start, stored.stop), cycle):
        return
    if cycle > 1:
        factors = np.quantile(new, [0.1, 0.9]) / np.quantile(old[-7 * cycle :], [0.1, 0.9])
    else:  # a few bills may be of any season
        factors = new / np.median(old)
    if np.isclose(np.abs(np.log10(factors)), 3, atol=0.4 if cycle > 1 else 0.8).all():
        raise CasecastError(
            f"{target!r} is about {factors.mean():.2g} times what the model learned, as in another unit; "
            f"convert it, or give a file that also has the last {_FEWEST_CYCLES * cycle} rows learned."
        )


def _overlaps(old: Floats, new: Floats, cycle: int) -> bool:
    return len(np.unique(np.flatnonzero(~np.isnan(old + new)[::-1]) // cycle)) >= _FEWEST_CYCLES


def _lacking(old: Floats, new: Floats, cycle: int) -> Bools:
    """The stored values in cycles of which the file has none."""
    cycles = np.arange(len(old))[::-1] // cycle
    return ~np.isnan(old) & ~np.isin(cycles, cycles[~np.isnan(new)])


def _conversion(old: Floats, new: Floats) -> tuple[float, float] | None:
    """The slope and offset of a change of unit or a new calibration."""
    if (counts := old != 0).sum() < _FEWEST_CYCLES:
        return None
    factor = float(np.median(new[counts] / old[counts]))
    if factor and np.isclose(new[counts], factor * old[counts], rtol=0.01, atol=0).mean() > 0.9:
        return factor, 0
    if len(np.unique(old)) >= _FEWEST_VALUES:
        slope, offset = np.polyfit(old, new, 1)
        if np.std(new - slope * old) < 0.05 * new.std():
            return float(slope), float(offset)
    return (factor, 0) if _is_far(factor) and rank_correlation(old, new) >= _SAME_METER else None


def _is_far(factor: float) -> bool:
    return bool(factor > 0 and abs(np.log(factor)) > np.log(_LARGEST_REVISION))


def _leaves_a_step(
    old: Floats, new: Floats, lacking: Bools, line: tuple[float, float] | None, cycle: int
) -> bool:
    """Whether the new values lie further than the old from the stored ones beside them, beyond chance."""
    is_factor = line is not None and not line[1] and line[0] > 0
    is_unit = line is not None and is_factor and _is_far(line[0])
    if is_factor:
        old, new = (np.log(np.where(each == 0, np.nan, np.abs(each))) for each in (old, new))
    repeated, others = np.flatnonzero(~np.isnan(old + new)), np.flatnonzero(lacking & ~np.isnan(old))
    if not len(repeated) or not len(others):
        return is_unit
    if others[0] > repeated[-1]:  # the file ends early, so its seam lies after it
        repeated, others = -repeated[::-1], -others[::-1]
    elif others[-1] > repeated[-1] and not is_unit:  # a spell in the middle is no new calibration
        return False
    others = others[others < repeated[-1]]
    beside = np.abs(repeated[repeated > others[-1]][: _SEAM_CYCLES * cycle])
    level = old[np.abs(others[-len(beside) :])].mean()
    before, after = (abs(each[beside].mean() - level) for each in (old, new))
    means = trailing_mean(old[~np.isnan(old)], len(beside))
    steps = np.abs(means[len(beside) :] - means[: -len(beside)])
    return bool(after > before and (is_unit or after > _ODD_STEP * np.quantile(steps, 0.9)))
