"""LS-SVR. Neighbouring leads share a kernel, and so one factorisation."""

import numpy as np

from casecast.arrays import Floats, Ints, present_mean
from casecast.forecast.cases import Cases
from casecast.forecast.task import Task
from casecast.models.cable.weights import learn_weights
from casecast.models.lssvr import LSSVR

_GROUPS = 8
_SIGMA = 1.5
FIRST_CASES = 800  # the cost grows with the cube of this


class KernelMember:
    def __init__(self, task: Task) -> None:
        blocks = len(task.horizon.block_starts)
        self.groups = np.array_split(np.arange(blocks), min(_GROUPS, blocks))
        self.models: list[LSSVR] = []

    def learn(self, cases: Cases, linear: Floats) -> None:
        # Where a reading is missing, ridge's forecast stands in, with little weight.
        missing = np.isnan(cases.departure)
        departure = np.where(missing, linear, cases.departure)
        if not self.models:
            cases, departure, missing = cases[-FIRST_CASES:], departure[-FIRST_CASES:], missing[-FIRST_CASES:]
            plain = cases.inputs[..., : cases.plain_inputs]
            self.emphasis = np.sqrt(learn_weights(plain[~missing].astype(float), departure[~missing]))
            self.typical = float(present_mean(np.abs(cases.departure))) + 1e-9
        for number, group in enumerate(self.groups):
            # Wild days are noisy days.
            weights = 1 / np.maximum(1, np.abs(departure[:, group]).mean(axis=1) / self.typical) ** 0.7
            weights *= 1.001 - missing[:, group].mean(axis=1)
            if number == len(self.models):
                self.models.append(LSSVR(sigma=_SIGMA, linear=1.0))
            self.models[number].partial_fit(self._inputs(cases, group), departure[:, group], weights)

    def predict(self, cases: Cases, linear: Floats) -> Floats:
        pairs = zip(self.models, self.groups, strict=True)
        return np.hstack([model.predict(self._inputs(cases, group)) for model, group in pairs])

    def _inputs(self, cases: Cases, group: Ints) -> Floats:
        return np.asarray(cases.inputs[:, group, : cases.plain_inputs].mean(axis=1) * self.emphasis)
