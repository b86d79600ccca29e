"""The forecast report."""

from typing import Any

import numpy as np

from casecast.arrays import present_mean
from casecast.forecast.answers import wording
from casecast.forecast.answers.limits import Limit
from casecast.forecast.answers.periods import periods, summary
from casecast.forecast.answers.precedents import Precedent, precedents_of
from casecast.forecast.answers.recent import Recent, recent_record
from casecast.forecast.answers.result import Forecast
from casecast.forecast.ensemble.calibration import MEDIAN
from casecast.forecast.issuing.outlook import HIGH, LOW, Outlook
from casecast.forecast.issuing.ranges import pairs_of
from casecast.notes import Note
from casecast.output import PathLike
from casecast.report import charts
from casecast.report.charts import BLUE, INK, ORANGE, RED, SERIES_COLOURS, Figure
from casecast.report.series_page import MOST_DRAWN, write_series_page

_DRAWN_PRECEDENTS = 3


def write_forecast(forecast: Forecast, path: PathLike, threshold: float | None, limit: Limit | None) -> None:
    named = forecast.readings.named
    write_series_page(
        "forecast.html",
        path,
        forecast.readings,
        forecast.outlooks[0].task,
        limits=[
            wording.limit_sentence(each, limit) if limit else "" for each in forecast.outlooks[:MOST_DRAWN]
        ],
        ranges=[
            {
                "series": named(low.series),
                "answer": wording.range_answer(low, high),
                "chart": _range(low, high),
            }
            for low, high in pairs_of(forecast.outlooks, forecast.outlooks[0].task.low_high)[:MOST_DRAWN]
        ],
        sections=[
            _section(outlook, threshold) | {"series": named(outlook.series)}
            for outlook in forecast.outlooks[:MOST_DRAWN]
        ],
        undrawn=[(outlook.series, wording.answer(outlook)) for outlook in forecast.outlooks[MOST_DRAWN:]],
        changes=", ".join(map(str, forecast.changes)),
        cautions=_cautions_by_section(forecast),
        notes=[note for note in forecast.notes if note not in forecast.cautions],
    )


def _cautions_by_section(forecast: Forecast) -> list[list[Note]]:
    """Under the first section of their series; under the very first if it has none."""
    drawn = [outlook.series for outlook in forecast.outlooks[:MOST_DRAWN]]
    sections: list[list[Note]] = [[] for _ in drawn]
    for note in forecast.cautions:
        sections[drawn.index(note.series) if note.series in drawn else 0].append(note)
    return sections


def _section(outlook: Outlook, threshold: float | None) -> dict[str, Any]:
    cases, recent, days = precedents_of(outlook), recent_record(outlook), periods(outlook)
    main = wording.main_period(outlook)
    rows = [_period_row(outlook, period) for period in (days if main in days else [main, *days])]
    median = outlook.quantiles[:, MEDIAN]
    return {
        "target": outlook.target,
        "answer": wording.answer(outlook),
        "chance": None if threshold is None else wording.chance_sentence(outlook, threshold),
        "fan": _fan(outlook, cases, threshold),
        "periods": rows,
        "precedents": [
            {
                "name": _case_name(outlook, case),
                "case": case,
                "mean": float(present_mean(case.followed)),
                "peak": np.fmax.reduce(case.followed),
            }
            for case in cases
        ],
        "weights": outlook.weights,
        "rule": outlook.rule,
        "is_simple": not outlook.members,
        "effects": outlook.reasons.effects,
        "effects_chart": _effects(outlook),
        "what_if": None
        if outlook.what_if is None
        else {"mean": (outlook.what_if - median).mean(), "top": outlook.what_if.max() - median.max()},
        "recent": recent,
        "recent_chart": recent and _recent(outlook, recent),
    }


def _period_row(outlook: Outlook, period: slice) -> dict[str, Any]:
    row = summary(outlook, period)
    return row | {
        "name": wording.period_name(outlook, period),
        "bands": {of: wording.band(row, of) for of in ("mean", "total", "peak")},
        "peak_name": wording.peak_name(outlook, period, row["peak_time"]),
    }


def _case_name(outlook: Outlook, case: Precedent) -> str:
    horizon = outlook.task.horizon
    last = horizon.reach - 1 if horizon.steps > horizon.cycle else horizon.gap
    return wording.days_name(outlook.task.grid, case.origin + horizon.gap, case.origin + last)


def _fan(outlook: Outlook, cases: list[Precedent], threshold: float | None) -> Figure:
    grid, quantiles = outlook.task.grid, outlook.quantiles
    start = outlook.origin - max(len(quantiles), outlook.task.horizon.cycle, 14)
    before, ahead = (
        charts.local_times(grid, np.arange(start, outlook.origin)),
        charts.local_times(grid, outlook.positions),
    )
    traces = [
        charts.line("Measured", before, outlook.track.window(outlook.target, start, outlook.origin), INK),
        charts.band("90% band", ahead, quantiles[:, 0], quantiles[:, -1], 0.12),
        charts.band("80% band", ahead, quantiles[:, LOW], quantiles[:, HIGH], 0.2),
        *(
            charts.line(_case_name(outlook, case), ahead, case.followed, colour, 1.2, "dot")
            for case, colour in zip(cases[:_DRAWN_PRECEDENTS], SERIES_COLOURS, strict=False)
        ),
        charts.line("Forecast", ahead, quantiles[:, MEDIAN], BLUE, 3) | {"legendrank": 1},
    ]
    if outlook.what_if is not None:
        traces.append(charts.line("What-if", ahead, outlook.what_if, ORANGE, 2, "dash"))
    if threshold is not None:
        traces.append(
            charts.line("Threshold", before + ahead, np.full(len(before + ahead), threshold), RED, 1)
        )
    return charts.chart(traces, outlook.target, height=420)


def _range(low: Outlook, high: Outlook) -> Figure:
    grid, start = low.task.grid, low.origin - max(len(low.leads), 10)
    before, ahead = (
        charts.local_times(grid, np.arange(start, low.origin)),
        charts.local_times(grid, low.positions),
    )
    measured = [each.track.window(each.target, start, low.origin) for each in (low, high)]
    traces = [
        charts.bars("Measured", before, measured[0], measured[1], "#9aa7b3", 9),
        charts.bars("80% bands", ahead, low.quantiles[:, LOW], high.quantiles[:, HIGH], BLUE, 1.5),
        charts.bars("Forecast", ahead, low.quantiles[:, MEDIAN], high.quantiles[:, MEDIAN], BLUE, 9),
    ]
    return charts.chart(traces, f"{low.target} to {high.target}")


def _effects(outlook: Outlook) -> Figure:
    times = charts.local_times(outlook.task.grid, outlook.positions)
    colours = SERIES_COLOURS * len(outlook.reasons.effects)
    traces = [
        charts.line(name, times, effect, colour)
        for (name, effect), colour in zip(outlook.reasons.effects.items(), colours, strict=False)
    ]
    return charts.chart(traces, f"change in {outlook.target}", height=260, rangemode="tozero")


def _recent(outlook: Outlook, recent: Recent) -> Figure:
    shown = slice(-max(7 * outlook.task.horizon.cycle, 28), None)
    times = charts.local_times(outlook.task.grid, recent.positions[shown])
    traces = [
        charts.line("Measured", times, recent.actual[shown], INK, 1.5),
        charts.line("Forecast", times, recent.forecast[shown], BLUE, 1.5),
    ]
    return charts.chart(traces, outlook.target, height=280)
