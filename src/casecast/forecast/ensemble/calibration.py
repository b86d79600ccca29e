"""Out-of-sample errors to quantiles and whole paths.

An error is a spread, which follows the situation and recent errors, times a standard error whose
distribution is the same at all times.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from casecast.arrays import Floats, Ints, faded, present_mean
from casecast.forecast.cases import DOUBTS_IN_BAND, Cases
from casecast.forecast.ensemble.ledger import Ledger
from casecast.forecast.ensemble.tops import Top
from casecast.forecast.horizon import Horizon, neighbour_weights

LEVELS = np.array([0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95])
MEDIAN = len(LEVELS) // 2
PATHS = 400
PATH_LEVELS = (np.arange(PATHS) + 0.5) / PATHS
_PENALTY = 80.0  # on the spread's slopes, in cases
_RECENT_CASES = 90
_MONTHLY_WIDENING = 1.15  # real meters' months stray further than the simulated ones
_TAILS = 4  # Student's degrees of freedom, where no errors show the tails
# A situation has amounts, then signed distances, then plain signs.
DOUBT, _AMOUNTS, _DISTANCES = 0, slice(6), slice(6, 8)
# The slopes are shrunk toward these, by which the spread grows nearly in step with all amounts and errors.
_EXPECTED_SLOPES = np.array([0.55, 0.05, 0.05, 0.1, 0, 0, 0, 0, 0.15, 0, 0, 0, 0, 0.1, 0.1, 0, 0])


@dataclass(frozen=True)
class Standard:
    """The standard errors: their quantiles, and the past ones from which paths are drawn."""

    quantiles: Floats  # at LEVELS
    fine_quantiles: Floats  # one for each path
    past: Floats  # (case, lead)
    top: Top | None = None

    def around(self, centre: Floats, spread: Floats, levels: Floats) -> Floats:
        """(level, lead), at `LEVELS` or `PATH_LEVELS`."""
        values = centre + spread * (self.quantiles if levels is LEVELS else self.fine_quantiles)[:, None]
        return self.top.lowered(values, centre + spread * self.quantiles[MEDIAN]) if self.top else values

    def courses(self, leads: Ints, seed: int) -> Floats:
        """(path, lead), by which paths are ranked at each lead. Each follows one past error's course."""
        random = np.random.default_rng(seed)
        past = self.past[:, np.minimum(leads, self.past.shape[1] - 1)]
        other = past[random.integers(len(past), size=PATHS)] * random.choice([-1, 1], (PATHS, 1))
        # The fewer the past errors, the less they are trusted to show every course.
        blend = max(0.3, 3 / np.sqrt(len(past)))
        return np.asarray(
            past[np.arange(PATHS) % len(past)] + blend * other + random.normal(0, 0.01, (PATHS, 1))
        )


def situation(
    cases: Cases, centre: Floats, members: list[Floats], upheaval: Floats, horizon: Horizon
) -> Floats:
    """The signs of a hard day, as (case, block, sign)."""
    level, usual = horizon.to_blocks(centre), horizon.to_blocks(cases.usual)
    signs = np.empty((*level.shape, 13), np.float32)
    disagreement = horizon.to_blocks(np.std(members, axis=0)) if members else 0
    height = level - level.min(axis=1, keepdims=True)
    amounts = [cases.doubt, cases.unrest, cases.scatter, disagreement, height, np.abs(level - usual)]
    distances = [cases.latest - level, horizon.to_blocks(cases.last_cycle) - level]
    familiar = level * (upheaval == 1)  # how errors follow the level is known only of those seen before
    plain = [np.log(upheaval), cases.special, cases.off, familiar, familiar.mean(axis=1)[:, None]]
    for place, sign in enumerate([*amounts, *distances, *plain]):
        signs[..., place] = sign
    return signs


