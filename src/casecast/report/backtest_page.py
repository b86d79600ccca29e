"""The backtest report."""

from typing import Any

import pandas as pd

from casecast.forecast.answers.cautions import SIMPLE_FORECAST
from casecast.forecast.answers.wording import moment_name
from casecast.forecast.backtest.result import OPTIMISTIC, ORIGINS_SKIPPED, OURS, Backtest
from casecast.output import PathLike
from casecast.report import charts
from casecast.report.charts import BLUE, INK, RED, SERIES_COLOURS, Figure
from casecast.report.series_page import MOST_DRAWN, write_series_page


def write_backtest(result: Backtest, path: PathLike) -> None:
    grid, doubts = result.task.grid, (OPTIMISTIC, ORIGINS_SKIPPED, SIMPLE_FORECAST)
    write_series_page(
        "backtest.html",
        path,
        result.readings,
        result.task,
        result=result,
        span=[moment_name(time, grid) for time in result.frame["origin"].agg(["min", "max"])],
        leads=[_leads(result, target, rows) for target, rows in result.by_lead.groupby("target")][
            :MOST_DRAWN
        ],
        worst=[row | {"name": moment_name(row["origin"], grid)} for row in result.worst.to_dict("records")],
        worst_chart=_worst(result),
        cautions=[note for note in result.notes if note.code in doubts],
        notes=[note for note in result.notes if note.code not in doubts],
    )


def _leads(result: Backtest, target: str, rows: pd.DataFrame) -> dict[str, Any]:
    leads, axis = rows["lead"].tolist(), f"lead, in steps of {result.task.grid.step}"
    others = [name for name, kind in result.rivals.items() if kind != "member"]
    errors = [charts.line(OURS, leads, rows[OURS].to_numpy(), BLUE, 3)]
    errors += [
        charts.line(name, leads, rows[name].to_numpy(), colour)
        for name, colour in zip(others, SERIES_COLOURS * len(others), strict=False)
    ]
    held = rows["coverage80"].to_numpy()
    coverage = [
        charts.line("Held", leads, held, BLUE),
        charts.line("Promised", leads, 0 * held + 0.8, RED, 1, "dash"),
    ]
    return {
        "target": target,
        "errors": charts.chart(errors, "mean absolute error", axis, rangemode="tozero"),
        "coverage": charts.chart(
            coverage, "inside the 80% band", axis, 240, range=[0, 1.02], tickformat=".0%", hoverformat=".0%"
        ),
    }


def _worst(result: Backtest) -> Figure:
    keys = ["series", "target", "origin"]
    rows = result.worst.head(1)[keys].merge(result.frame, on=keys)
    times = rows["time"].dt.strftime("%Y-%m-%d %H:%M").tolist()
    traces = [
        charts.band("80% band", times, rows["q10"].to_numpy(), rows["q90"].to_numpy(), 0.2),
        charts.line("Forecast", times, rows["forecast"].to_numpy(), BLUE, 3),
        charts.line("Measured", times, rows["actual"].to_numpy(), INK),
    ]
    return charts.chart(traces, rows["target"].iloc[0], height=280)
