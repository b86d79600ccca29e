"""Reports: one HTML file each, which loads nothing from a network."""

from casecast.report.backtest_page import write_backtest
from casecast.report.building_pages import write_plan, write_rating
from casecast.report.fleet_page import write_fleet
from casecast.report.forecast_page import write_forecast
from casecast.report.selection_page import write_selection

__all__ = ["write_backtest", "write_fleet", "write_forecast", "write_plan", "write_rating", "write_selection"]
