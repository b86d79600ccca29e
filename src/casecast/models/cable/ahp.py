"""Attribute weights from experts' comparisons in pairs, by Saaty's analytic hierarchy process."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from casecast.arrays import Floats
from casecast.errors import CasecastError
from casecast.notes import quoted

# Saaty's mean consistency index of random judgements, by the number of attributes from 3.
_RANDOM_INDEX = [0.58, 0.90, 1.12, 1.24, 1.32, 1.41, 1.45, 1.49, 1.51, 1.48, 1.56, 1.57, 1.59]
_CONSISTENT_BELOW = 0.1


@dataclass(frozen=True)
class ExpertWeights:
    weights: dict[Any, float]
    consistency_ratio: float  # of the experts' joint judgements


def ahp_weights(comparisons: Any) -> ExpertWeights:
    """Takes a square matrix, or a mapping from experts to matrices, which are joined by geometric mean.

    Entry (i, j) says how many times more attribute i matters than j, from 1/9 to 9. One of each pair
    of mirrored entries may be NaN. A DataFrame's labels name the attributes.
    """
    experts = comparisons if isinstance(comparisons, Mapping) else {"the expert": comparisons}
    if not len(comparisons):
        raise CasecastError("There are no comparisons; give at least one expert's.")
    tables = {str(expert): _as_table(matrix) for expert, matrix in experts.items()}
    names = list(dict.fromkeys(name for table in tables.values() for name in [*table.columns, *table.index]))
    matrices = {
        expert: _completed(table.reindex(index=names, columns=names), expert)
        for expert, table in tables.items()
    }
    for expert, matrix in matrices.items():
        _check_consistent(matrix, names, expert)
    joint = np.exp(np.mean(np.log(list(matrices.values())), axis=0))
    return ExpertWeights(
        dict(zip(names, _priorities(joint).tolist(), strict=True)), _consistency_ratio(joint)
    )


def _as_table(matrix: Any) -> pd.DataFrame:
    try:
        table = pd.DataFrame(matrix, dtype=float)
    except (ValueError, TypeError) as error:
        raise CasecastError(
            "Give a square matrix of numbers, or a mapping from experts to such matrices."
        ) from error
    unlabelled = isinstance(table.index, pd.RangeIndex) and len(table) == table.shape[1]
    return table.set_axis(table.columns) if unlabelled else table


def _completed(table: pd.DataFrame, expert: str) -> Floats:
    def refuse(among: Any, fault: str) -> None:
        if among.any():
            row, column = np.argwhere(among)[0]
            raise CasecastError(
                f"In the comparisons of {expert}, {quoted(table.index[[row, column]])} {fault}."
            )

    matrix = table.to_numpy(copy=True)
    refuse((matrix < 0.105) | (matrix > 9), "are off Saaty's scale; give a value from 1/9 to 9")
    np.fill_diagonal(matrix, np.nan_to_num(matrix.diagonal(), nan=1))
    matrix = np.where(np.isnan(matrix), 1 / matrix.T, matrix)
    refuse(np.isnan(matrix), "are not compared; compare every pair")
    # People type 0.33 for a third.
    refuse(
        np.abs(matrix * matrix.T - 1) > 0.06, "contradict their mirror entry; make one the other's inverse"
    )
    return np.asarray(np.where(matrix >= 1, matrix, 1 / matrix.T))


def _priorities(matrix: Floats) -> Floats:
    return np.asarray((matrix / matrix.sum(axis=0)).mean(axis=1))


def _consistency_ratio(matrix: Floats) -> float:
    if (count := len(matrix)) < 3:
        return 0.0
    weights = _priorities(matrix)
    index = ((matrix @ weights / weights).mean() - count) / (count - 1)
    return max(float(index), 0) / _RANDOM_INDEX[min(count - 3, len(_RANDOM_INDEX) - 1)]


def _check_consistent(matrix: Floats, names: list[Any], expert: str) -> None:
    if (ratio := _consistency_ratio(matrix)) < _CONSISTENT_BELOW:
        return
    logs = np.log(matrix)
    # What the judgements through each third attribute imply for a pair.
    implied = (logs.sum(axis=1)[:, None] + logs.sum(axis=0) - 2 * logs) / (len(matrix) - 2)
    pairs = sorted(
        zip(*np.triu_indices(len(matrix), 1), strict=True), key=lambda pair: -abs((logs - implied)[pair])
    )
    worst = "; ".join(
        f"{names[i]!r} against {names[j]!r} is {matrix[i, j]:.2g} "
        f"where the others imply {np.exp(implied[i, j]):.2g}"
        for i, j in pairs[:3]
    )
    raise CasecastError(
        f"The comparisons of {expert} are inconsistent (ratio {ratio:.2f}, limit 0.1); "
        f"revise these first: {worst}."
    )
