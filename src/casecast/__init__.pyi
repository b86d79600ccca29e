from .buildings.planning import Plan as Plan
from .buildings.planning import plan as plan
from .buildings.rated import Rated as Rated
from .buildings.rater import Rater as Rater
from .errors import CasecastError as CasecastError
from .fleet.interface import Fleet as Fleet
from .fleet.result import FleetResult as FleetResult
from .forecast.backtest_result import Backtest as Backtest
from .forecast.backtesting import backtest as backtest
from .forecast.forecaster import Forecaster as Forecaster
from .forecast.merging import Combination as Combination
from .forecast.merging import combine as combine
from .forecast.result import Forecast as Forecast
from .loading import load as load
from .notes import Note as Note
from .selection.choosing import Selection as Selection
from .selection.choosing import select as select
from .tables.comparisons import read_comparisons as read_comparisons
from .tables.files import read_table as read_table
from .tables.readings import Readings as Readings
from .tables.series import read_series as read_series

__version__: str
