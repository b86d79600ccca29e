"""The cases that CABLE retrieved, told in the user's own columns and units."""

from dataclasses import dataclass

import numpy as np

from casecast.arrays import Floats, present_mean
from casecast.forecast.inputs.features import KIND_OF_DAY, RECENT_LEVEL, SEASON, USUAL_LEVEL
from casecast.forecast.issuing.outlook import Outlook
from casecast.notes import figure
from casecast.tables.spans import DAY

_ALIKE, _UNLIKE = 0.5, 0.8  # in standard deviations


@dataclass(frozen=True)
class Precedent:
    origin: int
    similarity: float
    followed: Floats
    alike: list[str]
    unlike: list[str]


def precedents_of(outlook: Outlook) -> list[Precedent]:
    if (likeness := outlook.reasons.likeness) is None:
        return []
    found = []
    for origin, similarity, distances in zip(
        likeness.origins.tolist(), likeness.similarity, likeness.distance, strict=True
    ):
        followed = outlook.following(outlook.track, outlook.target, origin)
        alike, unlike = [], []
        for aspect, distance in zip(likeness.aspects, distances, strict=True):
            if aspect == KIND_OF_DAY and outlook.task.grid.step.mean_seconds > DAY:
                continue
            then, now = _state(outlook, aspect, origin), _state(outlook, aspect, outlook.origin)
            if distance <= _ALIKE:
                alike.append(_told(aspect, then, now))
            # Two holidays may differ in their weekday, but "unlike: kind of day (holiday)" would only puzzle.
            elif distance > _UNLIKE and (then != now or now is None):
                unlike.append(_told(aspect, then, now))
        found.append(Precedent(origin, float(similarity), followed, alike[:3], unlike[:3]))
    return found


def _told(aspect: str, then: str | None, now: str | None) -> str:
    if then is None or now is None:
        return aspect
    return f"{aspect} ({now})" if then == now else f"{aspect} ({then} then, {now} now)"


def _state(outlook: Outlook, aspect: str, origin: int) -> str | None:
    task = outlook.task
    start = origin + task.horizon.gap
    if aspect == USUAL_LEVEL:
        return None
    if aspect in (KIND_OF_DAY, SEASON):
        middle = start + min(task.horizon.steps, task.horizon.cycle) // 2
        if aspect == KIND_OF_DAY and task.calendar.holidays(task.grid.wall(np.array([middle])) // DAY)[0]:
            return "holiday"
        return str(task.grid.time(middle).strftime("%A" if aspect == KIND_OF_DAY else "%B"))
    column = outlook.target if aspect == RECENT_LEVEL else aspect
    span = (
        (start, origin + task.horizon.reach)
        if column in task.known
        else (origin - task.horizon.cycle, origin)
    )
    values = outlook.track.window(column, *span)
    if np.isnan(values).all():
        return None
    if column in task.labels:
        return task.labels[column][np.bincount(values[~np.isnan(values)].astype(int)).argmax()]
    return figure(float(present_mean(values)))
