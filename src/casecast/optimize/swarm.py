"""Particle swarm (Kennedy and Eberhart 1995), with the settings of CABLE's reuse step."""

from typing import Any

import numpy as np

from casecast.errors import check_counts
from casecast.optimize.problem import Objective, Optimum, checked_bounds, evaluated, optimum

_INERTIA = 0.9, 0.4
_PULL = 2.0


def particle_swarm(
    objective: Objective, bounds: Any, *, particles: int = 40, iterations: int = 300, seed: int | None = 0
) -> Optimum:
    check_counts(particles=particles, iterations=iterations)
    low, high = checked_bounds(bounds)
    random, fastest = np.random.default_rng(seed), 0.2 * (high - low)
    places = random.uniform(low, high, (particles, len(low)))
    velocities = 0.1 * places
    best_places, best_values, history = places.copy(), evaluated(objective, places), []
    for inertia in np.linspace(*_INERTIA, iterations):
        own, social = _PULL * random.random((2, *places.shape))
        leader = best_places[best_values.argmin()]
        velocities = inertia * velocities + own * (best_places - places) + social * (leader - places)
        velocities = np.clip(velocities, -fastest, fastest)
        places = np.clip(places + velocities, low, high)
        values = evaluated(objective, places)
        better = values < best_values
        best_places[better], best_values[better] = places[better], values[better]
        history.append(float(best_values.min()))
    return optimum(best_places[best_values.argmin()], history)
