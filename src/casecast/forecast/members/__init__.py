"""The models whose forecasts are combined. Each predicts the departure from the routine, by block."""

from collections.abc import Callable
from typing import Protocol

from casecast.arrays import Floats
from casecast.forecast.cases import Cases
from casecast.forecast.members.cable import CableMember
from casecast.forecast.members.kernel import KernelMember
from casecast.forecast.members.lstm import LstmMember
from casecast.forecast.members.ridge import RidgeMember
from casecast.forecast.members.smoothing import SmoothingMember
from casecast.forecast.members.trees import TreesMember
from casecast.forecast.task import Task


class Member(Protocol):
    """`start` is ridge's cautious forecast of the same cases, made before it learned them."""

    def learn(self, cases: Cases, start: Floats) -> None:
        """The first call also chooses the member's settings."""

    def predict(self, cases: Cases, start: Floats) -> Floats: ...


MEMBERS: dict[str, Callable[[Task], Member]] = {
    "cable": CableMember,
    "lssvr": KernelMember,
    "ridge": RidgeMember,
    "trees": TreesMember,
    "lstm": LstmMember,
    "smoothing": SmoothingMember,
}
DEFAULT_MEMBERS = ("cable", "lssvr", "ridge", "trees")
