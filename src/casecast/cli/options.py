"""Options that several commands share, each declared once."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

File = Annotated[
    Path,
    Argument(
        help="CSV, Excel or Parquet, perhaps zipped; - for standard input.", metavar="FILE", readable=False
    ),
]
Meters = Annotated[
    Path,
    Argument(
        help="CSV, Excel or Parquet, perhaps zipped; a folder of Parquet files; - for standard input.",
        metavar="FILE",
        readable=False,
    ),
]
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Write the rows here, as CSV or Parquet.")
]
Report = Annotated[Path | None, Option(help="Write an HTML report here.", metavar="FILE")]
LimitName = Annotated[
    str | None,
    Option(
        "--limit",
        metavar="NAME|VALUE/PERIOD",
        help="Such as us-epa-2024, china-2026, eu-2024, who-2021 or 75/24h.",
    ),
]
WarnAt = Annotated[float, Option(metavar="CHANCE", help="Warn when passing the limit is this likely.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


@dataclass(frozen=True)
class Rows:
    time: Annotated[
        str | None, Option(metavar="COL[,COL]", help="The column, or columns, that say when.")
    ] = None
    where: Annotated[
        list[str] | None, Option(metavar="COL=VALUE", help="Keep only these rows; may repeat.")
    ] = None
    sheet: Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet.")] = None
    header_row: Annotated[int | None, Option(metavar="N", help="The row that names the columns.")] = None
    date_order: Annotated[
        str | None, Option(metavar="dmy|mdy|ymd", help="The order within dates like 01/02/03.")
    ] = None
    decimal: Annotated[str | None, Option(metavar=".|,", help="The decimal mark.")] = None


@dataclass(frozen=True)
class Reading(Rows):
    target: Annotated[list[str] | None, Option(metavar="COL", help="The column of readings; may repeat.")] = (
        None
    )
    series: Annotated[
        str | None, Option(metavar="COL", help="The column that names each meter or station.")
    ] = None
    timezone: Annotated[
        str | None, Option(metavar="ZONE", help="The site's zone, such as Europe/Berlin.")
    ] = None
    stamps: Annotated[
        str | None, Option(metavar="start|end", help="Which end of its interval a stamp marks.")
    ] = None
    every: Annotated[str | None, Option(metavar="STEP", help="Resample to this step, such as 1h or 1d.")] = (
        None
    )
    how: Annotated[
        str | None, Option(metavar="mean|sum|min|max", help="How --every joins the target [default: mean].")
    ] = None
    counter: Annotated[bool | None, Option(help="Whether the target is a meter's running total.")] = None


@dataclass(frozen=True)
class Modelling:
    horizon: Annotated[
        str | None,
        Option(metavar="LENGTH", help="How far ahead: 24h, 7d, 3mo, or a number of steps [default: 24h]."),
    ] = None
    gap: Annotated[
        str | None, Option(metavar="LENGTH", help="From the last reading to the start of the horizon.")
    ] = None
    known: Annotated[
        list[str] | None, Option(metavar="COL", help="A column whose future values you have; may repeat.")
    ] = None
    past: Annotated[
        list[str] | None,
        Option(metavar="COL", help="A column used only up to the origin [default: all others]."),
    ] = None
    no_past: Annotated[bool, Option("--no-past", help="Use no past columns.")] = False
    country: Annotated[
        str | None, Option(metavar="CODE", help="Whose holidays apply, such as DE or US-MA.")
    ] = None
    event: Annotated[
        list[str] | None, Option(metavar="[NAME=]DATE[..DATE]", help="Special days of your own; may repeat.")
    ] = None
    members: Annotated[
        str | None,
        Option(
            metavar="LIST",
            help="Of default, cable, lssvr, ridge, trees, pretrained, response, dynamics, smoothing, lstm, "
            "chronos.",
        ),
    ] = None
    chronos_model: Annotated[
        Path | None, Option(metavar="FOLDER", help="Add the member chronos, with its files from here.")
    ] = None
    low_high: Annotated[
        str | None, Option(metavar="LOW,HIGH", help="Two targets that make a range, such as tmin,tmax.")
    ] = None
    weights: Annotated[
        Path | None,
        Option(metavar="FILE", help="Experts' comparisons of what makes days alike (CSV or TOML)."),
    ] = None
    seed: Annotated[int | None, Option(metavar="N", help="The random seed [default: 0].")] = None
    jobs: Annotated[int, Option(metavar="N", help="Series to work on at once; -1 for one a core.")] = -1


@dataclass(frozen=True)
class Spreading:
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster, which you must trust.")
    ] = None
    work: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Where a fleet keeps unfinished work [default: beside the output]."),
    ] = None


def columns_named(modelling: Modelling) -> list[str]:
    return [*(modelling.known or []), *(modelling.past or [])]


def with_range_targets(reading: Reading, modelling: Modelling) -> Reading:
    if modelling.low_high is None:
        return reading
    return dataclasses.replace(reading, target=[*(reading.target or []), modelling.low_high])


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each field of a dataclass parameter as an option, and hand the command the dataclass."""
    signature = inspect.signature(command)
    groups: dict[str, Any] = {
        name: each.annotation
        for name, each in signature.parameters.items()
        if dataclasses.is_dataclass(each.annotation)
    }
    parameters = [
        field.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, each in signature.parameters.items()
        for field in (inspect.signature(groups[name]).parameters.values() if name in groups else [each])
    ]

    @functools.wraps(command)
    def flattened(**values: Any) -> None:
        built = {
            name: group(**{field.name: values.pop(field.name) for field in dataclasses.fields(group)})
            for name, group in groups.items()
        }
        command(**built, **values)

    flattened.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    flattened.__annotations__ = {each.name: each.annotation for each in parameters}
    return flattened
