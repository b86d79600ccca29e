"""The members of one series at one time of day, walked forward through its cases.

Every case is forecast before any member learns it. Those forecasts alone give the members' weights
and the bands, so fitting and updating are the same walk.
"""

from dataclasses import dataclass

import numpy as np

from casecast.arrays import Floats, present_mean
from casecast.forecast.calibration import Calibration
from casecast.forecast.cases import Cases
from casecast.forecast.combination import Combiner, recent_accuracy
from casecast.forecast.horizon import Horizon
from casecast.forecast.ledger import KEPT_CASES, Ledger
from casecast.forecast.members import DEFAULT_MEMBERS, MEMBERS, Member
from casecast.forecast.members.ridge import RidgeMember
from casecast.forecast.task import Task
from casecast.forecast.upheaval import Normaliser

NAIVE, PERSISTENCE = "seasonal naive", "persistence"
_FIRST_CASES = 12
_WEIGHING_CASES, _RANKING_CASES = 200, 30


def cases_needed(horizon: Horizon) -> int:
    """Fewer cases than this cannot both teach the members and test them."""
    return _FIRST_CASES + 9 + 2 * (horizon.overlap - 1)


@dataclass(frozen=True)
class Issued:
    """Forecasts in standard units."""

    centre: Floats  # (case, lead)
    votes: Floats  # (case, lead, voter)
    accuracy: Floats  # (case, 1, voter)
    situation: Floats
    upheaval: Floats  # (case, 1)


class Ensemble:
    """The voters are the members and, beside the full set, the two simple forecasts as a safeguard.

    With too few cases there are no members, and the better simple forecast is the only voter.
    """

    def __init__(self, cases: Cases, task: Task) -> None:
        horizon = self.horizon = task.horizon
        enough = len(cases) >= cases_needed(horizon)
        self.normaliser = Normaliser(cases)
        self.members: dict[str, Member] = {name: MEMBERS[name](task) for name in task.members if enough}
        # Other members lean on ridge even when it has no vote.
        self.own_ridge = None if "ridge" in self.members or not enough else RidgeMember(task)
        simple = _simple_forecasts(cases)
        if enough:
            self.voters = [*self.members, *(simple if self.members.keys() >= set(DEFAULT_MEMBERS) else [])]
        else:
            errors = {name: present_mean(np.abs(each - cases.outcome)) for name, each in simple.items()}
            self.voters = [PERSISTENCE if errors[PERSISTENCE] < 0.8 * errors[NAIVE] else NAIVE]
        reserves = len(self.voters) - max(len(self.members), 1)
        self.combiner = Combiner(
            len(self.voters), _WEIGHING_CASES, reserves=reserves, overlap=horizon.overlap
        )
        self.detail_sums = np.zeros(2)
        self.ledger: Ledger | None = None
        self.learned = 0
        first = max(_FIRST_CASES + horizon.overlap - 1, len(cases) // 3, len(cases) - KEPT_CASES) * enough
        self.unlearned = cases[:first]
        self.upheavals = 0
        self.advance(cases[first:])
        self.upheavals = 0  # from here on: cases that the settings were not chosen for

    def advance(self, cases: Cases) -> None:
        """Take cases whose outcomes have become known, in time order."""
        self.upheavals += int((self.normaliser.upheaval(cases) > 1).sum())
        while len(cases):
            # Strides are long where their own cases would teach little: long ago, or after many others.
            known = self.learned + len(self.unlearned)
            stride = max(min(len(cases) // 4, known // 6), known // 20, 7)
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
        upheaval = self.normaliser.upheaval(cases)[:, None]
        forecasts = _simple_forecasts(cases)
        disagreement: Floats = np.zeros(cases.departure.shape)
        if self.members:
            normal = self.normaliser(cases)
            linear = self._ridge.predict(normal)
            departures = np.stack([member.predict(normal, linear) for member in self.members.values()])
            disagreement = departures.std(axis=0)
            routine = cases.usual + cases.detail * self.detail_sums[0] / (self.detail_sums[1] + 1e-9)
            forecasts |= dict(
                zip(self.members, routine + upheaval * horizon.to_leads(departures), strict=True)
            )
        votes = np.stack([forecasts[name] for name in self.voters], axis=-1)
        accuracy: Floats = np.zeros((len(cases), 1, len(self.voters)))
        if self.ledger is not None:
            errors, known_at = self.ledger.voter_errors[:, None], self.ledger.origins + self.horizon.reach
            accuracy = recent_accuracy(errors[-_RANKING_CASES:], known_at[-_RANKING_CASES:], cases.origins)
        centre = (
            cases.usual
            + upheaval * self.combiner.combine(_departures(votes, cases, upheaval), accuracy)[:, 0]
        )
        if self.members:
            centre += self.normaliser.trust_in_last_cycle(cases)[:, None] * (cases.last_cycle - centre)
        level, departure = horizon.to_blocks(centre), np.abs(horizon.to_blocks(centre - cases.usual))
        signs = [cases.unrest / upheaval, disagreement, departure / upheaval, cases.special, level / upheaval]
        return Issued(centre, votes, accuracy, np.stack(signs, axis=-1), upheaval)

    @property
    def _ridge(self) -> RidgeMember:
        ridge = self.own_ridge or self.members["ridge"]
        assert isinstance(ridge, RidgeMember)
        return ridge

    def _learn_up_to(self, origin: int) -> None:
        """Learn the cases whose outcome was complete at `origin`."""
        ready = self.unlearned.origins + self.horizon.reach <= origin
        cases, self.unlearned = self.unlearned[ready], self.unlearned[~ready]
        if not len(cases) or not self.members:
            return
        present = ~np.isnan(cases.outcome)
        detail = cases.detail[present]
        self.detail_sums += detail @ (cases.outcome - cases.usual)[present], detail @ detail
        cases, ridge = self.normaliser(cases), self._ridge
        linear = ridge.predict(cases)
        ridge.learn(cases, linear)
        linear = linear if self.learned else ridge.predict(cases)
        for member in self.members.values():
            if member is not ridge:
                member.learn(cases, linear)
        self.learned += len(cases)

    def _record(self, cases: Cases) -> None:
        issued = self.issue(cases, self.horizon)
        errors = self.horizon.to_blocks(cases.outcome[..., None] - issued.votes) / issued.upheaval[..., None]
        centre = issued.centre.astype(np.float32)
        rows = Ledger(
            cases.origins, errors, issued.situation, issued.upheaval, centre, cases.naive, cases.outcome
        )
        self.ledger = rows if self.ledger is None else self.ledger.followed_by(rows)
        outcome = self.horizon.to_blocks(cases.outcome - cases.usual) / issued.upheaval
        self.combiner.learn(
            np.nan_to_num(outcome[..., None] - errors)[:, None], outcome[:, None], issued.accuracy
        )


def _departures(values: Floats, cases: Cases, upheaval: Floats) -> Floats:
    """From (case, lead, voter) to the combiner's terms."""
    return np.asarray(((values - cases.usual[..., None]) / upheaval[..., None])[:, None])


def _simple_forecasts(cases: Cases) -> dict[str, Floats]:
    return {NAIVE: cases.naive, PERSISTENCE: np.broadcast_to(cases.latest, cases.naive.shape)}
