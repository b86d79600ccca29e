"""The models whose forecasts are combined. Each predicts the departure from the routine."""

from collections.abc import Callable, Iterable
from typing import Protocol

from casecast.arrays import Floats
from casecast.errors import CasecastError
from casecast.forecast.cases import Cases
from casecast.forecast.horizon import Horizon
from casecast.forecast.inputs.on_timeline import DYNAMICS, NETWORKS, PRETRAINED, RESPONSE
from casecast.forecast.inputs.timeline import FEW_HOURS, MOST_CYCLES_AHEAD, suits
from casecast.forecast.members.cable import CableMember
from casecast.forecast.members.dynamics import DynamicsMember
from casecast.forecast.members.kernel import KernelMember
from casecast.forecast.members.lstm import LstmMember
from casecast.forecast.members.pretrained import PretrainedMember
from casecast.forecast.members.response import ResponseMember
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
    PRETRAINED: PretrainedMember,
    RESPONSE: ResponseMember,
    DYNAMICS: DynamicsMember,
    "lstm": LstmMember,
    "smoothing": SmoothingMember,
}
GENERAL_MEMBERS = ("cable", "lssvr", "ridge", "trees")  # these suit any step and horizon
DEFAULT_MEMBERS = (*GENERAL_MEMBERS, *NETWORKS)
BY_LEAD = (PRETRAINED, RESPONSE)  # the others predict by block


def has_full_set(members: Iterable[str]) -> bool:
    """Only then may a member rest: someone who named fewer wants to hear from each."""
    return set(members) >= set(GENERAL_MEMBERS)


def suited(members: list[str], horizon: Horizon, known: list[str]) -> list[str]:
    """The default leaves out those that cannot serve; naming one of them is an error."""
    lacks = {} if known else {RESPONSE: "a --known column"}
    hours = (
        "steps that make whole hours and days, "
        f"for whole hours or {FEW_HOURS} hours to {MOST_CYCLES_AHEAD} days"
    )
    if not suits(horizon):
        longer = f"at most {MOST_CYCLES_AHEAD} steps of a day to a quarter"
        lacks |= dict.fromkeys(NETWORKS, f"{hours}, or {longer}")
    if not suits(horizon) or horizon.cycle == 1:
        lacks[RESPONSE] = hours
    for name in members if not set(members) >= set(DEFAULT_MEMBERS) else []:
        if name in lacks:
            raise CasecastError(f"The member {name} needs {lacks[name]}; leave it out of --members.")
    return [name for name in members if name not in lacks]
