"""A forecast, as tables."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from casecast.arrays import present_mean
from casecast.errors import CasecastError, check_choice
from casecast.forecast.answers.cautions import SERIES_FAILED, SIMPLE_FORECAST
from casecast.forecast.answers.limits import Limit, chances
from casecast.forecast.answers.periods import MEASURES, measured, periods, summary
from casecast.forecast.answers.precedents import precedents_of
from casecast.forecast.ensemble.calibration import LEVELS, MEDIAN
from casecast.forecast.intake.scenarios import Change
from casecast.forecast.issuing.outlook import Outlook
from casecast.notes import Note
from casecast.output import PathLike
from casecast.tables.health import health_notes
from casecast.tables.readings import Readings
from casecast.tables.spans import SpanLike
from casecast.tables.writing import as_records

QUANTILE_COLUMNS = [f"q{round(100 * level):02d}" for level in LEVELS]
_PRECEDENT_COLUMNS = [
    "origin",
    "similarity",
    "followed",
    "followed_mean",
    "followed_peak",
    "alike",
    "unlike",
    "cable_weight",
]


class Forecast:
    """Every table has the columns `series` and `target`, and is worked out when first asked for."""

    def __init__(
        self, outlooks: list[Outlook], readings: Readings, cautions: list[Note], changes: list[Change]
    ) -> None:
        self.outlooks, self.readings, self.changes = outlooks, readings, changes
        self.cautions = list(dict.fromkeys(cautions))

    @cached_property
    def frame(self) -> pd.DataFrame:
        """`time`, `forecast` (the median) and the quantiles `q05` to `q95`; `what_if` if one was asked."""

        def columns(outlook: Outlook) -> dict[str, Any]:
            quantiles = dict(zip(QUANTILE_COLUMNS, outlook.quantiles.T, strict=True))
            what_if = {} if outlook.what_if is None else {"what_if": outlook.what_if}
            return {"forecast": outlook.quantiles[:, MEDIAN], **quantiles, **what_if}

        return self._by_time(columns)

    @cached_property
    def members(self) -> pd.DataFrame:
        """Each member's own forecast."""
        return self._by_time(lambda outlook: outlook.members)

    @cached_property
    def effects(self) -> pd.DataFrame:
        """For each known column: the forecast, less what it would be with that column as in recent days."""
        return self._by_time(lambda outlook: outlook.reasons.effects)

    @cached_property
    def weights(self) -> pd.DataFrame:
        """The weight in the combination of each member and simple forecast."""
        return self._by_row(lambda outlook: [outlook.weights])

    @cached_property
    def periods(self) -> pd.DataFrame:
        """For each day, or else the whole horizon: mean, total and peak with 80% bands, and when it peaks."""
        return self._by_row(lambda outlook: [summary(outlook, period) for period in periods(outlook)])

    @cached_property
    def precedents(self) -> pd.DataFrame:
        """The most similar past origins, what followed them, and in what they are alike and unlike."""

        def rows(outlook: Outlook) -> list[dict[str, Any]]:
            return [
                {
                    "origin": outlook.task.grid.time(case.origin),
                    "similarity": case.similarity,
                    "followed": case.followed,
                    "followed_mean": float(present_mean(case.followed)),
                    "followed_peak": np.fmax.reduce(case.followed),
                    "alike": "; ".join(case.alike),
                    "unlike": "; ".join(case.unlike),
                    "cable_weight": outlook.weights["cable"],
                }
                for case in precedents_of(outlook)
            ]

        return self._by_row(rows).reindex(columns=["series", "target", *_PRECEDENT_COLUMNS])

    @cached_property
    def notes(self) -> list[Note]:
        return list(dict.fromkeys([*self.readings.notes, *health_notes(self.readings), *self.cautions]))

    @property
    def failures(self) -> list[Note]:
        return [note for note in self.cautions if note.code == SERIES_FAILED]

    @property
    def is_partial(self) -> bool:
        """Whether some series failed, or fell back on the simple forecast."""
        return any(note.code in (SERIES_FAILED, SIMPLE_FORECAST) for note in self.cautions)

    def chance_above(self, threshold: float, over: SpanLike | None = None, of: str = "mean") -> pd.DataFrame:
        """The chance that the mean, total or peak of each stretch of `over` passes `threshold`.

        Without `over`, a mean is of each step, and a total or peak is of each of `periods`.
        """
        check_choice("of", of, MEASURES)
        if not isinstance(threshold, Real) or np.isnan(threshold):
            raise CasecastError(f"The threshold {threshold!r} cannot be passed; give a number.")

        def rows(outlook: Outlook) -> list[dict[str, Any]]:
            stretches = periods(outlook, 1 if over is None and of == "mean" else over)
            times = outlook.task.grid.times(outlook.positions)
            return [
                {
                    "time": times[period.start],
                    "chance": (measured(outlook.paths, period, of) > threshold).mean(),
                }
                for period in stretches
            ]

        return self._by_row(rows)

    def chance_of_passing(self, limit: str | float | Limit) -> pd.DataFrame:
        """For each of the limit's periods. A limit is a standard's name, or is written like 75/24h."""
        rule = Limit.parse(limit)

        def rows(outlook: Outlook) -> list[dict[str, Any]]:
            return [each._asdict() for each in chances(outlook, rule)]

        table = self._by_row(rows).reindex(columns=["series", "target", "start", "stop", "chance"])
        times = self.outlooks[0].task.grid.times
        table = table.assign(
            start=times(table["start"].to_numpy(int)), stop=times(table["stop"].to_numpy(int))
        )
        return table.rename(columns={"start": "time", "stop": "end"})

    def to_json(self, threshold: float | None = None, limit: Limit | None = None) -> str:
        return json.dumps(
            self.records(threshold, limit) | {"notes": [asdict(note) for note in self.notes]}, indent=2
        )

    def records(self, threshold: float | None, limit: Limit | None) -> dict[str, list[dict[str, Any]]]:
        tables = {
            "forecast": self.frame,
            "periods": self.periods,
            "precedents": self.precedents,
            "weights": self.weights,
        }
        if threshold is not None:
            tables["chance_above_by_step"] = self.chance_above(threshold, of="mean")
            tables["chance_above_by_period"] = self.chance_above(threshold, of="peak")
        if limit:
            tables["chance_of_passing"] = self.chance_of_passing(limit)
        return {name: as_records(table) for name, table in tables.items()}

    def report(
        self, path: PathLike, *, threshold: float | None = None, limit: str | Limit | None = None
    ) -> None:
        """Write one HTML file that needs no network."""
        from casecast.report import write_forecast

        write_forecast(self, path, threshold, None if limit is None else Limit.parse(limit))

    def name_of(self, outlook: Outlook) -> object:
        return self.readings.series_values.get(outlook.series, outlook.series)

    def _by_time(self, columns: Callable[[Outlook], Mapping[str, Any]]) -> pd.DataFrame:
        parts = [columns(outlook) for outlook in self.outlooks]
        lengths = [len(outlook.centre) for outlook in self.outlooks]
        table = {
            "series": pd.Index([self.name_of(outlook) for outlook in self.outlooks]).repeat(lengths),
            "target": np.repeat([outlook.target for outlook in self.outlooks], lengths),
            "time": self.outlooks[0].task.grid.times(
                np.concatenate([outlook.positions for outlook in self.outlooks])
            ),
        }
        for name in dict.fromkeys(name for part in parts for name in part):
            table[name] = np.concatenate(
                [part.get(name, np.full(length, np.nan)) for part, length in zip(parts, lengths, strict=True)]
            )
        return pd.DataFrame(table, copy=False)

    def _by_row(self, rows: Callable[[Outlook], list[dict[str, Any]]]) -> pd.DataFrame:
        return pd.DataFrame(
            {"series": self.name_of(outlook), "target": outlook.target, **row}
            for outlook in self.outlooks
            for row in rows(outlook)
        )
