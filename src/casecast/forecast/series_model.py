"""Everything learned about one target of one series."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from casecast.arrays import Ints
from casecast.errors import CasecastError
from casecast.forecast.cases import Cases, build_cases
from casecast.forecast.ensemble.walk import Ensemble, cases_needed
from casecast.forecast.inputs.on_timeline import PRETRAINED
from casecast.forecast.inputs.recipe import Recipe
from casecast.forecast.intake.joining import corrected, joined, large_corrections, last_rows_of, up_to
from casecast.forecast.intake.restating import restated
from casecast.forecast.opinions.chronos import CHRONOS, ChronosMember
from casecast.forecast.task import Task, origins_at
from casecast.tables.readings import Track
from casecast.tables.spans import DAY

_GROWTH_BEFORE_SETTLING = 0.5
_CYCLES_BEFORE_SETTLING = 400
_UPHEAVALS_BEFORE_REFIT = 10
_LEAST_SHARE = 0.95  # of the horizon that the history must span: a year has only 51 whole weeks
_MOST_CASES = 3650
_MOST_CASE_BLOCKS = 45_000
_MOST_CASE_STEPS = 1_000_000


class SeriesModel:
    """It keeps its history, so that it can fit another time of day and forecast from a short file."""

    def __init__(self, track: Track, target: str, task: Task, restatements: Sequence[str] = ()) -> None:
        extent = track.extent(target)
        if extent is None:
            raise _too_short(task, target, 0)
        self.target, self.task = target, task
        self.history, self.restatements = up_to(track, extent[1]), list(restatements)
        self.refusal: str | None = None  # why the last file's rows were not learned
        self.recipe = Recipe.of(self.history, target, task)
        self.fitted_steps = self._steps()
        self.ensembles: dict[int, Ensemble] = {}
        self.chronos = ChronosMember(task) if CHRONOS in task.members else None
        self.ensemble_for(self.until)
        self._try_chronos()

    @property
    def until(self) -> int:
        """Nothing from this position on has been learned."""
        return self.history.stop

    def updated(self, track: Track) -> SeriesModel:
        """Learn the rows not yet seen. Settings are chosen afresh only when they have been outgrown."""
        self.refusal = None
        if (extent := track.extent(self.target)) is None:  # its rows may yet complete a step
            self.history = replace(self.history, last_rows=last_rows_of(self.history, track))
            return self
        stored, restatements = restated(self.history, track, self.target, self.task)
        head, stop = joined(stored, track, self.target, self.task), extent[1]
        history = corrected(stored, head, stop) if stop < self.until else up_to(head, stop)
        restatements = restatements or large_corrections(stored, history, [self.target, *self.task.known])
        if restatements:
            return SeriesModel(history, self.target, self.task, restatements)
        if (history.start, history.stop) == (self.history.start, self.until):
            self.history = history
            return self
        self.restatements = []
        if self._unlike(history):
            return SeriesModel(history, self.target, self.task)
        self.history = history
        self._catch_up(self.time_in_use)
        if self.ensembles[self.time_in_use].upheavals >= _UPHEAVALS_BEFORE_REFIT:
            return SeriesModel(history, self.target, self.task)
        self._try_chronos()
        # A series that only follows its routine has few settings to outgrow.
        growth = _GROWTH_BEFORE_SETTLING * (2 if self.ensembles[self.time_in_use].is_plain else 1)
        room = min(growth * self.fitted_steps, _CYCLES_BEFORE_SETTLING * self.task.horizon.cycle)
        return self._settled_again() if self._steps() - self.fitted_steps > room else self

    def continued_by(self, track: Track) -> Track:
        """The stored rows and the given ones, to forecast from without learning them."""
        if restated(self.history, track, self.target, self.task)[1]:
            raise CasecastError(
                "These rows restate the model's, as in another unit; call update with them first."
            )
        return joined(self.history, track, self.target, self.task)

    def ensemble_for(self, origin: int) -> Ensemble:
        """Members are fitted for a time of day on first use, and other times catch up when next used."""
        time = self.task.time_of_day(origin)
        if time in self.ensembles:
            self._catch_up(time)
        else:
            self.ensembles[time] = Ensemble(self._first_cases(time), self.task)
        self.time_in_use = time
        return self.ensembles[time]

    def _try_chronos(self) -> None:
        ensemble = self.ensembles[self.time_in_use]
        if self.chronos and ensemble.members and ensemble.ledger:
            self.chronos.try_on(ensemble.ledger, self.history, self.recipe, self.task)

    def _steps(self) -> int:
        return int(np.isfinite(self.history.columns[self.target]).sum())

    def _settled_again(self) -> SeriesModel:
        """While the target's scale still suits, past errors keep their meaning and need no second walk."""
        recipe, scale = Recipe.of(self.history, self.target, self.task), self.recipe.scale
        if (recipe.scale.shift is None) != (
            scale.shift is None
        ) or not 0.5 < recipe.scale.spread / scale.spread < 2:
            return SeriesModel(self.history, self.target, self.task)
        self.recipe, self.fitted_steps = replace(recipe, scale=scale), self._steps()
        self.ensembles = {self.time_in_use: self.ensembles[self.time_in_use]}
        self.ensembles[self.time_in_use].settle_again(self._first_cases(self.time_in_use), self.task)
        return self

    def _unlike(self, history: Track) -> bool:
        """Whether what was learned no longer applies."""
        ensemble = self.ensembles[self.time_in_use]
        if ensemble.is_simple or ensemble.has_never_erred:
            return True
        below_floor = (history.window(self.target, self.until, history.stop) < self.recipe.bounds.floor).any()
        return bool(below_floor and Recipe.of(history, self.target, self.task).bounds.floor < 0)

    def _catch_up(self, time: int) -> None:
        ensemble = self.ensembles[time]
        origins = self._origins(time, ensemble.last_origin + 1, self.until - self.task.horizon.reach)
        if len(origins) and len(cases := self._cases(origins)):
            ensemble.advance(cases)

    def _first_cases(self, time: int) -> Cases:
        horizon, values = self.task.horizon, self.history.columns[self.target]
        first = self.history.start + int(np.isnan(values).argmin())
        earliest, least = first + horizon.cycle, _least_cases(self.task)
        origins = self._origins(time, earliest, self.until - horizon.reach)
        if len(origins) < cases_needed(horizon) and PRETRAINED in self.task.members:
            # That network has bands of its own, so a simple forecast can use cases that are still open.
            latest = self.until - horizon.gap - min(horizon.steps, horizon.cycle)
            origins = self._origins(time, earliest, latest)[1 - cases_needed(horizon) :]
        # The first cases have hardly any routine behind them; they are used only when cases are scarce.
        settled = min(horizon.season, (len(origins) - cases_needed(horizon)) // 2)
        most = min(
            _MOST_CASES, _MOST_CASE_BLOCKS // len(horizon.block_starts), _MOST_CASE_STEPS // horizon.steps
        )
        origins = origins[max(settled, 0) :][-max(most, 3 * cases_needed(horizon)) :]
        if len(origins) < least or self.until - first < _LEAST_SHARE * horizon.reach:
            raise _too_short(self.task, self.target, self._steps())
        if len(cases := self._cases(origins)) < least:
            raise CasecastError(
                f"{self.target!r} has hardly any past readings at the times of this horizon; "
                "give a longer history or a longer --horizon."
            )
        # The time before a meter went live says nothing of its errors.
        flat = (cases.upset < 1e-6) & ~(np.abs(cases.departure) > 1e-6).any(axis=1)
        return cases if flat.all() else cases[min(int(flat.argmin()), len(cases) - least) :]

    def _origins(self, time: int, first: int, last: int) -> Ints:
        """Days are skipped by date, so that fitting and updating choose the same ones."""
        grid, horizon = self.task.grid, self.task.horizon
        origins = origins_at(grid, horizon, time, first, last)
        if horizon.cycles_apart == 1:
            return origins
        return origins[grid.wall(origins) // DAY % horizon.cycles_apart == 0]

    def _cases(self, origins: Ints) -> Cases:
        cases = build_cases(self.history, self.recipe, self.task, origins, self.until, self.task.horizon)
        return cases[~np.isnan(cases.outcome).all(axis=1)]


def rows_needed(task: Task, cases: int) -> int:
    """A cycle to look back on, then the cases, then the last one's outcome."""
    return (cases * task.horizon.cycles_apart + task.horizon.cycles_ahead) * task.horizon.cycle


def _least_cases(task: Task) -> int:
    """For the bands of seasonal naive. A year has too few quarters for five."""
    return 2 if task.horizon.cycle > 1 else int(np.clip(task.horizon.season - 1, 3, 5))


def _least_rows(task: Task) -> int:
    horizon, cases = task.horizon, _least_cases(task)
    if PRETRAINED not in task.members:
        return rows_needed(task, cases)
    for_cases = horizon.gap + (cases * horizon.cycles_apart + 1) * horizon.cycle
    return max(math.ceil(_LEAST_SHARE * horizon.reach), for_cases)


def _too_short(task: Task, target: str, found: int) -> CasecastError:
    needed = _least_rows(task)
    return CasecastError(
        f"A forecast of {target!r} this far ahead needs {needed:,} consecutive rows, and found {found:,}; "
        "give a longer history or a shorter --horizon."
    )
