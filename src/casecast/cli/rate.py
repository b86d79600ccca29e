"""casecast rate."""

from pathlib import Path
from typing import Annotated

from typer import Option

from casecast.cli.buildings import (
    MODEL_SUFFIX,
    Certificates,
    Learning,
    PortfolioFile,
    Using,
    rater_and_portfolio,
    write_rows,
)
from casecast.cli.options import Output, Report
from casecast.cli.terminal import progress, say, say_notes
from casecast.errors import CasecastError
from casecast.output import check_outputs


def rate(
    certificates: Certificates,
    portfolio: PortfolioFile,
    learning: Learning,
    using: Using,
    output: Output = None,
    report: Report = None,
    save: Annotated[Path | None, Option(metavar="FILE.casecast", help="Save the rater here.")] = None,
) -> None:
    """Estimate the energy labels of buildings that have none, and rank them."""
    from casecast.tables.writing import check_table_path

    check_outputs([output, report, save], [certificates, portfolio])
    check_table_path(output)
    if save and save.suffix.lower() != MODEL_SUFFIX:
        raise CasecastError(f"A saved rater is known by its ending; end {save.name} in {MODEL_SUFFIX}.")
    with progress("Rating"):
        rater, table = rater_and_portfolio(certificates, portfolio, learning, using)
        rated = rater.rate(table)
    write_rows(rated.frame, rated.portfolio, output)
    say_notes(rated.notes, "--report")
    say(rated.answer)
    if save:
        rater.save(save)
    if report:
        with progress("Validating"):
            rated.report(report)
