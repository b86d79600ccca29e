"""Opening a model file of either kind."""

from casecast import archive
from casecast.buildings import storage as raters
from casecast.buildings.rater import Rater
from casecast.errors import CasecastError
from casecast.forecast import storage as forecasters
from casecast.forecast.forecaster import Forecaster
from casecast.output import PathLike


def load(path: PathLike) -> Forecaster | Rater:
    """Open a model file. It holds only data, so opening it runs no code."""
    model = archive.read(path, (*forecasters.CLASSES, *raters.CLASSES))
    if isinstance(model, Rater) and getattr(model, "register_", None) is not None:
        return model
    if isinstance(model, Forecaster) and getattr(model, "task_", None) is not None:
        return forecasters.restored(model)
    raise archive.damaged(path)


def load_forecaster(path: PathLike) -> Forecaster:
    if not isinstance(model := load(path), Forecaster):
        raise CasecastError(f"{path} holds a rater of buildings; use it with casecast rate.")
    return model


def load_rater(path: PathLike) -> Rater:
    if not isinstance(model := load(path), Rater):
        raise CasecastError(f"{path} holds a forecaster; use it with casecast forecast.")
    return model
