from itertools import product

import moocore
import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import KFold, TimeSeriesSplit, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from casecast.models import ParetoSelector

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(300, 40))
Y = 3 * X[:, 0] + 2 * X[:, 1] + 1.5 * X[:, 2] + RANDOM.normal(0, 0.3, 300)


@parametrize_with_checks([ParetoSelector(evaluations=5)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_front_equals_an_exhaustive_search():
    costs, cv = np.array([5, 1, 2, 1, 3.0]), TimeSeriesSplit(3)
    selector = ParetoSelector(LinearRegression(), costs=costs, cv=cv, scoring="r2").fit(X[:, :5], Y)
    sets = np.array(list(product([False, True], repeat=5)))[1:]
    every = [
        (costs @ each, -cross_val_score(LinearRegression(), X[:, :5][:, each], Y, cv=cv).mean())
        for each in sets
    ]
    expected = np.array(sorted(moocore.filter_dominated(np.array(every)).tolist()))
    assert np.c_[selector.costs_, selector.errors_] == pytest.approx(expected)
    assert selector.evaluations_ == 31


def test_limits_free_columns_and_threads():
    costs = np.r_[1, 1, 0, np.ones(37)]
    one, two = (
        ParetoSelector(LinearRegression(), costs=costs, max_cost=2, evaluations=60, n_jobs=n).fit(X, Y)
        for n in (1, 2)
    )
    assert list(one.get_support(indices=True)) == [0, 1, 2]
    assert one.transform(X).shape == (300, 3) and one.costs_.max() == 2
    assert (one.errors_ == two.errors_).all()


def test_groups_stay_together():
    groups = np.repeat(np.arange(30), 10)
    y = np.random.default_rng(1).choice(["a", "b"], 30)[groups]
    by_row, by_group = (ParetoSelector().fit(groups[:, None], y, each).errors_[0] for each in (None, groups))
    assert by_row < 0.2 and by_group > 0.3


def test_the_users_estimator_sees_the_users_labels():
    y, cv = np.where(Y > 4, 2, 1), KFold(3)
    selector = ParetoSelector(LogisticRegression(), scoring="f1", cv=cv).fit(X[:, :1], y)
    assert -selector.errors_[0] == pytest.approx(
        cross_val_score(LogisticRegression(), X[:, :1], y, scoring="f1", cv=cv).mean()
    )


def test_a_large_offset_and_a_small_budget():
    assert list(ParetoSelector(evaluations=10, max_cost=3).fit(X, Y + 1e9).get_support(indices=True)) == [
        0,
        1,
        2,
    ]
