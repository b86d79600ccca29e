"""The classifiers of the building paper's Table 3, and what its randomised search may change in each."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from scipy.stats import loguniform, randint, uniform
from sklearn import ensemble, linear_model, naive_bayes, neighbors, svm, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from casecast.errors import require_extra


@dataclass(frozen=True)
class Candidate:
    make: Callable[..., Any]
    space: dict[str, Any] = field(default_factory=dict)


_TREE = {"max_depth": [5, 10, 20, 80], "min_samples_split": [2, 5, 10], "min_samples_leaf": [1, 2, 4]}
_FOREST = _TREE | {
    "n_estimators": [100, 200, 400, 800],
    "max_features": ["sqrt", 0.5],
    "bootstrap": [True, False],
}
_PACE = {"learning_rate": loguniform(0.02, 0.3)}
_PENALTY, _ALPHA = {"C": loguniform(0.01, 100)}, {"alpha": loguniform(1e-5, 10)}
_HISTOGRAMS = {
    "l2_regularization": loguniform(1e-4, 10),
    "max_bins": randint(30, 256),
    "max_leaf_nodes": randint(5, 40),
    "min_samples_leaf": randint(5, 100),
}
_PASSIVE_AGGRESSIVE = partial(linear_model.SGDClassifier, penalty=None, learning_rate="pa1", eta0=1.0)
CANDIDATES = {
    "HistGradientBoosting": Candidate(ensemble.HistGradientBoostingClassifier, _PACE | _HISTOGRAMS),
    "RandomForest": Candidate(ensemble.RandomForestClassifier, _FOREST),
    "ExtraTrees": Candidate(ensemble.ExtraTreesClassifier, _FOREST),
    "Bagging": Candidate(
        ensemble.BaggingClassifier, {"n_estimators": randint(10, 100), "max_features": uniform(0.5, 0.5)}
    ),
    "GradientBoosting": Candidate(
        ensemble.GradientBoostingClassifier, _PACE | {"max_depth": [2, 3, 4], "subsample": [0.6, 1.0]}
    ),
    "MLP": Candidate(MLPClassifier, _ALPHA | {"hidden_layer_sizes": [(50,), (100,), (100, 50)]}),
    "SVC": Candidate(svm.SVC, _PENALTY | {"gamma": loguniform(1e-3, 1)}),
    "NuSVC": Candidate(svm.NuSVC, {"nu": uniform(0.1, 0.6), "gamma": loguniform(1e-3, 1)}),
    "LogisticRegression": Candidate(linear_model.LogisticRegression, {"alpha": loguniform(0.01, 100)}),
    "DecisionTree": Candidate(tree.DecisionTreeClassifier, _TREE),
    "AdaBoost": Candidate(ensemble.AdaBoostClassifier, _PACE | {"n_estimators": randint(50, 300)}),
    "LinearDiscriminant": Candidate(
        LinearDiscriminantAnalysis, {"solver": ["lsqr"], "shrinkage": uniform(0, 0.5)}
    ),
    "ExtraTree": Candidate(tree.ExtraTreeClassifier, _TREE),
    "KNeighbors": Candidate(
        neighbors.KNeighborsClassifier, {"n_neighbors": randint(1, 30), "weights": ["uniform", "distance"]}
    ),
    "LinearSVC": Candidate(svm.LinearSVC, _PENALTY),
    "SGD": Candidate(linear_model.SGDClassifier, _ALPHA),
    "Ridge": Candidate(linear_model.RidgeClassifier, _ALPHA),
    "NearestCentroid": Candidate(neighbors.NearestCentroid, {"shrink_threshold": uniform(0.01, 1)}),
    "Perceptron": Candidate(linear_model.Perceptron, _ALPHA | {"penalty": ["l2"]}),
    "PassiveAggressive": Candidate(_PASSIVE_AGGRESSIVE, {"average": [False, True]}),
    "BernoulliNB": Candidate(naive_bayes.BernoulliNB, _ALPHA),
    "GaussianNB": Candidate(naive_bayes.GaussianNB, {"var_smoothing": loguniform(1e-9, 1)}),
    "Dummy": Candidate(DummyClassifier),
}


def pipeline(name: str, parameters: dict[str, Any], seed: int, chances: bool = False) -> Any:
    """Text arrives as ordinal codes. Gaps are filled, and every column is standardised."""
    if name in CANDIDATES:
        model = CANDIDATES[name].make(**parameters)
        if "random_state" in model.get_params():
            model.set_params(random_state=seed)
    else:
        require_extra("catboost", "catboost")
        from catboost import CatBoostClassifier

        model = CatBoostClassifier(verbose=False, allow_writing_files=False, thread_count=1, random_seed=seed)
    if chances and not hasattr(model, "predict_proba"):
        model = CalibratedClassifierCV(model, cv=3)
    return make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler(), model)
