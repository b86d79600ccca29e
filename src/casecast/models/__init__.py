"""scikit-learn estimators that know nothing of time or buildings."""

from casecast.models.cable.index import CaseIndex
from casecast.models.cable.regressor import CableRegressor
from casecast.models.kernels import ExactSystem, Kernel
from casecast.models.lssvr import LSSVR

__all__ = ["LSSVR", "STORED_CLASSES", "CableRegressor"]

STORED_CLASSES: tuple[type, ...] = (CableRegressor, CaseIndex, LSSVR, ExactSystem, Kernel)
