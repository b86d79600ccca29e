"""What one forecast asks of an ensemble, and the members' combined answer."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from casecast.arrays import Bools, Floats, Ints
from casecast.forecast.cases import Cases, build_cases
from casecast.forecast.ensemble.ledger import Ledger
from casecast.forecast.ensemble.walk import Ensemble, Issued
from casecast.forecast.horizon import Horizon
from casecast.forecast.inputs.recipe import Recipe
from casecast.forecast.intake.scenarios import as_usual
from casecast.forecast.task import Task
from casecast.tables.readings import Track
from casecast.tables.spans import DAY


@dataclass(frozen=True)
class Question:
    task: Task
    recipe: Recipe
    ensemble: Ensemble
    track: Track  # the history, and the known columns through the horizon
    origin: int
    leads: Ints

    @property
    def horizon(self) -> Horizon:
        return self.task.horizon.at_least(self.leads[-1] + 1)

    @property
    def ledger(self) -> Ledger:
        assert self.ensemble.ledger is not None
        return self.ensemble.ledger

    @cached_property
    def case(self) -> Cases:
        return build_cases(
            self.track, self.recipe, self.task, np.array([self.origin]), self.origin, self.horizon
        )

    @cached_property
    def issued(self) -> Issued:
        return self.ensemble.issue(self.case, self.horizon)

    @property
    def centre(self) -> Floats:
        """By lead, in standard units."""
        return np.asarray(self.issued.centre[0, self.leads])

    @cached_property
    def weights(self) -> dict[str, float]:
        """The voters'."""
        shares = self.ensemble.combiner.shares(self.issued.accuracy[0, 0], self.horizon.places[self.leads])
        return dict(zip(self.ensemble.voters, shares.tolist(), strict=True))

    @cached_property
    def leads_since_last_reading(self) -> Ints:
        """When the last readings are missing, each lead is as uncertain as one that much further ahead."""
        steps = self.horizon.steps
        lately = self.track.window(self.recipe.target, self.origin - steps, self.origin)
        return np.minimum(self.leads + int(np.isnan(lately)[::-1].cumprod().sum()), steps - 1)

    @property
    def on_holidays(self) -> Bools:
        """By lead."""
        return self.task.calendar.holidays(
            self.task.grid.wall(self.origin + self.horizon.gap + self.leads) // DAY
        )

    def on(self, track: Track) -> Question:
        """The same, with other values in the known columns."""
        return self if track is self.track else replace(self, track=track)

    def with_usual(self, *columns: str) -> Question:
        track = self.track
        for column in columns:
            track = as_usual(track, column, self.origin, self.task)
        return self.on(track)
