"""The fleet's report."""

from collections import defaultdict

import numpy as np

from casecast.fleet.result import FleetResult
from casecast.forecast.answers.cautions import SERIES_FAILED
from casecast.notes import Note
from casecast.output import PathLike
from casecast.report import charts
from casecast.report.page import write_page
from casecast.tables.health import FINDINGS

_MOST_LISTED = 1000


def write_fleet(result: FleetResult, path: PathLike) -> None:
    ranking, findings = result.ranking, defaultdict(list)
    kinds: dict[str, list[Note]] = defaultdict(list)
    for note in result.notes:
        if note.code in FINDINGS:
            findings[note.series].append(note.message)
        elif note.code != SERIES_FAILED:
            kinds[note.code].append(note)
    flawed = ranking[ranking["flawed"] > 0].sort_values("flawed", ascending=False, kind="stable")
    drawn = ranking.dropna(subset="error")
    drawn = drawn.iloc[np.unique(np.linspace(0, len(drawn) - 1, min(len(drawn), 400)).astype(int))]
    places = (drawn.index + 1).tolist()
    traces = [
        charts.dots("Seasonal naive", places, drawn["naive_error"].to_numpy(), charts.ORANGE, 4),
        charts.line("casecast", places, drawn["error"].to_numpy(), charts.BLUE, 3),
    ]
    write_page(
        "fleet.html",
        path,
        None,
        {"input": result.source, **result.settings},
        result=result,
        errors=charts.chart(
            traces,
            "error, as a share of the mean",
            "meters, worst first",
            tickformat=".0%",
            hoverformat=".1%",
            rangemode="tozero",
        ),
        by_error=ranking.head(_MOST_LISTED).to_dict("records"),
        by_health=flawed.head(_MOST_LISTED).to_dict("records"),
        flawed=len(flawed),
        findings=findings,
        notes=[
            f"{alike[0]} ({len(alike) - 1:,} more like it.)" if len(alike) > 1 else alike[0]
            for alike in kinds.values()
        ],
    )
