"""casecast combine."""

import sys
from typing import Annotated

from typer import Option

from casecast.cli.options import File, Json, Output, Reading, Rows
from casecast.cli.terminal import print_table, say, say_notes
from casecast.notes import figure
from casecast.output import check_outputs


def combine(
    file: File,
    actual: Annotated[str, Option(metavar="COL[,COL]", help="What happened: one column, or LOW,HIGH.")],
    forecast: Annotated[list[str], Option(metavar="COL[,COL]", help="A forecast of it; give two or more.")],
    rows: Rows,
    rule: Annotated[
        str, Option(metavar="auto|fixed|iowha|hindsight", help="auto takes whichever has done better.")
    ] = "auto",
    preference: Annotated[
        float, Option(metavar="0..1", help="The low end's share in IOWHA's weight search.")
    ] = 0.5,
    lag: Annotated[
        int, Option(metavar="N", help="Steps until an actual value is known: 24 for hourly day-ahead.")
    ] = 1,
    output: Output = None,
    as_json: Json = False,
) -> None:
    """Merge forecasts that you have, and test whether that helps."""
    from casecast.cli.inputs import column_names, reading_options
    from casecast.forecast.merging import merge
    from casecast.tables.formats.files import open_table
    from casecast.tables.writing import check_table_path, write_table

    check_outputs([output], [file])
    check_table_path(output)
    options = reading_options(Reading(**vars(rows)))
    table = open_table(file, options, actual.split(","))
    forecasts = [column_names([names], table) for names in forecast]
    result = merge.combine(
        table,
        column_names([actual], table),
        forecasts,
        rule=rule,
        preference=preference,
        lag=lag,
        options=options,
    )
    if output or not as_json:
        write_table(result.frame, output, digits=12)
    if as_json:
        print(result.to_json())
    say_notes(result.notes)
    for sentence in result.verdict:
        say(sentence)
    say(
        f"Rule: {result.rule}; weights: "
        f"{', '.join(f'{name} {weight:.0%}' for name, weight in result.weights.items())}."
    )
    scores = ([name, *map(figure, values)] for name, *values in result.scores.itertuples(index=False))
    print_table(list(result.scores.columns), scores, sys.stderr)
