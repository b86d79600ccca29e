"""Folds that keep a group's rows together."""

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
