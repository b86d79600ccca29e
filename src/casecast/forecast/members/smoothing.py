"""Exponential smoothing with a damped trend, from statsmodels, on the mean of each cycle."""

import warnings
from typing import Any

import numpy as np

from casecast.arrays import Floats, present_mean
from casecast.forecast.cases import Cases
from casecast.forecast.task import Task

_DAMPING = 0.9
_FITTED_CYCLES = 400


class SmoothingMember:
    def __init__(self, task: Task) -> None:
        horizon = self.horizon = task.horizon
        self.cycle_of_block = ((horizon.gap + horizon.block_centres) // horizon.cycle).astype(int)
        self.response: Floats | None = None

    def learn(self, cases: Cases, start: Floats) -> None:
        if self.response is not None:
            return
        levels = np.concatenate([cases.cycle_means[0], cases.cycle_means[1:, -1]])[-_FITTED_CYCLES:]
        fitted = _smoothed(levels.astype(float)).params
        settings = {name: fitted[name] for name in ("smoothing_level", "smoothing_trend")}
        # The model is linear, so its forecasts from each unit history serve all cases with one product.
        units, ahead = np.eye(cases.cycle_means.shape[1]), self.cycle_of_block.max() + 1
        self.response = np.array(
            [_smoothed(unit, optimized=False, **settings).forecast(ahead) for unit in units]
        )

    def predict(self, cases: Cases, start: Floats) -> Floats:
        """Each cycle keeps its usual shape, and takes the smoothed level."""
        assert self.response is not None
        usual = self.horizon.to_blocks(cases.usual)
        cycles = self.cycle_of_block[:, None] == self.cycle_of_block
        usual_level = usual @ (cycles / cycles.sum(axis=0))
        if self.horizon.steps < self.horizon.cycle:  # part of a day has no level of its own
            usual_level = present_mean(cases.cycle_means[:, -7:], axis=1)[:, None]
        return np.asarray(
            (cases.cycle_means @ self.response[:, self.cycle_of_block] - usual_level) / cases.shrunk_by
        )


def _smoothed(levels: Floats, **settings: Any) -> Any:
    from statsmodels.tsa.holtwinters import ExponentialSmoothing  # slow to import, and not always used

    model = ExponentialSmoothing(
        levels,
        trend="add",
        damped_trend=True,
        initialization_method="known",
        initial_level=levels[:7].mean(),
        initial_trend=0,
    )
    with warnings.catch_warnings(action="ignore"):  # it complains of a perfect fit
        return model.fit(damping_trend=_DAMPING, **settings)
