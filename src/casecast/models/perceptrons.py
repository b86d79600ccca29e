"""A few small neural networks, trained side by side in NumPy, whose mean is the prediction.

scikit-learn's `MLPRegressor` has neither these losses nor the speed: a step takes a third of a millisecond.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from casecast.arrays import Floats

_BATCH = 300  # rows to predict at a time, which then stay in the cache


class Perceptrons:
    """`widths` run from the inputs to the outputs. Arrays in training are (network, row, column).

    The `silent` inputs have no effect until training gives them one.
    """

    def __init__(
        self, widths: Sequence[int], count: int, decay: float, seed: int, silent: Sequence[int] = ()
    ) -> None:
        random, self.count, self.decay = np.random.default_rng(seed), count, decay
        self.shapes = [(rows, columns) for before, columns in pairwise(widths) for rows in (before, 1)]
        size = count * sum(rows * columns for rows, columns in self.shapes)
        # Adam's state and the weights are flat, so that one operation changes all layers.
        self.weights, self.momentum, self.squares = np.zeros((3, size), np.float32)
        self.steps = 0
        for matrix in (layers := self._layers(self.weights))[::2]:
            matrix[:] = random.normal(0, 0.5 / matrix.shape[1] ** 0.5, matrix.shape)
        layers[0][:, list(silent)] = 0

    def predict(self, x: Floats) -> Floats:
        layers, batches = self._layers(self.weights), np.split(x, range(_BATCH, len(x), _BATCH))
        return np.concatenate([_forward(layers, batch)[0][-1].mean(axis=0) for batch in batches])

    def train(
        self,
        inputs: Callable[[int], Floats],
        loss_slopes: Callable[[int, Floats], Floats],
        steps: int,
        rate: float,
    ) -> None:
        """Each step asks for its inputs, and then for the loss's slopes at the outputs."""
        slopes = np.empty_like(self.weights)
        layers, layer_slopes = self._layers(self.weights), self._layers(slopes)
        for step in range(steps):
            states, bends = _forward(layers, inputs(step))
            errors = loss_slopes(step, states.pop())
            ones = np.ones((1, errors.shape[1]), np.float32)
            for layer in reversed(range(len(states))):
                np.matmul(states[layer].mT, errors, out=layer_slopes[2 * layer])
                np.matmul(ones, errors, out=layer_slopes[2 * layer + 1])
                if layer:
                    matrix = layers[2 * layer].mT
                    errors = errors * matrix if errors.shape[-1] == 1 else errors @ matrix
                    errors *= states[layer] / bends[layer - 1]
            self._descend(slopes, rate * min(1 - step / steps, (step + 1) / 10))

    def _descend(self, slopes: Floats, rate: float) -> None:
        self.steps += 1
        self.momentum += 0.1 * (slopes - self.momentum)
        self.squares += max(0.01, 1 / self.steps) * (slopes * slopes - self.squares)
        self.weights -= rate * (self.momentum / (np.sqrt(self.squares) + 1e-8) + self.decay * self.weights)

    def _layers(self, flat: Floats) -> list[Floats]:
        """Views of each layer's matrix and offsets, as (network, row, column)."""
        ends = np.cumsum([self.count * rows * columns for rows, columns in self.shapes])
        return [
            part.reshape(self.count, *shape)
            for part, shape in zip(np.split(flat, ends[:-1]), self.shapes, strict=True)
        ]


def _forward(layers: list[Floats], x: Floats) -> tuple[list[Floats], list[Floats]]:
    """A unit is the smooth hinge (a + √(a² + 1)) / 2, whose slope is itself over that root."""
    states, roots = [x], []
    for matrix, offsets in zip(layers[::2], layers[1::2], strict=True):
        state = states[-1] @ matrix
        state += offsets
        if offsets is not layers[-1]:
            root = state * state
            root += 1
            roots.append(np.sqrt(root, out=root))
            state += root
            state *= 0.5
        states.append(state)
    return states, roots
