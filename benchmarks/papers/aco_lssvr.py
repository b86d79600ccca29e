"""Ant-colony LS-SVR (Liu and Wang 2016): Beijing's daily PM2.5 from the same day's observed weather."""

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from benchmarks.common import arguments, run_steps, series, timed
from casecast.models import LSSVR
from casecast.models.baselines import back_propagation_network, grey_forecast, success_rate
from casecast.models.kernel_tuning import Rows, leave_one_out
from casecast.models.kernels import Kernel


def days(options):
    """2015 trains, and 1 to 30 January 2016 test. Values are means over the twelve stations."""
    hours = series(options, "beijing_stations").set_index("time")
    # Relative humidity by the Magnus formula.
    dew, air = (17.625 * hours[name] / (243.04 + hours[name]) for name in ("DEWP", "TEMP"))
    daily = (
        hours.assign(RH=100 * np.exp(dew - air))[["pm25", "TEMP", "RH", "PRES", "WSPM", "RAIN"]]
        .resample("D")
        .mean()
    )
    train, test = daily.loc["2015"].to_numpy(), daily.loc["2016-01-01":"2016-01-30"].to_numpy()
    scaler = StandardScaler().fit(train[:, 1:])
    return scaler.transform(train[:, 1:]), train[:, 0], scaler.transform(test[:, 1:]), test[:, 0]


def search(options):
    """150 ants for 500 iterations on 365 rows, beside a 200 by 200 grid, by leave-one-out error."""
    x, y, _, _ = days(options)
    model, seconds = timed(LSSVR(search="paper").fit, x, y)
    grid, rows = np.logspace(-2, 2, 200), Rows(x, y[:, None], np.ones(len(y)))
    best = min(leave_one_out(Kernel(sigma), rows)(grid).min() for sigma in grid)
    yield {
        "seconds": seconds,
        "gamma": model.gamma_,
        "sigma": model.sigma_,
        "% over the grid's best": 100 * (model.validation_error_ / best - 1),
    }


def january(options):
    """Mean absolute error in µg/m³, and the share of days within 1 to 5 µg/m³."""
    x, y, ahead, truth = days(options)
    grid = {"alpha": np.logspace(-3, 1, 10), "gamma": np.logspace(-3, 1, 10)}
    models = {
        "LS-SVR, as published": LSSVR(search="paper"),
        "LS-SVR, default": LSSVR(),
        "back-propagation network": back_propagation_network(),
        "k-NN": KNeighborsRegressor(),
        "kernel ridge, grid": GridSearchCV(KernelRidge(kernel="rbf"), grid),
        "least squares": LinearRegression(),
    }
    forecasts = {name: model.fit(x, y).predict(ahead) for name, model in models.items()}
    forecasts["SVR"] = SVR().fit(x, y / y.std()).predict(ahead) * y.std()
    forecasts["GM(1,1)"] = grey_forecast(y, len(truth))
    for name, forecast in forecasts.items():
        rates = {f"within {limit}": success_rate(truth, forecast, limit) for limit in range(1, 6)}
        yield {"model": name, "MAE": mean_absolute_error(truth, forecast), **rates}


if __name__ == "__main__":
    run_steps([search, january], arguments(__doc__))
