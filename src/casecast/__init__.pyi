from .buildings.planning.choosing import Plan as Plan
from .buildings.planning.choosing import plan as plan
from .buildings.rater import Rater as Rater
from .buildings.rating.rated import Rated as Rated
from .errors import CasecastError as CasecastError
from .fleet.interface import Fleet as Fleet
from .fleet.result import FleetResult as FleetResult
from .forecast.answers.result import Forecast as Forecast
from .forecast.backtest.replay import backtest as backtest
from .forecast.backtest.result import Backtest as Backtest
from .forecast.forecaster import Forecaster as Forecaster
from .forecast.merging.merge import Combination as Combination
from .forecast.merging.merge import combine as combine
from .loading import load as load
from .notes import Note as Note
from .selection.choosing import Selection as Selection
from .selection.choosing import select as select
from .tables.comparisons import read_comparisons as read_comparisons
from .tables.formats.files import read_table as read_table
from .tables.readings import Readings as Readings
from .tables.series import read_series as read_series

__version__: str
