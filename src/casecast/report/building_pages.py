"""The reports on a rated portfolio and on a plan."""

from typing import Any

import numpy as np
import pandas as pd

from casecast.buildings.certificates.portfolio import Portfolio
from casecast.buildings.certificates.register import Register
from casecast.buildings.certificates.settings import Settings
from casecast.buildings.planning.choosing import MODELLED, OURS, Plan
from casecast.buildings.rating.rated import Rated
from casecast.output import PathLike
from casecast.report import charts
from casecast.report.charts import BLUE, LABEL_COLOURS, RED, SERIES_COLOURS, Figure
from casecast.report.page import write_page

_LISTED, _EXPLAINED, _VISITS, _POINTS = 1000, 5, 10, 400
_DOUBTS = {
    *(
        MODELLED.code,
        "unusual_buildings",
        "shifted_column",
        "rare_classes",
        "columns_lost",
        "already_certified",
    ),
    *(
        "few_examples",
        "not_planned",
        "measure_withheld",
        "no_such_value",
        "wild_rating",
        "changed_since_certified",
    ),
}


def write_rating(rated: Rated, path: PathLike) -> None:
    frame, register = rated.frame.reset_index(drop=True), rated.register
    urgent = frame.sort_values("priority")
    listed = urgent[(urgent["priority"] <= _LISTED) | (urgent["priority_by_energy"] <= _LISTED).fillna(False)]
    top = _named(urgent.head(_EXPLAINED), rated.portfolio)
    why = rated.explain(urgent.index[:_EXPLAINED].to_numpy(), 3)
    for key, table in ("similar", why.similar), ("drivers", why.drivers):
        for row, places in zip(top, np.split(np.arange(len(table)), len(top)), strict=True):
            row[key] = table.iloc[places].to_dict("records")
    _write(
        "rating.html",
        path,
        rated,
        register,
        rated.settings,
        register_size=len(register),
        labelled=bool(register.label),
        rating=register.rating,
        by_energy=frame["excess_energy"].notna().any(),
        stock=_stock(rated),
        top=top,
        ranking=_named(listed, rated.portfolio),
        visits=_named(frame.nlargest(_VISITS, "visit_value"), rated.portfolio),
        tested=_tested(rated),
    )


def write_plan(plan: Plan, path: PathLike) -> None:
    frame = plan.frame.reset_index(drop=True)
    treated = frame[frame["measures"] != ""].sort_values(["energy_saved", "chance_lifted"], ascending=False)
    _write(
        "plan.html",
        path,
        plan,
        plan.rater.register,
        plan.rater.settings,
        totals=frame.select_dtypes(float).sum(min_count=1).dropna(),
        treated=len(treated),
        works=_named(treated.head(_LISTED), plan.portfolio),
        curve=_curves(plan),
    )


def _write(
    template: str, path: PathLike, result: Rated | Plan, register: Register, given: Settings, **content: Any
) -> None:
    settings: dict[str, object] = {}
    for kind, source in ("certificates", register.source), ("portfolio", result.portfolio.table.source):
        settings[kind] = f"{source.name}, SHA-256 {source.sha256}" if source else "a table in memory"
    settings |= {
        "label": register.label,
        "rating": register.rating,
        "id": register.id,
        "protocol": given.protocol,
    }
    write_page(
        template,
        path,
        result.portfolio.table.source,
        {name: value for name, value in settings.items() if value} | {"seed": given.seed},
        result=result,
        cautions=[note for note in result.notes if note.code in _DOUBTS],
        notes=[note for note in result.notes if note.code not in _DOUBTS],
        **content,
    )


def _named(rows: pd.DataFrame, portfolio: Portfolio) -> list[dict[str, Any]]:
    return [
        row | {"name": portfolio.name(place)}
        for place, row in zip(rows.index, rows.to_dict("records"), strict=True)
    ]


def _stock(rated: Rated) -> Figure:
    if rated.register.label:
        bars = charts.columns(
            "Expected buildings",
            list(LABEL_COLOURS),
            rated.stock.round(1).to_numpy(),
            list(LABEL_COLOURS.values()),
        )
        return charts.chart([bars], "buildings", height=260)
    counts, edges = np.histogram(rated.frame["rating"], 20)
    bars = charts.columns("Buildings", ((edges[1:] + edges[:-1]) / 2).tolist(), counts.astype(float), BLUE)
    return charts.chart([bars], "buildings", f"estimated {rated.register.rating}", 260)


def _tested(rated: Rated) -> Figure:
    if rated.register.label:
        within = rated.validation.within
        curve = charts.line("Buildings", within.index.tolist(), within.to_numpy(), BLUE)
        return charts.chart(
            [curve],
            "share of buildings",
            "classes off, at most",
            260,
            range=[0, 1.05],
            tickformat=".0%",
            hoverformat=".0%",
        )
    rows = rated.validation.frame.head(_LISTED)
    points = charts.dots(
        "Buildings", rows["rating"].round(2).tolist(), rows["true_rating"].to_numpy(), BLUE, 4
    )
    return charts.chart([points], "certified", "estimated")


def _curves(plan: Plan) -> Figure:
    traces = []
    for (name, curve), colour in zip(plan.curves.items(), [BLUE, *SERIES_COLOURS], strict=False):
        curve = curve.iloc[np.unique(np.linspace(0, len(curve) - 1, _POINTS).astype(int))]
        traces.append(
            charts.line(
                name, curve["cost"].round().tolist(), curve["value"].to_numpy(), colour, 2 + (name == OURS)
            )
        )
    traces.append(charts.dots("This plan", [round(plan.cost)], np.array([plan.value]), RED, 11))
    return charts.chart(traces, plan.unit, f"budget {plan.catalogue.currency}", 360, exponentformat="SI")
