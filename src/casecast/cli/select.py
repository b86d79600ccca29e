"""casecast select."""

from pathlib import Path
from typing import Annotated

from typer import Option

from casecast.cli.options import File, Output, Reading, Report
from casecast.cli.terminal import progress, say, say_notes
from casecast.errors import CasecastError
from casecast.output import check_outputs

Columns = list[str] | None


def select(
    file: File,
    reading: Reading,
    costs: Annotated[
        Path | None, Option(metavar="FILE", help="Each column's cost, in TOML [default: 1 each].")
    ] = None,
    max_cost: Annotated[
        float | None, Option(metavar="N", help="The best set within this cost, or number.")
    ] = None,
    feature: Annotated[Columns, Option(metavar="COL", help="Choose among these [default: all].")] = None,
    ignore: Annotated[Columns, Option(metavar="COL", help="Leave these out.")] = None,
    trust: Annotated[
        Columns, Option(metavar="COL", help="Use these though they seem to give the target away.")
    ] = None,
    split: Annotated[
        str | None, Option(metavar="time|building", help="What rows are [default: by the file].")
    ] = None,
    id: Annotated[str | None, Option(metavar="COL", help="The building's id; its latest row counts.")] = None,
    horizon: Annotated[str | None, Option(metavar="LENGTH", help="Ask what predicts this far ahead.")] = None,
    known: Annotated[Columns, Option(metavar="COL", help="With --horizon: columns known in advance.")] = None,
    evaluations: Annotated[int, Option(metavar="N", help="Sets to try.")] = 500,
    jobs: Annotated[int, Option(metavar="N", help="Threads; -1 for one a core.")] = -1,
    seed: Annotated[int, Option(metavar="N", help="The random seed.")] = 0,
    output: Output = None,
    report: Report = None,
) -> None:
    """Find the few columns, or the cheapest, that predict a target."""
    from casecast.cli.inputs import column_names, reading_options
    from casecast.selection import choosing
    from casecast.tables.formats.files import open_table
    from casecast.tables.writing import check_table_path, write_table

    check_outputs([output, report], [file, costs])
    check_table_path(output)
    if len(reading.target or []) != 1 or not reading.target:
        raise CasecastError("Name the one column to predict with --target.")
    options = reading_options(reading)
    table = open_table(file, options, reading.target)
    with progress("Trying sets") as step:
        result = choosing.select(
            table,
            reading.target[0],
            costs=costs,
            max_cost=max_cost,
            features=column_names(feature, table) or None,
            ignore=column_names(ignore, table),
            trust=column_names(trust, table),
            split=split,
            id=id,
            horizon=horizon,
            known=column_names(known, table),
            options=options,
            evaluations=evaluations,
            n_jobs=jobs,
            seed=seed,
            progress=step,
        )
    rows = result.frame.assign(columns=result.frame["columns"].map(", ".join))
    write_table(rows, output)
    if report:
        result.report(report)
    say_notes(result.notes, "--report")
    say(result.answer)
