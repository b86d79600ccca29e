"""The words and codes with which files say that a value is missing."""

import numpy as np

from casecast.arrays import Bools, Floats

MISSING_WORDS = frozenset(
    "-|--|---|–|—|.|..|?|*|x|na|n/a|n.a.|#n/a|#na|nd|n.d.|n/d|n/e|nan|null|none|nil|missing|invalid|no data|"
    "no data!|nodata|nodata!|not available|#value!|#div/0!|#ref!|#num!".split("|")
)
MISSING_CODES = np.array(
    [
        *(
            -99999,
            -32768,
            -32767,
            -9999.9,
            -9999,
            -8888,
            -7999,
            -6999,
            -999.99,
            -999.9,
            -999,
            -200,
            -99.9,
            -99,
        ),
        *(999, 999.9, 7999, 9999, 9999.9, 32767, 65535, 99999),
    ]
)


def missing_codes(values: Floats) -> Bools:
    """A listed code is missing only if it lies far outside the other values: pressure is often 999."""
    low, high = np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)
    found = [code for code in MISSING_CODES if low <= code <= high and (values == code).any()]
    if not found:
        return np.zeros(len(values), bool)
    places = np.flatnonzero(np.isfinite(values) & ~np.isin(values, found))
    others = values[places]

    def is_missing(code: float) -> bool:
        if not len(others):
            return code < 0
        # Later values count only if several lie near the code, so that wild ones cannot change the past.
        so_far = others[: max(np.searchsorted(places, (values == code).argmax()), 48)]
        outside = max(so_far.min() - code, code - so_far.max()) > abs(code) / 2
        return bool(outside and np.count_nonzero(np.abs(others - code) <= abs(code) / 2) < 3)

    return np.isin(values, [code for code in found if is_missing(code)])
