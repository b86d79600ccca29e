"""Replay the past: at each origin, learn only what came before, then forecast."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from casecast.arrays import Ints
from casecast.errors import CasecastError
from casecast.forecast.answers.cautions import SIMPLE_FORECAST
from casecast.forecast.answers.limits import WARN_AT, Limit, check_chance
from casecast.forecast.backtest.result import OPTIMISTIC, ORIGINS_SKIPPED, Backtest
from casecast.forecast.backtest.trials import Trials
from casecast.forecast.forecaster import Forecaster
from casecast.forecast.horizon import Horizon
from casecast.forecast.parallel import Progress
from casecast.forecast.task import origins_at
from casecast.notes import Note, counted, quoted
from casecast.tables.health import health_notes
from casecast.tables.readings import Readings, Track
from casecast.tables.series import as_names
from casecast.tables.spans import DAY, SpanLike, count_steps
from casecast.tables.zones import to_instants

DEFAULT_ORIGINS = 60


def backtest(
    model: Forecaster,
    history: Any,
    *,
    origins: int | Iterable[Any] | None = None,
    first_origin: Any = None,
    origin_every: SpanLike | None = None,
    compare: str | Sequence[str] | None = None,
    limit: str | float | Limit | None = None,
    warn_at: float = WARN_AT,
    progress: Progress | None = None,
) -> Backtest:
    """Score a forecaster's settings on `history`. Whatever `model` has learned is neither used nor changed.

    `origins` is their number, or their times. They lie `origin_every` apart (a day, or a longer step),
    from `first_origin` or else up to the end of the history. `compare` names columns of other forecasts.
    With a `limit`, warnings are scored as if given whenever its chance reached `warn_at`.
    """
    model, compared = model.unfitted(), [] if compare is None else as_names(compare)
    rule = None if limit is None else Limit.parse(limit)
    check_chance(warn_at)
    readings = model.read(history, also=compared)
    _check_compared(compared, readings)
    horizon = Horizon.of(model.horizon, model.gap, readings.grid.step)
    positions = _origins(readings, horizon, origins, first_origin, origin_every)
    trials, skipped, simple = Trials(readings, compared, rule), [], 0
    for count, origin in enumerate(positions, 1):
        past, future = _split(readings, origin, horizon, model.known)
        try:
            if not past.tracks:
                raise CasecastError("The origin lies outside the readings; choose one within them.")
            forecast = (model.update(past) if model.task_ else model.fit(past)).predict(past, future)
        except CasecastError as error:
            skipped.append((origin, error))
        else:
            trials.add(forecast)
            simple += sum(note.code == SIMPLE_FORECAST for note in forecast.cautions)
            skipped += [(origin, CasecastError(str(note))) for note in forecast.failures]
        if progress:
            progress(count, len(positions))
    if not trials.series:
        raise (
            skipped[-1][1]
            if skipped
            else CasecastError("No readings follow these origins; choose earlier ones.")
        )
    notes = [*readings.notes, *health_notes(readings), *_notes(model, readings, skipped, simple)]
    if untried := [name for name in readings.tracks if name not in trials.series]:
        message = f"{quoted(untried)} has no scored forecast; check that its readings span the origins."
        notes.append(Note("series_untried", len(untried), message))
    return Backtest(
        trials.steps(),
        trials.periods(),
        trials.precedents(),
        trials.rivals,
        readings,
        model.task,
        notes,
        rule,
        warn_at,
        trials.chances(),
    )


def _split(readings: Readings, origin: int, horizon: Horizon, known: list[str]) -> tuple[Readings, Readings]:
    """What was there at the origin, and the known columns from there on."""
    stop = origin + horizon.gap + horizon.steps_from(origin, readings.grid)
    past, future = {}, {}
    for name, track in readings.tracks.items():
        if track.start < origin < track.stop:
            past[name] = track.before(origin)
            future[name] = Track(
                origin, stop, {column: track.window(column, origin, stop) for column in known}
            )
    return replace(readings, tracks=past), replace(readings, tracks=future)


def _origins(
    readings: Readings,
    horizon: Horizon,
    origins: int | Iterable[Any] | None,
    first: Any,
    every: SpanLike | None,
) -> list[int]:
    if isinstance(origins, Iterable):
        return sorted({_position(time, readings) for time in origins})
    grid = readings.grid
    extents = [
        extent
        for track in readings.tracks.values()
        for name in readings.targets
        if (extent := track.extent(name))
    ]
    start, end = min(extent[0] for extent in extents), max(extent[1] for extent in extents)
    stride = horizon.cycle if every is None else count_steps(every, grid.step, "--origin-every")
    if stride < 1 or (origins is not None and origins < 1):
        raise CasecastError("--origins and --origin-every must be at least 1.")
    anchor = end if first is None else _position(first, readings)
    low, high = start + 1 if first is None else anchor, end - horizon.reach
    candidates: Ints
    if stride % horizon.cycle:
        candidates = np.arange(low, high + 1)
    else:  # the same local time, through clock changes
        candidates = origins_at(grid, horizon, int(grid.wall(np.array([anchor]))[0] % DAY), low, high)
        stride //= horizon.cycle
    if not len(candidates):
        raise CasecastError(
            f"No origin leaves a whole horizon before the readings end at {grid.label(end - 1)}; "
            "give a longer history, an earlier --first-origin or a shorter --horizon."
        )
    if first is not None:
        return [int(origin) for origin in candidates[::stride][:origins]]
    latest_first = candidates[::-1][::stride]
    count = origins or min(DEFAULT_ORIGINS, max(len(latest_first) // 3, 1))
    return [int(origin) for origin in latest_first[:count][::-1]]


def _position(time: Any, readings: Readings) -> int:
    grid = readings.grid
    try:
        stamp = pd.Timestamp.fromisoformat(time) if isinstance(time, str) else pd.Timestamp(time)
        instants = np.array([round(stamp.timestamp())])
    except (ValueError, TypeError) as error:
        raise CasecastError(
            f"The origin {str(time)!r} is not a time; write it like 2025-01-31 or 2025-01-31T10:00."
        ) from error
    if stamp.tzinfo is None:
        instants = to_instants(instants, grid.zone)
    elif grid.zone is None:
        raise CasecastError(f"The origin {time} has a zone and the readings have none; leave its zone out.")
    return int(grid.positions(instants)[0])


def _check_compared(compared: list[str], readings: Readings) -> None:
    if unfit := [name for name in compared if name in readings.labels or name in readings.targets]:
        raise CasecastError(
            f"{quoted(unfit)} is not another forecast; give --compare a column of forecast numbers."
        )
    if len(readings.targets) > 1 and len(compared) not in (0, len(readings.targets)):
        raise CasecastError("With several targets, give one --compare column for each, in the same order.")


def _notes(
    model: Forecaster, readings: Readings, skipped: list[tuple[int, CasecastError]], simple: int
) -> list[Note]:
    notes = []
    if model.known:
        message = (
            f"These scores are optimistic if the known columns ({quoted(model.known)}) are observed weather: "
            "a real forecast has only a forecast of it."
        )
        notes.append(Note(OPTIMISTIC, len(model.known), message))
    if skipped:
        origin, error = skipped[0]
        message = (
            f"{counted(len(skipped), 'forecast')} could not be made, "
            f"first at {readings.grid.label(origin)}. {error}"
        )
        notes.append(Note(ORIGINS_SKIPPED, len(skipped), message))
    if simple:
        notes.append(
            Note(
                SIMPLE_FORECAST,
                simple,
                f"{counted(simple, 'forecast')} had too little history and used a simple one.",
            )
        )
    return notes
