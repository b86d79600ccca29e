"""Out-of-sample errors to quantiles and whole paths.

An error is a spread, which follows the situation and recent errors, times a standard error whose
distribution is the same at all times.
"""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter
from scipy.special import ndtri, stdtrit

from casecast.arrays import Floats, Ints, present_mean
from casecast.forecast.horizon import Horizon, neighbour_weights
from casecast.forecast.ledger import Ledger

LEVELS = np.array([0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95])
PATHS = 400
_PATH_LEVELS = (np.arange(PATHS) + 0.5) / PATHS
_PENALTY = 12.0  # on the spread's slopes, in cases


@dataclass(frozen=True)
class Standard:
    """The standard errors: their quantiles, and the past ones from which paths are drawn."""

    quantiles: Floats  # at LEVELS
    fine_quantiles: Floats  # one for each path
    past: Floats  # (case, lead)

    def path_ranks(self, leads: Ints, seed: int) -> Ints:
        """(path, lead), as places in `fine_quantiles`. Each path follows one past error's course."""
        random = np.random.default_rng(seed)
        past = self.past[:, np.minimum(leads, self.past.shape[1] - 1)]
        other = past[random.integers(len(past), size=PATHS)] * random.choice([-1, 1], (PATHS, 1))
        # The fewer the past errors, the less they are trusted to show every course.
        blend = max(0.3, 3 / np.sqrt(len(past)))
        courses = past[np.arange(PATHS) % len(past)] + blend * other + random.normal(0, 0.01, (PATHS, 1))
        return np.asarray(courses.argsort(axis=0).argsort(axis=0))


class Calibration:
    def __init__(self, ledger: Ledger, horizon: Horizon) -> None:
        errors = ledger.errors
        sizes = horizon.to_blocks(np.abs(errors))
        self.typical = float(present_mean(sizes)) + 1e-12
        by_block = np.nan_to_num(present_mean(sizes, axis=0), nan=self.typical)
        sharing = neighbour_weights(sizes.shape[1], 0.5 / len(ledger) + 0.005)
        self.by_block = sharing @ by_block / sharing.sum(axis=1) + 1e-3 * self.typical
        relative = sizes / self.by_block

        self.known_at = ledger.origins + horizon.reach
        self.recent = _recent_sizes(relative)
        signs = self._signs(ledger.origins, ledger.situation)
        flat = signs.reshape(-1, signs.shape[-1])
        self.centre, self.scale = flat.mean(axis=0), flat.std(axis=0) + 0.02
        self.slopes = _fit_spread(self._design(signs), relative, _PENALTY * horizon.overlap**0.5)

        standard = errors / horizon.to_leads(self.spread(ledger.origins, ledger.situation))
        self.standard = _standard(standard, len(ledger) / horizon.overlap**0.7)

    def spread(self, origins: Ints, situation: Floats) -> Floats:
        """(case, block)."""
        factor = np.exp(np.clip(self._design(self._signs(origins, situation)) @ self.slopes, -5, 2.5))
        return np.asarray(self.by_block * factor)

    def _signs(self, origins: Ints, situation: Floats) -> Floats:
        """The situation, and the sizes of the errors that were known by each origin."""
        recent = self.recent[np.searchsorted(self.known_at, origins, side="right")]
        amounts = np.log(situation[..., :-2] / self.typical + 0.1)
        lead = np.linspace(-1, 1, situation.shape[1])[:, None]
        return np.concatenate([amounts, situation[..., -2:], recent, recent[..., :1] * lead], axis=-1)

    def _design(self, signs: Floats) -> Floats:
        return np.concatenate(
            [np.clip((signs - self.centre) / self.scale, -5, 5), np.ones_like(signs[..., :1])], axis=-1
        )


def _recent_sizes(relative: Floats) -> Floats:
    """Row i holds fading means of the first i cases' errors: of whole cases, and of nearby leads."""
    relative = np.nan_to_num(relative, nan=1)
    sharing = neighbour_weights(relative.shape[1], 0.04)
    whole = np.broadcast_to(relative.mean(axis=1, keepdims=True), relative.shape)
    means = []
    for values, half_life in (whole, 1.5), (whole, 12), (relative @ sharing / sharing.sum(axis=0), 15):
        kept = 0.5 ** (1 / half_life)
        means.append(
            1 + lfilter([1 - kept], [1, -kept], np.vstack([np.zeros_like(values[:1]), values - 1]), axis=0)
        )
    return np.asarray(np.log(np.stack(means, axis=-1) + 0.1))


def _fit_spread(design: Floats, sizes: Floats, penalty: float) -> Floats:
    """Maximum likelihood for the scale of a Laplace error, log-linear in the design, by Fisher scoring."""
    blocks = sizes.shape[1]
    present = ~np.isnan(sizes)
    x, sizes = design[present], sizes[present]
    penalties = np.diag(np.append(np.full(x.shape[1] - 1, penalty * blocks**0.7), 1e-3))
    information = x.T @ x + penalties
    slopes = np.zeros(x.shape[1])
    for _ in range(5):
        # The cap keeps one wild day from widening the bands of all days like it.
        surprise = np.minimum(sizes * np.exp(-np.clip(x @ slopes, -5, 5)), 6) - 1
        slopes += np.linalg.solve(information, x.T @ surprise - penalties @ slopes)
    return slopes


def _standard(errors: Floats, independent_cases: float) -> Standard:
    present = np.sort(errors[~np.isnan(errors)])
    levels = np.concatenate([LEVELS, _PATH_LEVELS])
    quantiles = np.interp(levels * (len(present) + 1) - 1, np.arange(len(present)), present)
    # A few cases show neither a lasting bias nor the whole range, as Student's t allows for.
    median = quantiles[len(LEVELS) // 2]
    widening = stdtrit(max(independent_cases - 1, 1.5), 0.9) / ndtri(0.9) * np.sqrt(1 + 2 / independent_cases)
    trust = independent_cases / (independent_cases + 30)
    quantiles = trust * median + widening * (
        quantiles - median + (1 - trust) * np.abs(median) * (2 * levels - 1)
    )
    missing = np.isnan(errors).mean(axis=1)
    past = np.nan_to_num(errors[missing <= max(0.2, np.median(missing))]).astype(np.float32)
    return Standard(quantiles[: len(LEVELS)], quantiles[len(LEVELS) :], past)
