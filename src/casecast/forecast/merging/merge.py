"""`combine`: merge forecasts that the user already has, and test whether that helps."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from casecast.arrays import Floats, Ints
from casecast.errors import CasecastError, check_choice, check_counts
from casecast.forecast.combination import FIXED, IOWHA, Combiner, recent_accuracy
from casecast.forecast.merging.absences import by_past_errors, find_unbelievable, verdict_without_some
from casecast.forecast.scores import compared, error_scores
from casecast.notes import Note, counted, quoted
from casecast.tables.cells.rows import Wanted
from casecast.tables.options import ReadingOptions
from casecast.tables.ordered import Ordered, read_ordered
from casecast.tables.series import as_names, as_table
from casecast.tables.writing import as_records

COMBINED, MEAN, HINDSIGHT = "combined", "plain mean", "hindsight"
MOST_FORECASTS = 50
_WINDOW = 2000
_LEAST_TESTED = 3


@dataclass(frozen=True)
class Combination:
    frame: pd.DataFrame  # the table, with `combined`, or `combined_low` and `combined_high`
    scores: pd.DataFrame  # of the combination, the plain mean and each forecast, on the same rows
    rule: str
    weights: dict[str, float]  # by forecast for the fixed rule, and by rank for IOWHA
    verdict: list[str]
    notes: list[Note]

    def to_json(self) -> str:
        tables = {"scores": as_records(self.scores), "rows": as_records(self.frame)}
        facts = {"rule": self.rule, "weights": self.weights, "verdict": self.verdict}
        return json.dumps(facts | tables | {"notes": [asdict(note) for note in self.notes]}, indent=2)


def combine(
    table: Any,
    actual: str | Sequence[str],
    forecasts: Sequence[str | Sequence[str]] | Mapping[str, str | Sequence[str]],
    *,
    rule: str = "auto",
    preference: float = 0.5,
    lag: int = 1,
    time: str | None = None,
    options: ReadingOptions | None = None,
) -> Combination:
    """Each of `actual` and `forecasts` is a column, or the low and high columns of an interval.

    A row is combined only from actual values at least `lag` times before it. `rule` is "auto", "fixed",
    "iowha", or "hindsight": the paper's order by each row's own accuracy, which is a fit and no forecast.
    """
    check_choice("--rule", rule, ("auto", FIXED, IOWHA, HINDSIGHT))
    check_counts(lag=lag)
    if not 0 <= preference <= 1:
        raise CasecastError(f"--preference {preference} is impossible; give one from 0 to 1.")
    ends, methods = as_names(actual), _methods(forecasts)
    _check_columns(ends, methods)
    options = options or ReadingOptions(time=time)
    columns = [*ends, *(name for names in methods.values() for name in names)]
    rows = read_ordered(as_table(table, options, Wanted(columns)), columns, options)
    if empty := [name for name in columns if rows.frame[name].isna().all()]:
        raise CasecastError(f"{quoted(empty)} has no values; fill it in, or leave it out.")
    truth, given = (
        _intervals(rows, ends),
        np.stack([_intervals(rows, names) for names in methods.values()], axis=-1),
    )
    known, notes = np.searchsorted(rows.turns + lag, rows.turns, side="right"), list(rows.notes)
    is_present, doubted = ~np.isnan(given).any(axis=1), find_unbelievable(given, truth, known)
    if count := int(doubted.any(axis=1).sum()):
        which = quoted([name for name, each in zip(methods, doubted.T, strict=True) if each.any()])
        message = f"In {counted(count, 'row')}, {which} is 0 or far from the recent values, and is left out."
        notes.append(Note("forecasts_doubted", count, message))
    complete = is_present.all(axis=1)
    if count := int((~complete & is_present.any(axis=1)).sum()):
        message = f"In {counted(count, 'row')} a forecast is missing; the others count by their past errors."
        notes.append(Note("forecasts_missing", count, message))

    combiner = Combiner(len(methods), _WINDOW, {"auto": None, HINDSIGHT: IOWHA}.get(rule, rule), preference)
    tested = whole = complete & ~np.isnan(truth).any(axis=1)
    if rule != HINDSIGHT:  # until the first actual value is known there is nothing to combine by
        tested = whole & (rows.turns >= rows.turns[whole.argmax()] + lag)
    if tested.sum() < _LEAST_TESTED:
        raise CasecastError(
            f"The test needs {_LEAST_TESTED + lag} times with the actual value and every forecast, "
            f"and found {len(set(rows.turns[whole]))}; give more past rows."
        )
    combined = by_past_errors(given, is_present & ~doubted, truth, known)
    walked = _walk(combiner, given[complete], truth[complete], rows.turns[complete], lag, rule == HINDSIGHT)
    walked[doubted[complete].any(axis=1)] = np.nan
    combined[complete] = np.where(np.isnan(walked), combined[complete], np.sort(walked, axis=1))
    contenders = {
        COMBINED: combined,
        MEAN: given.mean(axis=-1),
        **dict(zip(methods, np.moveaxis(given, -1, 0), strict=True)),
    }
    scores = pd.DataFrame(
        {"contender": name, **error_scores(truth[tested], each[tested])} for name, each in contenders.items()
    )
    verdict = _verdict(scores, int(tested.sum()), rule, lag)
    partial = ~complete & (known > 0) & np.isfinite(truth + combined).all(axis=1)
    if partial.sum() >= _LEAST_TESTED:
        verdict.append(verdict_without_some(list(methods), given[partial], combined[partial], truth[partial]))
    names = [COMBINED] if len(ends) == 1 else [f"{COMBINED}_low", f"{COMBINED}_high"]
    if taken := [name for name in names if name in rows.frame]:
        raise CasecastError(f"The table already has a column {quoted(taken)}; rename or remove it.")
    frame = rows.frame.assign(**dict(zip(names, combined.T, strict=True))).sort_index().reset_index(drop=True)
    labels = methods if combiner.rule == FIXED else [f"rank {n + 1}" for n in range(len(methods))]
    weights = dict(
        zip(
            labels,
            (combiner.weights if combiner.rule == FIXED else combiner.rank_weights).tolist(),
            strict=True,
        )
    )
    return Combination(
        frame,
        scores,
        HINDSIGHT if rule == HINDSIGHT else combiner.rule,
        weights,
        verdict,
        notes,
    )


def _walk(
    combiner: Combiner, forecasts: Floats, actual: Floats, turns: Ints, lag: int, hindsight: bool
) -> Floats:
    """Forecast the rows in turn, each after learning those whose actual value was known. NaN before any."""
    forecasts, actual = forecasts[:, :, None], actual[:, :, None]
    errors = forecasts - actual[..., None]
    accuracy = recent_accuracy(errors, turns + lag, turns)
    if hindsight:
        accuracy = np.where(np.isnan(errors[:, :, 0]), accuracy, -np.abs(errors[:, :, 0]))
        combiner.learn(forecasts, actual, accuracy)
        return combiner.combine(forecasts, accuracy)[..., 0]
    combined, done, learned = np.empty(actual.shape), 0, 0
    while done < len(turns):
        known = int(np.searchsorted(turns + lag, turns[done], side="right"))
        combiner.learn(forecasts[learned:known], actual[learned:known], accuracy[learned:known])
        batch = slice(done, done + max(done // 50, 1))
        combined[batch] = combiner.combine(forecasts[batch], accuracy[batch]) if combiner.rows else np.nan
        done, learned = batch.stop, known
    return combined[..., 0]


def _methods(forecasts: Any) -> dict[str, list[str]]:
    if isinstance(forecasts, Mapping):
        return {str(name): as_names(columns) for name, columns in forecasts.items()}
    return {
        ",".join(as_names(columns)): as_names(columns)
        for columns in ([forecasts] if isinstance(forecasts, str) else forecasts)
    }


def _check_columns(ends: list[str], methods: dict[str, list[str]]) -> None:
    if not 2 <= len(methods) <= MOST_FORECASTS:
        raise CasecastError(
            f"There is {counted(len(methods), 'distinct forecast')}; give from 2 to {MOST_FORECASTS}."
        )
    if len(ends) not in (1, 2) or any(len(names) != len(ends) for names in methods.values()):
        raise CasecastError(
            "Give the actual values and every forecast alike: all one column, or all LOW,HIGH."
        )
    if both := [
        name for name, columns in methods.items() if set(columns) & set(ends) or name in (COMBINED, MEAN)
    ]:
        raise CasecastError(f"{quoted(both)} is the actual value or a result's name; give another forecast.")


def _intervals(rows: Ordered, names: list[str]) -> Floats:
    values = np.column_stack([rows.frame[name].to_numpy() for name in names])
    if (crossed := values[:, 0] > values[:, -1]).any():
        row = rows.frame.index[crossed].min()
        raise CasecastError(
            f"In row {row}, {names[0]!r} is above {names[1]!r}; "
            "name the low column first, or correct the row."
        )
    return values


def _verdict(scores: pd.DataFrame, rows: int, rule: str, lag: int) -> list[str]:
    measure = "msei" if "msei" in scores else "mae"
    errors = scores.set_index("contender")[measure]
    best = errors.drop([COMBINED, MEAN]).idxmin()
    opening = (
        f"Walk-forward test on {rows} rows by {measure.upper()}, "
        f"each using actual values from {counted(lag, 'step')} before."
    )
    if rule == HINDSIGHT:
        opening = (
            f"Hindsight fit on {rows} rows by {measure.upper()}: "
            "each used its own actual value, so this is no forecast."
        )
    rivals = {f"the best single forecast, {best}": errors[best], "the plain mean": errors[MEAN]}
    return [
        opening,
        *(compared("The combination", name, errors[COMBINED], error) for name, error in rivals.items()),
    ]
