import json
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import product

import moocore
import numpy as np
import pytest
from objectives import bowl, dying
from scipy.spatial import KDTree

from casecast import CasecastError
from casecast.optimize import UF, ParetoSearch, minimize
from casecast.optimize.pareto.variables import Variables
from casecast.optimize.pareto.variation import BinaryGenes

CUBE = [(0, 1)] * 6
ALONG = np.linspace(0, 1, 200)
TRUE = np.c_[ALONG, 1 - np.sqrt(ALONG)]


@pytest.mark.parametrize("number", range(1, 11))
def test_the_problems_agree_with_published_values_and_fronts(number, real_data):
    problem = UF(number)
    published = json.loads((real_data.parent / "pareto" / "uf_vectors.json").read_text())["problems"][
        f"UF{number}"
    ]
    assert problem.bounds.T.tolist() == [published["lower"], published["upper"]]
    assert problem(np.array(published["x"])) == pytest.approx(np.array(published["f"]), rel=1e-12)
    theirs, ours = np.loadtxt(real_data / "fronts" / f"UF{number}.pf"), problem.front(10_000)
    assert max(KDTree(ours).query(theirs)[0].max(), KDTree(theirs).query(ours)[0].max()) < 0.03


@pytest.mark.parametrize("number", range(1, 11))
def test_the_pareto_set_leads_onto_the_front(number):
    problem = UF(number)
    place = np.array([[0.25, 0.3], [0.8, 0.9]])[:, : problem.objectives - 1]
    f = problem(np.c_[place, problem.best_rest(place)])
    assert KDTree(problem.front(20_000)).query(f)[0].max() < 0.01


@pytest.mark.parametrize(
    ("settings", "igd"),
    [
        ({}, 0.012),
        ({"algorithm": "nsga2"}, 0.012),
        ({"algorithm": "spea"}, 0.015),
        ({"algorithm": "vega"}, 0.2),
        ({"algorithm": "selfcomoga"}, 0.015),
        ({"preset": "paper", "population": 90}, 0.1),
    ],
)
def test_each_algorithm_finds_the_front_within_its_budget(settings, igd):
    calls = []
    front = minimize(lambda x: calls.append(len(x)) or bowl(x), CUBE, 4001, 50, **settings)
    assert sum(calls) == front.evaluations == 4001
    assert len(front.x) <= 50 and moocore.is_nondominated(front.f).all()
    assert front.f == pytest.approx(bowl(front.x))
    assert front.igd(TRUE) < igd


def test_a_hard_problem_beats_the_2009_record():
    assert minimize(UF(10), UF(10).bounds, 300_000, 150, seed=7).igd(UF(10).front()) < 0.153


def test_losers_give_a_tenth_and_keep_a_tenth():
    sizes = np.array(
        [list(each.values()) for each in minimize(bowl, CUBE, 20_000, preset="paper", population=90).sizes]
    )
    assert (sizes.sum(axis=1) == 90).all() and sizes.min() >= 3
    assert sorted(sizes[1]) == [27, 27, 36]


def test_binary_genes_are_cut_once():
    genes = BinaryGenes(Variables([(0, 1)] * 3), 0)
    for child in genes.children(np.zeros((50, 3)), np.ones((50, 3)), np.random.default_rng(0)):
        bits = "".join(f"{round(value * (2**14 - 1)):014b}" for value in child)
        assert bits == "".join(sorted(bits)) and set(bits) == {"0", "1"}


def test_whole_numbers_give_the_exact_front_and_no_point_twice():
    weights, worths = np.random.default_rng(0).integers(1, 30, (2, 12))
    seen = []

    def knapsack(x):
        seen.extend(map(tuple, x))
        return np.c_[x @ weights, -x @ worths]

    front = minimize(knapsack, [(0, 1)] * 12, 1500, kinds="binary")
    assert len(seen) == len(set(seen)) == 1500
    assert set(map(tuple, front.f)) == set(
        map(tuple, moocore.filter_dominated(knapsack(np.array(list(product([0, 1], repeat=12))))))
    )
    assert (
        minimize(lambda x: np.c_[x[:, 0], -x.sum(axis=1)], [(-2, 2), (3, 5)], kinds="integer").evaluations
        == 15
    )


def test_mixed_variables_and_constraints():
    def f(x):
        return np.c_[x[:, 0] + (x[:, 1] - 4) ** 2, 1 - x[:, 0] + x[:, 2]]

    kinds, bounds = ["real", "integer", "binary", "real"], [(0, 1), (-9, 9), (0, 1), (2, 2)]
    front = minimize(f, bounds, 3000, kinds=kinds, constraints=lambda x: np.abs(x[:, 0] - 0.7) - 0.001)
    assert (front.x[:, 1:] == [4, 0, 2]).all()
    assert front.x[[0, -1], 0] == pytest.approx([0.699, 0.701], abs=2e-4)
    with pytest.raises(CasecastError, match="least excess was 1"):
        minimize(bowl, CUBE, 500, constraints=lambda x: 1 + 0 * x[:, :2] * [1, 0] - [0, 5])


