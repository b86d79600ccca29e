"""The members of one series at one time of day, walked forward through its cases.

Every case is forecast before any member learns it. Those forecasts alone give the members' weights
and the bands, so fitting and updating are the same walk.
"""

from dataclasses import dataclass, replace
from typing import Protocol
from weakref import WeakSet

import numpy as np

from casecast.arrays import Floats, Ints, present_mean
from casecast.forecast.cases import Cases
from casecast.forecast.combination import Combiner, recent_accuracy
from casecast.forecast.ensemble.calibration import Calibration, NetworkBands, situation
from casecast.forecast.ensemble.ledger import KEPT_CASES, Ledger
from casecast.forecast.ensemble.panel import Panel
from casecast.forecast.horizon import Horizon
from casecast.forecast.inputs.on_timeline import DYNAMICS, PRETRAINED, RESPONSE
from casecast.forecast.members import MEMBERS, Member, has_full_set
from casecast.forecast.task import Task

NAIVE, PERSISTENCE, ROUTINE = "seasonal naive", "persistence", "routine"
_FIRST_CASES, _RANKING_CASES = 12, 30
_LESSON_SHARE, _LONGEST_LESSON = 1 / 16, 60  # of the cases learned, and in cases
_TRIAL_CASES = 60
_WEIGHING_CASES = 100  # a half-life: members that learn have outgrown their older errors
_PRETRAINED_FAVOUR = 15.0  # the others have little to go on at first
_ERRATIC_CASES, _ERRATIC_UPSET = 150, 0.55
_DEAR = ("lssvr", "trees")
# What a member must take off the error to stay at work. The others are cheap, or needed as a start, for
# precedents or for bands.
_LEAST_GAINS = dict.fromkeys([*_DEAR, "lstm"], 0.002) | {RESPONSE: 1e-6}


def cases_needed(horizon: Horizon) -> int:
    """Fewer cases than this cannot both teach the members and test them."""
    return _FIRST_CASES + 9 + 2 * (horizon.overlap - 1)


class Deferred(Protocol):
    def finish(self) -> object: ...


@dataclass(frozen=True)
class Issued:
    """Forecasts in standard units."""

    centre: Floats  # (case, lead)
    votes: Floats  # (case, lead, voter)
    accuracy: Floats  # (case, 1, voter)
    situation: Floats
    upheaval: Floats  # (case, 1)


