"""An LSTM that reads the last cycles and then each lead in turn, and corrects ridge's forecast."""

import numpy as np

from casecast.arrays import Floats, present_mean
from casecast.forecast.cases import Cases
from casecast.forecast.task import Task

_CYCLES, _KEPT_CASES, _REHEARSED = 14, 1000, 256
_FIRST_EPOCHS, _LATER_EPOCHS = 8, 1


class LstmMember:
    def __init__(self, task: Task) -> None:
        self.seed, self.lessons = task.seed, 0
        self.weights: dict[str, Floats] = {}

    def learn(self, cases: Cases, start: Floats) -> None:
        from casecast.models.deep import lstm

        cases, start = cases[-_KEPT_CASES:], start[-_KEPT_CASES:]
        if not self.weights:
            self.typical = float(np.nan_to_num(present_mean(np.abs(cases.departure - start)))) + 1e-9
            self.sequences, self.errors = self._sequences(cases[:0], start[:0]), start[:0]
            self.weights = lstm.first_weights(self.sequences.shape[2], self.seed)
        self.sequences = np.concatenate([self.sequences, self._sequences(cases, start)])[-_KEPT_CASES:]
        self.errors = np.concatenate([self.errors, (cases.departure - start) / self.typical])[-_KEPT_CASES:]
        # New cases are learned among old ones, or the network would forget.
        chance = np.random.default_rng([self.seed, self.lessons]).random(len(self.errors))
        rows = (chance < _REHEARSED / len(chance)) | (np.arange(len(chance))[::-1] < len(cases))
        if rows.sum() > 1:
            epochs = _LATER_EPOCHS if self.lessons else _FIRST_EPOCHS
            self.weights = lstm.trained(
                self.weights, self.sequences[rows], self.errors[rows], epochs, self.seed
            )
        self.lessons += 1

    def predict(self, cases: Cases, start: Floats) -> Floats:
        from casecast.models.deep import lstm

        if not self.weights:
            return start
        steps = lstm.predicted(self.weights, self._sequences(cases, start))
        return np.asarray(start + self.typical * steps[:, -start.shape[1] :])

    def _sequences(self, cases: Cases, start: Floats) -> Floats:
        """(case, step, input). The first input is a past cycle's departure; the others belong to leads."""
        past = (cases.cycle_means[:, -_CYCLES:] - cases.usual.mean(axis=1, keepdims=True)) / cases.shrunk_by
        sequences = np.zeros((len(cases), past.shape[1] + start.shape[1], cases.plain_inputs + 2), np.float32)
        sequences[:, : past.shape[1], 0] = np.nan_to_num(past)
        sequences[:, past.shape[1] :, 1:] = np.dstack([start, cases.inputs[..., : cases.plain_inputs]])
        return sequences.clip(-8, 8)
