import numpy as np
import pytest

from casecast import CasecastError
from casecast.optimize import ant_colony, particle_swarm

BOUNDS = [(-5, 5), (-5, 5)]
searches = pytest.mark.parametrize("search", [ant_colony, particle_swarm])


def bumpy(points):
    """Rastrigin's function, lowered by 3, with its minimum at (1.3, -2)."""
    x = points - [1.3, -2]
    return (x**2 + 10 - 10 * np.cos(2 * np.pi * x)).sum(axis=1) - 3


@searches
@pytest.mark.parametrize("seed", range(3))
def test_the_global_minimum_is_found_and_repeats(search, seed):
    found = search(bumpy, BOUNDS, seed=seed)
    np.testing.assert_allclose(found.x, [1.3, -2], atol=0.005)
    assert found.f == pytest.approx(bumpy(found.x[None])[0])
    assert (np.diff(found.history) <= 0).all()
    assert (search(bumpy, BOUNDS, seed=seed).x == found.x).all()


@searches
def test_bounds_hold_and_nan_is_survived(search):
    found = search(lambda x: np.where(x[:, 1] < 0, np.nan, x[:, 1] - x[:, 0]), BOUNDS)
    np.testing.assert_allclose(found.x, [5, 0], atol=0.01)


@searches
@pytest.mark.parametrize(
    ("objective", "bounds", "message"),
    [
        (bumpy, [(1, 0)], "Bounds"),
        (bumpy, [0, 1], "Bounds"),
        (lambda x: x, BOUNDS, "shape"),
        (lambda x: x[:, 0] * np.nan, BOUNDS, "no finite"),
    ],
)
def test_a_faulty_problem_is_refused(search, objective, bounds, message):
    with pytest.raises(CasecastError, match=message):
        search(objective, bounds, iterations=3)


def test_the_colony_stops_at_its_goal_and_evaluates_no_point_twice():
    seen = []

    def objective(points):
        seen.extend(map(tuple, points))
        return bumpy(points) + 3

    found = ant_colony(objective, BOUNDS, goal=1.5, elite=None)
    assert found.f <= 1.5 < found.history[-2]
    assert len(seen) == len(set(seen))
