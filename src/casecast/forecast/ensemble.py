"""The members of one series at one time of day, walked forward through its cases.

Every case is forecast before any member learns it. Those forecasts alone give the members' weights
and the bands, so fitting and updating are the same walk.
"""

from dataclasses import dataclass, replace

import numpy as np

from casecast.arrays import Floats
from casecast.forecast.calibration import Calibration
from casecast.forecast.cases import Cases
from casecast.forecast.combination import least_error_weights
from casecast.forecast.horizon import Horizon
from casecast.forecast.ledger import KEPT_CASES, Ledger
from casecast.forecast.members import MEMBERS, Member
from casecast.forecast.members.ridge import RidgeMember
from casecast.forecast.task import Task

NAIVE = "seasonal naive"
_FIRST_CASES = 12
_WEIGHING_CASES = 200


def cases_needed(horizon: Horizon) -> int:
    """Fewer cases than this cannot both teach the members and test them."""
    return _FIRST_CASES + 9 + 2 * (horizon.overlap - 1)


@dataclass(frozen=True)
class Issued:
    """Forecasts in standard units."""

    centre: Floats  # (case, lead)
    departures: Floats  # (case, block, member)
    situation: Floats


class Ensemble:
    """With too few cases it has no members, and issues seasonal naive."""

    def __init__(self, cases: Cases, task: Task) -> None:
        horizon = self.horizon = task.horizon
        inputs = cases.inputs.reshape(-1, cases.inputs.shape[-1])
        self.centre, spread = inputs.mean(axis=0), inputs.std(axis=0)
        self.spread = np.where(spread > 1e-6, spread + 0.005, 1)
        enough = len(cases) >= cases_needed(horizon)
        self.members: dict[str, Member] = {name: MEMBERS[name](task) for name in task.members if enough}
        self.weights: Floats = np.full(len(self.members), 1 / max(len(self.members), 1))
        # Other members lean on ridge even when it has no vote.
        self.own_ridge = None if "ridge" in self.members or not enough else RidgeMember(task)
        self.ledger: Ledger | None = None
        self.learned = 0
        first = (
            max(_FIRST_CASES + horizon.overlap - 1, len(cases) // 3, len(cases) - KEPT_CASES) if enough else 0
        )
        self.unlearned = self._standardised(cases[:first])
        self.advance(cases[first:])

    def advance(self, cases: Cases) -> None:
        """Take cases whose outcomes have become known, in time order."""
        cases = self._standardised(cases)
        while len(cases):
            # Old cases go in longer strides: what was learned within them matters little by now.
            stride = max(min(len(cases) // 4, (self.learned + len(self.unlearned)) // 6), 7)
            batch, cases = cases[:stride], cases[stride:]
            self._learn_up_to(int(batch.origins[0]))
            self._record(batch)
            self.unlearned = Cases.joined([self.unlearned, batch])
            self.last_origin = int(batch.origins[-1])
        assert self.ledger is not None
        # Cases that reach past the next origin wait, or it would be scored on what they taught.
        self._learn_up_to(self.last_origin + self.horizon.cycle)
        self.calibration = Calibration(self.ledger, self.horizon)

    def issue(self, cases: Cases, horizon: Horizon) -> Issued:
        return self._issue(self._standardised(cases), horizon)

    def _issue(self, cases: Cases, horizon: Horizon) -> Issued:
        centre: Floats
        if self.members:
            linear = self._ridge.predict(cases)
            departures = np.stack(
                [member.predict(cases, linear) for member in self.members.values()], axis=-1
            )
            combined = departures @ self.weights
            centre = cases.usual + horizon.to_leads(combined)
            disagreement = departures.std(axis=-1)
        else:
            centre, combined = cases.naive, horizon.to_blocks(cases.naive - cases.usual)
            departures, disagreement = np.empty((*combined.shape, 0)), 0 * combined
        signs = [cases.unrest, disagreement, np.abs(combined), cases.special, horizon.to_blocks(centre)]
        return Issued(centre, departures, np.stack(signs, axis=-1))

    @property
    def _ridge(self) -> RidgeMember:
        ridge = self.own_ridge or self.members["ridge"]
        assert isinstance(ridge, RidgeMember)
        return ridge

    def _standardised(self, cases: Cases) -> Cases:
        return replace(cases, inputs=np.clip((cases.inputs - self.centre) / self.spread, -15, 15))

    def _learn_up_to(self, origin: int) -> None:
        """Learn the cases whose outcome was complete at `origin`."""
        count = int(np.searchsorted(self.unlearned.origins + self.horizon.reach, origin, side="right"))
        cases, self.unlearned = self.unlearned[:count], self.unlearned[np.arange(count, len(self.unlearned))]
        if not count or not self.members:
            return
        ridge = self._ridge
        linear = ridge.predict(cases)
        is_first = ridge.slopes is None
        ridge.learn(cases, linear)
        linear = ridge.predict(cases) if is_first else linear
        for member in self.members.values():
            if member is not ridge:
                member.learn(cases, linear)
        self.learned += count

    def _record(self, cases: Cases) -> None:
        issued = self._issue(cases, self.horizon)
        errors = cases.departure[..., None] - issued.departures
        rows = Ledger(
            cases.origins,
            errors,
            issued.situation,
            issued.centre.astype(np.float32),
            cases.naive,
            cases.outcome,
        )
        self.ledger = rows if self.ledger is None else self.ledger.followed_by(rows)
        if len(self.members) > 1:
            recent = self.ledger.member_errors[-_WEIGHING_CASES:]
            self.weights = least_error_weights(
                recent.reshape(-1, len(self.members)), len(recent) / self.horizon.overlap
            )
