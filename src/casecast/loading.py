"""Opening a model file of either kind. Only that kind is imported, as the other's libraries take long."""

from typing import TYPE_CHECKING

from casecast import archive
from casecast.errors import CasecastError
from casecast.output import PathLike

if TYPE_CHECKING:
    from casecast.buildings.rater import Rater
    from casecast.forecast.forecaster import Forecaster


def load(path: PathLike) -> Forecaster | Rater:
    """Open a model file. It holds only data, so opening it runs no code."""
    if archive.kind_in(path) == "Rater":
        from casecast.buildings import storage as raters

        return raters.load(path)
    from casecast.forecast import storage as forecasters

    return forecasters.load(path)


def load_forecaster(path: PathLike) -> Forecaster:
    from casecast.forecast.forecaster import Forecaster

    if not isinstance(model := load(path), Forecaster):
        raise CasecastError(f"{path} holds a rater of buildings; use it with casecast rate.")
    return model


def load_rater(path: PathLike) -> Rater:
    from casecast.buildings.rater import Rater

    if not isinstance(model := load(path), Rater):
        raise CasecastError(f"{path} holds a forecaster; use it with casecast forecast.")
    return model
