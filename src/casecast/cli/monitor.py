"""casecast monitor."""

import sys
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from casecast.cli.options import LimitName, Reading
from casecast.cli.terminal import print_table, progress, say, say_notes
from casecast.errors import CasecastError, require_extra
from casecast.notes import counted, figure, quoted, share
from casecast.output import check_outputs, replacing

if TYPE_CHECKING:
    from casecast.monitor.config import Config
    from casecast.tables.readings import Readings


def monitor(
    reading: Reading,
    settings: Annotated[Path | None, Argument(metavar="[monitor.toml]", help="The configuration.")] = None,
    replay: Annotated[
        Path | None, Option(metavar="FILE", help="Play a history file, fast, in a scratch database.")
    ] = None,
    history: Annotated[
        Path | None, Option("--import", metavar="FILE", help="Add past readings, and stop.")
    ] = None,
    station: Annotated[str | None, Option(metavar="NAME", help="Whose readings the file holds.")] = None,
    quantity: Annotated[
        list[str] | None, Option(metavar="COL=NAME", help="A column's name in the monitor; may repeat.")
    ] = None,
    last: Annotated[str, Option(metavar="LENGTH", help="How much to replay; the rest is imported.")] = "7d",
    limit: LimitName = None,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Save the page at the end of a replay.")
    ] = None,
    serve: Annotated[bool, Option("--serve", help="Serve the page after a replay.")] = False,
    example: Annotated[bool, Option("--example", help="Print a configuration to edit.")] = False,
    broker_settings: Annotated[bool, Option("--broker-settings", help="Print what Mosquitto needs.")] = False,
) -> None:
    """Receive live readings, forecast them, warn, and show a page."""
    if example or broker_settings:
        sys.stdout.write(
            files("casecast.monitor")
            .joinpath("example.toml" if example else "mosquitto.conf")
            .read_text("utf-8")
        )
        return
    require_extra("monitor", "paho", "fastapi", "uvicorn", "httpx")
    from casecast.cli.inputs import pairs
    from casecast.monitor import service
    from casecast.monitor.config import read_config
    from casecast.monitor.log import start_logging

    if (replay and history) or not (settings or replay) or (not replay and (limit or report or serve)):
        raise CasecastError(
            "Give monitor.toml, perhaps with --import FILE; "
            "or --replay FILE, which alone takes --limit, --report and --serve."
        )
    check_outputs([report], [settings, replay])
    config, names = read_config(settings) if settings else None, dict(pairs(quantity, "--quantity"))
    start_logging(sys.stdout if replay else None)
    if replay:
        readings = _read(replay, reading, config)
        with tempfile.TemporaryDirectory() as folder:
            _replay(readings, names, station or replay.stem, config, Path(folder), last, limit, report, serve)
    elif history and config:
        _import(_read(history, reading, config), names, station, config)
    elif config:
        service.run(config)


def _read(file: Path, reading: Reading, config: Config | None) -> Readings:
    from casecast.cli.inputs import read_file

    readings = read_file(
        file, replace(reading, timezone=reading.timezone or (config.timezone if config else None))
    )[1]
    say_notes(readings.notes, "casecast inspect")
    return readings


def _import(readings: Readings, given: dict[str, str], station: str | None, config: Config) -> None:
    from casecast.monitor.histories import histories, import_histories, quantity_names
    from casecast.monitor.store import Store

    names = quantity_names(readings, given, config)
    if not {*config.watched, *config.forecast.known} & set(names.values()):
        raise CasecastError(
            f"None of {quoted(names)} is a quantity that is forecast ({quoted(sorted(config.watched))}); "
            "say which with --quantity COL=NAME."
        )
    found = list(histories(readings, names, station, config))
    with closing(Store(config)) as store:
        added = import_histories(store, found, time.time())
    say(
        f"Imported {counted(added, 'new step')} of {quoted(names.values())} at "
        f"{quoted(dict.fromkeys(each[0] for each in found))}."
    )


def _replay(
    readings: Readings,
    given: dict[str, str],
    station: str,
    config: Config | None,
    folder: Path,
    last: str,
    limit: str | None,
    report: Path | None,
    serve: bool,
) -> None:
    from casecast.monitor import server, service, status
    from casecast.monitor.histories import histories, quantity_names
    from casecast.monitor.replay import rehearsal, replay
    from casecast.monitor.store import Store
    from casecast.tables.spans import Span

    names = quantity_names(readings, given, config)
    config = rehearsal(config, folder, readings.grid.zone, [names[name] for name in readings.targets], limit)
    seconds, found = (
        Span.parse(last, "--last").mean_seconds,
        list(histories(readings, names, station, config)),
    )
    with closing(Store(config, durable=False)) as store:
        with progress("Replaying") as step:
            end = replay(store, found, seconds, step)
        if report:
            with replacing(report) as file:
                file.write(status.page(store, end, None).encode())
            say(f"Wrote {report}")
        _print_accuracy(status.status(store, end)["series"])
    if serve:
        with service.listen(config.http) as listener:
            say(f"Serving {service.address(config.http)} until Ctrl-C")
            server.serve(config, listener, lambda: end)


def _print_accuracy(series: list[dict[str, Any]]) -> None:
    rows = [
        [
            f"{each['station']} {each['quantity']}",
            figure(scores["mean_error"]),
            figure(scores["naive_error"]),
            share(scores["coverage80"]),
        ]
        for each in series
        if (scores := each["accuracy"])
    ]
    print_table(["series", "mean error", "seasonal naive", "in 80% band"], rows)
    for each in series:
        if not each["accuracy"] and each["note"]:
            say(f"{each['station']}: {each['note']}")
