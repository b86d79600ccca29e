"""LS-SVR. Neighbouring leads share a kernel, and so one factorisation."""

import numpy as np

from casecast.arrays import Floats, Ints
from casecast.forecast.cases import Cases
from casecast.forecast.task import Task
from casecast.models.cable.weights import learn_weights
from casecast.models.lssvr import LSSVR

_GROUPS = 3
_SIGMA = 1.2
_FIRST_CASES = 1000  # for one group, and fewer for more: the cost grows with the cube of this


class KernelMember:
    def __init__(self, task: Task) -> None:
        blocks = len(task.horizon.block_starts)
        self.groups = np.array_split(np.arange(blocks), min(_GROUPS if blocks > 6 else 1, blocks))
        self.models: list[LSSVR] = []

    def learn(self, cases: Cases, start: Floats) -> None:
        # Where a reading is missing, `start` stands in, with little weight.
        missing = np.isnan(cases.departure)
        departure = np.where(missing, start, cases.departure)
        if not self.models:
            last = slice(-int(_FIRST_CASES / len(self.groups) ** 0.5), None)
            cases, departure, missing = cases[last], departure[last], missing[last]
            plain = cases.inputs[..., : cases.plain_inputs]
            self.emphasis = np.sqrt(learn_weights(plain[~missing], departure[~missing]))
            self.typical = float(np.abs(departure).mean()) + 1e-9
        for number, group in enumerate(self.groups):
            # Wild days are noisy days.
            weights = 1 / np.maximum(1, np.abs(departure[:, group]).mean(axis=1) / self.typical) ** 0.7
            weights *= 1.001 - missing[:, group].mean(axis=1)
            if number == len(self.models):
                gamma = self.models[0].gamma_ if number else None  # one search serves all
                self.models.append(LSSVR(gamma, sigma=_SIGMA, linear=0.5))
            self.models[number].partial_fit(self._inputs(cases, group), departure[:, group], weights)

    def predict(self, cases: Cases, start: Floats) -> Floats:
        pairs = zip(self.models, self.groups, strict=True)
        return np.hstack([model.predict(self._inputs(cases, group)) for model, group in pairs])

    def _inputs(self, cases: Cases, group: Ints) -> Floats:
        inputs = cases.inputs[:, group[0] : group[-1] + 1, : cases.plain_inputs]
        return np.asarray(inputs.mean(axis=1) * self.emphasis)
