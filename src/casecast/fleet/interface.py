"""A fleet in Python."""

import inspect
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from casecast.fleet.export import write_rows
from casecast.fleet.jobs import BacktestJob, ForecastJob, Job, Meter, Opener, check_target_is_plain
from casecast.fleet.result import FleetResult
from casecast.fleet.running import Run
from casecast.forecast.backtest.replay import backtest
from casecast.forecast.forecaster import Forecaster
from casecast.forecast.intake.scenarios import WhatIf
from casecast.forecast.parallel import Progress
from casecast.output import PathLike, check_outputs
from casecast.tables.formats.files import table_of
from casecast.tables.options import ReadingOptions
from casecast.tables.series import as_names
from casecast.tables.table import Table
from casecast.tables.writing import check_table_path


class Fleet:
    """Meters in a long table or a folder of Parquet files. See docs/fleets.md.

    `cluster` is a Dask scheduler's address; without it, `n_jobs` local processes do the work.
    """

    def __init__(
        self, source: Any, *, cluster: str | None = None, n_jobs: int = -1, work: PathLike | None = None
    ) -> None:
        self.source = Path(source) if isinstance(source, str | os.PathLike) else table_of(source)
        self.cluster, self.n_jobs, self.work = cluster, n_jobs, None if work is None else Path(work)

    def forecast(
        self,
        model: Forecaster,
        output: PathLike,
        future: Any = None,
        *,
        what_if: WhatIf | None = None,
        progress: Progress | None = None,
    ) -> FleetResult:
        """Fit `model`'s settings to each meter, and write all forecasts to `output` as CSV or Parquet."""
        if isinstance(future, str | os.PathLike):
            check_outputs([Path(output)], [Path(future)])
        job = ForecastJob(
            _opener(model), None if future is None else table_of(future), what_if, series=model.reading.series
        )
        return self._run(model, job, output, progress)

    def backtest(
        self,
        model: Forecaster,
        output: PathLike | None = None,
        *,
        progress: Progress | None = None,
        **settings: Any,
    ) -> FleetResult:
        """`settings` are those of `casecast.backtest`."""
        inspect.signature(backtest).bind(model, None, **settings)  # a misspelt one fails here, and only once
        compared = as_names(settings.pop("compare", None) or [])
        job = BacktestJob(_opener(model, compared), settings)
        return self._run(model, job, output, progress)

    def _run(
        self, model: Forecaster, job: Job, output: PathLike | None, progress: Progress | None
    ) -> FleetResult:
        outputs = [] if output is None else [Path(output)]
        check_outputs(outputs, [self.source] if isinstance(self.source, Path) else [])
        check_table_path(next(iter(outputs), None))
        options = ReadingOptions(series=model.reading.series)
        run = Run(
            self.source, options, model.targets or [], job, outputs, self.cluster, self.n_jobs, self.work
        )
        with run.result(progress) as (result, journal):
            for path in outputs:
                write_rows(journal, path)
        return result


def _opener(model: Forecaster, compared: Sequence[str] = ()) -> Opener:
    fresh = model.unfitted()
    fresh.n_jobs = 1
    return partial(_open, fresh, list(compared))


def _open(model: Forecaster, compared: list[str], table: Table) -> Meter:
    readings = model.read(table, compared)
    if model.targets is None:
        check_target_is_plain(readings, [*model.known, *(model.past or []), *compared])
    return Meter(readings, model.unfitted(), compared)
