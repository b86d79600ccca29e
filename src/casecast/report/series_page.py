"""What the reports on series share: the record of input and settings."""

from dataclasses import asdict
from typing import Any

from casecast.forecast.task import Task
from casecast.output import PathLike
from casecast.report.page import write_page
from casecast.tables.inspection import describe
from casecast.tables.readings import Readings

MOST_DRAWN = 12  # series with charts of their own


def write_series_page(template: str, path: PathLike, readings: Readings, task: Task, **content: Any) -> None:
    settings = _settings(readings, task)
    write_page(template, path, readings.source, settings, read=describe(readings), task=task, **content)


def _settings(readings: Readings, task: Task) -> dict[str, object]:
    options = {
        name.replace("_", " "): value
        for name, value in asdict(readings.options).items()
        if value not in (None, {}) and name != "habits"
    }
    if not readings.options.every:
        del options["how"]
    settings = {
        "input": readings.source.name if readings.source else "a table in memory",
        "SHA-256 of the input": readings.sha256(),
    }
    return settings | task.in_words() | options
