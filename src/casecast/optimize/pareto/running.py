"""`minimize`: the loop that has a search's points evaluated, here or by an executor."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from dataclasses import dataclass
from typing import Any

from casecast.arrays import Floats, Ints
from casecast.errors import CasecastError, check_counts
from casecast.optimize.pareto.front import Front
from casecast.optimize.pareto.search import ParetoSearch
from casecast.optimize.problem import Objective

_PATIENCE = 100  # errors from the start, after which the function is taken to be broken


class WorkerLostError(CasecastError):
    """A worker's process died, and took its executor with it. `front` is what had been found."""

    def __init__(self, front: Front | None) -> None:
        super().__init__("A worker died; go on with a new executor and start=error.front.")
        self.front = front


@dataclass(frozen=True)
class _Outcome:
    f: Any = None
    constraints: Any = None
    error: Exception | None = None


@dataclass(frozen=True)
class _Evaluation:
    objective: Objective
    constraints: Objective | None

    def __call__(self, x: Floats) -> _Outcome:
        try:
            limits = self.constraints(x.copy()) if self.constraints else None
            f = self.objective(x.copy())
        except Exception as error:
            return _Outcome(error=error)
        # No result would read as a failure, or as no constraints; the engine refuses the wrong shape.
        return _Outcome(() if f is None else f, () if self.constraints and limits is None else limits)


def minimize(
    f: Objective,
    bounds: Any,
    evaluations: int = 20_000,
    front_size: int = 100,
    seed: int | None = 0,
    *,
    kinds: str | Sequence[str] = "real",
    constraints: Objective | None = None,
    algorithm: str | None = None,
    preset: str | None = None,
    population: int | None = None,
    start: Any = None,
    executor: Executor | None = None,
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Front:
    """Find the front of `f`, which takes `(n, d)` points and gives `(n, m)` objectives. See
    docs/optimising.md.
    """
    check_counts(front_size=front_size or 0, workers=workers)
    search = ParetoSearch(
        bounds,
        evaluations,
        kinds=kinds,
        algorithm=algorithm,
        preset=preset,
        population=population,
        start=start,
        seed=seed,
    )

    def report(tickets: Ints, outcome: _Outcome) -> None:
        search.tell(tickets, outcome.f, outcome.constraints)
        if outcome.error and search.failures == search.told >= min(_PATIENCE, search.budget):
            raise CasecastError(
                f"The first {search.told} evaluations all failed, the last with {outcome.error!r}; "
                "the function must take an array with a row for each point."
            ) from outcome.error
        if progress:
            progress(search.told, search.budget)

    evaluate = _Evaluation(f, constraints)
    if executor is None:
        _here(search, evaluations, evaluate, report)
    else:
        _on(
            executor,
            workers or getattr(executor, "_max_workers", None) or os.cpu_count() or 1,
            front_size,
            search,
            evaluate,
            report,
        )
    return search.result(front_size)


def _here(
    search: ParetoSearch, allowed: int, evaluate: _Evaluation, report: Callable[[Ints, _Outcome], None]
) -> None:
    """The first calls are small, so that mistakes cost little. After any error, points go one by one."""
    singly = False
    while not search.done:
        tickets, x = search.ask({0: 1, 1: 10}.get(search.told))
        if not singly:
            outcome = evaluate(x)
            singly = outcome.error is not None
            if not singly or len(x) == 1:
                report(tickets, outcome)
                continue
            # The call that failed used up its points, and told nothing of any.
            search.budget = max(min(search.budget, allowed - len(x)), search.asked)
        for row in range(len(x)):
            report(tickets[row : row + 1], evaluate(x[row : row + 1]))


def _on(
    executor: Executor,
    workers: int,
    front_size: int,
    search: ParetoSearch,
    evaluate: _Evaluation,
    report: Callable[[Ints, _Outcome], None],
) -> None:
    """A few more points are out than there are workers, so that none waits while the next is bred."""
    out: dict[Future[_Outcome], Ints] = {}
    try:
        while not search.done:
            while len(out) < workers + 1 + workers // 4 and search.asked < search.budget:
                tickets, x = search.ask(1)
                out[executor.submit(evaluate, x)] = tickets
            for future in sorted(wait(out, return_when=FIRST_COMPLETED).done, key=lambda each: out[each][0]):
                report(out.pop(future), future.result())
    except BrokenExecutor as error:
        raise WorkerLostError(search.result(front_size) if search.told > search.failures else None) from error
    finally:
        for future in out:
            future.cancel()
