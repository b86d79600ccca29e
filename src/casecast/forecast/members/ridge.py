"""A ridge regression for each lead, kept as sums so that new days cost one small solve.

A few core inputs, on how the latest readings carry over, are fitted almost freely. The others correct that
fit, and are held back the more, the less they have helped on cases not yet learned.
"""

import numpy as np
from scipy.linalg import lapack

from casecast.arrays import Floats, present_mean
from casecast.forecast.cases import Cases
from casecast.forecast.horizon import neighbour_weights
from casecast.forecast.inputs.features import CORE_INPUTS
from casecast.forecast.task import Task

_CORE_PENALTY, _PENALTY = 30.0, 20.0
# Each lead also learns from those within about this share of the horizon.
_CORE_SHARING, _SHARING = 1 / 20, 1 / 40
_OUTLIER = 1.5  # errors beyond this many typical ones count only linearly, as in Huber's loss
_HALF_LIFE = 1000  # in cases
_FOLDS = 3
_LEAST_GAIN = 0.05
_LEAD_PENALTY = 10.0  # on what sets one lead apart, however much the inputs help
_BOLDNESS = 1.4  # `start` takes this many times `gain` of the way from the core to the whole


class RidgeMember:
    def __init__(self, task: Task) -> None:
        self.overlap = task.horizon.overlap
        self.slopes: Floats | None = None  # (block, input, 2): of the core fit, and of the whole
        self.misses = np.zeros(2)  # of each, summed over cases not yet learned
        self.gain = 0.3  # the share of the core's squared error that the whole removes

    def learn(self, cases: Cases, start: Floats) -> None:
        self.learn_with_start(cases)

    def learn_with_start(self, cases: Cases) -> Floats:
        """Learn, and return `start` for these cases from fits that had not seen them."""
        x, y, unrest = _design(cases), cases.departure.T, (cases.unrest / cases.shrunk_by).T
        if self.slopes is None:
            self.unrest, self.typical = float(unrest.mean()) + 1e-9, np.full((len(y), 1), np.nan)
            self.gram, self.moments = _sums(x[:, :0], y[:, :0], y[:, :0])
        trust = 3 * ~np.isnan(y) / (1 + 2 * unrest / self.unrest)  # restless days are noisy days
        fits = self._cross_fits(x, y, trust) if self.slopes is None else x @ self.slopes
        errors = np.abs(y[..., None] - fits)
        self.misses = self.misses * 0.5 ** (len(cases) / 200) + np.nansum(errors, axis=(0, 1))
        if self.misses[0] > 0:
            self.gain = float(np.clip(1 - (self.misses[1] / self.misses[0]) ** 2, _LEAST_GAIN, 0.95))

        errors = errors[..., 1] + 1e-9
        latest, kept = present_mean(errors, axis=1)[:, None], 0.5 ** (len(cases) / 45)
        blended = kept * self.typical + (1 - kept) * latest
        self.typical = np.where(np.isnan(blended), np.fmax(self.typical, latest), blended)
        trust *= np.nan_to_num(np.minimum(1, _OUTLIER * self.typical / errors))
        gram, moments = _sums(x, y, trust * 0.5 ** (np.arange(len(cases))[::-1] / _HALF_LIFE))
        kept = 0.5 ** (len(cases) / _HALF_LIFE)
        self.gram, self.moments = kept * self.gram + gram, kept * self.moments + moments
        self.slopes = self._solved(self.gram, self.moments)
        return np.asarray(fits @ [1 - self._share, self._share]).T

    def predict(self, cases: Cases, start: Floats) -> Floats:
        return self._blend(cases, 1)

    def start(self, cases: Cases) -> Floats:
        """What the other members correct. It stays near the core where the whole fit adds little."""
        return self._blend(cases, self._share)

    @property
    def finds_more(self) -> bool:
        """Whether the other inputs have improved on the core."""
        return self.gain > _LEAST_GAIN

    @property
    def _share(self) -> float:
        return min(_BOLDNESS * self.gain, 1)

    def _blend(self, cases: Cases, share: float) -> Floats:
        assert self.slopes is not None
        slopes = (self.slopes @ [1 - share, share]).astype(np.float32)
        return np.asarray((cases.inputs.transpose(1, 0, 2) @ slopes[:, 1:, None])[..., 0].T + slopes[:, 0])

    def _cross_fits(self, x: Floats, y: Floats, trust: Floats) -> Floats:
        """Each third of the first cases, in runs of about a week, is fitted from the other two."""
        count = y.shape[1]
        folds = np.arange(count) // max(min(7 * self.overlap, count // _FOLDS), 1) % _FOLDS
        held = [folds == fold for fold in range(_FOLDS)]
        sums = [_sums(x[:, rows], y[:, rows], trust[:, rows]) for rows in held]
        gram, moments = map(sum, zip(*sums, strict=True))
        fits = np.empty((*y.shape, 2))
        for rows, own in zip(held, sums, strict=True):
            fits[:, rows] = x[:, rows] @ self._solved(gram - own[0], moments - own[1])
        return fits

    def _solved(self, gram: Floats, moments: Floats) -> Floats:
        core, core_slopes = slice(CORE_INPUTS + 1), np.zeros(moments.shape)
        core_slopes[:, core] = _shared_fit(
            gram[:, core, core], moments[:, core], _CORE_PENALTY, _CORE_PENALTY, _CORE_SHARING
        )
        # The more the other inputs explain, the more the core alone has mistaken for carry-over.
        prior = (1 - self.gain) * core_slopes
        left = moments - (gram[..., core] @ prior[:, core, None])[..., 0]
        penalty = _PENALTY * (1 - self.gain) / self.gain
        rest = _shared_fit(
            gram, left, penalty + _LEAD_PENALTY, penalty * np.clip(penalty / 15, 1, 8), _SHARING
        )
        return np.stack([core_slopes, prior + rest], axis=-1)


def _shared_fit(gram: Floats, moments: Floats, penalty: float, pooled_penalty: float, reach: float) -> Floats:
    """Each lead is shrunk toward the fit of all leads together, not toward zero."""
    blocks, inputs, _ = gram.shape
    penalties, pooled_penalties = (
        np.append(1, np.full(inputs - 1, each)) for each in (penalty, pooled_penalty)
    )
    pooled = _solve(gram.sum(axis=0) + np.diag(pooled_penalties), moments.sum(axis=0))
    sharing = neighbour_weights(blocks, reach)
    gram = (sharing @ gram.reshape(blocks, -1)).reshape(gram.shape)
    gram[:, np.arange(inputs), np.arange(inputs)] += penalties
    return np.array(list(map(_solve, gram, sharing @ moments + penalties * pooled, strict=True)))


def _solve(gram: Floats, moments: Floats) -> Floats:
    """By Cholesky, in place. The penalties make every gram positive definite."""
    _, slopes, status = lapack.dposv(gram.T, moments, lower=True, overwrite_a=True)
    assert status == 0
    return np.asarray(slopes)


def _design(cases: Cases) -> Floats:
    """(block, case, input), with a constant first."""
    count, blocks, inputs = cases.inputs.shape
    design = np.ones((blocks, count, inputs + 1))
    design[..., 1:] = cases.inputs.transpose(1, 0, 2)
    return design


def _sums(x: Floats, y: Floats, weights: np.ndarray) -> tuple[Floats, Floats]:
    root = np.sqrt(weights)[..., None]
    weighted = x * root
    return weighted.mT @ weighted, (weighted.mT @ (np.nan_to_num(y)[..., None] * root))[..., 0]
