"""CABLE (Tchomté et al. 2019) on ISO New England's load in the hour ending 20:00, 2015 to 2017."""

import numpy as np
from scipy.stats import ttest_rel
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_absolute_percentage_error, root_mean_squared_error
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from benchmarks.common import arguments, run_steps, series
from casecast.models import CableRegressor

EXPERTS = [0.185, 0.11, 0.14, 0.09, 0.093, 0.057, 0.048, 0.056, 0.049, 0.044, 0.043, 0.036, 0.024, 0.015]
ATTRIBUTES = {"all 14": "^$", "7 honest": "^(RT|Reg)_"}  # those that are left out


def split(options, attributes, share=0.75):
    x = series(options, "new_england_daily").drop(columns="time").fillna(0)
    y, cut = x.pop("System_Load").to_numpy(), round(share * len(x))
    kept = ~x.columns.str.match(ATTRIBUTES[attributes])
    return (x.loc[:, kept][:cut], y[:cut]), x.loc[:, kept][cut:], y[cut:], np.array(EXPERTS)[kept]


def svr():
    return TransformedTargetRegressor(make_pipeline(StandardScaler(), SVR()), transformer=StandardScaler())


def as_published(weights, **changes):
    settings = {
        "threshold": 0.1,
        "scaling": "minmax",
        "cluster_each_query": True,
        "reuse": "swarm",
        "intercept": False,
    }
    return CableRegressor(
        **{"k": None, "weights": weights, **settings, "revise": "paper", "reviser": svr(), **changes}
    )


def errors(truth, forecast, prefix=""):
    return {
        f"{prefix}MAPE %": 100 * mean_absolute_percentage_error(truth, forecast),
        f"{prefix}RMSE": root_mean_squared_error(truth, forecast),
    }


def against_stock_models(options):
    """The first 75% of days train, and the rest test."""
    for attributes in ATTRIBUTES:
        train, x, y, _ = split(options, attributes)
        models = {
            "CABLE": CableRegressor(),
            "least squares": LinearRegression(),
            "k-NN": make_pipeline(StandardScaler(), KNeighborsRegressor()),
            "SVR": svr(),
            "boosted trees": GradientBoostingRegressor(random_state=0),
        }
        for name, model in models.items():
            yield {"attributes": attributes, "model": name, **errors(y, model.fit(*train).predict(x))}


def revision(options):
    """Reuse alone, and with revision."""
    for attributes in ATTRIBUTES:
        train, x, y, weights = split(options, attributes)
        for name, model in ("default", CableRegressor()), ("as published", as_published(weights)):
            found = model.fit(*train).explain(x)
            reused, final, revised = zip(
                *((each.reuse, each.prediction, each.revised) for each in found), strict=True
            )
            yield {
                "attributes": attributes,
                "settings": name,
                **errors(y, reused, "reuse "),
                **errors(y, final, "revised "),
                "share revised": np.mean(revised),
            }


def splits(options):
    """MAPE % by the share of days that train."""
    for percent in range(50, 100, 5):
        row = {"train %": percent}
        for attributes in ATTRIBUTES:
            train, x, y, _ = split(options, attributes, percent / 100)
            row[attributes] = errors(y, CableRegressor().fit(*train).predict(x))["MAPE %"]
        yield row


def reuse_rules(options):
    """The paper's retrieval on all 14 attributes, with paired t-tests."""
    train, x, y, weights = split(options, "all 14")
    rules = "swarm", "least_squares", "majority", "vote", "class_mean"
    answers = {
        rule: as_published(weights, reuse=rule, shrinkage=0, revise="never").fit(*train).predict(x)
        for rule in rules
    }
    for rule, answer in answers.items():
        against = (
            np.nan if rule == "swarm" else ttest_rel(np.abs(answer - y), np.abs(answers["swarm"] - y)).pvalue
        )
        yield {
            "rule": rule,
            **errors(y, answer),
            "p, same mean as truth": ttest_rel(answer, y).pvalue,
            "p, same error as swarm": against,
        }


def neighbours(options):
    """MAPE % by k, without revision."""
    for k in 1, 3, 10, 30, 100:
        row = {"k": k}
        for attributes in ATTRIBUTES:
            train, x, y, _ = split(options, attributes)
            row[attributes] = errors(y, CableRegressor(k, revise="never").fit(*train).predict(x))["MAPE %"]
        yield row


if __name__ == "__main__":
    run_steps([against_stock_models, revision, splits, reuse_rules, neighbours], arguments(__doc__))
