"""Columns that give the answer away. A model that leans on one looks perfect, and knows nothing."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from casecast.arrays import Floats, Ints, rank_correlation
from casecast.buildings.certificates.columns import Column
from casecast.buildings.certificates.grades import LETTERS
from casecast.buildings.certificates.headers import ELEMENTS, RESULT, is_area, says
from casecast.buildings.certificates.register import Register
from casecast.buildings.certificates.traits import Traits
from casecast.errors import CasecastError
from casecast.models.splits import some_rows
from casecast.tables.table import find_name

_LIMIT = 0.9  # the year of construction, the strongest honest column in real registers, reaches 0.8
_LIMIT_FOR_RESULTS = 0.75  # for columns named like results, of which several together give it away
_LIMIT_FOR_LABELS = 0.5  # the same certificate's other letters, such as for emissions
_TELLING = 0.2
_SAMPLE, _FEWEST_ROWS, _MOST_AREAS = 3000, 25, 3


def stop_on_leaks(register: Register, traits: Traits, trust: Collection[str]) -> None:
    trusted = {find_name(name, register.columns) for name in trust}
    rows = some_rows(len(register), _SAMPLE)
    matrix, grades = traits.of_register()[rows], register.grades[rows]

    def closeness(values: Floats) -> float:
        return max(abs(rank_correlation(values, answer)) for answer in (grades, register.ratings[rows]))

    areas = _divisors(traits, matrix)
    physical = [place for role, place in traits.roles.items() if role != "efficiency"]
    leaks, results = {}, {}
    for place, column in enumerate(traits.columns):
        if column.name in trusted or place in physical or traits.signs[place] > 0:
            continue
        values = matrix[:, place]
        limit = _limit(column)
        if np.isfinite(values).sum() < max(_FEWEST_ROWS, len(rows) / 20):
            continue
        if _restates(values, grades):
            leaks[column.name] = "follows from it"
        elif (strength := closeness(_ranked(values, grades, column.levels))) > limit:
            leaks[column.name] = f"rank correlation {strength:.2f}"
        elif column.levels is None and len(np.unique(values)) > _FEWEST_ROWS:
            for name, size in areas.items():
                if (strength := closeness(values / size)) > limit:
                    leaks[column.name] = f"divided by {name}, rank correlation {strength:.2f}"
                    break
        if column.levels is None and column.name not in leaks and _is_of_the_whole(column.name):
            results[column.name] = values
    for size in [np.ones(len(rows)), *areas.values()]:
        parts = {name: each / size for name, each in results.items() if closeness(each / size) > _TELLING}
        strength = closeness(_blend(list(parts.values()), grades)) if len(parts) > 1 else 0
        if strength > _LIMIT_FOR_RESULTS:
            leaks |= dict.fromkeys(parts, f"with others, rank correlation {strength:.2f}")
            break
    if leaks:
        listed = ", ".join(f"{name!r} ({why})" for name, why in leaks.items())
        raise CasecastError(
            f"The {'label' if register.label else 'rating'} is given away by {listed}; "
            f"leave {'it' if len(leaks) == 1 else 'them'} out with --ignore, "
            "or use --trust for what is truly known without a certificate."
        )


def _limit(column: Column) -> float:
    if column.levels is None:
        return _LIMIT_FOR_RESULTS if says(column.name, RESULT) else _LIMIT
    is_label = _is_of_the_whole(column.name) and {level.upper() for level in column.levels} <= set(LETTERS)
    return _LIMIT_FOR_LABELS if is_label else _LIMIT


def _is_of_the_whole(name: str) -> bool:
    """A result for the building, as against a window's own rating."""
    return says(name, RESULT) and not is_area(name) and not says(name, "|".join(ELEMENTS.values()))


def _blend(parts: list[Floats], grades: Ints) -> Floats:
    """Their sum, weighted to follow the grades, as each fuel's use is a part of the whole."""
    table = pd.DataFrame(np.column_stack(parts))
    table = table.clip(table.quantile(0.03), table.quantile(0.97), axis=1)
    standard = ((table - table.mean()) / table.std()).fillna(0).to_numpy()
    return np.asarray(standard @ np.linalg.lstsq(standard, grades - grades.mean())[0])


def _divisors(traits: Traits, matrix: Floats) -> dict[str, Floats]:
    """The largest areas; or, if no header says which those are, whatever could be one."""
    sizes = {
        repr(each.name): matrix[:, place]
        for place, each in enumerate(traits.columns)
        if is_area(each.name) and not each.levels
    }
    if not sizes:
        numbers = (
            (each.name, matrix[:, place]) for place, each in enumerate(traits.columns) if not each.levels
        )
        likely = [(repr(name), values) for name, values in numbers if not (values <= 0).any()]
        return dict([each for each in likely if len(np.unique(each[1])) > _FEWEST_ROWS][:20])
    largest = dict(sorted(sizes.items(), key=lambda pair: -np.nansum(pair[1]))[:_MOST_AREAS])
    return largest if (area := traits.area(matrix)) is None else {"the reference area": area} | largest


def _ranked(values: Floats, grades: Ints, levels: list[str] | None) -> Floats:
    """A level stands for its mean grade, unless it is so rare that it would fit any."""
    if levels is None:
        return values
    groups = pd.Series(grades).groupby(values)
    sizes = groups.transform("size").to_numpy(float)
    return np.asarray(
        np.where(sizes >= 5, groups.transform("mean").to_numpy(float), grades.mean() + 0 * sizes)
    )


def _restates(values: Floats, grades: Ints) -> bool:
    """A flag such as "below C" has too few values for a high correlation, but the label fixes it."""
    known = np.isfinite(values)
    kinds, codes = np.unique(values[known], return_inverse=True)
    if not 2 <= len(kinds) <= 7:
        return False
    counts = np.bincount(grades[known] * len(kinds) + codes, minlength=7 * len(kinds)).reshape(7, -1)
    minority, exceptions = known.sum() - counts.sum(axis=0).max(), known.sum() - counts.max(axis=1).sum()
    return bool(minority >= _FEWEST_ROWS and exceptions <= 0.02 * minority)
