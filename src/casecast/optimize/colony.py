"""An ant colony over the decimal digits of each variable (Liu and Wang 2016)."""

from typing import Any

import numpy as np

from casecast.arrays import Floats, Ints, ratio
from casecast.errors import CasecastError, check_counts
from casecast.optimize.problem import Objective, Optimum, checked_bounds, evaluated, optimum

_WANDERING = 0.1  # the chance of a random digit, without which the colony soon walks one path for ever


def ant_colony(
    objective: Objective,
    bounds: Any,
    *,
    ants: int = 150,
    iterations: int = 500,
    digits: Any = 4,
    persistence: float = 0.75,
    alpha: float = 2.0,
    elite: int | None = 5,
    goal: float = -np.inf,
    seed: int | None = 0,
) -> Optimum:
    """Each ant picks one node in each layer, a digit, by roulette on pheromone to the power `alpha`.

    `digits` is one count, or one for each variable; a point is evaluated only once. `persistence` is
    the share of pheromone kept. The `elite` best ants deposit by rank; with None, as in the paper, every
    ant deposits 1 / value. The search stops early at `goal`.
    """
    low, high = checked_bounds(bounds)
    if np.size(digits) not in (1, len(low)):
        raise CasecastError("digits must be one count, or one for each variable.")
    counts = np.broadcast_to(digits, low.shape)
    check_counts(ants=ants, iterations=iterations, digits=counts.min(), elite=elite)
    if not 0 <= persistence < 1 or alpha < 0 or counts.max() > 15:
        raise CasecastError("An ant colony needs 0 <= persistence < 1, alpha >= 0 and at most 15 digits.")
    # worth[layer, variable] is what one unit of that layer's digit adds to the variable.
    variable = np.repeat(np.arange(len(low)), counts)
    worth = np.zeros((len(variable), len(low)))
    places = np.concatenate([10.0 ** np.arange(count)[::-1] / (10.0**count - 1) for count in counts])
    worth[np.arange(len(variable)), variable] = places * (high - low)[variable]

    random, pheromone = np.random.default_rng(seed), np.ones((len(variable), 10))
    seen: dict[bytes, float] = {}
    best, history = np.zeros(len(variable), int), [np.inf]
    for _ in range(iterations):
        appeal = (pheromone / pheromone.max(axis=1, keepdims=True)) ** alpha
        chances = (1 - _WANDERING) * appeal / appeal.sum(axis=1, keepdims=True) + _WANDERING / 10
        paths = (random.random((ants, len(variable), 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=-1)
        if elite and history[-1] < np.inf:
            paths[0] = best
            paths[1 : 1 + ants // 5] = _neighbours(best, counts, len(paths[1 : 1 + ants // 5]), random)
        if new := {key: path for path in paths if (key := path.tobytes()) not in seen}:
            points = np.minimum(low + np.array(list(new.values())) @ worth, high)
            seen.update(zip(new, evaluated(objective, points), strict=True))
        values = np.array([seen[path.tobytes()] for path in paths])
        if values.min() < history[-1]:
            best = paths[values.argmin()]
        history.append(min(history[-1], float(values.min())))
        if history[-1] <= goal:
            break
        pheromone *= persistence
        np.add.at(pheromone, (np.arange(len(variable)), paths), _deposits(values, elite)[:, None])
        pheromone += 1e-300
    return optimum(np.minimum(low + best @ worth, high), history[1:])


def _neighbours(path: Ints, counts: Ints, ants: int, random: np.random.Generator) -> Ints:
    """Paths a step away as numbers. 0.399 and 0.400 share no digit, so pheromone never links them."""
    parts = []
    for digits in np.split(path, np.cumsum(counts)[:-1]):
        powers = 10 ** np.arange(len(digits))[::-1]
        steps = random.integers(-3, 4, ants) * random.choice(powers, ants)
        parts.append(np.clip(digits @ powers + steps, 0, 10 * powers[0] - 1)[:, None] // powers % 10)
    return np.hstack(parts)


def _deposits(values: Floats, elite: int | None) -> Floats:
    if elite is not None:
        return np.maximum(1 - values.argsort(kind="stable").argsort() / elite, 0) / elite
    if (values < 0).any():
        raise CasecastError("Deposits of 1 / value need an objective that is never negative; set elite.")
    # The first pheromone is 1, so deposits are put on that scale whatever the objective's unit.
    inverse = 1 / np.maximum(values, 1e-100)
    return ratio(inverse, inverse.sum(), otherwise=0)
