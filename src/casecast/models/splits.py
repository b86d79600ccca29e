"""Folds that keep a group's rows together, and rows that would be tested on their own copies."""

from typing import Any

import numpy as np
import pandas as pd

from casecast.arrays import Ints


def fold_numbers(groups: Any, folds: int, seed: int | None) -> Ints:
    """Deal the groups out at random. There are fewer folds only when there are fewer groups."""
    numbers, distinct = pd.factorize(np.asarray(groups), use_na_sentinel=False)
    return np.asarray(np.random.default_rng(seed).permutation(len(distinct))[numbers] % folds)


def some_rows(count: int, most: int, seed: int | None = 0) -> Ints:
    """All the rows, or `most` of them drawn at random, in order."""
    return np.sort(np.random.default_rng(seed).choice(count, min(count, most), replace=False))


def are_copies(same_inputs: int, same_in_all: int, rows: int) -> bool:
    """Of the twins found for so many `rows`, as after a join or a resampling.

    Coarse inputs make twins too, but then their outcomes differ, or each row has very many.
    """
    return 0 < 0.9 * same_inputs <= same_in_all <= 4 * rows
