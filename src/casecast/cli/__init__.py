"""The command line. Commands import their work late, so that --help is instant."""

import atexit
import gc
import sys
from io import TextIOWrapper
from typing import Annotated

import typer

from casecast import __version__
from casecast.cli.backtest import backtest
from casecast.cli.combine import combine
from casecast.cli.demo import demo
from casecast.cli.forecast import forecast
from casecast.cli.inspect import inspect
from casecast.cli.monitor import monitor
from casecast.cli.options import with_option_groups
from casecast.cli.plan import plan
from casecast.cli.rate import rate
from casecast.cli.select import select
from casecast.cli.terminal import say
from casecast.errors import CasecastError

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
for command in forecast, backtest, combine, monitor, rate, plan, select, inspect, demo:
    app.command()(with_option_groups(command))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"casecast {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Forecast load, air quality and temperature, and rate buildings, from the files you have."""


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:  # the process is ours
        # Searching the libraries' objects for garbage, on import and at exit, took a sixth of a short run.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a table holds the user's text, in any script
    try:
        app(arguments, prog_name="casecast")
    except CasecastError as error:
        say(f"Error: {error}")
        sys.exit(2)
