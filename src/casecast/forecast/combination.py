"""The one combiner of forecasts: fixed weights, or IOWHA ordered by recent accuracy.

Forecasts are (row, end, point, voter), and actual values (row, end, point). An interval has two
ends and anything else one; a row's points are the leads of one forecast.
"""

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import nnls

from casecast.arrays import Floats, Ints, faded, knot_shares, present_mean
from casecast.models.iowha import iowha, search_weights

FIXED, IOWHA = "fixed", "iowha"
_RECENT_HALF_LIFE = 3  # rows
# The first leads favour other voters than the last, so each stage's weights are averaged with the whole's.
# These are the stages' middles and borders, in shares of a row's points.
_STAGES, _BORDERS, _FEWEST_POINTS = np.array([1 / 12, 1 / 3, 3 / 4]), (1 / 6, 1 / 2), 12
_MOST_ROUNDS, _SETTLED = 10, 0.01
_PULL = 3  # toward the favoured weights, in rows


class Combiner:
    """With no `rule`, it follows whichever has done better on rows that it had not yet learned.

    The last `reserves` voters get weight only while they beat all the others. The fixed weights forget
    with a `half_life`, in rows that do not overlap.
    Until rows show otherwise, they follow each voter's `favour`.
    """

    def __init__(
        self,
        voters: int,
        window: int,
        rule: str | None = None,
        preference: float = 0.5,
        reserves: int = 0,
        overlap: int = 1,
        half_life: float = np.inf,
        favour: Floats | None = None,
    ) -> None:
        self.window, self.preference, self.reserves, self.overlap = window, preference, reserves, overlap
        self.half_life, self.favour = half_life, np.ones(voters) if favour is None else favour
        self.is_free, self.rule = rule is None, rule or FIXED
        is_member = np.arange(voters) < voters - reserves
        self.weights: Floats = self.favour * is_member / self.favour[is_member].sum()
        self.rank_weights: Floats = is_member / is_member.sum()
        self.by_stage: Floats = np.tile(self.weights, (len(_STAGES), 1))
        self.extent = 0.0, 0.0
        self.rows: list[Floats] = []
        self.unsearched = 0

    def combine(
        self, forecasts: Floats, accuracy: Floats, rule: str | None = None, places: Floats | None = None
    ) -> Floats:
        """`accuracy` (row, end, voter) orders the voters for IOWHA.

        `places` say where the points lie among those learned, from 0 to 1, if they are not the same points.
        """
        if (rule or self.rule) == FIXED or self.extent[0] == self.extent[1]:
            places = np.arange(forecasts.shape[2]) / forecasts.shape[2] if places is None else places
            return np.asarray(np.einsum("repv,pv->rep", forecasts, self._weights_at(places)))
        zero = self._zero(forecasts.min(axis=-1, keepdims=True))
        order = np.broadcast_to(accuracy[:, :, None], forecasts.shape)
        return np.asarray(iowha(forecasts - zero, order, self.rank_weights) + zero[..., 0])

    def shares(self, accuracy: Floats, places: Floats) -> Floats:
        """Each voter's mean weight over these places of a forecast whose voters have this accuracy."""
        return (
            self._weights_at(places).mean(axis=0)
            if self.rule == FIXED
            else self.rank_weights[(-accuracy).argsort(kind="stable").argsort()]
        )

    def gain_from(self, voter: int) -> float:
        """The share by which the fixed weights' error on the kept rows would grow without this voter."""
        others = np.where(np.arange(len(self.weights)) == voter, 0, self.weights)
        if not self.rows or not others.any():
            return np.inf
        forecasts, actual = self.rows[:2]
        both = forecasts @ np.column_stack([self.weights, others / others.sum()])
        with_it, without = np.nansum(np.abs(both - actual[..., None]), axis=(0, 1, 2)) + 1e-9
        return float(without / with_it - 1)

    def learn(self, forecasts: Floats, actual: Floats, accuracy: Floats) -> None:
        scored = ~np.isnan(present_mean(actual, axis=2).sum(axis=1))
        if not scored.any() or len(self.weights) == 1:
            return
        new = [forecasts[scored], actual[scored], accuracy[scored]]
        errors = [np.abs(self.combine(new[0], new[2], rule) - new[1]) for rule in (FIXED, IOWHA)]
        new.append(present_mean(np.stack(errors, axis=-1), axis=(1, 2)))
        self.rows = (
            [np.concatenate(pair)[-self.window :] for pair in zip(self.rows, new, strict=True)]
            if self.rows
            else new
        )
        forecasts, actual, accuracy, losses = self.rows
        self.extent = float(np.nanmin(actual)), float(np.nanmax(actual))
        self._fit_fixed(forecasts - actual[..., None])
        # The search is the dearest step, and is repeated less often while its rule is not in use.
        self.unsearched += len(new[0])
        if self.extent[0] < self.extent[1] and (self.rule == IOWHA or 3 * self.unsearched > len(actual)):
            self.unsearched = 0
            self._fit_ranks(np.where(np.isnan(actual)[..., None], np.nan, forecasts), actual, accuracy)
        if self.is_free:
            gains = losses[:, 0] - losses[:, 1]
            beyond_luck = max(luck(gains, self.overlap), 0.02 * float(losses[:, 0].sum()))
            self.rule = IOWHA if gains.sum() > beyond_luck else FIXED

    def _weights_at(self, places: Floats) -> Floats:
        return np.asarray(knot_shares(places, _STAGES) @ self.by_stage)

    def _zero(self, lowest: Floats | np.floating) -> Floats:
        """Reciprocals need a positive scale. This one is set by the data, so that °C, °F and K agree."""
        low, high = self.extent
        return np.asarray(np.minimum(low, lowest) - (high - low))

    def _fit_fixed(self, errors: Floats) -> None:
        rows, _, points, voters = errors.shape
        errors = np.ascontiguousarray(np.moveaxis(errors, -1, 0))  # NumPy is slow along a short last axis
        sizes, members = present_mean(np.abs(errors), axis=(1, 2, 3)), voters - self.reserves
        independent = rows / self.overlap
        admitted = (np.arange(voters) < members) | (sizes < 0.97 * sizes[:members].min())
        if admitted[members:].any():
            # Of a load that is mostly off, the last reading is mostly right, and after a burst wildly wrong.
            squares = present_mean(errors**2, axis=(1, 2, 3))
            admitted[members:] &= squares[members:] < squares[:members].min()
        errors, favour = errors[admitted], self.favour[admitted]

        def fitted(part: Floats, start: Floats) -> Floats:
            weights, flat = np.zeros(voters), part.reshape(len(part), -1)
            weights[admitted] = least_error_weights(
                flat, independent, self.half_life, start[admitted], favour
            )
            return weights

        self.weights = fitted(errors, self.weights)
        self.by_stage = np.tile(self.weights, (len(_STAGES), 1))
        if points >= _FEWEST_POINTS:
            parts = np.split(errors, [round(points * border) for border in _BORDERS], axis=-1)
            self.by_stage = (self.by_stage + [fitted(part, self.weights) for part in parts]) / 2

    def _fit_ranks(self, forecasts: Floats, actual: Floats, accuracy: Floats) -> None:
        forecasts, actual = present_mean(forecasts, axis=2), present_mean(actual, axis=2)
        zero, unit = self._zero(forecasts.min()), self.extent[1] - self.extent[0]
        self.rank_weights = search_weights(
            (actual - zero) / unit, (forecasts - zero) / unit, accuracy, self.preference, descending=True
        )


