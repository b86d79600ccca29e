"""What all reports share: the templates, and the record of input and settings."""

from dataclasses import asdict
from typing import Any

import jinja2
from plotly.offline import get_plotlyjs

from casecast import __version__
from casecast.forecast.task import Task
from casecast.notes import figure, share
from casecast.output import PathLike, replacing
from casecast.tables.inspection import describe
from casecast.tables.readings import Readings

MOST_DRAWN = 12  # series with charts of their own


def write_page(template: str, path: PathLike, readings: Readings, task: Task, **content: Any) -> None:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("casecast.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"figure": figure, "share": share}
    page = templates.get_template(template).render(
        content,
        plotly=get_plotlyjs(),
        source=readings.source,
        read=describe(readings),
        task=task,
        settings=_settings(readings, task),
    )
    with replacing(path) as file:
        file.write(page.encode())


def _settings(readings: Readings, task: Task) -> dict[str, object]:
    options = {
        name.replace("_", " "): value
        for name, value in asdict(readings.options).items()
        if value not in (None, {})
    }
    if not readings.options.every:
        del options["how"]
    settings = {
        "casecast version": __version__,
        "input": readings.source.name if readings.source else "a table in memory",
        "SHA-256 of the input": readings.sha256(),
        "horizon": f"{task.horizon.steps} steps of {task.grid.step}",
        "gap before the horizon": f"{task.horizon.gap} steps",
        "known columns": ", ".join(task.known) or "none",
        "past columns": ", ".join(task.past) or "none",
        "holidays": task.calendar.country or "none",
        "events": ", ".join(f"{name} ({len(days)} days)" for name, days in task.calendar.events.items())
        or "none",
        "members": ", ".join(task.members),
        "experts' weights": ", ".join(f"{name} {weight:.2f}" for name, weight in task.expert_weights.items())
        or "none",
        "seed": task.seed,
    }
    return settings | options
