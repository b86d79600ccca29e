"""Reasons to trust a forecast less."""

import time

import numpy as np

from casecast.forecast.ensemble.walk import cases_needed
from casecast.forecast.intake.scenarios import Change, changed
from casecast.forecast.issuing.outlook import Outlook
from casecast.forecast.series_model import SeriesModel, rows_needed
from casecast.notes import Note, counted, quoted
from casecast.tables.readings import Track
from casecast.tables.spans import DAY

SIMPLE_FORECAST, SERIES_FAILED = "simple_forecast", "series_failed"
_FEWEST_CHANGES, _LEAP = 100, 1.25
_SEASON_SHOWS, _NEARLY_A_YEAR = 21, 350  # days ahead, and days of readings


def cautions(outlook: Outlook, model: SeriesModel, given: Track, changes: list[Change]) -> list[Note]:
    """`given` is the track as the user supplied it, with any rows after the origin."""
    task, target, origin = outlook.task, outlook.target, outlook.origin
    notes = _staleness(outlook) + _doubted_reading(outlook) + _glitches(outlook) + _unseen_season(outlook)
    notes += [Note("restated", 1, sentence) for sentence in model.restatements]
    if model.refusal:
        notes.append(Note("rows_refused", 1, f"The last file's rows were not learned. {model.refusal}"))
    if not outlook.members:
        found = int(np.isfinite(model.history.columns[target]).sum())
        needed = rows_needed(task, cases_needed(task.horizon))
        message = (
            f"{target!r} has a simple forecast ({next(iter(outlook.weights))}): "
            f"the full one needs {needed:,} rows, and found {found:,}."
        )
        notes.append(Note(SIMPLE_FORECAST, found, message))
    if count := task.horizon.steps_from(origin, task.grid) - len(outlook.leads):
        message = (
            f"Left out {counted(count, 'step')} at times of the week when {target!r} never has a reading."
        )
        notes.append(Note("unobserved_times", count, message))
    for column in task.past:
        if count := int(np.isfinite(given.window(column, origin, origin + task.horizon.reach)).sum()):
            message = (
                f"{column!r} runs {counted(count, 'step')} past the last {target!r}, which were not used; "
                f"if it is truly known in advance, give --known {column!r}."
            )
            notes.append(Note("past_column_continues", count, message))
    notes += _novelty(target, outlook.track, (origin - task.horizon.cycle, origin), model, "lately")
    ahead = origin, outlook.track.stop
    for column in task.known:
        notes += _novelty(column, outlook.track, ahead, model, "in the horizon") + _leap(column, outlook)
    if task.marks:
        message = f"{quoted(task.marks)} is filled only now and then, so its empty cells were read as none."
        notes.append(Note("blanks_are_none", len(task.marks), message))
    notes += _new_events(outlook)
    if ignored := [column for column in task.known if column not in outlook.columns_read]:
        message = f"A simple forecast takes no account of {quoted(ignored)}."
        notes.append(Note("known_unused", len(ignored), message))
    return notes + _what_if(outlook, model, changes)


def _what_if(outlook: Outlook, model: SeriesModel, changes: list[Change]) -> list[Note]:
    before, ahead = outlook.track, (outlook.origin, outlook.track.stop)
    after, named = changed(before, changes, outlook.origin, outlook.task), [each.column for each in changes]
    notes = [note for column in named for note in _novelty(column, after, ahead, model, "in the what-if")]
    if tied := [
        column
        for column in outlook.task.known
        if column not in named
        and not np.array_equal(before.window(column, *ahead), after.window(column, *ahead), equal_nan=True)
    ]:
        message = f"{quoted(tied)} has always gone with {quoted(named)}, so the what-if changes it too."
        notes.append(Note("what_if_tied", len(tied), message))
    return notes