@pytest.mark.parametrize("raises", [False, True])
def test_failures_are_counted_and_survived(raises):
    failed, calls = [], []

    def flaky(x):
        calls.append(len(x))
        bad = x[:, 1] > 0.6
        if raises and bad.any():
            failed.append(len(x) == 1)
            raise ZeroDivisionError
        failed.append(bad.sum())
        return np.where(bad[:, None], np.nan, bowl(x))

    front = minimize(flaky, CUBE, 2000)
    assert front.failures == sum(failed) > 0 and sum(calls) <= 2000
    assert front.igd(TRUE) < 0.02


def test_results_in_any_order_repeat_exactly():
    def run(peek):
        search, random, out = ParetoSearch(CUBE, 1500, seed=3), np.random.default_rng(1), []
        while not search.done:
            out += zip(*search.ask(max(20 - len(out), 1)), strict=True)
            ticket, x = out.pop(random.integers(len(out)))
            search.tell([ticket], bowl(x[None]))
            if peek and search.told % 100 == 0:
                search.result(5)
        with pytest.raises(CasecastError, match="told already"):
            search.tell([ticket], [[0, 0]])
        return search.result()

    first, second = run(False), run(True)
    assert (first.x == second.x).all() and first.igd(TRUE) < 0.02


def test_one_slow_evaluation_holds_up_no_worker():
    others_done, count = threading.Event(), iter(range(10**6))

    def f(x):
        if (number := next(count)) == 30:
            assert others_done.wait(20)
        elif number == 399:
            others_done.set()
        return bowl(x)

    steps = []
    with ThreadPoolExecutor(3) as pool:
        front = minimize(f, CUBE, 400, executor=pool, progress=lambda *step: steps.append(step))
    assert front.failures == 0 and steps[-1] == (400, 400)


def test_processes():
    with ProcessPoolExecutor(2) as pool:
        front = minimize(UF(1), UF(1).bounds, 100, executor=pool)
    assert front.f == pytest.approx(UF(1)(front.x))


def test_a_warm_start_loses_nothing():
    earlier = minimize(bowl, CUBE, 2000, 40)
    warm, cold = (minimize(bowl, CUBE, 200, 200, seed=1, start=start) for start in (earlier, None))
    assert warm.hypervolume([2, 2]) >= earlier.hypervolume([2, 2]) - 1e-9 > cold.hypervolume([2, 2])


@pytest.mark.parametrize(
    ("f", "bounds", "message"),
    [
        (bowl, [(1, 0)], "Bounds must"),
        (bowl, [(0, np.inf)], "Bounds must"),
        (bowl, [(0, 1), (0,)], "Bounds must"),
        (lambda x: bowl(x).T, CUBE, "a row for each point"),
        (lambda x: x.sum(axis=1), CUBE, "at least 2 columns"),
        (lambda x: None, CUBE, "a row for each point"),
        (lambda x: [x[0], x[1]], CUBE, "IndexError"),
    ],
)
def test_mistakes_show_at_once(f, bounds, message):
    calls = []
    with pytest.raises(CasecastError, match=message):
        minimize(lambda x: calls.append(len(x)) or f(x), bounds, 10**6)
    assert sum(calls) <= (100 if message == "IndexError" else 1)


def test_odd_fronts_are_kept_whole():
    assert len(minimize(lambda x: np.c_[x, 1 - x, x, 1 - x], [(0, 1)], 2000).x) > 90
    wide = minimize(lambda x: np.c_[x, 1 / x], [(1e-4, 1e4)], 2000, 20)
    assert wide.x.min() < 1e-3 and wide.x.max() > 9000
    assert minimize(bowl, CUBE, 30, start=minimize(bowl, CUBE, 2000)).x[:, 0].max() > 0.95


def test_an_objective_need_not_exist_outside_the_constraints():
    def excess(x):
        return ((x[:, 1:] - 0.3) ** 2).sum(axis=1) - 0.002

    front = minimize(
        lambda x: np.where(excess(x)[:, None] > 0, np.nan, bowl(x)), CUBE, 2000, constraints=excess
    )
    assert front.failures == 0 and front.igd(TRUE) < 0.05


def test_a_dead_worker_does_not_lose_the_front():
    with ProcessPoolExecutor(1) as pool, pytest.raises(CasecastError, match="worker died") as stopped:
        minimize(dying, CUBE, 5000, executor=pool, start=np.full((3, 6), [[0.1], [0.2], [0.3]]))
    assert stopped.value.front.f == pytest.approx(bowl(stopped.value.front.x))
