"""The forecast of one target of one series from one origin."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from casecast.arrays import Floats, Ints
from casecast.forecast.calibration import LEVELS, Standard
from casecast.forecast.cases import Cases, build_cases
from casecast.forecast.ledger import Ledger
from casecast.forecast.members.cable import CableMember, Likeness
from casecast.forecast.recipe import Recipe
from casecast.forecast.scenarios import Change, as_usual, changed
from casecast.forecast.series_model import SeriesModel
from casecast.forecast.task import Task
from casecast.tables.readings import Track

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
    centre: Floats
    spread: Floats
    standard: Standard
    ledger: Ledger
    weights: dict[str, float]  # empty when the forecast is seasonal naive
    members: dict[str, Floats]
    naive: Floats
    likeness: Likeness | None
    effects: dict[str, Floats]
    what_if: Floats | None

    @property
    def target(self) -> str:
        return self.recipe.target

    @property
    def positions(self) -> Ints:
        return self.origin + self.task.horizon.gap + np.arange(len(self.centre))

    @cached_property
    def quantiles(self) -> Floats:
        """(lead, level)."""
        return self.recipe.in_units(self.centre[:, None] + np.outer(self.spread, self.standard.quantiles))

    @cached_property
    def paths(self) -> Floats:
        """(path, lead), each equally likely."""
        return self.recipe.in_units(
            self.centre + self.spread * self.standard.paths(len(self.centre), self.task.seed)
        )


def issue(model: SeriesModel, series: str, track: Track, origin: int, changes: list[Change]) -> Outlook:
    task, recipe, ensemble = model.task, model.recipe, model.ensemble_for(origin)
    steps = task.horizon.steps_from(origin, task.grid)
    horizon, origins = task.horizon.at_least(steps), np.array([origin])
    explained = task.known if ensemble.members else []
    scenarios = [track, *(as_usual(track, column, origin, task) for column in explained)]
    if changes:
        scenarios.append(changed(track, changes, origin))
    cases = Cases.joined([build_cases(each, recipe, task, origins, origin, horizon) for each in scenarios])
    issued = ensemble.issue(cases, horizon)
    calibration = ensemble.calibration

    spread = horizon.to_leads(calibration.spread(origins, issued.situation[:1]))[0]
    # When the last readings are missing, each lead is as uncertain as one that much further ahead.
    silence = int(np.isnan(track.window(recipe.target, origin - horizon.steps, origin))[::-1].cumprod().sum())
    spread = np.maximum(spread, spread[np.minimum(np.arange(len(spread)) + silence, len(spread) - 1)])[:steps]
    medians = recipe.in_units(issued.centre[:, :steps] + spread * calibration.standard.quantiles[MEDIAN])
    members = recipe.in_units(cases.usual[0] + horizon.to_leads(issued.departures[0].T))[:, :steps]
    cable = ensemble.members.get("cable")
    assert ensemble.ledger is not None
    return Outlook(
        series=series,
        task=task,
        recipe=recipe,
        track=track,
        origin=origin,
        centre=issued.centre[0, :steps],
        spread=spread,
        standard=calibration.standard,
        ledger=ensemble.ledger,
        weights=dict(zip(ensemble.members, ensemble.weights.tolist(), strict=True)),
        members=dict(zip(ensemble.members, members, strict=True)),
        naive=recipe.in_units(cases.naive[0, :steps]),
        likeness=cable.likeness(cases) if isinstance(cable, CableMember) else None,
        effects={column: medians[0] - medians[place] for place, column in enumerate(explained, 1)},
        what_if=medians[-1] if changes else None,
    )
