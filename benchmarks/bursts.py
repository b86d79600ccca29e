"""Simulated loads that come in bursts, beside the plain quantiles of the last eight weeks."""

import numpy as np
import pandas as pd

from benchmarks.common import arguments, run_steps
from casecast import Forecaster, backtest
from casecast.forecast.scores import DECILES, quantile_loss

DAYS, ORIGINS, STEPS, SEEDS = 150, 30, 48, range(10, 15)


def household(random):
    """Days by half hours, in kW."""
    hours = np.arange(STEPS) / 2
    chance = 0.03 + 0.3 * np.exp(-((hours - 7.5) ** 2) / 2) + 0.5 * np.exp(-((hours - 19) ** 2) / 5)
    shape = DAYS, STEPS
    return 0.1 + random.gamma(2, 0.02, shape) + (random.random(shape) < chance) * random.gamma(2, 0.5, shape)


def water(random):
    return (40 * (household(random) - 0.3).clip(0)).round()


def with_a_car(random):
    return household(random) + 7 * np.outer(random.random(DAYS) < 0.35, np.arange(STEPS) < 8)


def scored(days):
    table = pd.DataFrame(
        {"time": pd.date_range("2024", periods=days.size, freq="30min"), "use": days.ravel()}
    )
    result = backtest(Forecaster("use"), table, origins=ORIGINS)
    plain = [np.quantile(days[day - 56 : day], DECILES, axis=0).T for day in range(DAYS - ORIGINS, DAYS)]
    return {
        "casecast": result.summary["quantile_loss"],
        "plain": quantile_loss(days[-ORIGINS:].ravel(), np.concatenate(plain)),
        "peaks held": result.peaks["peak_coverage80"][0],
        "totals held": result.peaks["total_coverage80"][0],
    }


def bursts(options):
    """Quantile loss a day ahead, and what the 80% bands held. Means of five seeds."""
    for simulate in household, water, with_a_car:
        rows = pd.DataFrame(scored(simulate(np.random.default_rng(seed))) for seed in SEEDS)
        yield {"load": simulate.__name__, **rows.mean()}


if __name__ == "__main__":
    run_steps([bursts], arguments(__doc__, needs_data=False))
