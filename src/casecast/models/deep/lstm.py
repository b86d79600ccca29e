"""An LSTM that gives a number at each step of a sequence. Its weights come and go as plain arrays."""

import numpy as np
import torch
from torch import Tensor, nn

from casecast.arrays import Floats
from casecast.models.deep.training import back_propagate

Weights = dict[str, Floats]
_WIDTH = 16


class _Network(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.memory = nn.LSTM(inputs, _WIDTH, batch_first=True, device="meta")
        self.head = nn.Linear(_WIDTH, 1, device="meta")

    def forward(self, sequences: Tensor) -> Tensor:
        outputs: Tensor = self.head(self.memory(sequences)[0])
        return outputs[..., 0]


def first_weights(inputs: int, seed: int) -> Weights:
    """Drawn without torch's generator, which other threads share. The network starts by saying zero."""
    random = np.random.default_rng(seed)
    return {
        name: (random.uniform(-0.1, 0.1, each.shape) * name.startswith("memory")).astype(np.float32)
        for name, each in _Network(inputs).named_parameters()
    }


def trained(weights: Weights, sequences: Floats, targets: Floats, epochs: int, seed: int) -> Weights:
    """`targets` are for the last steps of each sequence, and NaN where there is none."""

    def loss(outputs: Tensor, true: Tensor) -> Tensor:
        return ((outputs[:, -true.shape[1] :] - true[..., 0]).abs() * true[..., 1]).mean()

    network, known = _network(weights), np.dstack([np.nan_to_num(targets), np.isfinite(targets)])
    back_propagate(
        network, sequences, known, loss=loss, epochs=epochs, batch_size=64, learning_rate=0.002, seed=seed
    )
    return {name: each.detach().numpy() for name, each in network.named_parameters()}


def predicted(weights: Weights, sequences: Floats) -> Floats:
    with torch.no_grad():
        return np.asarray(_network(weights)(torch.tensor(sequences)).numpy())


def _network(weights: Weights) -> _Network:
    network = _Network(weights["memory.weight_ih_l0"].shape[1])
    network.load_state_dict({name: torch.tensor(values) for name, values in weights.items()}, assign=True)
    return network
