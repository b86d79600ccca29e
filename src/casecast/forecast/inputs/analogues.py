"""The routine as the recent days most like the present show it.

A building changes between a few ways of running, such as term and vacation. A day counts the more, the more
its eve was like the last cycle and it was itself like the last day of its kind.
"""

import numpy as np

from casecast.arrays import Bools, Floats
from casecast.forecast.horizon import Horizon
from casecast.forecast.inputs.routine import Routine

# How sharply weight falls with each distance, which is in units of its mean over the days.
_WHOLE_EVE, _END_OF_EVE, _LAST_OF_KIND = 1.0, 0.5, 0.5
_AGE_POWER = 0.9


class Analogues:
    """Arrays of (case, lead). `recent` is the last cycle's readings, without gaps."""

    def __init__(self, routine: Routine, recent: Floats, horizon: Horizon) -> None:
        cycle, before, ahead = horizon.cycle, np.s_[:, : horizon.cycle], np.s_[:, horizon.cycle :]
        values, usable, kinship = routine.values[ahead], routine.usable[ahead], routine.kinship[ahead]
        seen = routine.usable[before]
        gaps = (recent[..., None].astype(np.float32) - routine.values[before]) * seen
        hours_seen, end = seen.sum(axis=1, dtype=np.float32), gaps[:, -max(cycle // 8, 1) :].mean(axis=1)
        shares = routine.weights(kinship.sum(axis=1) * routine.fading(10))
        unlike_eve = _WHOLE_EVE * _relative(
            np.abs(gaps).sum(axis=1) / np.maximum(hours_seen, 1), hours_seen > cycle // 2, shares
        ) + _END_OF_EVE * _relative(np.abs(end), seen[:, -1], shares)

        newest = (usable & routine.same_kind[ahead]).argmax(axis=-1)[..., None]
        apart = (np.abs(values - np.take_along_axis(values, newest, -1)) * usable).sum(axis=1)
        apart /= np.maximum(usable.sum(axis=1, dtype=np.float32), 1)
        # The last day of the kind is at no distance from itself, which should not give it all the weight.
        apart = np.where(apart == 0, 0.5 * (apart * shares).sum(axis=1, keepdims=True), apart)
        unlike_day = _LAST_OF_KIND * _relative(apart, usable.any(axis=1), shares)

        # From a lead some cycles ahead, an earlier day's eve lies as many cycles further back.
        eves = np.minimum(routine.back[cycle:] - 1, len(routine.age) - 1)[
            : 1 if horizon.overlap == 1 else None
        ]
        weights = routine.weights(
            kinship * np.exp(-unlike_eve[:, eves] - unlike_day[:, None]) * (routine.age + 1) ** -_AGE_POWER
        )

        def weighted(by_day: Floats) -> Floats:
            return np.asarray(np.vecdot(weights, by_day))

        self.mean = routine.mean(weights, ahead[1])
        self.scatter = weighted(np.abs(values - self.mean[..., None]))
        # How far the last cycle lay above those days' eves: at its last step, at its end, and in all.
        self.shifts = [weighted(each[:, eves]) for each in (gaps[:, -1], end, gaps.mean(axis=1))]
        same_time = np.arange(horizon.gap, horizon.reach)[:, None] % cycle
        self.same_time_shift = weighted(gaps[:, same_time, eves])
        self.more_rest = weighted(routine.more_rest[ahead])
        self._horizon = horizon

    def carried_over(self) -> Floats:
        """The mean, moved by the share of the shifts that tends to last. Members correct this."""
        horizon, (last, end, whole) = self._horizon, self.shifts
        leads = np.arange(horizon.gap, horizon.reach, dtype=np.float32)
        moved = self.mean + 0.6 * last * np.exp(-leads / (3 * horizon.hour))
        if horizon.cycle > 1:
            moved += (0.15 * end + 0.3 * whole) / (1 + leads // horizon.cycle)
        return np.asarray(moved)


def _relative(distances: Floats, known: Bools, shares: Floats) -> Floats:
    shares = shares * known
    mean = np.vecdot(distances, shares) / (shares.sum(axis=1) + 1e-30) + 1e-6
    return np.asarray(np.where(known, np.minimum(distances / mean[:, None], 8), 1.5))
