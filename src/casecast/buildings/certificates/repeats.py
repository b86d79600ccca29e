"""Rows that may be one building, and must share a side of every split."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from casecast.arrays import Ints
from casecast.buildings.certificates.register import Register
from casecast.buildings.certificates.traits import Traits

_COARSE = 20  # distinct values
_MOST_COLUMNS = 12
_STRANGERS = 0.05  # that a row may expect to share a fingerprint with by chance
_MOST_CERTIFICATES = 12  # of one building; more rows than this share a default or a design


def groups(register: Register, traits: Traits) -> Ints:
    """The rows with one address, alike in every column, or in a few fine ones that works left alone.

    Coarse columns alone make strangers alike too, and then tell nothing.
    """
    rows = pd.DataFrame(traits.of_register())
    numbers = rows.drop(columns=traits.nominal)
    firsts: list[Ints] = [np.arange(len(rows))]
    if register.buildings is not None:
        firsts.append(_first_alike(pd.DataFrame(register.buildings), len(rows)))
    if numbers.nunique().max() > _COARSE:
        firsts.append(_first_alike(rows, len(rows)))
        firsts += [_first_alike(numbers[columns], _MOST_CERTIFICATES) for columns in _fingerprints(numbers)]
    ends = np.tile(np.arange(len(rows)), len(firsts)), np.concatenate(firsts)
    links = coo_array((np.ones(len(ends[0]), bool), ends), shape=(len(rows), len(rows)))
    return np.asarray(connected_components(links, directed=False)[1])


def _fingerprints(numbers: pd.DataFrame) -> Iterator[list[int]]:
    """Several runs of the finest columns, since works may have changed a column of any one."""
    chances = numbers.apply(lambda column: (column.value_counts(True, dropna=False) ** 2).sum())
    finest = chances[chances < 1 / _COARSE].nsmallest(_MOST_COLUMNS)
    for first in range(len(finest)):
        strangers = len(numbers) * finest.iloc[first:].cumprod().to_numpy()
        if strangers[-1] < _STRANGERS:
            yield list(finest.index[first : first + 1 + (strangers >= _STRANGERS).sum()])


def _first_alike(rows: pd.DataFrame, most: int) -> Ints:
    """For each row, the first with the same values; or itself, if more than `most` have them."""
    hashes = pd.util.hash_pandas_object(rows, index=False)
    _, first, kinds, counts = np.unique(hashes, return_index=True, return_inverse=True, return_counts=True)
    return np.where(counts[kinds] <= most, first[kinds], np.arange(len(rows)))
