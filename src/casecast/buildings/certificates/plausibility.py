"""Values that are slips or stand for a blank, judged by the register's."""

import numpy as np

from casecast.arrays import Bools, Floats, Ints, inner_extent
from casecast.buildings.certificates.grades import LETTERS

_BLANK_CODES = 0, -1
_LEAST_SLIP = 10
_HIGHEST_FRACTION, _LOWEST_PERCENT = 7, 15  # of efficiencies; a heat pump's is several hundred percent


def ceiling(values: Floats) -> float:
    """Beyond it, a value has more likely lost its decimal mark. A mixed stock has a long tail of its own."""
    if not len(ordered := np.sort(values[values > 0])):
        return np.inf
    high = inner_extent(ordered, few=3, one_in=1000)[1]
    return high * max(_LEAST_SLIP, float((high / np.median(ordered)) ** 1.5))


def stands_for_blank(ratings: Floats, grades: Ints, worse: int) -> Bools:
    """A 0 or -1, unless the label is at the end of the scale where the lowest ratings belong."""
    lowest = 0 if worse > 0 else len(LETTERS) - 1
    return np.asarray(np.isin(ratings, _BLANK_CODES) & (grades != lowest))


def efficiencies_like(values: Floats, certified: Floats) -> Floats:
    """A spreadsheet's cell that shows 78% holds 0.78. In the form that nearly all certificates have."""
    low, high = np.quantile(certified[certified > 0], [0.02, 0.98]) if (certified > 0).any() else (0, np.inf)
    if low >= _LOWEST_PERCENT:
        return np.where((values > 0) & (values <= _HIGHEST_FRACTION), values * 100, values)
    return np.where((values >= _LOWEST_PERCENT) & (high <= _HIGHEST_FRACTION), values / 100, values)
