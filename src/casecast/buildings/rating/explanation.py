"""Why a building got its estimate: the certificates most like it, and what sets it apart."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from casecast.arrays import Floats
from casecast.buildings.certificates.grades import LETTERS
from casecast.buildings.certificates.register import Register
from casecast.buildings.rating.model import Model

_TRIED_COLUMNS = 15


@dataclass(frozen=True)
class Explanation:
    """Both tables have several rows for each building, under its index.

    A driver's `classes` is how much worse the building's mean class is than it would be with the register's
    `typical` value in that column alone; `rating_effect` is the same in the rating's unit.
    """

    similar: pd.DataFrame
    drivers: pd.DataFrame


def explain(register: Register, model: Model, matrix: Floats, index: pd.Index, count: int) -> Explanation:
    return Explanation(
        _similar(register, model, matrix, index, count), _drivers(register, model, matrix, index, count)
    )


def _similar(register: Register, model: Model, matrix: Floats, index: pd.Index, count: int) -> pd.DataFrame:
    likeness = model.likeness(len(register))
    found = likeness.nearest(matrix, count)
    cases = found.cases.ravel()
    answers = {
        "certificate": [register.name(case) for case in cases.tolist()],
        "similarity": found.similarity.ravel().clip(max=1),
        "label": LETTERS[register.grades[cases]] if register.label else None,
        "rating": register.ratings[cases],
    }
    traits = {
        column.name: [column.shown(value) for value in column.values[cases]]
        if column.levels
        else column.values[cases]
        for column in (model.traits.columns[place] for place in likeness.places)
    }
    return pd.DataFrame(answers | traits | answers, index.repeat(found.cases.shape[1]))


def _drivers(register: Register, model: Model, matrix: Floats, index: pd.Index, count: int) -> pd.DataFrame:
    actual, parts = model.estimate(matrix), []
    for place in np.argsort(-model.weights, kind="stable")[:_TRIED_COLUMNS]:
        column, changed = model.traits.columns[place], matrix.copy()
        known = pd.Series(column.values).dropna()
        typical = known.mode().iloc[0] if column.levels else known.quantile(0.5, interpolation="lower")
        changed[:, place] = typical
        other, scale = model.estimate(changed), model.scale
        part = {
            "column": column.name,
            "value": [column.shown(value) for value in matrix[:, place]],
            "typical": column.shown(typical),
            "classes": actual.mean_grade - other.mean_grade if register.label else np.nan,
            "rating_effect": scale.ratings(actual.score) - scale.ratings(other.score) if scale else np.nan,
        }
        parts.append(pd.DataFrame(part))
    drivers = pd.concat(parts).sort_values(
        "rating_effect" if model.scale else "classes", key=abs, ascending=False, kind="stable"
    )
    drivers = drivers.groupby(level=0).head(count).sort_index(kind="stable")
    return drivers.set_axis(index[drivers.index])
