from .cable.ahp import ahp_weights as ahp_weights
from .cable.classifier import CableClassifier as CableClassifier
from .cable.regressor import CableRegressor as CableRegressor
from .lssvr import LSSVR as LSSVR
from .ordinal import OrdinalClassifier as OrdinalClassifier
from .selector import ParetoSelector as ParetoSelector
