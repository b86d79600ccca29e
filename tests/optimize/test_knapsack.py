from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog

from casecast.optimize.knapsack import pack


@pytest.mark.parametrize("seed", range(60))
def test_against_brute_force_and_the_linear_programme(seed, capfd):
    random = np.random.default_rng(seed)
    owners = np.sort(random.integers(0, 6, 14))
    costs, values = random.integers(0, 12, 14) * 1.0, random.integers(-2, 12, 14) * 1.0
    if seed % 2:
        costs, values = costs * random.random(14) * 1e4, values * random.random(14) * 1e-3
    budget = random.random() * costs.sum() / 3
    packing = pack(owners, costs, values, budget)

    choices = product(*([-1, *np.flatnonzero(owners == owner)] for owner in np.unique(owners)))
    totals = np.append(np.c_[costs, values], [[0, 0]], axis=0)[np.array(list(choices))].sum(axis=1)
    assert packing.value == pytest.approx(totals[totals[:, 0] <= budget, 1].max())
    assert costs[packing.chosen].sum() <= budget
    assert len(set(owners[packing.chosen])) == len(packing.chosen)
    limits = np.vstack([owners == np.arange(6)[:, None], costs]), [1] * 6 + [budget]
    assert packing.bound == pytest.approx(-linprog(-values * (costs <= budget), *limits).fun)
    assert np.interp(budget, packing.costs, packing.values) == pytest.approx(-linprog(-values, *limits).fun)
    assert capfd.readouterr().out == ""
