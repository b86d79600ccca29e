"""From estimates to an order of urgency."""

import numpy as np
import pandas as pd

from casecast.arrays import Floats, Ints
from casecast.buildings.certificates.grades import LETTERS, F
from casecast.buildings.certificates.register import Register
from casecast.buildings.rating.model import COVERAGE, Estimates, Model

THRESHOLDS = (0.16, 0.26)  # the shares of the stock that the EU's buildings directive would have renovated
_LEVELS = (np.arange(40) + 0.5) / 40


def ranked(register: Register, model: Model, matrix: Floats, estimates: Estimates) -> pd.DataFrame:
    labelled, chances, nothing = bool(register.label), estimates.chances, np.full(len(matrix), np.nan)
    shown = chances if labelled else chances * np.nan
    letters = np.array(LETTERS.tolist() if labelled else [None] * len(LETTERS), object)
    best, worst = model.label_range(chances)
    priority = places(urgency(register, estimates))
    lines = np.ceil(np.round(np.array(THRESHOLDS) * len(matrix), 6))
    ends = np.array([(1 - COVERAGE) / 2, (1 + COVERAGE) / 2])
    rating, (low, high), excess = nothing, (nothing, nothing), nothing
    if model.scale:
        rating = model.scale.possible(estimates.score)
        low, high = np.sort(model.scale.possible(estimates.score + model.errors(ends, matrix)), axis=0)
        if register.worse > 0:
            typical, scale = np.nanmedian(register.ratings), model.scale
            above = sum(
                (scale.ratings(estimates.score + each) - typical).clip(0)
                for each in model.errors(_LEVELS, matrix)
            )
            excess = model.units.sizes(model.traits, matrix) * above / len(_LEVELS)
    doubt = np.mean([_chance_of_crossing(chances, priority, line) for line in lines], axis=0)
    return pd.DataFrame(
        {
            "label": letters[model.labels(chances)],
            **{f"p_{letter}": column for letter, column in zip(LETTERS, shown.T, strict=True)},
            "label_best": letters[best],
            "label_worst": letters[worst],
            "rating": rating,
            "rating_low": low,
            "rating_high": high,
            "chance_f_or_g": shown[:, F:].sum(axis=1),
            "priority": priority,
            "excess_energy": excess,
            "priority_by_energy": pd.Series(places([excess]), dtype="Int64").mask(np.isnan(excess)),
            **{
                f"in_worst_{share:.0%}"[:-1]: priority <= line
                for share, line in zip(THRESHOLDS, lines, strict=True)
            },
            "visit_value": doubt,
        }
    )


def urgency(register: Register, estimates: Estimates) -> list[Floats]:
    """Keys that rise with urgency, the weightiest first. Chances under a thousandth are all alike."""
    if not register.label:
        return [estimates.score]
    return [estimates.chances[:, F:].sum(axis=1).clip(1e-3), estimates.mean_grade]


def places(keys: list[Floats]) -> Ints:
    """1 for the highest."""
    return np.asarray(np.argsort(np.lexsort([-key for key in keys[::-1]]), kind="stable") + 1)


def _chance_of_crossing(chances: Floats, priority: Ints, line: float) -> Floats:
    """That a survey would show the building to lie on the other side of the line.

    The line falls within some class, and that class's buildings are taken to be spread evenly about it.
    """
    expected = chances.sum(axis=0)
    worse = expected[::-1].cumsum()[::-1] - expected
    beyond = chances @ ((line - worse) / expected.clip(1e-12)).clip(0, 1)
    return np.asarray(np.where(priority <= line, 1 - beyond, beyond).clip(0, 1))
