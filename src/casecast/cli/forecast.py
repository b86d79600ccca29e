"""casecast forecast."""

import math
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
from casecast.cli.terminal import progress, say, say_notes
from casecast.errors import CasecastError
from casecast.output import check_outputs

if TYPE_CHECKING:
    from casecast.forecast.answers.result import Forecast
    from casecast.forecast.forecaster import Forecaster

_MOST_ANSWERS = 12


def forecast(
    file: Meters,
    reading: Reading,
    modelling: Modelling,
    spreading: Spreading,
    future: Annotated[
        Path | None, Option(metavar="FILE", help="Future values; its columns become known.")
    ] = None,
    what_if: Annotated[
        list[str] | None,
        Option(metavar="COL=+5", help="Also forecast with a known column shifted (+5) or set (5)."),
    ] = None,
    threshold: Annotated[
        float | None, Option(metavar="VALUE", help="Give the chance of passing this value.")
    ] = None,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="Use a saved model, after it learns any new rows.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write the forecast here, as CSV or Parquet."),
    ] = None,
    report: Report = None,
    save: Annotated[Path | None, Option(metavar="FILE", help="Save the model here.")] = None,
    limit: LimitName = None,
    warn_at: WarnAt = 0.5,
    as_json: Json = False,
) -> None:
    """Forecast from the end of FILE, with bands and precedents."""
    from casecast.cli import fleet
    from casecast.cli.inputs import check_future_is_used, new_forecaster, pairs, reading_options
    from casecast.fleet.jobs import ForecastJob
    from casecast.forecast.answers.limits import Limit, check_chance
    from casecast.forecast.answers.wording import limit_sentence
    from casecast.loading import load_forecaster
    from casecast.tables.formats.files import open_table
    from casecast.tables.writing import check_table_path, write_table
    from casecast.threads import in_threads

    check_outputs([output, report, save], [file, future, model, modelling.weights])
    check_table_path(output)
    if threshold is not None and not math.isfinite(threshold):
        raise CasecastError(f"--threshold {threshold} cannot be passed; give a number.")
    rule = None if limit is None else Limit.parse(limit)
    check_chance(warn_at)
    if len(changes := dict(pairs(what_if, "--what-if"))) < len(what_if or []):
        raise CasecastError("--what-if changes one column twice; give each scenario a run of its own.")
    ahead, reading = (
        open_table(future) if future else None,
        reading if model else with_range_targets(reading, modelling),
    )
    if model is None:
        named = columns_named(modelling)
        held = fleet.held_or_fleet(file, reading, named, spreading, must_hold=save is not None)
        if not isinstance(held, tuple):
            ahead = fleet.chosen_future(ahead, reading)
            opener = fleet.opener(reading, modelling, named, ahead)
            job = ForecastJob(opener, ahead, changes, threshold, rule, warn_at, reading.series, as_json)
            fleet.run_fleet(held, job, reading, modelling, spreading, output, report, as_json)
            return
        table, readings = held
    elif file.is_dir() or spreading.cluster:
        raise CasecastError(
            "A fleet is fitted afresh each time; leave out --model, or give one file and no --cluster."
        )
    with progress("Forecasting") as advance:
        if model is None:
            forecaster = new_forecaster(modelling, table, readings, ahead)
            check_future_is_used(ahead, forecaster)
            result = forecaster.fit_predict(readings, ahead, what_if=changes, progress=advance)
        else:
            forecaster = load_forecaster(model)
            _check_unchanged(forecaster, reading, modelling)
            forecaster.reading, forecaster.n_jobs = (
                reading_options(reading, forecaster.reading),
                modelling.jobs,
            )
            check_future_is_used(ahead, forecaster)
            readings = forecaster.conformed(file)
            result = forecaster.update(readings, progress=advance).predict(readings, ahead, what_if=changes)
    # Each may grow trees of its own for the limit.
    warnings = list(
        in_threads(
            lambda each: (each.series, limit_sentence(each, rule, warn_at)), result.outlooks, modelling.jobs
        )
        if rule
        else []
    )

    if report:
        result.report(report, threshold=threshold, limit=rule)
    if save:
        forecaster.save(save)
    if output or not as_json:
        write_table(result.frame, output)
    if as_json:
        print(result.to_json(threshold, rule))
    tell(result, threshold, [output, report, save])
    for series, sentence in warnings:
        say(f"{series} · {sentence}" if readings.series_column else sentence)
    if result.is_partial:
        raise typer.Exit(3)


def tell(result: Forecast, threshold: float | None, written: list[Path | None]) -> None:
    from casecast.forecast.answers.wording import answer, chance_sentence, what_if_sentence

    say_notes(result.notes)
    for outlook in result.outlooks[:_MOST_ANSWERS]:
        series = f"{outlook.series} · " if result.readings.series_column else ""
        chance = "" if threshold is None else f" {chance_sentence(outlook, threshold)}"
        what_if = f" {what_if_sentence(outlook, result.changes)}" if result.changes else ""
        say(f"{series}{answer(outlook)}{chance}{what_if}")
    for path in filter(None, written):
        say(f"Wrote {path}")


def _check_unchanged(forecaster: Forecaster, reading: Reading, modelling: Modelling) -> None:
    """Settings are fixed at fit. Repeating one is harmless; changing one would be silently ignored."""
    from casecast.cli.inputs import member_names
    from casecast.forecast.forecaster import chosen_members
    from casecast.tables.zones import check_zone

    task = forecaster.task
    if reading.timezone and check_zone(reading.timezone) != task.grid.zone:
        raise CasecastError(
            "--timezone was fixed when the model was fitted; name this file's zone in its header, "
            "as in 'time (UTC)', or fit again without --model."
        )
    same_members = (
        chosen_members(member_names(modelling), task.low_high, task.chronos_model) == forecaster.members
    )
    same_folder = modelling.chronos_model and str(modelling.chronos_model.resolve()) == task.chronos_model
    fitted = {
        "target": task.targets,
        "known": task.known,
        "past": task.past,
        "no_past": not (task.past or task.companions),
        "horizon": forecaster.horizon,
        "gap": forecaster.gap,
        "country": task.calendar.country,
        "members": modelling.members if same_members else None,
        "chronos_model": modelling.chronos_model if same_folder else None,
        "seed": task.seed,
        "low_high": ",".join(task.low_high or ()),
        "jobs": modelling.jobs,
    }
    for name, value in (asdict(modelling) | {"target": reading.target}).items():
        if value is not None and value is not False and value != fitted.get(name):
            raise CasecastError(
                f"--{name.replace('_', '-')} was fixed when the model was fitted; leave it out, "
                "or fit again without --model."
            )
