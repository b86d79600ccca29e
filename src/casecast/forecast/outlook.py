"""The forecast of one target of one series from one origin."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from casecast.arrays import Floats, Ints
from casecast.errors import CasecastError
from casecast.forecast.calibration import LEVELS, Standard
from casecast.forecast.cases import Cases, build_cases
from casecast.forecast.ledger import Ledger
from casecast.forecast.members.cable import CableMember, Likeness
from casecast.forecast.recipe import Recipe
from casecast.forecast.scenarios import Change, as_usual, changed
from casecast.forecast.series_model import SeriesModel
from casecast.forecast.task import Task
from casecast.tables.readings import Track
from casecast.tables.spans import DAY

MEDIAN = int(np.searchsorted(LEVELS, 0.5))
LOW, HIGH = (int(place) for place in np.searchsorted(LEVELS, [0.1, 0.9]))


@dataclass(frozen=True)
class Outlook:
    """Forecasts are in the target's units, except `centre` and `spread`."""

    series: str
    task: Task
    recipe: Recipe
    track: Track  # the history, and the known columns through the horizon
    origin: int
    leads: Ints  # counted from the horizon's start
    centre: Floats
    spread: Floats
    standard: Standard
    ledger: Ledger
    weights: dict[str, float]
    rule: str
    members: dict[str, Floats]  # none for a simple forecast
    naive: Floats
    likeness: Likeness | None
    effects: dict[str, Floats]
    what_if_centre: Floats | None
    never_above: "Outlook | None" = None  # the other end of a range
    never_below: "Outlook | None" = None

    @property
    def target(self) -> str:
        return self.recipe.target

    @property
    def positions(self) -> Ints:
        return self.origin + self.task.horizon.gap + self.leads

    def following(self, track: Track, column: str, origin: int) -> Floats:
        """A column's values at this forecast's leads from any origin."""
        start = origin + self.task.horizon.gap
        return track.window(column, start, start + self.leads[-1] + 1)[self.leads]

    @cached_property
    def quantiles(self) -> Floats:
        """(lead, level)."""
        return self._in_order(lambda each: each.centre + each.spread * each.standard.quantiles[:, None]).T

    @cached_property
    def paths(self) -> Floats:
        """(path, lead), each equally likely."""
        ranks = self.standard.path_ranks(self.leads, self.task.seed)
        return self._in_order(lambda each: each.centre + each.spread * each.standard.fine_quantiles[ranks])

    @cached_property
    def what_if(self) -> Floats | None:
        if self.what_if_centre is None:
            return None
        return self._in_order(
            lambda each: each.what_if_centre + each.spread * each.standard.quantiles[MEDIAN]
        )

    def _in_order(self, standard: Callable[["Outlook"], Floats]) -> Floats:
        """Where a range's ends would cross at some level, they change places."""
        values = self.recipe.in_units(standard(self))
        for other, bound in (self.never_above, np.minimum), (self.never_below, np.maximum):
            if other is not None:
                values = bound(values, other.recipe.in_units(standard(other)))
        return values


def issue(model: SeriesModel, series: str, track: Track, origin: int, changes: list[Change]) -> Outlook:
    task, recipe, ensemble = model.task, model.recipe.capped(track), model.ensemble_for(origin)
    leads = _leads(track, recipe.target, origin, task)
    horizon, origins = task.horizon.at_least(leads[-1] + 1), np.array([origin])
    explained = task.known if ensemble.members else []
    scenarios = [track, *(as_usual(track, column, origin, task) for column in explained)]
    if changes:
        scenarios.append(changed(track, changes, origin))
    cases = Cases.joined([build_cases(each, recipe, task, origins, origin, horizon) for each in scenarios])
    issued, calibration = ensemble.issue(cases, horizon), ensemble.calibration

    spread = horizon.to_leads(calibration.spread(origins, issued.situation[:1]))[0] * issued.upheaval[0]
    # When the last readings are missing, each lead is as uncertain as one that much further ahead.
    silence = int(np.isnan(track.window(recipe.target, origin - horizon.steps, origin))[::-1].cumprod().sum())
    spread = np.maximum(spread[leads], spread[np.minimum(leads + silence, len(spread) - 1)])
    medians = recipe.in_units(issued.centre[:, leads] + spread * calibration.standard.quantiles[MEDIAN])
    votes = dict(zip(ensemble.voters, recipe.in_units(issued.votes[0, leads].T), strict=True))
    cable = ensemble.members.get("cable")
    assert ensemble.ledger is not None
    return Outlook(
        series=series,
        task=task,
        recipe=recipe,
        track=track,
        origin=origin,
        leads=leads,
        centre=issued.centre[0, leads],
        spread=spread,
        standard=calibration.standard,
        ledger=ensemble.ledger,
        weights=dict(
            zip(ensemble.voters, ensemble.combiner.shares(issued.accuracy[0, 0]).tolist(), strict=True)
        ),
        rule=ensemble.combiner.rule,
        members={name: votes[name] for name in ensemble.members},
        naive=recipe.in_units(cases.naive[0, leads]),
        likeness=cable.likeness(ensemble.normaliser(cases)) if isinstance(cable, CableMember) else None,
        effects={column: medians[0] - medians[place] for place, column in enumerate(explained, 1)},
        what_if_centre=issued.centre[-1, leads] if changes else None,
    )


def _leads(track: Track, target: str, origin: int, task: Task) -> Ints:
    """All of the horizon, less times of the week that never have a reading, such as a shop's nights."""
    grid, leads = task.grid, np.arange(task.horizon.steps_from(origin, task.grid))
    if grid.step.mean_seconds > DAY or DAY % grid.step.seconds:
        return leads
    start = max(track.start, origin - 70 * task.horizon.cycle)
    present = np.isfinite(track.window(target, start, origin))
    if present.mean() > 0.9:
        return leads
    seen = grid.wall(np.arange(start, origin))[present]
    days = len(np.unique(seen // DAY))
    if days < 10:
        return leads
    ahead = grid.wall(origin + task.horizon.gap + leads)
    kept = np.isin(ahead % DAY, seen % DAY) & (np.isin(ahead // DAY % 7, seen // DAY % 7) | (days < 15))
    if not kept.any():
        raise CasecastError(
            f"{target!r} never has readings at the times of this horizon; give a longer --horizon."
        )
    return leads[kept]
