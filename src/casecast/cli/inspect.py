"""casecast inspect."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from casecast.cli.options import File, Json, Reading
from casecast.cli.terminal import print_table
from casecast.notes import Note, counted, figure, printable
from casecast.output import check_outputs


def inspect(
    file: File,
    reading: Reading,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write the clean table here, as CSV or Parquet."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show what is read from FILE, and every repair."""
    from casecast.cli.inputs import read_file
    from casecast.tables.inspection import describe
    from casecast.tables.writing import check_table_path, write_table

    check_outputs([output], [file])
    check_table_path(output)
    _, readings = read_file(file, reading)
    facts = describe(readings)
    if output:
        write_table(readings.frame, output, digits=15)
    if as_json:
        print(json.dumps(facts, indent=2))
        return
    series = f" in {len(facts['series'])} series" if facts["series"] else ""
    print(
        printable(
            f"{counted(facts['values'], 'reading')} of {facts['target']}{series}, one every {facts['step']},"
        )
    )
    print(f"from {facts['first']} to {facts['last']} ({facts['timezone'] or 'no time zone'}).")
    print_table(
        ["column", "holds", "values", "least", "mean", "greatest"],
        (
            [
                column["name"],
                column["kind"],
                f"{column['values']:,}",
                *("" if column[key] is None else figure(column[key]) for key in ("min", "mean", "max")),
            ]
            for column in facts["columns"]
        ),
    )
    print()
    for line in [f"- {Note(**note)}" for note in facts["notes"]] or ["Nothing needed repair."]:
        print(printable(line))
