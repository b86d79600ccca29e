"""Each origin is a case: what was known then, and what followed.

This one builder serves fitting, updating, predicting and backtesting.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from casecast.arrays import Bools, Floats, Ints
from casecast.forecast.horizon import Horizon
from casecast.forecast.inputs.features import Features
from casecast.forecast.inputs.on_timeline import NETWORKS, PRETRAINED, OnTimeline
from casecast.forecast.inputs.recipe import Recipe
from casecast.forecast.inputs.routine import Routine, depth
from casecast.forecast.inputs.timeline import LEAD_IN
from casecast.forecast.inputs.window import Window
from casecast.forecast.pretrained.forecasts import pretrained_forecasts
from casecast.forecast.pretrained.kinds import period_steps
from casecast.forecast.pretrained.seasons import with_seasons
from casecast.forecast.pretrained.signature import with_signature
from casecast.forecast.task import Task
from casecast.tables.readings import Track

DOUBTS_IN_BAND = 3  # the pretrained network's 80% band over its doubt, which then compares with a mean error
_BATCH_CELLS = 100_000  # cases × times × earlier days in one batch, which then stays in the cache


@dataclass(frozen=True)
class Cases:
    """In standard units. Arrays are (case, lead), (case, block) or (case, block, input)."""

    origins: Ints
    inputs: Floats
    attributes: Floats
    usual: Floats
    detail: Floats  # what the same weekday adds to the usual within blocks, which most members cannot see
    naive: Floats
    last_cycle: Floats
    like_last: Bools  # whether that was the same kind of day
    latest: Floats  # (case, 1)
    cycle_means: Floats  # of the last cycles, oldest first
    shrunk_by: Floats  # (case, 1): what the departure has been divided by
    upset: Floats  # how far the last cycle lay from its routine
    change: Floats  # and from the cycle before it
    outcome: Floats
    departure: Floats  # the outcome less the usual, by block: what members predict
    unrest: Floats  # how far days of this kind have strayed from their routine, by block like the rest
    scatter: Floats  # and the days most like this one from each other
    off: Floats
    special: Floats  # holidays and events
    doubt: Floats  # the pretrained network's, or else the scatter
    pretrained: Floats | None  # its forecast
    placed: OnTimeline | None
    is_swayed: bool
    plain_inputs: int
    attribute_names: list[str]
    plain_attributes: int

    def __len__(self) -> int:
        return len(self.origins)

    def __getitem__(self, chosen: Any) -> Cases:
        if isinstance(chosen, np.ndarray) and chosen.dtype == bool and chosen.all():
            return self
        parts: dict[str, Any] = {name: values[chosen] for name, values in self._arrays().items()}
        parts["placed"] = self.placed and self.placed[chosen]
        return Cases(**vars(self) | parts)

    def departure_of(self, forecast: Floats) -> Floats:
        return (forecast - self.usual) / self.shrunk_by

    @staticmethod
    def joined(parts: Sequence[Cases]) -> Cases:
        if len(parts) == 1:
            return parts[0]
        arrays = parts[0]._arrays()
        for name in arrays:
            arrays[name] = np.concatenate([getattr(part, name) for part in parts])
        placed = [part.placed for part in parts if part.placed]
        return replace(parts[0], **arrays, placed=OnTimeline.joined(placed) if placed else None)

    def _arrays(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}


def build_cases(
    track: Track, recipe: Recipe, task: Task, origins: Ints, until: int, horizon: Horizon
) -> Cases:
    """Nothing but known columns is read from `until` on."""
    size = max(_BATCH_CELLS // ((horizon.cycle + horizon.steps) * depth(horizon)), 8)
    batches = [origins[first : first + size] for first in range(0, len(origins), size)]
    return Cases.joined([_build(track, recipe, task, batch, until, horizon) for batch in batches])


def _build(track: Track, recipe: Recipe, task: Task, origins: Ints, until: int, horizon: Horizon) -> Cases:
    has_networks = not set(task.members).isdisjoint(NETWORKS)
    lead_in = LEAD_IN * horizon.hour // horizon.rows_a_step
    start = int(origins[0]) - max((depth(horizon) + 3) * horizon.cycle, lead_in * has_networks)
    # The pretrained network reads whole periods of the calendar.
    stop = int(origins[-1]) + horizon.reach + period_steps(horizon) * has_networks
    window = Window(track, recipe, task, start, stop, until)
    routine = Routine(window, origins - start, horizon, recipe.is_weekly)
    placed, pretrained, band = None, None, None
    if has_networks:
        placed = OnTimeline.of(window, routine, recipe, horizon)
        if PRETRAINED in task.members:
            pretrained, band = pretrained_forecasts(placed, placed.timeline.target)
            pretrained, band = with_seasons(pretrained, band, track, recipe, horizon, origins)
            pretrained, band = with_signature(pretrained, band, placed, recipe)
    features = Features(window, routine, recipe, horizon, pretrained)
    outcome = window.target[routine.places[:, horizon.cycle :]].astype(np.float32)
    attributes = features.attributes + features.departures
    return Cases(
        origins=origins,
        inputs=features.stacked(),
        attributes=np.column_stack([values for _, values in attributes]),
        usual=features.usual,
        detail=horizon.within_blocks(features.seasonal),
        naive=features.naive,
        last_cycle=features.last_cycle,
        like_last=features.like_last,
        latest=routine.latest,
        cycle_means=routine.cycle_means(features.last_cycle_mean),
        shrunk_by=np.ones((len(origins), 1)),
        upset=features.upset,
        change=features.change,
        outcome=outcome,
        departure=horizon.to_blocks(outcome - features.usual),
        unrest=horizon.to_blocks(features.unrest),
        scatter=horizon.to_blocks(features.scatter),
        off=horizon.to_blocks(features.off.astype(np.float32)),
        special=horizon.to_blocks(features.special.astype(np.float32)),
        doubt=horizon.to_blocks(features.scatter if band is None else band / DOUBTS_IN_BAND),
        pretrained=pretrained,
        placed=placed,
        is_swayed=recipe.is_swayed,
        plain_inputs=len(features.plain),
        plain_attributes=len(features.attributes),
        attribute_names=[name for name, _ in attributes],
    )
