import numpy as np
import pytest
from scipy.stats import norm
from sklearn.utils.estimator_checks import parametrize_with_checks

from casecast.models import OrdinalClassifier

EDGES = np.array([-1, 0, 0.5, 1.5])


@parametrize_with_checks([OrdinalClassifier()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_chances_approach_the_true_ones_and_the_score_helps():
    random = np.random.default_rng(0)
    X = random.normal(size=(2500, 3))
    mean = X[:, 0] + 0.5 * X[:, 1]
    score = mean + random.normal(0, 0.5, len(X))
    y = np.searchsorted(EDGES, score)
    true = np.diff(norm.cdf(EDGES, mean[1500:, None], 0.5), prepend=0, append=1)
    model = OrdinalClassifier(monotone=[1, 1, 0]).fit(X[:1500], y[:1500], score[:1500])
    assert np.abs(model.predict_proba(X[1500:]) - true).mean() < 0.04
    assert model.predict_scores(X[1500:]).mean(axis=1) == pytest.approx(mean[1500:], abs=1.2)
    assert model.feature_importances_.argsort().tolist() == [2, 1, 0]


def test_threads_change_nothing():
    X = np.random.default_rng(0).normal(size=(2500, 3))
    y = np.searchsorted(EDGES, X[:400].sum(axis=1))
    alone, shared = (OrdinalClassifier(n_jobs=jobs).fit(X[:400, :2], y) for jobs in (1, 3))
    np.testing.assert_array_equal(alone.held_out_proba_, shared.held_out_proba_)
    np.testing.assert_array_equal(alone.predict_proba(X[:, :2]), shared.predict_proba(X[:, :2]))