def _staleness(outlook: Outlook) -> list[Note]:
    grid, extent = outlook.task.grid, outlook.track.extent(outlook.target)
    assert extent is not None
    notes, last = [], f"The last {outlook.target!r} is of {grid.label(extent[1] - 1)}"
    if (silence := outlook.origin - extent[1]) > 0:
        message = f"{last}, {counted(silence, 'step')} before the origin; the bands are wider for it."
        notes.append(Note("stale_series", silence, message))
    # A day's grace covers any zone that times without one may be in.
    if (days := int(time.time() - grid.instants(outlook.positions[-1:] + 1)[0]) // DAY) >= 1:
        message = f"{last}, so the forecast is of a time that ended {counted(days, 'day')} ago."
        notes.append(Note("stale_data", days, message))
    return notes


def _unseen_season(outlook: Outlook) -> list[Note]:
    track, horizon = outlook.track, outlook.task.horizon
    days_a_step, extent = horizon.step.mean_seconds / DAY, track.extent(outlook.target)
    assert extent is not None
    days = round((outlook.origin - extent[0]) * days_a_step)
    if horizon.reach * days_a_step < _SEASON_SHOWS or days >= _NEARLY_A_YEAR:
        return []
    message = (
        f"{outlook.target!r} has {counted(days, 'day')} of readings, none from this time of year; "
        "if it follows the seasons, as heating or solar output does, it may leave the bands."
    )
    return [Note("season_unseen", days, message)]


def _new_events(outlook: Outlook) -> list[Note]:
    if not (events := outlook.task.calendar.events):
        return []
    track, grid = outlook.track, outlook.task.grid
    read = track.start + np.flatnonzero(~np.isnan(track.columns[outlook.target]))
    past, ahead = (grid.wall(each) // DAY for each in (read, outlook.positions))
    new = [
        name for name, days in events.items() if np.isin(ahead, days).any() and not np.isin(past, days).any()
    ]
    message = (
        f"The event {quoted(new)} has no earlier day with readings, so its effect is unknown and left out."
    )
    return [Note("unseen_event", len(new), message)] if new else []


def _doubted_reading(outlook: Outlook) -> list[Note]:
    values = outlook.track.columns[outlook.target]
    if not (capped := outlook.recipe.cleaning.capped_newest(outlook.track, outlook.track.start, values)):
        return []
    newest, counted_as = capped
    fate = "is left out" if np.isnan(counted_as) else f"counts as {counted_as:g} at most"
    message = (
        f"The newest {outlook.target!r}, {values[newest]:g} at "
        f"{outlook.task.grid.label(outlook.track.start + newest)}, may be a spike; "
        f"it {fate} until another reading follows."
    )
    return [Note("newest_doubted", 1, message)]


def _glitches(outlook: Outlook) -> list[Note]:
    notes, track, cleaning = [], outlook.track, outlook.recipe.cleaning
    for column in cleaning.extents:
        values, kept = (
            track.columns[column],
            cleaning.known(track, column, track.start, track.stop, outlook.origin),
        )
        if len(places := np.flatnonzero(np.isnan(kept) & ~np.isnan(values))):
            message = (
                f"Left out {counted(len(places), 'value')} of {column!r} far from all others, "
                f"first {values[places[0]]:g} at {outlook.task.grid.label(track.start + places[0])}."
            )
            notes.append(Note("known_glitches", len(places), message))
    return notes


def _leap(column: str, outlook: Outlook) -> list[Note]:
    """Degrees Celsius after Fahrenheit lie within the training range, but do not join on to it."""
    values, place = outlook.track.columns[column], outlook.origin - outlook.track.start
    lag = outlook.task.horizon.gap + 1
    changes = np.abs(values[lag : place + lag] - values[:place])
    earlier = changes[:-lag]
    if column in outlook.task.labels or np.count_nonzero(earlier > 0) < _FEWEST_CHANGES:
        return []
    if not changes[-1] > _LEAP * np.nanmax(earlier):
        return []
    message = (
        f"{column!r} leaps from {values[place - 1]:g} to {values[place + lag - 1]:g}, "
        "further than ever before; check that its future values have the same unit."
    )
    return [Note("known_leaps", 1, message)]


def _novelty(column: str, track: Track, span: tuple[int, int], model: SeriesModel, when: str) -> list[Note]:
    values, learned = track.window(column, *span), model.history.before(span[0]).columns[column]
    if column in model.task.labels:
        used = {each.category for each in model.recipe.known if each.column == column}
        new = [code for code in np.unique(values[~np.isnan(values)]) if code not in used]
        names = quoted(model.task.labels[column][int(code)] for code in new)
        return (
            [
                Note(
                    "unseen_category",
                    len(new),
                    f"{column!r} is {names} {when}, which training saw never or too rarely to learn.",
                )
            ]
            if new
            else []
        )
    low, high = np.fmin.reduce(learned, initial=np.inf), np.fmax.reduce(learned, initial=-np.inf)
    outside = values[(values < low) | (values > high)]
    if not len(outside):
        return []
    if low > high:
        return [Note("outside_training_range", len(outside), f"{column!r} has no past values to learn from.")]
    furthest = outside[np.abs(outside - (low + high) / 2).argmax()]
    message = f"{column!r} reaches {furthest:g} {when}, outside the training range of {low:g} to {high:g}."
    return [Note("outside_training_range", len(outside), message)]
