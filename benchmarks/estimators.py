"""The estimators' speed on simulated data, beside scikit-learn's."""

import numpy as np
from sklearn.datasets import make_friedman1, make_friedman2, make_friedman3
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import scale

from benchmarks.common import arguments, in_new_process, run_steps, timed
from casecast.models import LSSVR, CableRegressor


def retrieval(options):
    """The top 10 of 1,000 queries among a million cases of 14 attributes."""
    x = np.random.default_rng(0).normal(size=(1_001_000, 14))
    queries, cases = x[:1000], x[1000:]
    for metric in "euclidean", "cosine":
        brute = NearestNeighbors(n_neighbors=10, algorithm="brute", metric=metric).fit(cases)
        (_, truth), seconds = timed(brute.kneighbors, queries, repeats=2)
        yield {"search": f"scikit-learn, {metric}", "seconds": seconds}
    for name, clusters in ("CABLE, all cases", 1), ("CABLE, nearest cluster", None):
        settings = {
            "k": 10,
            "threshold": -1.0,
            "weights": [1] * 14,
            "scaling": "none",
            "clusters": clusters,
            "revise": "never",
        }
        model, fit_seconds = timed(CableRegressor(**settings).fit, cases, cases[:, 0])
        found, seconds = timed(model.retrieve, queries, repeats=2)
        setup = (
            "import numpy; from casecast.models import CableRegressor\nx = "
            "numpy.random.default_rng(0).normal(size=(10**6, 14))"
        )
        peak = in_new_process(setup, f"CableRegressor(**{settings}).fit(x, x[:, 0]).retrieve(x[:1000])")[2]
        recall = np.mean(
            [np.isin(ours, right).mean() for ours, right in zip(found.cases, truth, strict=True)]
        )
        yield {
            "search": name,
            "seconds": seconds,
            "fit seconds": fit_seconds,
            "of cosine's top 10": recall,
            "peak MB": peak,
        }


def tuning(options):
    """Default tuning on 2,000 standardised rows of Friedman's problems, and the error on 2,000 others."""
    settings = {"alpha": np.logspace(-6, 1, 10), "gamma": np.logspace(-3, 1, 10)}
    for problem, noise in (make_friedman1, 1), (make_friedman2, 100), (make_friedman3, 0.1):
        x, y = map(scale, problem(4000, noise=noise, random_state=0))
        row = {"problem": problem.__name__}
        for name, model in (
            ("LSSVR", LSSVR()),
            ("grid", GridSearchCV(KernelRidge(kernel="rbf"), settings, cv=5)),
        ):
            row[f"{name} s"] = timed(model.fit, x[:2000], y[:2000])[1]
            row[f"{name} RMSE"] = root_mean_squared_error(y[2000:], model.predict(x[2000:]))
        yield row


def many_rows(options):
    """LSSVR's default fit of 100,000 rows."""
    setup = (
        "from sklearn.datasets import make_friedman1; from casecast.models import LSSVR\nx, "
        "y = make_friedman1(100_000, noise=1, random_state=0)"
    )
    seconds, _, megabytes = in_new_process(setup, "assert LSSVR().fit(x, y).score(x, y) > 0.9")
    yield {"seconds": seconds, "peak MB": megabytes}


if __name__ == "__main__":
    run_steps([retrieval, tuning, many_rows], arguments(__doc__, needs_data=False))