class Calibration:
    def __init__(self, ledger: Ledger, horizon: Horizon) -> None:
        self.horizon = horizon
        calm_sizes = horizon.to_blocks(np.abs(ledger.errors)) / ledger.upheaval
        self.typical = float(present_mean(calm_sizes)) + 1e-12
        by_block = np.nan_to_num(present_mean(calm_sizes, axis=0), nan=self.typical)
        sharing = neighbour_weights(len(by_block), 0.5 / len(ledger) + 0.005)
        self.by_block = sharing @ by_block / sharing.sum(axis=1) + 1e-3 * self.typical

        signs = self._signs(ledger.origins, ledger.situation, ledger, len(ledger))
        self.centre = signs.mean(axis=0)
        signs -= self.centre
        self.scale = np.sqrt(np.einsum("ijk,ijk->k", signs, signs) / calm_sizes.size) + 0.02
        expected, design = self._expected(signs), self._design(signs)
        sizes = calm_sizes * ledger.upheaval / expected
        self.slopes = _fit_spread(design, sizes, _PENALTY * horizon.overlap**0.5)
        spreads = horizon.to_leads(expected * self._factor(design))
        standard = _standard(ledger.errors / spreads, len(ledger) / horizon.overlap**0.7)
        self.standard = replace(standard, top=Top.of(ledger.issued, spreads, ledger.outcome, horizon.overlap))

    def spread(self, origins: Ints, situation: Floats, ledger: Ledger) -> Floats:
        """(case, block). The ledger may have grown since the slopes were fitted."""
        signs = self._signs(origins, situation, ledger, _RECENT_CASES) - self.centre
        return self._expected(signs) * self._factor(self._design(signs))

    def _signs(self, origins: Ints, situation: Floats, ledger: Ledger, rows: int) -> Floats:
        """The situation, and the sizes of the errors in the last `rows` that were known by each origin."""
        sizes = self.horizon.to_blocks(np.abs(ledger.outcome[-rows:] - ledger.issued[-rows:]))
        known = np.searchsorted(ledger.origins[-rows:] + self.horizon.reach, origins, side="right")
        signs = np.concatenate(
            [situation, _recent_sizes(sizes / self.by_block, known)], axis=-1, dtype=np.float32
        )
        signs[..., _AMOUNTS] = np.log(signs[..., _AMOUNTS] / self.typical + 0.15)
        signs[..., _DISTANCES] = np.arcsinh(signs[..., _DISTANCES] / self.typical)
        return signs

    def _expected(self, signs: Floats) -> Floats:
        return np.asarray(self.by_block * np.exp(signs @ _EXPECTED_SLOPES.astype(np.float32)))

    def _design(self, signs: Floats) -> Floats:
        design = np.ones((*signs.shape[:2], signs.shape[2] + 1), np.float32)
        np.clip(signs / self.scale, -5, 5, out=design[..., :-1])
        return design

    def _factor(self, design: Floats) -> Floats:
        return np.asarray(np.exp(np.clip(design @ self.slopes.astype(np.float32), -5, 2.5)))


class NetworkBands:
    """The pretrained network's own, which say more than a few errors. Those give only the paths' courses."""

    def __init__(self, ledger: Ledger, horizon: Horizon) -> None:
        errors = ledger.errors / horizon.to_leads(ledger.situation[..., DOUBT])
        self.widening = _MONTHLY_WIDENING if horizon.step.months else 1
        self.standard = Standard(network_quantiles(LEVELS), network_quantiles(PATH_LEVELS), _courses(errors))

    def spread(self, origins: Ints, situation: Floats, ledger: Ledger) -> Floats:
        return self.widening * situation[..., DOUBT]


def network_quantiles(levels: Floats) -> Floats:
    """Of the pretrained network's errors, in its doubts."""
    return np.asarray(DOUBTS_IN_BAND * stdtrit(_TAILS, levels) / (2 * stdtrit(_TAILS, 0.9)))


def _recent_sizes(relative: Floats, known: Ints) -> Floats:
    """Fading means of the errors of the first `known` cases: of whole cases, and of nearby leads."""
    excess = np.where(np.isnan(relative), 0, np.minimum(relative, 8) - 1)
    sharing, whole = neighbour_weights(excess.shape[1], 0.04), excess.mean(axis=1, keepdims=True)
    means = [*faded(whole, 1.5, 12), *faded(excess @ sharing / sharing.sum(axis=0), 15)]
    fast, slow, nearby = (np.log(1.1 + each[known]) for each in means)
    return np.stack(np.broadcast_arrays(fast, slow, nearby, fast * np.linspace(-1, 1, len(sharing))), axis=-1)


def _fit_spread(design: Floats, sizes: Floats, penalty: float) -> Floats:
    """Maximum likelihood for the scale of a Laplace error, log-linear in the design, by Fisher scoring."""
    present = ~np.isnan(sizes)
    x, ratios = design[present], sizes[present].astype(np.float32)
    penalties = np.diag(np.append(np.full(x.shape[1] - 1, penalty * sizes.shape[1] ** 0.7), 1e-3))
    step = np.linalg.inv(x.T @ x + penalties)
    slopes = np.zeros(x.shape[1])
    for _ in range(5):
        # The cap keeps one wild day from widening the bands of all days like it.
        surprise = np.minimum(ratios * np.exp(-np.clip(x @ slopes.astype(np.float32), -5, 5)), 6) - 1
        slopes += step @ (surprise @ x - penalties @ slopes)
    return slopes


def _standard(errors: Floats, independent_cases: float) -> Standard:
    present = np.sort(errors[~np.isnan(errors)])
    levels = np.concatenate([LEVELS, PATH_LEVELS])
    quantiles = np.interp(levels * (len(present) + 1) - 1, np.arange(len(present)), present)
    # A few cases show neither a lasting bias nor the whole range. Their errors, made while the members knew
    # less, are already on the large side, so Student's t would widen too much.
    median = quantiles[MEDIAN]
    widening = np.sqrt(1 + 1 / independent_cases)
    trust = independent_cases / (independent_cases + 30)
    quantiles = trust * median + widening * (
        quantiles - median + (1 - trust) * np.abs(median) * (2 * levels - 1)
    )
    return Standard(quantiles[: len(LEVELS)], quantiles[len(LEVELS) :], _courses(errors))


def _courses(errors: Floats) -> Floats:
    missing = np.isnan(errors).mean(axis=1)
    most_missing = max(0.2, float(np.median(missing)))
    kept: Floats = errors[missing <= most_missing]
    return np.nan_to_num(kept).astype(np.float32)
