"""The members of one ensemble, with the scaling of their cases."""

from collections.abc import Sequence

import numpy as np

from casecast.arrays import Floats
from casecast.forecast.cases import Cases
from casecast.forecast.ensemble.upheaval import Normaliser
from casecast.forecast.horizon import Horizon
from casecast.forecast.inputs.on_timeline import RESPONSE
from casecast.forecast.members import BY_LEAD, MEMBERS, Member
from casecast.forecast.members.response import ResponseMember
from casecast.forecast.members.ridge import RidgeMember
from casecast.forecast.task import Task


class Panel:
    """Members choose their settings on the first cases, and learn later ones under those settings."""

    def __init__(self, cases: Cases, task: Task, names: list[str]) -> None:
        self.normaliser = Normaliser(cases)
        self.members: dict[str, Member] = {name: MEMBERS[name](task) for name in names}
        # Other members start from ridge even when it has no vote.
        self.own_ridge = None if "ridge" in names or not names else RidgeMember(task)
        self.detail_sums = np.zeros(2)
        self.learned = 0

    def learn(self, cases: Cases, in_doubt: Sequence[str]) -> None:
        """The members `in_doubt` rest from the start, unless ridge finds something for them to learn."""
        if not self.members:
            return
        present = ~np.isnan(cases.outcome)
        detail = cases.detail[present]
        self.detail_sums += detail @ (cases.outcome - cases.usual)[present], detail @ detail
        cases, ridge = self.normaliser(cases), self._ridge
        start = ridge.learn_with_start(cases)
        if not self.learned and not ridge.finds_more:
            self.members = {name: member for name, member in self.members.items() if name not in in_doubt}
        for member in self.members.values():
            if member is not ridge:
                member.learn(cases, start)
        self.learned += len(cases)

    def forecasts(self, cases: Cases, horizon: Horizon) -> dict[str, Floats]:
        """Each member's, as (case, lead) in standard units."""
        if not self.members:
            return {}
        normal = self.normaliser(cases)
        start = self._ridge.start(normal)
        departures = {
            name: normal.shrunk_by * member.predict(normal, start) for name, member in self.members.items()
        }
        detail = cases.detail * self.detail_sums[0] / (self.detail_sums[1] + 1e-9)
        # Where the weather drives a series, it also shapes the hours within a block.
        if isinstance(response := self.members.get(RESPONSE), ResponseMember) and not response.is_light:
            detail = horizon.within_blocks(departures[RESPONSE])
        return {
            name: cases.usual + (each if name in BY_LEAD else horizon.to_leads(each) + detail)
            for name, each in departures.items()
        }

    @property
    def _ridge(self) -> RidgeMember:
        ridge = self.own_ridge or self.members["ridge"]
        assert isinstance(ridge, RidgeMember)
        return ridge
