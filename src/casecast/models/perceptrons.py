"""A few small neural networks, trained side by side in NumPy, whose mean is the prediction.

scikit-learn's `MLPRegressor` has neither this loss nor the speed: a step here takes a third of a millisecond.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from casecast.arrays import Floats, Ints

_NETWORKS, _WIDTHS = 3, (32, 16)
_SMALL_ERROR = 0.1  # beyond it an error counts only linearly, as in Huber's loss
_DECAY = 0.05
_SHARED = 0.9  # how much of the error that a group shares is left out


class Perceptrons:
    """The last `silent` inputs have no effect until training gives them one."""

    def __init__(self, inputs: int, silent: int, seed: int) -> None:
        random, widths = np.random.default_rng(seed), (inputs, *_WIDTHS, 1)
        self.shapes = [(rows, columns) for before, columns in pairwise(widths) for rows in (before, 1)]
        size = _NETWORKS * sum(rows * columns for rows, columns in self.shapes)
        # Adam's state and the weights are flat, so that one operation changes all layers.
        self.weights, self.momentum, self.squares = np.zeros((3, size), np.float32)
        self.steps = 0
        for matrix in (layers := self._layers(self.weights))[::2]:
            matrix[:] = random.normal(0, 0.5 / matrix.shape[1] ** 0.5, matrix.shape)
        layers[0][:, inputs - silent :] = 0

    def predict(self, x: Floats) -> Floats:
        return np.asarray(_forward(self._layers(self.weights), x)[0][-1][..., 0].mean(axis=0))

    def train(
        self, x: Floats, y: Floats, steps: int, rate: float, draw: Callable[[tuple[int, ...]], Ints]
    ) -> None:
        """`draw(shape)` gives groups of rows. The error that a group's rows share counts for little."""
        slopes = np.empty_like(self.weights)
        layers, layer_slopes = self._layers(self.weights), self._layers(slopes)
        batches = draw((steps, _NETWORKS))
        groups = batches.shape[1:]
        ones = np.ones((1, groups[1] * groups[2]), np.float32)
        centring = (np.eye(groups[2]) - _SHARED / groups[2]).astype(np.float32)
        for step, rows in enumerate(batches.reshape(steps, _NETWORKS, -1)):
            states, bends = _forward(layers, x.take(rows, axis=0))
            errors = (states.pop()[..., 0] - y.take(rows)).reshape(groups) @ centring
            errors = errors.clip(-_SMALL_ERROR, _SMALL_ERROR).reshape(_NETWORKS, -1, 1)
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
        self.weights -= rate * (self.momentum / (np.sqrt(self.squares) + 1e-8) + _DECAY * self.weights)

    def _layers(self, flat: Floats) -> list[Floats]:
        """Views of each layer's matrix and offsets, as (network, row, column)."""
        ends = np.cumsum([_NETWORKS * rows * columns for rows, columns in self.shapes])
        return [
            part.reshape(_NETWORKS, *shape)
            for part, shape in zip(np.split(flat, ends[:-1]), self.shapes, strict=True)
        ]


def _forward(layers: list[Floats], x: Floats) -> tuple[list[Floats], list[Floats]]:
    """A unit is the smooth hinge (a + √(a² + 1)) / 2, whose slope is itself over that root."""
    states, roots = [x], []
    for matrix, offsets in zip(layers[::2], layers[1::2], strict=True):
        state = states[-1] @ matrix
        state += offsets
        if state.shape[-1] > 1:
            roots.append(np.sqrt(state * state + 1))
            state += roots[-1]
            state *= 0.5
        states.append(state)
    return states, roots
