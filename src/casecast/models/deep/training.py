"""Hybrid training: a genetic search for first weights, and then back-propagation."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call, vmap

from casecast.arrays import Floats
from casecast.errors import CasecastError, check_counts
from casecast.models.splits import some_rows
from casecast.optimize import ParetoSearch

Loss = Callable[[Tensor, Tensor], Tensor]
PAPER_WEIGHTS = (-3.0, 2.0)
MOST_WEIGHTS = 500_000
_ELITE = 0.04
_CPU_CELLS, _GPU_CELLS = 1_000_000, 100_000_000  # of input, over the individuals in one batch


def train_hybrid(
    module: nn.Module,
    X: Any,
    y: Any,
    *,
    loss: Loss | None = None,
    epochs: int = 50,
    batch_size: int = 50,
    learning_rate: float = 0.01,
    seed: int = 0,
    **search: Any,
) -> list[float]:
    """`search_weights`, whose settings it passes on, and then `back_propagate`."""
    check_counts(epochs=epochs)
    search_weights(module, X, y, loss=loss, seed=seed, **search)
    return back_propagate(
        module, X, y, loss=loss, epochs=epochs, batch_size=batch_size, learning_rate=learning_rate, seed=seed
    )


def search_weights(
    module: nn.Module,
    X: Any,
    y: Any,
    *,
    loss: Loss | None = None,
    bounds: tuple[float, float] | None = None,
    population: int = 50,
    iterations: int = 50,
    sample: int = 500,
    seed: int = 0,
) -> float:
    """Give the module the best weights that SelfCOMOGA finds, and return their loss on `sample` rows.

    The two objectives are the loss on each half of the sample. Without `bounds`, each layer's weights are
    sought within twice their present size, and the present ones take part.
    """
    check_counts(iterations=iterations, sample=sample)
    X, y, loss = _prepared(module, X, y, loss)
    trained = {name: each for name, each in module.named_parameters() if each.requires_grad}
    sizes = [each.numel() for each in trained.values()]
    if not 0 < sum(sizes) <= MOST_WEIGHTS:
        raise CasecastError(
            f"The module has {sum(sizes):,} weights to train; a search takes 1 to {MOST_WEIGHTS:,}."
        )
    present = nn.utils.parameters_to_vector(trained.values()).detach()
    reach = np.repeat([2 * float(each.detach().abs().max()) or 0.1 for each in trained.values()], sizes)
    search = ParetoSearch(
        np.column_stack([-reach, reach]) if bounds is None else np.tile(bounds, (len(reach), 1)),
        population * iterations,
        preset="paper",
        population=population,
        elite=_ELITE,
        start=present.cpu().numpy()[None] if bounds is None else None,
        seed=seed,
    )
    rows = np.random.default_rng(seed).permutation(some_rows(len(X), sample, seed))
    inputs, answers = X[rows], y[rows]

    def unpacked(weights: Tensor) -> dict[str, Tensor]:
        parts = zip(trained.items(), weights.split(sizes), strict=True)
        return {name: part.view_as(each) for (name, each), part in parts}

    def losses(weights: Tensor) -> Tensor:
        outputs = functional_call(module, unpacked(weights), (inputs,))
        return torch.stack([loss(outputs[half::2], answers[half::2]) for half in (0, 1)])

    was_training = module.training
    module.eval()
    with torch.no_grad():
        while not search.done:
            tickets, x = search.ask()
            search.tell(tickets, _of_population(losses, torch.as_tensor(x).to(present), inputs.numel()))
        front = search.result()
        best = front.f.sum(axis=1).argmin()
        for name, values in unpacked(torch.as_tensor(front.x[best]).to(present)).items():
            trained[name].copy_(values)
    module.train(was_training)
    return float(front.f[best].mean())


def back_propagate(
    module: nn.Module,
    X: Any,
    y: Any,
    *,
    loss: Loss | None = None,
    epochs: int = 50,
    batch_size: int = 50,
    learning_rate: float = 0.01,
    seed: int = 0,
) -> list[float]:
    """Train with Adam, and return each epoch's mean loss. The module is left ready to predict."""
    check_counts(epochs=epochs, batch_size=batch_size)
    X, y, loss = _prepared(module, X, y, loss)
    optimiser, random, history = (
        torch.optim.Adam(module.parameters(), learning_rate),
        np.random.default_rng(seed),
        [],
    )
    module.train()
    for _ in range(epochs):
        total = 0.0
        for rows in np.array_split(random.permutation(len(X)), -(-len(X) // batch_size)):
            optimiser.zero_grad()
            error = loss(module(X[rows]), y[rows])
            torch.autograd.backward(error)
            optimiser.step()
            total += error.item() * len(rows)
        if not np.isfinite(total):
            raise CasecastError("The loss is no longer finite; scale X, or lower the learning_rate.")
        history.append(total / len(X))
    module.eval()
    return history


def _of_population(losses: Callable[[Tensor], Tensor], population: Tensor, cells: int) -> Floats:
    """In one batch as far as memory allows. Past a CPU's cache, one individual at a time is faster."""
    together = (_CPU_CELLS if population.is_cpu else _GPU_CELLS) // cells
    if together >= 4:
        with suppress(RuntimeError):  # torch cannot batch some layers over their weights, such as its LSTM
            return np.asarray(vmap(losses, chunk_size=together)(population).cpu().numpy())
    return np.asarray(torch.stack([losses(weights) for weights in population]).cpu().numpy())


def _prepared(module: nn.Module, X: Any, y: Any, loss: Loss | None) -> tuple[Tensor, Tensor, Loss]:
    """Whole numbers with an output for each are classes, for cross-entropy; all else is for squared error."""
    if (like := next(module.parameters(), None)) is None:
        raise CasecastError("The module has no weights; give one that can be trained.")
    try:
        X, y = (each if isinstance(each, Tensor) else torch.tensor(np.asarray(each)) for each in (X, y))
    except TypeError as error:
        raise CasecastError("X and y must hold numbers; number any classes from 0.") from error
    if len(X) != len(y) or len(X) < 2 or not (X.isfinite().all() and y.isfinite().all()):
        raise CasecastError(f"X has {len(X)} rows and y has {len(y)}; give a y for each row, and no NaN.")
    looks_up = any(isinstance(layer, nn.Embedding) for layer in module.modules())
    X = X.to(like.device) if looks_up and not X.is_floating_point() else X.to(like)
    if loss:
        return X, y.to(like) if y.is_floating_point() else y.to(like.device), loss
    with torch.no_grad():
        was_training, outputs = module.training, module.eval()(X[:2]).numel() // 2
    module.train(was_training)
    if y.is_floating_point() or outputs == y[0].numel():
        return X, y.to(like), lambda outputs, true: (outputs.reshape(true.shape) - true).square().mean()
    if not 0 <= int(y.min()) <= int(y.max()) < outputs:
        raise CasecastError(f"The module has {outputs} outputs; number the classes from 0 to {outputs - 1}.")
    return X, y.to(like.device, torch.long), nn.functional.cross_entropy
