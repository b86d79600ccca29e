"""What the commands on buildings share: their options, and how they read and write."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from casecast.errors import CasecastError

if TYPE_CHECKING:
    import pandas as pd

    from casecast.buildings.certificates.portfolio import Portfolio
    from casecast.buildings.rater import Rater
    from casecast.tables.table import Table

Certificates = Annotated[
    Path,
    Argument(help="The register, or a rater saved as .casecast.", metavar="CERTIFICATES", readable=False),
]
PortfolioFile = Annotated[
    Path, Argument(help="The buildings, one a row.", metavar="PORTFOLIO", readable=False)
]
MODEL_SUFFIX = ".casecast"


@dataclass(frozen=True)
class Learning:
    label: Annotated[
        str | None, Option(metavar="COL", help="The labels, A to G [default: the one such column].")
    ] = None
    rating: Annotated[str | None, Option(metavar="COL", help="The numeric rating, such as kWh/m².")] = None
    id: Annotated[
        str | None, Option(metavar="COL", help="The building's id; its latest certificate counts.")
    ] = None
    date: Annotated[str | None, Option(metavar="COL", help="The certificate's date.")] = None
    better: Annotated[
        str | None, Option(metavar="low|high", help="The rating's good end, if no labels show it.")
    ] = None
    feature: Annotated[
        list[str] | None, Option(metavar="COL", help="Learn from these [default: all that both files have].")
    ] = None
    ignore: Annotated[list[str] | None, Option(metavar="COL", help="Do not learn from these.")] = None
    trust: Annotated[
        list[str] | None, Option(metavar="COL", help="Use these though they seem to give the label away.")
    ] = None
    role: Annotated[
        list[str] | None, Option(metavar="ROLE=COL", help="Such as area=size or wall_u=U1; may repeat.")
    ] = None
    order: Annotated[
        list[str] | None, Option(metavar="COL=WORST<...<BEST", help="Rank a column's words; may repeat.")
    ] = None
    protocol: Annotated[str | None, Option(metavar="paper", help="Follow the protocol of Montet et al.")] = (
        None
    )
    where: Annotated[
        list[str] | None, Option(metavar="COL=VALUE", help="Keep only these certificates; may repeat.")
    ] = None
    sheet: Annotated[str | None, Option(metavar="NAME", help="The certificates' sheet in a workbook.")] = None
    header_row: Annotated[
        int | None, Option(metavar="N", help="The row that names the certificates' columns.")
    ] = None
    date_order: Annotated[
        str | None, Option(metavar="dmy|mdy|ymd", help="The order within dates like 01/02/03.")
    ] = None
    seed: Annotated[int | None, Option(metavar="N", help="The random seed [default: 0].")] = None


@dataclass(frozen=True)
class Using:
    portfolio_sheet: Annotated[
        str | None, Option(metavar="NAME", help="The portfolio's sheet in a workbook.")
    ] = None
    portfolio_header_row: Annotated[
        int | None, Option(metavar="N", help="The row that names the portfolio's columns.")
    ] = None
    decimal: Annotated[str | None, Option(metavar=".|,", help="The decimal mark.")] = None
    jobs: Annotated[int, Option(metavar="N", help="Threads; -1 for one a core.")] = -1


def rater_and_portfolio(
    certificates: Path, portfolio: Path, learning: Learning, using: Using
) -> tuple[Rater, Table]:
    from dataclasses import replace

    from casecast.tables.formats.files import open_table
    from casecast.tables.options import ReadingOptions

    if str(certificates) == str(portfolio) == "-":
        raise CasecastError("Only one of the two files can come from standard input; name the other.")
    table = open_table(
        portfolio, ReadingOptions(sheet=using.portfolio_sheet, header_row=using.portfolio_header_row)
    )
    if certificates.suffix.lower() != MODEL_SUFFIX:
        return _fitted(certificates, learning, using), table
    from casecast.loading import load_rater

    if given := [name for name, value in vars(learning).items() if value is not None]:
        raise CasecastError(
            f"A saved rater keeps its own settings; leave out --{given[0].replace('_', '-')}."
        )
    rater = load_rater(certificates)
    rater.settings = replace(rater.settings, decimal=using.decimal, n_jobs=using.jobs)
    if rater.model_:
        rater.model_.classifier.n_jobs = using.jobs
    return rater, table


def write_rows(frame: pd.DataFrame, portfolio: Portfolio, output: Path | None) -> None:
    """In the portfolio's order, after whatever identifies its buildings."""
    from casecast.tables.writing import write_table

    identifiers = portfolio.identifiers.rename(columns={name: f"{name} (portfolio)" for name in frame})
    rows = identifiers.join(frame.reset_index(drop=True).round(6))
    write_table(rows, output, digits=10)


def _fitted(certificates: Path, learning: Learning, using: Using) -> Rater:
    from casecast.buildings.rater import Rater
    from casecast.cli.inputs import column_names, pairs, reading_options
    from casecast.cli.options import Reading
    from casecast.tables.cells.rows import chosen_rows
    from casecast.tables.formats.files import open_table

    options = reading_options(
        Reading(where=learning.where, sheet=learning.sheet, header_row=learning.header_row)
    )
    table = open_table(certificates, options, [name for name in (learning.label, learning.rating) if name])
    table.cells = chosen_rows(table.cells, options.where)
    roles: dict[str, Any] = {}
    for role, name in pairs(learning.role, "--role"):
        roles[role] = roles.get(role, []) + column_names([name], table) if role.endswith("_better") else name
    roles["ordered"] = {
        name: [level.strip() for level in text.split("<")] for name, text in pairs(learning.order, "--order")
    }
    return Rater(
        learning.label,
        learning.rating,
        column_names(learning.feature, table) or None,
        id=learning.id,
        roles=roles,
        date=learning.date,
        better=learning.better,
        ignore=column_names(learning.ignore, table),
        trust=column_names(learning.trust, table),
        protocol=learning.protocol,
        decimal=using.decimal,
        date_order=learning.date_order,
        n_jobs=using.jobs,
        seed=learning.seed or 0,
    ).fit(table)
