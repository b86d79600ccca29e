"""The pretrained network's own forecast, as a vote. It learns nothing from the series."""

from casecast.arrays import Floats
from casecast.forecast.cases import Cases
from casecast.forecast.task import Task


class PretrainedMember:
    def __init__(self, task: Task) -> None:
        pass

    def learn(self, cases: Cases, start: Floats) -> None:
        pass

    def predict(self, cases: Cases, start: Floats) -> Floats:
        assert cases.pretrained is not None
        return cases.departure_of(cases.pretrained)
