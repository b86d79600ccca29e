import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

from casecast import CasecastError
from casecast.models import LSSVR
from casecast.models.baselines import back_propagation_network, grey_forecast, success_rate
from casecast.models.kernel_tuning import Rows, in_time_order, leave_one_out
from casecast.models.kernels import Kernel


def wave(count, seed=0):
    random = np.random.default_rng(seed)
    x = random.uniform(-2, 2, (count, 2))
    truth = 5 + np.sin(2 * x[:, 0]) + x[:, 1] ** 2 / 2
    return x, truth + random.normal(0, 0.1, count), truth


def by_the_book(x, y, queries, gamma, sigma, weights=1.0):
    def kernel(a):
        return rbf_kernel(a, x, gamma=1 / (2 * sigma**2))

    ones = np.ones((len(x), 1))
    system = np.block([[np.zeros((1, 1)), ones.T], [ones, kernel(x) + np.eye(len(x)) / (gamma * weights)]])
    solution = np.linalg.solve(system, np.append(0, y))
    return kernel(queries) @ solution[1:] + solution[0]


def test_it_solves_the_papers_system_for_each_output_also_in_instalments():
    x, y, truth = wave(80)
    both, weights = np.column_stack([y, -truth]), np.linspace(0.2, 2, 60)
    model = LSSVR(7.0, 0.8)
    for part in np.split(np.arange(60), [30, 31, 45]):
        model.partial_fit(x[part], both[part], weights[part])
    expected = [by_the_book(x[:60], each[:60], x[60:], 7, 0.8, weights) for each in both.T]
    np.testing.assert_allclose(model.predict(x[60:]).T, expected)


def test_both_objectives_equal_refitting():
    x, y, _ = wave(24)
    rows, kernel, gamma = Rows(x, y[:, None], np.ones(24)), Kernel(0.8), np.array([7.0])
    left_out = np.array(
        [y[n] - by_the_book(np.delete(x, n, 0), np.delete(y, n), x[[n]], 7, 0.8)[0] for n in range(24)]
    )
    assert leave_one_out(kernel, rows)(gamma) == pytest.approx(np.mean(left_out**2))
    np.testing.assert_allclose(LSSVR(7.0, 0.8).fit(x, y).system_.held_out_errors()[:, 0], left_out)
    ahead = [y[n : n + 3] - by_the_book(x[:n], y[:n], x[n : n + 3], 7, 0.8) for n in range(12, 24, 3)]
    assert in_time_order(kernel, rows)(gamma) == pytest.approx(np.mean(np.square(ahead)))


def test_the_papers_search_comes_within_one_percent_of_a_dense_grid():
    x, y, _ = wave(90)
    rows, grid = Rows(x, y[:, None], np.ones(90)), np.logspace(-2, 2, 161)
    best = min(leave_one_out(Kernel(sigma), rows)(grid).min() for sigma in grid)
    assert LSSVR(search="paper").fit(x, y).validation_error_ < 1.01 * best


@pytest.mark.parametrize("settings", [{}, {"cv": "time"}, {"exact_rows": 100}, {"gamma": 100.0}], ids=str)
def test_default_tuning_gets_under_the_noise_in_any_unit(settings):
    (x, y, _), (queries, _, truth) = wave(500), wave(200, seed=1)
    assert np.abs(LSSVR(**settings).fit(1000 * x, y).predict(1000 * queries) - truth).mean() < 0.035


def test_the_low_rank_form_takes_over_and_agrees():
    x, y, _ = wave(1500)
    model = LSSVR(10.0, 1.0, exact_rows=1200).fit(x[:1000], y[:1000]).partial_fit(x[1000:], y[1000:])
    assert len(model.system_.support) == 1000
    np.testing.assert_allclose(model.predict(x[:50]), by_the_book(x, y, x[:50], 10, 1), atol=1e-4)


def test_a_linear_kernel_extrapolates():
    x = np.linspace(0, 1, 50)[:, None]
    assert LSSVR(1e4, 0.3, linear=1000.0).fit(x, 3 * x[:, 0]).predict([[5.0]]) == pytest.approx(15, rel=0.05)


def test_a_singular_system_is_refused_and_leaves_the_model_whole():
    model = LSSVR(1e30, 1.0).fit([[0.0], [5.0]], [1.0, 2.0])
    with pytest.raises(CasecastError, match="singular"):
        model.partial_fit([[9.0], [9.0]], [1.0, 2.0])
    assert model.partial_fit([[9.0]], [3.0]).predict([[0.0], [9.0]]) == pytest.approx([1, 3])


@pytest.mark.parametrize(
    "settings", [{"gamma": 0}, {"sigma": -1}, {"cv": "random"}, {"search": "bees"}], ids=str
)
def test_an_impossible_setting_is_named(settings):
    with pytest.raises(CasecastError, match=next(iter(settings))):
        LSSVR(**settings).fit(*wave(10)[:2])


def test_the_baselines_and_the_score():
    growth = 100 * 1.05 ** np.arange(12)
    np.testing.assert_allclose(grey_forecast(growth[:9], 3), growth[9:], rtol=1e-3)
    np.testing.assert_allclose(grey_forecast([4] * 6, 2), 4)
    with pytest.raises(CasecastError, match="positive"):
        grey_forecast([1, 0, 2, 3], 1)
    x = wave(300)[0]
    assert back_propagation_network().fit(x, x[:, 0] ** 2).score(x, x[:, 0] ** 2) > 0.9
    assert success_rate([10, 10, 10, np.nan], [11, 15, 20, 0], 5) == pytest.approx(2 / 3)


def test_the_low_rank_form_follows_rows_into_a_new_region():
    x = np.linspace(0, 20, 600)[:, None]
    model = LSSVR(100.0, 1.0, exact_rows=100).fit(x[:300], np.sin(x[:300, 0]))
    assert np.abs(model.partial_fit(x[300:], np.sin(x[300:, 0])).predict(x) - np.sin(x[:, 0])).max() < 0.03
    with pytest.raises(CasecastError, match="2 outputs"):
        model.partial_fit(x, np.hstack([x, x]))
