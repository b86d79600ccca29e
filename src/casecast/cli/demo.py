"""casecast demo."""

from itertools import count
from pathlib import Path
from typing import Annotated

from typer import Option

from casecast.cli.forecast import forecast
from casecast.cli.options import Modelling, Reading, Spreading
from casecast.cli.terminal import say
from casecast.errors import CasecastError


def demo(
    folder: Annotated[Path, Option(metavar="DIR", help="Where to put a new folder of results.")] = Path(
        "casecast-demo"
    ),
) -> None:
    """Forecast a simulated office meter, and write its report."""
    from casecast.simulation import simulated_meter
    from casecast.tables.writing import write_table

    # A new folder each time, so that nothing the user has edited is replaced.
    run = next(path for number in count(1) if not (path := folder / f"run-{number}").exists())
    try:
        run.mkdir(parents=True)
    except OSError as error:
        raise CasecastError(f"Cannot make {run} ({error.strerror}); choose another --folder.") from error
    meter = run / "simulated_meter.csv"
    write_table(simulated_meter().rename(columns={"kwh": "simulated_kwh"}), meter)
    say(f"Simulated an office meter in {meter}; none of it was measured. Now running:")
    say(f"  casecast forecast {meter} --target simulated_kwh --known temperature --what-if temperature=-5")
    report = run / "report.html"
    modelling = Modelling(known=["temperature"])
    forecast(
        meter,
        Reading(target=["simulated_kwh"]),
        modelling,
        Spreading(),
        what_if=["temperature=-5"],
        output=run / "forecast.csv",
        report=report,
    )
    print(f"Open the report: {report.resolve()}")
