"""casecast plan."""

import re
import sys
from importlib.resources import files
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Exit, Option

from casecast.cli.buildings import (
    Certificates,
    Learning,
    PortfolioFile,
    Using,
    rater_and_portfolio,
    write_rows,
)
from casecast.cli.options import Output, Report
from casecast.cli.terminal import print_table, progress, say, say_notes
from casecast.notes import figure, share
from casecast.output import check_outputs


def _print_example(wanted: bool) -> None:
    if wanted:
        sys.stdout.write(files("casecast.buildings").joinpath("measures.toml").read_text("utf-8"))
        raise Exit


def _amount(text: str) -> float:
    """Money never has three decimals, so 500.000 is as 500,000."""
    if re.fullmatch(r"[1-9]\d{0,2}([,.' _])\d{3}(\1\d{3})*", text):
        return float(re.sub(r"\D", "", text))
    if not (match := re.fullmatch(r"(-?\d+(?:\.\d+)?(?:e\+?\d+)?)([km]?)", text.lower())):
        raise BadParameter(f"{text!r} is no amount; write it as 500000, 500,000 or 500k.")
    return float(match[1]) * {"": 1, "k": 1e3, "m": 1e6}[match[2]]


def plan(
    certificates: Certificates,
    portfolio: PortfolioFile,
    measures: Annotated[Path, Option(metavar="FILE", help="The measures, in TOML; --example prints one.")],
    budget: Annotated[
        float, Option(metavar="N", parser=_amount, help="What may be spent, such as 500000 or 500k.")
    ],
    learning: Learning,
    using: Using,
    goal: Annotated[
        str, Option(metavar="energy|co2|labels", help="labels lifts buildings out of F and G.")
    ] = "energy",
    lifetime: Annotated[
        bool, Option("--lifetime", help="Count savings over each measure's life, not one year.")
    ] = False,
    output: Output = None,
    report: Report = None,
    example: Annotated[
        bool,
        Option("--example", callback=_print_example, is_eager=True, help="Print a file of measures to edit."),
    ] = False,
) -> None:
    """Choose the refurbishments that gain most for a budget."""
    from casecast.buildings.planning import choosing
    from casecast.tables.writing import check_table_path

    check_outputs([output, report], [certificates, portfolio, measures])
    check_table_path(output)
    with progress("Trying packages") as step:
        rater, table = rater_and_portfolio(certificates, portfolio, learning, using)
        result = choosing.plan(rater, table, measures, budget, goal=goal, lifetime=lifetime, progress=step)
    write_rows(result.frame, result.portfolio, output)
    if report:
        result.report(report)
    say_notes(result.notes, "--report")
    say(result.answer)
    rivals = "".join(f"; {name} gains {figure(value)}" for name, value in result.rivals.items())
    say(f"That is within {share(result.gap, 3)} of the linear bound{rivals}.")
    rows = ([name, *map(figure, values)] for name, *values in result.by_measure.itertuples(index=False))
    print_table(list(result.by_measure.columns), rows, sys.stderr)
