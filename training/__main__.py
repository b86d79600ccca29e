"""Train the pretrained network on simulated series. It needs torch, and uses CUDA if it can."""

import argparse
from collections.abc import Callable
from functools import partial
from multiprocessing import Pool
from pathlib import Path

import numpy as np
import torch

from casecast.forecast.pretrained.kinds import KINDS
from casecast.forecast.pretrained.network import Network, Weeks
from training.lessons import Lessons, simulated
from training.muon import Muon

_KINDS = {kind.name: kind for kind in KINDS}
_FIRST_RATE, _LATER_RATE = 0.015, 0.0015
_WORTH_COMPILING = 2000  # steps; it takes a minute, and a C++ compiler
_OUTPUTS = ("shares", "steps", "regression", "seasons")


def train(lessons: Lessons, steps: int, batch: int, start: Path | None) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("high")
    given, rate = (np.load(start), _LATER_RATE) if start else ({}, _FIRST_RATE)
    weights = {
        name: torch.tensor(each, device=lessons.device, requires_grad=True) for name, each in given.items()
    }
    total = torch.zeros((), device=lessons.device)

    def weight(name: str, rows: int, columns: int) -> torch.Tensor:
        if name not in weights:
            weights[name] = _first_weight(name, rows, columns).to(lessons.device).requires_grad_()
        return weights[name]

    def loss_of(outcome: torch.Tensor, weeks: Weeks) -> torch.Tensor:
        return lessons.loss(Network(torch, lessons.kind, weight)(weeks), outcome, weeks)

    with torch.no_grad():
        loss_of(*lessons.draw(2))  # makes the weights
    optimiser = Muon(list(weights.values()), [0.2 if name in _OUTPUTS else 1 for name in weights])
    fast_loss = torch.compile(loss_of) if steps >= _WORTH_COMPILING else loss_of

    def learn() -> None:
        loss = fast_loss(*lessons.draw(batch))
        optimiser.step(torch.autograd.grad(loss, optimiser.matrices))
        total.add_(loss.detach())

    step, tenth = _recorded(learn) if lessons.device == "cuda" else learn, max(steps // 10, 1)
    total.zero_()
    for done in range(1, steps + 1):
        optimiser.rate.fill_(rate * min(done / 100, 1 - (done - 1) / steps))
        step()
        if done % tenth == 0:
            print(f"{done * batch:,} cases, loss {total.item() / tenth:.4f}", flush=True)
            total.zero_()
    return {name: each.detach().cpu().numpy() for name, each in weights.items()}


def _first_weight(name: str, rows: int, columns: int) -> torch.Tensor:
    """The network starts near its plain routine, with its gates open."""
    is_quiet = name in _OUTPUTS or name.endswith("out") or name.startswith("query")
    weight = torch.randn(rows, columns) * (0.05 if is_quiet else 1) / rows**0.5
    weight[0] += name.endswith("gate")
    return weight


def _recorded(learn: Callable[[], None]) -> Callable[[], None]:
    """As a CUDA graph: starting each small operation from Python would take longer than doing it."""
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            learn()
    torch.cuda.synchronize()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        learn()
    return graph.replay


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("kind", choices=_KINDS)
    parser.add_argument("weights", type=Path, help="the .npz file to write")
    parser.add_argument("--start", type=Path, help="weights to go on from")
    parser.add_argument("--series", type=int, default=120_000)
    parser.add_argument("--steps", type=int, default=20_000)
    parser.add_argument("--batch", type=int, default=4096)
    options = parser.parse_args()
    kind, device = _KINDS[options.kind], "cuda" if torch.cuda.is_available() else "cpu"
    with Pool() as pool:
        stock = Lessons(kind, pool.map(partial(simulated, kind), range(options.series)), device)
    np.savez(options.weights, **train(stock, options.steps, options.batch, options.start))
