"""casecast backtest."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from casecast.cli.options import (
    Json,
    LimitName,
    Meters,
    Modelling,
    Reading,
    Report,
    Spreading,
    WarnAt,
    columns_named,
    with_range_targets,
)
from casecast.cli.terminal import print_table, progress, say, say_notes
from casecast.notes import counted, figure, printable, share
from casecast.output import check_outputs

if TYPE_CHECKING:
    from casecast.forecast.backtest.result import Backtest

_LEADS_SHOWN = 12


def backtest(
    file: Meters,
    reading: Reading,
    modelling: Modelling,
    spreading: Spreading,
    compare: Annotated[
        list[str] | None, Option(metavar="COL", help="A forecast of your own to score; may repeat.")
    ] = None,
    origins: Annotated[int | None, Option(metavar="N", help="How many origins [default: up to 60].")] = None,
    first_origin: Annotated[
        str | None, Option(metavar="TIME", help="Start here, and not from the file's end.")
    ] = None,
    origin_every: Annotated[
        str | None, Option(metavar="LENGTH", help="The time between origins [default: 1d].")
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write every forecast here, as CSV or Parquet."),
    ] = None,
    report: Report = None,
    limit: LimitName = None,
    warn_at: WarnAt = 0.5,
    as_json: Json = False,
) -> None:
    """Replay past forecasts on FILE, and score them against simple rivals."""
    from casecast.cli import fleet
    from casecast.cli.inputs import column_names, new_forecaster
    from casecast.fleet.jobs import BacktestJob
    from casecast.forecast.backtest import replay
    from casecast.tables.writing import check_table_path, write_table

    check_outputs([output, report], [file, modelling.weights])
    check_table_path(output)
    reading, named = with_range_targets(reading, modelling), [*columns_named(modelling), *(compare or [])]
    settings: dict[str, Any] = {
        "origins": origins,
        "first_origin": first_origin,
        "origin_every": origin_every,
        "limit": limit,
        "warn_at": warn_at,
    }
    held = fleet.held_or_fleet(file, reading, named, spreading)
    if not isinstance(held, tuple):
        job = BacktestJob(fleet.opener(reading, modelling, named, compare=compare), settings)
        fleet.run_fleet(held, job, reading, modelling, spreading, output, report, as_json)
        return
    table, readings = held
    with progress("Backtesting") as advance:
        model, compared = new_forecaster(modelling, table, readings), column_names(compare, table)
        result = replay.backtest(model, readings, compare=compared, progress=advance, **settings)
    if output:
        write_table(result.frame, output)
    if report:
        result.report(report)
    if as_json:
        print(result.to_json())
    else:
        _print(result)
    say_notes(result.notes)
    for path in filter(None, [output, report]):
        say(f"Wrote {path}")
    if result.is_partial:
        raise typer.Exit(3)


def _print(result: Backtest) -> None:
    summary = result.summary
    print(f"{counted(int(summary['origins']), 'origin')}; quantile loss {figure(summary['quantile_loss'])}.")
    for sentence in result.verdict:
        print(printable(sentence))
    print_table(
        ["forecast", "mean error", "of the mean", "peak error", "steps", "casecast's over it"],
        (
            [
                row.contender,
                figure(row.mae),
                share(row.relative_error, 1),
                figure(row.peak_error),
                figure(row.steps),
                f"{row.casecast_ratio:.2f}",
            ]
            for row in result.scores.itertuples()
        ),
    )
    if len(result.intervals):
        print_table(
            list(result.intervals.columns),
            ([name, *map(figure, values)] for name, *values in result.intervals.itertuples(index=False)),
        )
    stride = -(-result.task.horizon.steps // _LEADS_SHOWN)
    leads = result.by_lead[(result.by_lead["lead"] - 1) % stride == 0]
    print_table(
        ["target", "lead", "mean error", "seasonal naive", "in 80% band"],
        (
            [
                row["target"],
                row["lead"],
                figure(row["casecast"]),
                figure(row["seasonal naive"]),
                f"{row['coverage80']:.0%}",
            ]
            for row in leads.to_dict("records")
        ),
    )
    print_table(
        ["target", "total's error", "in 80% band", "peak's error", "in 80% band", "peak's time right"],
        (
            [
                row.target,
                figure(row.total_mae),
                f"{row.total_coverage80:.0%}",
                figure(row.peak_mae),
                f"{row.peak_coverage80:.0%}",
                f"{row.peak_time_exact:.0%}",
            ]
            for row in result.peaks.itertuples()
        ),
    )
    print_table(
        ["worst origins", "series", "target", "measured", "forecast", "mean error"],
        (
            [
                f"{row.origin:%Y-%m-%d %H:%M}",
                row.series,
                row.target,
                figure(row.actual),
                figure(row.forecast),
                figure(row.mae),
            ]
            for row in result.worst.itertuples()
        ),
    )
