"""What all reports share."""

from functools import cache
from typing import Any

import jinja2
from plotly.offline import get_plotlyjs

from casecast import __version__
from casecast.notes import figure, share
from casecast.output import PathLike, replacing
from casecast.report.charts import LABEL_COLOURS
from casecast.tables.table import Source


@cache
def templates(package: str = "casecast.report") -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(each) for each in (package, "casecast.report")]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": figure, "share": share}
    environment.globals["label_colours"] = LABEL_COLOURS
    return environment


def write_page(
    template: str, path: PathLike, source: Source | None, settings: dict[str, object], **content: Any
) -> None:
    page = (
        templates()
        .get_template(template)
        .render(
            content,
            plotly=get_plotlyjs(),
            source=source,
            settings={"casecast version": __version__} | settings,
        )
    )
    with replacing(path) as file:
        file.write(page.encode())