def luck(gains: Floats, overlap: int) -> float:
    """Two standard errors of the sum of one forecast's gains over another, case by case."""
    return float(2 * np.linalg.norm(gains) * overlap**0.5)


def recent_accuracy(errors: Floats, known_at: Ints, origins: Ints) -> Floats:
    """For each origin, minus a fading mean of the errors (row, end, point, voter) known by then."""
    (means,) = faded(np.nan_to_num(present_mean(np.abs(errors), axis=2)), _RECENT_HALF_LIFE)
    return np.asarray(-means[np.searchsorted(known_at, origins, side="right")])


def least_error_weights(
    errors: Floats,
    independent_rows: float,
    half_life: float = np.inf,
    start: Floats | None = None,
    favour: Floats | float = 1,
) -> Floats:
    """Non-negative weights that sum to 1 and minimise absolute error; `errors` is (voter, row).

    The fewer `independent_rows` there are, the more they are pulled into proportion with `favour`.
    A `start` near the answer saves time.
    """
    voters, rows = errors.shape
    complete = ~np.isnan(errors.sum(axis=0))
    fading = np.exp2(np.linspace(-independent_rows / half_life, 0, rows))[complete]
    errors = errors.compress(complete, axis=1)
    weights: Floats = np.full(voters, 1 / voters)
    if start is not None and start.any():
        weights = start / start.sum()
    if not (largest := np.abs(errors).max(initial=0)):
        return weights
    errors /= largest
    pull = _PULL / independent_rows * np.eye(voters) / favour
    for _ in range(_MOST_ROUNDS):  # least squares, reweighted toward least absolute error
        size = np.abs(weights @ errors)
        products = errors * (fading / np.maximum(size, 0.3 * size.mean() + 1e-12)) @ errors.T
        products /= max(products.diagonal().min(), 1e-9 * products.trace())
        # Minimising w'Pw - 2 sum(w) over w >= 0 and rescaling gives the minimum on the simplex.
        root, status = lapack.dpotrf(products + pull)
        assert status == 0  # the pull makes it positive definite
        before, weights = weights, nnls(root, lapack.dtrtrs(root, np.ones(voters), trans=1)[0])[0]
        weights /= weights.sum()
        if np.abs(weights - before).max() < _SETTLED:
            break
    return weights
