"""What is done with each meter. A job travels to the workers, and only its outcomes come back."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from casecast import __version__
from casecast.arrays import ratio
from casecast.errors import CasecastError
from casecast.fleet.parts import Part
from casecast.forecast.answers.cautions import SERIES_FAILED
from casecast.forecast.answers.limits import WARN_AT, Limit
from casecast.forecast.answers.recent import recent_record
from casecast.forecast.answers.wording import chance_sentence, limit_sentence
from casecast.forecast.backtest.replay import backtest
from casecast.forecast.ensemble.walk import NAIVE
from casecast.forecast.forecaster import Forecaster
from casecast.forecast.intake.scenarios import WhatIf
from casecast.forecast.scores import mean_error, mean_size
from casecast.notes import Note, quoted
from casecast.tables.health import flawed_share
from casecast.tables.readings import Readings
from casecast.tables.table import Table, as_text, match_name
from casecast.tables.writing import as_records


class Meter(NamedTuple):
    readings: Readings
    model: Forecaster
    compared: list[str]  # the columns of other forecasts


# Reads one meter's rows, and settles the names in the options by its header.
Opener = Callable[[Table], Meter]


@dataclass
class Outcome:
    """Of one meter. `records` are lists of rows for JSON, and `ranking` is always among them."""

    meter: str
    notes: list[Note]
    rows: pd.DataFrame | None = None
    records: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    is_partial: bool = True

    @classmethod
    def failed(cls, meter: str, reason: object) -> Outcome:
        return cls(meter, [Note(SERIES_FAILED, 1, f"No forecast. {reason}", meter)])


@dataclass(frozen=True)
class ForecastJob:
    open_meter: Opener
    future: Table | None = None
    what_if: WhatIf | None = None
    threshold: float | None = None
    limit: Limit | None = None
    warn_at: float = WARN_AT
    series: str | None = None  # the column that may name meters in `future`
    in_full: bool = False  # also keep all that --json prints

    def __call__(self, meter: str, table: Table) -> Outcome:
        readings, model, _ = self.open_meter(table)
        forecast = model.fit_predict(readings, self.for_meters([meter]).future, what_if=self.what_if)
        records = forecast.records(self.threshold, self.limit) if self.in_full else {}
        records["ranking"] = []
        for outlook in forecast.outlooks:
            recent = recent_record(outlook)
            errors = (
                ratio(np.array([recent.error, recent.naive_error]), recent.size) if recent else [np.nan] * 2
            )
            row = _ranked(meter, outlook.target, readings, *map(float, errors))
            if self.threshold is not None:
                row["chance"] = chance_sentence(outlook, self.threshold)
            if self.limit:
                row["limit"] = limit_sentence(outlook, self.limit, self.warn_at)
            records["ranking"].append(row)
        records["settings"] = [model.task.in_words()]
        return Outcome(meter, forecast.notes, forecast.frame, records, forecast.is_partial)

    def for_meters(self, meters: list[str]) -> ForecastJob:
        """With only their own future rows, if the future names meters."""
        if self.future is None or not self._future_rows:
            return self
        rows = [row for meter in meters for row in self._future_rows.get(meter, [])]
        return replace(
            self, future=replace(self.future, cells=self.future.cells.iloc[rows]) if rows else None
        )

    @property
    def future_names_meters(self) -> bool:
        return bool(self._future_rows)

    @cached_property
    def _future_rows(self) -> dict[str, Any]:
        if self.future is None or not (
            column := match_name(self.series or "series", self.future.cells.columns)
        ):
            return {}
        return dict(self.future.cells.groupby(as_text(self.future.cells[column]).to_numpy(False)).indices)


@dataclass(frozen=True)
class BacktestJob:
    open_meter: Opener
    settings: dict[str, Any]  # for `backtest`

    def __call__(self, meter: str, table: Table) -> Outcome:
        readings, model, compared = self.open_meter(table)
        result = backtest(model, readings, compare=compared, **self.settings)
        ranking = []
        for row in result.by_series.to_dict("records"):
            steps = result.frame[result.frame["target"] == row["target"]]
            actual = steps["actual"].to_numpy()
            naive = ratio(mean_error(actual, steps[NAIVE].to_numpy()), mean_size(actual))
            scores = {name: row[name] for name in ("quantile_loss", "coverage80")}
            ranking.append(
                _ranked(meter, row["target"], readings, row["relative_error"], float(naive)) | scores
            )
        records = {
            "ranking": ranking,
            "scores": as_records(result.scores),
            "settings": [result.task.in_words()],
        }
        if result.limit:
            records["warnings"] = as_records(pd.DataFrame([{"series": meter, **result.warnings}]))
        return Outcome(meter, result.notes, result.frame, records, result.is_partial)

    def for_meters(self, meters: list[str]) -> BacktestJob:
        return self


Job = ForecastJob | BacktestJob


def check_target_is_plain(readings: Readings, named: list[str]) -> None:
    """Where no target is named, a dead meter's empty column must not leave another to be taken for it."""
    if len(numeric := [name for name in readings.columns if name not in {*readings.labels, *named}]) > 1:
        raise CasecastError(
            f"Several columns may hold numbers ({quoted(numeric, 20)}); choose one with --target."
        )


def work_on(job: Job, part: Part, version: str) -> list[Outcome]:
    """This runs on the workers. Whatever goes wrong with a meter stays with that meter."""
    if version != __version__:
        raise CasecastError(f"A worker has casecast {__version__}; install {version} on all of them.")
    try:
        tables = part.tables()
    except CasecastError as error:
        if len(part.meters) == 1:
            return [Outcome.failed(part.meters[0], error)]
        return [each for alone in part.one_by_one() for each in work_on(job, alone, version)]
    return [_attempt(job, meter, tables.pop(meter)) for meter in part.meters]


def _attempt(job: Job, meter: str, table: Table) -> Outcome:
    try:
        outcome = job(meter, table)
    except CasecastError as error:
        return Outcome.failed(meter, error)
    except Exception as error:
        logging.getLogger(__name__).exception("Meter %r met a fault in casecast.", meter)
        return Outcome.failed(meter, f"casecast has a fault: {error!r}.")
    return replace(outcome, notes=[replace(note, series=meter) for note in outcome.notes])


def _ranked(meter: str, target: str, readings: Readings, error: float, naive_error: float) -> dict[str, Any]:
    flawed = flawed_share(next(iter(readings.tracks.values())), target, readings)
    return {"series": meter, "target": target, "error": error, "naive_error": naive_error, "flawed": flawed}