class Ensemble:
    """The voters are the members and, beside the full set, seasonal naive and persistence as a safeguard.

    With too few cases there are no members, and the best simple forecast is the only voter.
    """

    TRANSIENT = ("_waiting",)

    def __init__(self, cases: Cases, task: Task) -> None:
        horizon = self.horizon = task.horizon
        self.is_simple = len(cases) < cases_needed(horizon)
        self.panel = Panel(cases, task, [] if self.is_simple else _learners(task, cases))
        if self.members:
            self.reserves = [NAIVE, PERSISTENCE] if has_full_set(self.members) else []
        else:
            self.reserves = [_best_simple(cases, horizon)]
        self.voters: list[str] = []
        self._waiting: WeakSet[Deferred] | None = None
        self.ledger: Ledger | None = None
        self._seat_voters()
        first = max(_FIRST_CASES + horizon.overlap - 1, len(cases) // 3, len(cases) - KEPT_CASES)
        first *= not self.is_simple
        self.unlearned, self.tried = cases[:first], 0
        self._walk(cases[first:])
        self._end_lesson()
        self.upheavals = 0  # cases that the settings were not chosen for

    @property
    def members(self) -> dict[str, Member]:
        return self.panel.members

    @property
    def is_plain(self) -> bool:
        """Of a series that no known column sways, the pretrained network leaves little to learn."""
        return bool(self.reserves) and PRETRAINED in self.members and not self.unlearned.is_swayed

    @property
    def has_never_erred(self) -> bool:
        """As on a series that has been constant."""
        return isinstance(self.calibration, Calibration) and self.calibration.typical < 1e-6

    def advance(self, cases: Cases) -> None:
        """Take cases whose outcomes have become known, in time order."""
        self.upheavals += int((self.panel.normaliser.upheaval(cases) > 1).sum())
        learned = self.panel.learned
        self._walk(cases)
        if self.panel.learned > learned or self._lesson_is_due():
            self._end_lesson()

    def settle_again(self, cases: Cases, task: Task) -> None:
        """Choose the settings afresh on all cases, and recall idle members. The ledger carries over."""
        self._finish_waiting()
        self.panel, self.unlearned = Panel(cases, task, _learners(task, cases)), cases
        self.upheavals, self.tried = 0, 0
        self._end_lesson()

    def issue(self, cases: Cases, horizon: Horizon) -> Issued:
        normaliser = self.panel.normaliser
        upheaval, members = normaliser.upheaval(cases)[:, None], self.panel.forecasts(cases, horizon)
        forecasts = _simple_forecasts(cases) | members
        votes = np.stack([forecasts[name] for name in self.voters], axis=-1)
        accuracy = self._accuracy(cases.origins, _RANKING_CASES)
        departures = (votes - cases.usual[..., None]) / upheaval[..., None]
        combined = self.combiner.combine(departures[:, None], accuracy, places=horizon.places)
        centre: Floats = cases.usual + upheaval * combined[:, 0]
        if members and upheaval.max() > 1:
            centre = normaliser.steadied(cases, centre)
        signs = situation(cases, centre, list(members.values()), upheaval, horizon)
        return Issued(centre, votes, accuracy, signs, upheaval)

    def before_learning(self, work: Deferred) -> None:
        """Work that is put off must not see a later state, so it is done first if anyone still holds it."""
        self._waiting = self._waiting or WeakSet()
        self._waiting.add(work)

    def _finish_waiting(self) -> None:
        for work in list(self._waiting or ()):
            work.finish()
        self._waiting = None

    def _walk(self, cases: Cases) -> None:
        while len(cases):
            # Strides are long where their own cases would teach little: long ago, or after many others.
            known = self.panel.learned + len(self.unlearned)
            stride = max(min(2 * len(cases) // 3, known // 3), known // 8, 10)
            batch, cases = cases[:stride], cases[stride:]
            if self._lesson_is_due():
                self._teach(int(batch.origins[0]))
            self._record(batch)

    def _lesson_is_due(self) -> bool:
        """A few more cases change a fit on many so little that they wait, unless they were a surprise."""
        waiting = float(len(self.unlearned) - self.horizon.overlap + 1)
        if self.ledger is not None and self.unweighed:
            sizes = np.nan_to_num(present_mean(np.abs(self.ledger.errors), axis=1))
            surprises = (sizes[-self.unweighed :] / (sizes.mean() + 1e-9)) ** 2
            waiting += 2 * float(np.maximum(surprises - 2, 0).sum())
        return waiting >= min(_LESSON_SHARE * self.panel.learned, _LONGEST_LESSON)

    def _end_lesson(self) -> None:
        assert self.ledger is not None
        # Cases that reach past the next origin wait, or it would be scored on what they taught.
        self._teach(self.last_origin + self.horizon.cycle)
        kind = NetworkBands if self.is_simple and self.voters == [PRETRAINED] else Calibration
        self.calibration: Calibration | NetworkBands = kind(self.ledger, self.horizon)

    def _teach(self, origin: int) -> None:
        """The members learn the cases whose outcome was complete at `origin`."""
        self._finish_waiting()
        self._weigh_voters()
        # Someone who named fewer members than the default wants to hear from each.
        if self.reserves and self.tried >= _TRIAL_CASES * self.horizon.overlap**0.5:
            self._rest_idle_members()
        ready = self.unlearned.origins + self.horizon.reach <= origin
        if ready.any():
            self.panel.learn(self.unlearned[ready], _DEAR if self.is_plain else ())
            self.unlearned = self.unlearned[~ready]
        self._seat_voters()
        self._weigh_voters()

    def _rest_idle_members(self) -> None:
        """One at a time, as each of two that agree looks idle beside the other."""
        while margins := {
            name: self.combiner.gain_from(self.voters.index(name)) - _LEAST_GAINS[name]
            for name in self.members
            if name in _LEAST_GAINS
        }:
            if margins[idlest := min(margins, key=margins.__getitem__)] >= 0:
                return
            del self.members[idlest]
            self._seat_voters()
            self._weigh_voters()

    def _seat_voters(self) -> None:
        """Follow a change of members. One that returns starts from the others' mean record."""
        voters = [*self.members, *self.reserves]
        if voters == self.voters:
            return
        if self.ledger is not None:
            errors = {name: self.ledger.voter_errors[..., place] for place, name in enumerate(self.voters)}
            mean = np.mean([each for name, each in errors.items() if name in self.members], axis=0)
            errors |= {name: np.asarray(mean) for name in voters if name not in errors}
            self.ledger = replace(self.ledger, voter_errors=np.dstack([errors[name] for name in voters]))
        reserves = len(self.reserves) if self.members else 0
        self.combiner = Combiner(
            len(voters),
            KEPT_CASES,
            reserves=reserves,
            overlap=self.horizon.overlap,
            half_life=_WEIGHING_CASES,
            favour=np.array([_PRETRAINED_FAVOUR if name == PRETRAINED else 1.0 for name in voters]),
        )
        self.voters, self.unweighed = voters, len(self.ledger or ())

    def _weigh_voters(self) -> None:
        if self.ledger is None or not self.unweighed:
            return
        rows, self.unweighed = slice(-self.unweighed, None), 0
        outcome = self.ledger.departure[rows]
        forecasts = np.nan_to_num(outcome[..., None] - self.ledger.voter_errors[rows])
        accuracy = self._accuracy(self.ledger.origins[rows], len(outcome) + _RANKING_CASES)
        self.combiner.learn(forecasts[:, None], outcome[:, None], accuracy)

    def _accuracy(self, origins: Ints, rows: int) -> Floats:
        if self.ledger is None:
            return np.zeros((len(origins), 1, len(self.voters)))
        known_at = self.ledger.origins[-rows:] + self.horizon.reach
        return recent_accuracy(self.ledger.voter_errors[-rows:, None], known_at, origins)

    def _record(self, cases: Cases) -> None:
        issued = self.issue(cases, self.horizon)
        errors = self.horizon.to_blocks(cases.outcome[..., None] - issued.votes) / issued.upheaval[..., None]
        rows = Ledger(
            origins=cases.origins,
            departure=cases.departure / issued.upheaval,
            voter_errors=errors.astype(np.float32),
            upheaval=issued.upheaval,
            situation=issued.situation,
            issued=issued.centre.astype(np.float32),
            naive=cases.naive,
            outcome=cases.outcome,
        )
        self.ledger = rows if self.ledger is None else self.ledger.followed_by(rows)
        self.unlearned, self.last_origin = Cases.joined([self.unlearned, cases]), int(cases.origins[-1])
        self.unweighed, self.tried = self.unweighed + len(cases), self.tried + len(cases)


def _learners(task: Task, cases: Cases) -> list[str]:
    """Someone who named fewer members than the default gets the dynamics on any series."""
    left_out = [DYNAMICS] * (has_full_set(task.members) and not _is_erratic(cases))
    if cases.placed and not cases.placed.timeline.known_count:  # the known columns have been empty so far
        left_out.append(RESPONSE)
    return [name for name in task.members if name in MEMBERS and name not in left_out]


def _is_erratic(cases: Cases) -> bool:
    """Whether a long record shows that neither known columns nor the kind of day say much."""
    if cases.placed is None or cases.is_swayed or len(cases) < _ERRATIC_CASES:
        return False
    return not cases.placed.timeline.is_weekly or bool(np.median(cases.upset) > _ERRATIC_UPSET)


def _simple_forecasts(cases: Cases) -> dict[str, Floats]:
    return {
        NAIVE: cases.naive,
        PERSISTENCE: np.broadcast_to(cases.latest, cases.naive.shape),
        ROUTINE: cases.usual,
    } | ({} if cases.pretrained is None else {PRETRAINED: cases.pretrained})


def _best_simple(cases: Cases, horizon: Horizon) -> str:
    """A few cases can overrule the pretrained network, or prefer persistence, only by a wide margin."""
    if cases.pretrained is not None and np.isnan(cases.outcome[1:, -horizon.cycle :]).all():
        return PRETRAINED  # no other has a record from which to make the last leads' bands
    # The latest cases show only the horizon's start, which says little of its end.
    cases = cases[1 - horizon.season - horizon.overlap :]
    errors = {
        name: float(present_mean(np.abs(each - cases.outcome)))
        for name, each in _simple_forecasts(cases).items()
    }
    errors[PERSISTENCE] /= 0.8
    if PRETRAINED in errors:
        errors[PRETRAINED] *= 0.5
    return min(errors, key=errors.__getitem__)
