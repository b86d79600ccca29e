"""scikit-learn estimators and operators that know nothing of time or buildings."""

from casecast.models.cable.ahp import ahp_weights
from casecast.models.cable.classifier import CableClassifier
from casecast.models.cable.regressor import CableRegressor
from casecast.models.lssvr import LSSVR
from casecast.models.ordinal import OrdinalClassifier
from casecast.models.selector import ParetoSelector

__all__ = ["LSSVR", "CableClassifier", "CableRegressor", "OrdinalClassifier", "ParetoSelector", "ahp_weights"]
