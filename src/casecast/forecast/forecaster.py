"""The forecaster: one model for each series and target, behind fit, update and predict."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import pyarrow as pa

from casecast.errors import CasecastError, check_choice, require_extra
from casecast.forecast.answers.cautions import SERIES_FAILED, cautions
from casecast.forecast.answers.result import Forecast
from casecast.forecast.calendar import Calendar, Events
from casecast.forecast.horizon import Horizon
from casecast.forecast.inputs.experts import expert_weights, named_weights
from casecast.forecast.inputs.on_timeline import DYNAMICS
from casecast.forecast.intake.companions import find_companions
from casecast.forecast.intake.conforming import (
    as_learned,
    conformed_future,
    conformed_history,
    read_history,
    respelled,
)
from casecast.forecast.intake.future import Starts
from casecast.forecast.intake.marks import NONE, find_marks
from casecast.forecast.intake.scenarios import Change, WhatIf, read_changes
from casecast.forecast.issuing.issuer import Issuer
from casecast.forecast.issuing.outlook import Outlook
from casecast.forecast.issuing.ranges import check_pair, in_order
from casecast.forecast.members import DEFAULT_MEMBERS, MEMBERS, suited
from casecast.forecast.opinions.chronos import CHRONOS, check_chronos
from casecast.forecast.parallel import Key, Progress, check_jobs, each_series
from casecast.forecast.series_model import SeriesModel
from casecast.forecast.task import Task
from casecast.notes import Note, quoted
from casecast.output import PathLike
from casecast.tables.cells.rows import Wanted
from casecast.tables.options import ReadingOptions
from casecast.tables.readings import Readings, Track
from casecast.tables.series import as_names
from casecast.tables.spans import Span, SpanLike

MOST_KNOWN_COLUMNS = 30
MOST_EVENT_KINDS = 20
_MOST_PAST_LABELS = 100  # a past column with more is remarks or identifiers


class Forecaster:
    """Forecasts each target of each series, with quantiles, whole paths and precedents.

    A column is used beyond the origin only if it is named in `known`. `past` defaults to every other
    column. `gap` is the time from the origin to the start of the horizon. See docs/forecasting.md.
    """

    def __init__(
        self,
        target: str | Sequence[str] | None = None,
        horizon: SpanLike = "24h",
        *,
        time: str | None = None,
        series: str | None = None,
        known: str | Sequence[str] | None = None,
        past: str | Sequence[str] | None = None,
        gap: SpanLike = 0,
        timezone: str | None = None,
        counter: bool | None = None,
        country: str | None = None,
        events: Events | None = None,
        members: str | Sequence[str] | None = None,
        chronos_model: PathLike | None = None,
        low_high: Sequence[str] | None = None,
        weights: PathLike | Mapping[str, float] | None = None,
        n_jobs: int | None = 1,
        seed: int | None = 0,
    ) -> None:
        self.targets = None if target is None else as_names(target)
        self.low_high = None if low_high is None else _pair(low_high)
        if self.low_high:
            self.targets = as_names([*(self.targets or []), *self.low_high])
        self.weights = expert_weights(weights)
        self.known = [] if known is None else as_names(known)
        self.past = None if past is None else as_names(past)
        self.horizon, self.gap = _storable(horizon, "--horizon"), _storable(gap, "--gap")
        self._frames_are_clean = False
        self.reading = self._given_reading = ReadingOptions(
            time=time, series=series, timezone=timezone, counter=counter
        )
        self.calendar = Calendar.of(country, events)
        self.chronos_model = (
            None if chronos_model is None else str(Path(chronos_model).expanduser().resolve())
        )
        self.members = chosen_members(members, self.low_high, self.chronos_model)
        self.n_jobs, self.seed = 1 if n_jobs is None else n_jobs, seed or 0
        self.task_: Task | None = None
        self.models_: dict[Key, SeriesModel] = {}
        self._check_settings()

    def fit(self, history: Any, *, progress: Progress | None = None) -> Self:
        """Learn from a table, or from what `read_series` returned."""
        readings = self.read(history)
        task = self._task_for(readings)
        self._learn(task, readings, as_learned(readings, task).tracks, progress, readings is history)
        return self

    def fit_predict(
        self,
        history: Any,
        future: Any = None,
        *,
        what_if: WhatIf | None = None,
        progress: Progress | None = None,
    ) -> Forecast:
        """`fit` and then `predict`. What is wrong with the future is refused before any time is spent."""
        readings, blank = self.read(history), self.unfitted()
        blank._adopt(task := self._task_for(readings), readings, readings is history)
        starts, changes = blank._starts(readings, future), read_changes(what_if or {}, task)
        each_series(1, task, starts.readings.tracks, starts.of)
        self._learn(task, readings, starts.readings.tracks, progress, readings is history)
        return self._from_starts(starts, changes)

    def update(self, history: Any, *, progress: Progress | None = None) -> Self:
        """Learn from the rows and series not yet seen. Rows already learned may be given again."""
        task = self.task
        if getattr(history, "shape", [1])[0] == 0:
            return self
        readings = self.conformed(history)
        if readings.grid.zone != task.grid.zone:  # the first clock change has shown it
            task = self.task_ = replace(task, grid=replace(task.grid, zone=readings.grid.zone))
            self.models_ = {key: SeriesModel(old.history, key[1], task) for key, old in self.models_.items()}

        def learn(key: Key, track: Track) -> SeriesModel:
            return (
                self.models_[key].updated(track) if key in self.models_ else SeriesModel(track, key[1], task)
            )

        learned, failures = each_series(self.n_jobs, task, readings.tracks, learn, progress)
        self.models_ |= learned
        for key in failures.keys() & self.models_.keys():
            self.models_[key].refusal = str(failures[key])
        return self

    def predict(self, history: Any, future: Any = None, *, what_if: WhatIf | None = None) -> Forecast:
        """Forecast from the end of `history`. Known values come from `future` or from its trailing rows."""
        return self._from_starts(self._starts(history, future), read_changes(what_if or {}, self.task))

    def save(self, path: PathLike) -> None:
        """Write a model file. It holds the history that was learned."""
        from casecast.forecast.storage import save

        save(self, path)

    def read(self, history: Any, also: Sequence[str] = ()) -> Readings:
        """The history as `fit` reads it."""
        wanted = Wanted(self.targets, [*self.known, *(self.past or []), *also], others=self.past is None)
        return read_history(history, wanted, self._given_reading)

    def unfitted(self) -> Forecaster:
        """A forecaster with the same settings that has learned nothing."""
        fresh = copy.copy(self)
        fresh.task_, fresh.models_ = None, {}
        return fresh

    def _learn(
        self,
        task: Task,
        readings: Readings,
        tracks: dict[str, Track],
        progress: Progress | None,
        are_clean: bool,
    ) -> None:
        if self.low_high:
            check_pair(readings, self.low_high)
        self.models_, _ = each_series(
            self.n_jobs, task, tracks, lambda key, track: SeriesModel(track, key[1], task), progress
        )
        self._adopt(task, readings, are_clean)

    def _adopt(self, task: Task, readings: Readings, are_clean: bool) -> None:
        # Later files may be too short to show whether they hold running totals.
        totals = {name in track.known_from for track in readings.tracks.values() for name in task.targets}
        counter = totals.pop() if len(totals) == 1 else None
        self.task_, self.reading = task, replace(readings.options, counter=counter)
        self._frames_are_clean = are_clean

    def _starts(self, history: Any, future: Any) -> Starts:
        readings = self.conformed(history)
        ahead = None if future is None else conformed_future(future, self.task, self._options_for(future))
        return Starts(self.task, readings, ahead and respelled(ahead, set(readings.tracks)))

    def _from_starts(self, starts: Starts, changes: list[Change]) -> Forecast:
        task, readings, ahead = self.task, starts.readings, starts.future

        def forecast(key: Key, given: Track) -> tuple[Outlook, list[Note]]:
            return self._forecast(key, given, starts, changes)

        done, failures = each_series(self.n_jobs, task, readings.tracks, forecast)
        notes = [
            replace(note, series=readings.named(key[0])) for key, (_, notes) in done.items() for note in notes
        ]
        notes += [
            Note(SERIES_FAILED, 1, f"No forecast. {error}", readings.named(key[0]))
            for key, error in failures.items()
        ]
        if gone := sorted({series for series, _ in self.models_} - readings.tracks.keys()):
            message = f"The model's {quoted(gone)} has no rows here, and so no forecast."
            notes.append(Note("series_absent", len(gone), message))
        outlooks = in_order([outlook for outlook, _ in done.values()], task.low_high)
        notes += check_pair(readings, task.low_high) if task.low_high else []
        return Forecast(outlooks, readings, [*(ahead.notes if ahead else []), *notes], changes)

    def _forecast(
        self, key: Key, given: Track, starts: Starts, changes: list[Change]
    ) -> tuple[Outlook, list[Note]]:
        (series, target), task, model = key, self.task, self.models_.get(key)
        origin, track, notes = starts.of(key, model.continued_by(given) if model else given)
        if model is None or model.until > origin:
            if model is not None:
                message = (
                    "The model has learned rows after this origin, "
                    f"so {target!r} was fitted again without them."
                )
                notes.append(Note("refitted", model.until - origin, message))
            # Its companions, too, may have been chosen on later rows.
            alone = replace(track, columns={name: track.columns[name] for name in task.columns})
            model = SeriesModel(alone, target, task)
        outlook = Issuer(model, track, origin).outlook(series, changes)
        return outlook, notes + cautions(outlook, model, given, changes)

    @property
    def task(self) -> Task:
        if self.task_ is None:
            raise CasecastError("This forecaster has not been fitted; call fit first.")
        return self.task_

    def conformed(self, history: Any) -> Readings:
        """The history as `update` and `predict` read it."""
        options = self._options_for(history)
        learned = {
            series: model.history.last_rows if options is self.reading else None
            for (series, _), model in self.models_.items()
        }
        return conformed_history(history, self.task, options, learned)

    def _options_for(self, data: Any) -> ReadingOptions:
        """Later tables are read as the first one was, but the `frame` of a file is already clean."""
        names = data.column_names if isinstance(data, pa.Table) else getattr(data, "columns", ())
        if not (self._frames_are_clean and "time" in list(names)):
            return self.reading
        counter = None if self.reading.counter else self.reading.counter
        return ReadingOptions(series=self.reading.series, timezone=self.reading.timezone, counter=counter)

    def _task_for(self, readings: Readings) -> Task:
        past = self.past
        if past is None:
            others = [name for name in readings.columns if name not in {*readings.targets, *self.known}]
            past = [name for name in others if len(readings.labels.get(name, ())) <= _MOST_PAST_LABELS]
        labels = {
            name: sorted(readings.labels[name]) for name in [*self.known, *past] if name in readings.labels
        }
        horizon = Horizon.of(self.horizon, self.gap, readings.grid.step)
        marks = find_marks(readings, self.known, horizon.cycle)
        labels |= {name: as_names([*labels[name], NONE]) for name in marks if name in labels}
        members = suited(self.members, horizon, self.known)
        return Task(
            readings.grid,
            horizon,
            self.calendar,
            readings.targets,
            self.known,
            past,
            labels,
            marks,
            members,
            self.seed,
            self.low_high,
            named_weights(self.weights, readings.targets, [*self.known, *past]),
            self.chronos_model,
            find_companions(readings, horizon) if DYNAMICS in members and self.past != [] else {},
        )

    def _check_settings(self) -> None:
        for member in self.members or [""]:
            check_choice("--members", member, ["default", *MEMBERS, CHRONOS])
        if CHRONOS in self.members:
            check_chronos(self.chronos_model)
        if "lstm" in self.members:
            require_extra("deep", "torch")
        if self.weights and "cable" not in self.members:
            raise CasecastError("--weights steer only the member cable; add it to --members.")
        roles = [*(self.targets or []), *self.known, *(self.past or [])]
        if twice := {name for name in roles if roles.count(name) > 1}:
            raise CasecastError(
                f"{quoted(sorted(twice))} has two roles; name it as only one of target, known and past."
            )
        if len(self.known) > MOST_KNOWN_COLUMNS or len(self.calendar.events) > MOST_EVENT_KINDS:
            raise CasecastError(
                f"The limits are {MOST_KNOWN_COLUMNS} known columns and {MOST_EVENT_KINDS} kinds of event; "
                "keep the weightiest."
            )
        check_jobs(self.n_jobs)
        if not 0 <= self.seed < 2**31:
            raise CasecastError("--seed must be from 0 to 2147483647.")


def chosen_members(
    members: str | Sequence[str] | None, low_high: tuple[str, str] | None, chronos_model: str | None
) -> list[str]:
    named = as_names("default" if members is None else members) + [CHRONOS] * bool(chronos_model)
    default = [*DEFAULT_MEMBERS, *["smoothing"] * bool(low_high)]
    return as_names(each for name in named for each in (default if name == "default" else [name]))


def _pair(low_high: Sequence[str]) -> tuple[str, str]:
    if len(names := as_names(low_high)) != 2:
        raise CasecastError("A range needs two different columns; give --low-high LOW,HIGH.")
    return names[0], names[1]


def _storable(length: SpanLike, setting: str) -> str:
    return str(length) if not hasattr(length, "total_seconds") else f"{Span.parse(length, setting).seconds}s"
