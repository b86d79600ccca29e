"""Amazon's pretrained Chronos-2 as a member. It needs the `chronos` extra.

A forecast takes it about a second, so it cannot join the other members' walk through every case. It is tried
on a few recent cases instead, and its quantiles are averaged with the ensemble's by how it did there.
"""

from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from casecast.arrays import Floats, present_mean
from casecast.errors import CasecastError, require_extra
from casecast.forecast.ensemble.ledger import Ledger
from casecast.forecast.horizon import Horizon
from casecast.forecast.inputs.on_timeline import PRETRAINED
from casecast.forecast.inputs.recipe import Recipe
from casecast.forecast.inputs.window import Window
from casecast.forecast.members import has_full_set
from casecast.forecast.opinions.opinion import Opinion
from casecast.forecast.task import Task
from casecast.tables.readings import Track

CHRONOS, PUBLISHED = "chronos", "amazon/chronos-2"
_CONTEXT, _MOST_STEPS, _MOST_COLUMNS = 2048, 1024, 8
_FIRST_TRIALS, _KEPT_TRIALS = 14, 48
_FIRST_APART, _LATER_APART = 4, 15  # in cycles, so as to visit every weekday
_CORRELATION = 0.7  # of its errors with the ensemble's, which so few trials cannot show
_HANDICAP = 1.04  # on its errors beside the pretrained network, which already knows much of what it knows
_WEIGHT_OVER_SIMPLE = 0.85  # where the history is too short for the other members
_LOADING = Lock()


class ChronosMember:
    def __init__(self, task: Task) -> None:
        if task.horizon.reach > _MOST_STEPS:
            raise CasecastError(
                f"Chronos-2 forecasts at most {_MOST_STEPS:,} steps ahead; shorten --horizon or leave it out."
            )
        self.last_trial: int | None = None
        self.narrowing = 1.0  # its bands must not widen those of a better forecast
        self.errors: Floats = np.empty((0, 2))  # for each trial: the ensemble's mean error, and its own
        self.handicap = _HANDICAP if PRETRAINED in task.members else 1.0
        self.may_rest = has_full_set(task.members)
        self.weight = (
            _least_error_weight(self.handicap) if PRETRAINED in task.members else _WEIGHT_OVER_SIMPLE
        )
        if task.members == [CHRONOS]:
            self.weight = 1.0

    @property
    def rests(self) -> bool:
        """Its trials go on, so it may return."""
        return self.may_rest and not self.weight

    def try_on(self, ledger: Ledger, history: Track, recipe: Recipe, task: Task) -> None:
        """Take a weight from cases that the other members forecast before learning them."""
        rows = np.arange(len(ledger))[::-_FIRST_APART][:_FIRST_TRIALS]
        if self.last_trial is not None:
            rows = rows[: int(ledger.origins[-1] >= self.last_trial + _LATER_APART * task.horizon.cycle)]
        for row in rows[::-1]:
            self.last_trial = int(ledger.origins[row])
            median = self.opinion(history, recipe, task, self.last_trial, task.horizon).median
            errors = present_mean(np.abs([ledger.issued[row], median] - ledger.outcome[row]), axis=1)
            self.errors = np.vstack([self.errors, errors])[-_KEPT_TRIALS:]
        ours, its = self.errors.mean(axis=0) + 1e-9
        self.weight = _least_error_weight(self.handicap * its / ours)
        self.narrowing = float(min(ours / its, 1))

    def opinion(self, track: Track, recipe: Recipe, task: Task, origin: int, horizon: Horizon) -> Opinion:
        start = max(origin - _CONTEXT, track.start)
        window, now = Window(track, recipe, task, start, origin + horizon.reach, origin), origin - start
        known = {f"known {place}": column for place, column in enumerate(window.known.T[:_MOST_COLUMNS])}
        if recipe.is_weekly:
            known["day off"] = window.off.astype(float)
        past = {f"past {place}": each for place, each in enumerate(window.past.T[: _MOST_COLUMNS // 2])}
        item: dict[str, Any] = {
            "target": window.target[:now],
            "past_covariates": {name: column[:now] for name, column in (known | past).items()},
            "future_covariates": {name: column[now:] for name, column in known.items()},
        }
        with _LOADING:
            pipeline = _pipeline(task.chronos_model or PUBLISHED)
        given = {part: values for part, values in item.items() if len(values)}
        quantiles = pipeline.predict([given], prediction_length=horizon.reach)[0][0].numpy()
        ordered = np.sort(quantiles[:, horizon.gap :], axis=0)
        median = ordered[pipeline.quantiles.index(0.5)]
        return Opinion(
            np.array(pipeline.quantiles), median + self.narrowing * (ordered - median), self.weight
        )


def _least_error_weight(relative_error: float) -> float:
    """Bates and Granger's, for a forecast whose errors are this many times the other's."""
    shared = _CORRELATION * relative_error
    return float(np.clip((1 - shared) / (1 + relative_error**2 - 2 * shared), 0, 1))


def check_chronos(folder: str | None) -> None:
    require_extra("chronos", "chronos")
    # Any other text would be taken for a name to download, also from a model file that someone else wrote.
    if folder is not None and not (Path(folder) / "config.json").is_file():
        raise CasecastError(
            f"{folder} holds no config.json; give --chronos-model a folder with Chronos-2's files."
        )


@cache
def _pipeline(source: str) -> Any:
    check_chronos(None if source == PUBLISHED else source)
    import torch
    from chronos import Chronos2Pipeline

    # Half precision is several times faster where the processor has it, and far slower elsewhere.
    is_native = any(has for name, has in torch.cpu.get_capabilities().items() if "bf16" in name)
    try:
        return Chronos2Pipeline.from_pretrained(
            source, device_map="cpu", dtype=torch.bfloat16 if is_native else torch.float32
        )
    except (OSError, ValueError, AssertionError) as error:
        raise CasecastError(
            f"Cannot load Chronos-2 from {source} ({str(error).partition(chr(10))[0]}); "
            "connect once to download it, or give --chronos-model a folder with its files."
        ) from error
