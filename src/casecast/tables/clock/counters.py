"""Running meter totals, turned into the use in each interval."""

import numpy as np

from casecast.arrays import Bools, Floats, Ints
from casecast.errors import CasecastError
from casecast.tables.spans import DAY, HOUR, Span

_LONGEST_BRIDGE = 6 * HOUR


def is_counter(values: Floats, step: Span, name: str) -> bool:
    """`values` are in time order. Rain and holiday flags rarely fall either, so only changes count."""
    above = values if (is_above := values > 0).all() else values[is_above]
    rises, falls = np.count_nonzero(above[1:] > above[:-1]), np.count_nonzero(above[1:] < above[:-1])
    if rises < 5 or rises <= 0.9 * (rises + falls) or (values < 0).any():
        return False
    if np.count_nonzero(values == 0) > 0.5 * len(values):
        return False
    if len(values) >= 168 and step.mean_seconds < DAY and rises >= 20 and rises >= 0.99 * (rises + falls):
        return True
    raise CasecastError(
        f"{name} nearly always rises, as a meter's running total does; "
        "give --counter to read the use between readings, or --no-counter to read it as it is."
    )


def use_between(instants: Ints, totals: Floats, edges: Ints, step: Span) -> tuple[Floats, Ints]:
    """The use between each pair of `edges`, and the instant of the reading that settled it.

    Use over a short gap is spread evenly. Over a long gap or a change of meter it is missing.
    """
    present = ~np.isnan(totals)
    instants, totals = instants[present], totals[present]
    sound = ~_dropouts(totals)
    instants, totals = instants[sound], totals[sound]
    if len(totals) < 2:
        return np.full(len(edges) - 1, np.nan), edges[1:]
    longest = max(_LONGEST_BRIDGE, 1.5 * step.mean_seconds)
    rises = np.diff(totals)
    # A count that often starts again from zero, as a daily one does, has used just what it shows.
    restarts = (rises < 0) & (totals[1:] <= np.quantile(np.maximum(rises, 0), 0.99))
    restarts &= restarts.sum() >= 3
    unknown = ((rises < 0) & ~restarts) | ((np.diff(instants) > longest) & (rises != 0))
    totals = totals + np.concatenate([[0], np.cumsum(restarts * totals[:-1])])
    unknown_so_far = np.interp(edges, instants, np.concatenate([[0], np.cumsum(unknown)]))
    at_edges = np.interp(edges, instants, totals, left=np.nan, right=np.nan)
    # Totals have many digits before the mark, so their differences carry rounding noise.
    use = np.round(np.diff(at_edges), 13 - int(np.log10(max(np.abs(totals).max(), 1))))
    settled = instants[np.minimum(np.searchsorted(instants, edges[1:]), len(instants) - 1)]
    return np.where(np.diff(unknown_so_far) > 0, np.nan, use), settled


def _dropouts(totals: Floats) -> Bools:
    """Lone readings out of line with both neighbours, and low spells after which the count jumps back."""
    dropped = np.zeros(len(totals), bool)
    before, here, after = totals[:-2], totals[1:-1], totals[2:]
    dropped[1:-1] = (before <= after) & ((here < before) | (here > after))
    for last in np.flatnonzero(totals[1:] < totals[:-1] / 2):
        ahead = totals[last + 1 : last + 2000]
        spell = int((ahead >= totals[last] / 2).argmax())
        if spell and ahead[spell] >= totals[last] > 0:
            dropped[last + 1 : last + 1 + spell] = True
            dropped[last + 1 + spell] = False
    return dropped
