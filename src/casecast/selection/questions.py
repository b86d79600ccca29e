"""A table as a question of prediction, with rows set aside that the search never sees."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from casecast.arrays import Floats, Ints
from casecast.buildings.certificates import headers
from casecast.buildings.certificates.columns import level_key
from casecast.buildings.certificates.grades import holds_grades
from casecast.buildings.certificates.headers import is_area, says
from casecast.buildings.certificates.leaks import stop_on_leaks
from casecast.buildings.certificates.register import read_register
from casecast.buildings.certificates.repeats import groups
from casecast.buildings.certificates.traits import Traits
from casecast.buildings.rater import Rater, informative
from casecast.errors import CasecastError
from casecast.forecast.horizon import Horizon
from casecast.models.splits import fold_numbers, some_rows
from casecast.notes import Note, counted
from casecast.tables.cells.rows import Wanted
from casecast.tables.cells.time_columns import NoTimeError, read_time
from casecast.tables.numbers import NumberReader
from casecast.tables.options import ReadingOptions
from casecast.tables.series import to_readings
from casecast.tables.table import Table, encode, find_name

Split = tuple[Ints, Ints]
_LEARNED, _TESTED = 5000, 3000  # rows for each evaluation, at most
_FEWEST_TIMES, _MOST_CLASSES = 60, 30


@dataclass(frozen=True)
class Question:
    """The last columns of `X`, beyond `names`, are free and always in."""

    X: Floats
    y: Floats | Ints
    names: list[str]
    categorical: list[int]
    error: str
    inner: list[Split]
    outer: Split
    notes: list[Note]

    @property
    def classes(self) -> bool:
        return self.y.dtype.kind == "i"


def is_series(table: Table, target: str, options: ReadingOptions) -> bool:
    """A register has dates too, but also labels, or areas and years built that differ from row to row."""
    if options.time or options.series:
        return True
    traits = (
        column for name, column in table.cells.items() if is_area(name) or says(name, headers.YEAR_BUILT)
    )
    if holds_grades(table.cells[target]) or any(
        column.nunique() > min(len(column) / 20, 100) for column in traits
    ):
        return False
    try:
        read_time(replace(table, notes=[]), None, options.date_order, {target})
    except NoTimeError:
        return False
    return True


def by_building(table: Table, target: str, rater: Rater) -> Question:
    """The rater holds the settings. Its rules on ids, repeats and leaks apply."""
    settings, cells, error = rater.settings, table.cells, "mean absolute error"
    if holds_grades(cells[target]):
        settings, error = replace(settings, label=target), "classes off"
    else:
        settings = replace(settings, label="", rating=target, better="low")
        if NumberReader(replace(table, notes=[]), settings.decimal).read(target) is None:
            codes, texts = encode(cells[target])
            kinds, distinct = pd.factorize(np.array([level_key(text) for text in texts], object))
            if len(distinct) > _MOST_CLASSES:
                raise CasecastError(
                    f"{target!r} holds {len(distinct):,} texts; "
                    f"give numbers, or up to {_MOST_CLASSES} classes."
                )
            table, error = (
                replace(table, cells=cells.assign(**{target: np.append(kinds, np.nan)[codes]})),
                "share wrong by class",
            )
    register = read_register(table, settings, settings.wanted(cells.columns))
    traits = Traits(register, informative(register), settings)
    stop_on_leaks(register, traits, settings.trust)
    y = register.grades.astype(float) if register.label else register.ratings
    folds = fold_numbers(groups(register, traits), 10, settings.seed)
    parts = [folds % 8 // 3 == part for part in range(3)] if len(y) < _LEARNED else [folds < 3]
    seen = folds < 8
    notes = [
        Note(
            "split",
            1,
            "Each row is a building, and none is on both sides of a split; --split time changes that.",
        )
    ]
    return Question(
        traits.of_register(),
        y.astype(int) if error == "share wrong by class" else y,
        traits.names,
        traits.nominal,
        error,
        [_sampled(seen & ~part, seen & part, settings.seed) for part in parts],
        _sampled(seen, ~seen, settings.seed, 10),
        notes + register.notes + [note for column in traits.columns for note in column.notes],
    )


def by_time(
    table: Table,
    target: str,
    rater: Rater,
    options: ReadingOptions,
    horizon: str | int | None,
    known: Sequence[str],
) -> Question:
    """With a horizon, every column but the `known` is taken from that long before the target."""
    readings = to_readings(table, Wanted([target]), options)
    wanted = rater.settings.wanted(readings.columns)
    names = [name for name in readings.columns if name != target and name in wanted]
    known = [find_name(name, names) for name in known]
    lag = Horizon.of(horizon, 0, readings.grid.step).steps if horizon else 0
    rows, answers, times = list[Any](), list[Any](), list[Any]()
    for number, track in enumerate(readings.tracks.values()):
        present = ~np.isnan(track.columns[target])
        positions = np.arange(track.start, track.stop)
        moments = pd.DatetimeIndex(readings.grid.wall(positions).astype("datetime64[s]"))
        lags = [(name, lag * (name not in known)) for name in names] + [(target, lag)] * bool(lag)
        columns = [track.window(name, track.start - steps, track.stop - steps) for name, steps in lags]
        columns += [moments.hour + moments.minute / 60, moments.day_of_week, np.full(len(positions), number)]
        rows.append(np.column_stack(columns)[present])
        answers.append(track.columns[target][present])
        times.append(positions[present])
    X, y, time = (np.concatenate(each) for each in (rows, answers, times))
    first, middle, last = np.quantile(time, [0.48, 0.64, 0.8])
    if not names or len(np.unique(time[time < first - lag])) < _FEWEST_TIMES / 2:
        raise CasecastError(
            f"There are {counted(len(y), 'reading')} and {counted(len(names), 'other column')}; "
            "give more, or a shorter --horizon."
        )
    message = (
        f"Columns are taken from {counted(lag, 'step')} before the target, "
        "beside its own value then and the calendar."
        if lag
        else "Columns are taken at the target's own time, beside the calendar; for forecasts, give --horizon."
    )
    seed = rater.settings.seed
    return Question(
        X,
        y,
        names,
        [place for place, name in enumerate(names) if name in readings.labels],
        "mean absolute error",
        [
            _sampled(time < start - lag, (start <= time) & (time < end - lag * (end == last)), seed, 0.6)
            for start, end in ((first, middle), (middle, last))
        ],
        _sampled(time < last - lag, time >= last, seed, 10),
        [Note("split", 1, f"Later rows test what earlier ones teach. {message}"), *readings.notes],
    )


def _sampled(learned: np.ndarray, tested: np.ndarray, seed: int, scale: float = 1) -> Split:
    first, second = (
        np.flatnonzero(rows)[some_rows(int(rows.sum()), int(scale * most), seed)]
        for rows, most in ((learned, _LEARNED), (tested, _TESTED))
    )
    if not (len(first) and len(second)):
        raise CasecastError(
            "There are too few distinct buildings or times to split; give more, or a shorter --horizon."
        )
    return first, second
