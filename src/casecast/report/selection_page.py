"""The report on which columns matter."""

import numpy as np

from casecast.output import PathLike
from casecast.report import charts
from casecast.report.charts import BLUE, INK, RED, SERIES_COLOURS
from casecast.report.page import write_page
from casecast.selection.choosing import Selection


def write_selection(result: Selection, path: PathLike) -> None:
    frame, source = result.frame, result.source
    costs, knee = frame["cost"].tolist(), frame[frame["knee"]]
    traces = [
        charts.line("Unseen rows", costs, frame["test_error"].to_numpy(), BLUE, 3),
        charts.line("In the search", costs, frame["validation_error"].to_numpy(), SERIES_COLOURS[0]),
        charts.line("All columns", costs, np.full(len(costs), result.test_error_with_all), INK, 1, "dash")
        | {"mode": "lines"},
        charts.dots("Knee", knee["cost"].tolist(), knee["validation_error"].to_numpy(), RED, 12),
    ]
    front = charts.chart(
        traces, result.error, "cost" if result.has_costs else "columns", 360, rangemode="tozero"
    )
    settings: dict[str, object] = {
        "input": f"{source.name}, SHA-256 {source.sha256}" if source else "a table in memory"
    }
    settings["columns considered"] = ", ".join(result.question.names)
    write_page("selection.html", path, source, settings, result=result, front=front, notes=result.notes)
