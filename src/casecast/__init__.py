"""Forecasts with honest bands, and the past cases behind them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from casecast.errors import CasecastError
from casecast.notes import Note

if TYPE_CHECKING:
    from casecast.buildings.planning import Plan, plan
    from casecast.buildings.rated import Rated
    from casecast.buildings.rater import Rater
    from casecast.fleet.interface import Fleet
    from casecast.fleet.result import FleetResult
    from casecast.forecast.backtest_result import Backtest
    from casecast.forecast.backtesting import backtest
    from casecast.forecast.forecaster import Forecaster
    from casecast.forecast.merging import Combination, combine
    from casecast.forecast.result import Forecast
    from casecast.loading import load
    from casecast.selection.choosing import Selection, select
    from casecast.tables.comparisons import read_comparisons
    from casecast.tables.files import read_table
    from casecast.tables.readings import Readings
    from casecast.tables.series import read_series

__version__ = "0.1.0"
__all__ = [
    "Backtest",
    "CasecastError",
    "Combination",
    "Fleet",
    "FleetResult",
    "Forecast",
    "Forecaster",
    "Note",
    "Plan",
    "Rated",
    "Rater",
    "Readings",
    "Selection",
    "backtest",
    "combine",
    "load",
    "plan",
    "read_comparisons",
    "read_series",
    "read_table",
    "select",
]

# Imported on first use, so that `casecast --help` does not wait for pandas.
_HOMES = {
    "Backtest": "forecast.backtest_result",
    "backtest": "forecast.backtesting",
    "Combination": "forecast.merging",
    "combine": "forecast.merging",
    "read_comparisons": "tables.comparisons",
    "Fleet": "fleet.interface",
    "FleetResult": "fleet.result",
    "Forecast": "forecast.result",
    "Forecaster": "forecast.forecaster",
    "load": "loading",
    "select": "selection.choosing",
    "Selection": "selection.choosing",
    "Plan": "buildings.planning",
    "plan": "buildings.planning",
    "Rated": "buildings.rated",
    "Rater": "buildings.rater",
    "Readings": "tables.readings",
    "read_series": "tables.series",
    "read_table": "tables.files",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'casecast' has no attribute {name!r}")
    return getattr(import_module(f"casecast.{_HOMES[name]}"), name)
