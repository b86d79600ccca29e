"""Lay timed rows on a regular grid: their own, or the longer one of `--every`."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from casecast.arrays import Floats, Ints
from casecast.errors import CasecastError
from casecast.notes import Note, counted
from casecast.tables.cells.rows import Rows
from casecast.tables.clock.counters import is_counter, use_between
from casecast.tables.clock.seams import last_rows
from casecast.tables.clock.slots import Slots
from casecast.tables.clock.spacing import Spacing, durations, find_grid, nearest_months
from casecast.tables.clock.timing import Timed
from casecast.tables.grid import Grid
from casecast.tables.options import ReadingOptions
from casecast.tables.readings import Track
from casecast.tables.spans import COMPLETE, DAY, Span

_Places = Ints | slice


def lay_on_grid(
    timed: Timed, rows: Rows, options: ReadingOptions, onto: Grid | None
) -> tuple[Grid, dict[str, Track]]:
    spacing = timed.spacing
    every = None if onto else _longer_step(options.every, spacing)
    grid = onto or find_grid(timed.instants[timed.filled], spacing, timed.zone)
    # Times that are a little off go to the nearest slot; shorter intervals, to the slot that holds them.
    own_step = spacing.regular and grid.step == spacing.step and not spacing.other_step
    by_month = own_step and grid.step.months
    positions = nearest_months(timed.instants, grid) if by_month else grid.positions(timed.instants, own_step)
    if every:
        starts = grid.instants(positions) if own_step else timed.instants
        grid = Grid.aligned(every, timed.zone, int(starts[0]))
        positions = grid.positions(starts)
    slots = Slots(grid, positions, timed.series, len(rows.series_values), len(timed.columns))
    if by_month and slots.shared and not every:
        raise CasecastError(
            "Some months have two readings; give --every 1mo with --how sum or mean to join them."
        )
    merged = {
        name: slots.merge(
            values, options.how if name in rows.targets else "last" if name in rows.labels else "mean"
        )
        for name, values in timed.columns.items()
    }
    late = _begun_late(timed, slots, grid) if every and rows.targets else np.empty(0, int)
    for values in merged.values():
        values[late] = np.nan  # a part's mean would replace the whole period's in a saved model
    if not every and not onto:
        _note_moved(timed, grid, positions, rows)
    tracks = {
        name: Track(
            int(start),
            int(start + high - low),
            {column: values[low:high] for column, values in merged.items()},
        )
        for name, start, low, high in zip(
            rows.series_values, slots.starts, slots.edges, slots.edges[1:], strict=False
        )
    }
    for target in rows.targets:
        counters = _counters(timed, slots, target, rows, options.counter)
        if every and len(counters) < len(tracks):
            _blank_incomplete(merged[target], target, timed, slots, grid, options.how, rows, late)
        for name, order in counters.items():
            _read_counter(tracks[name], target, timed, order, grid)
        if counters and options.how in ("min", "max"):
            raise CasecastError(
                f"{target!r} is a running total, whose use can only be summed; leave out --how."
            )
        if counters:
            message = (
                f"{target!r} is a running total; read the use between its readings (--no-counter keeps it)."
            )
            rows.notes.append(Note("counter", len(counters), message))
    if every or any(track.known_from for track in tracks.values()):
        tracks |= {
            name: replace(tracks[name], last_rows=last)
            for name, last in last_rows(timed, rows, slots).items()
        }
    return grid, tracks


def _longer_step(every: str | None, spacing: Spacing) -> Span | None:
    """The step to resample to, or None if the rows already have it."""
    steps = sorted(filter(None, [spacing.step, spacing.other_step]), key=lambda step: step.mean_seconds)
    if every is None:
        if spacing.other_step:
            raise CasecastError(
                f"Some readings are {steps[0]} apart and others {steps[1]}; "
                f"give --every {steps[1]} with --how mean for rates or --how sum for amounts."
            )
        return None
    wanted, longest = Span.parse(every, "--every"), steps[-1]
    whole = DAY if wanted.months and not longest.months else wanted.mean_seconds
    if not wanted.mean_seconds or (spacing.regular and whole % longest.mean_seconds):
        raise CasecastError(
            f"--every {every} does not fit readings that are {longest} apart; give a multiple of {longest}."
        )
    return None if spacing == Spacing(wanted) else wanted


def _note_moved(timed: Timed, grid: Grid, positions: Ints, rows: Rows) -> None:
    count = int(np.count_nonzero(grid.instants(positions) != timed.instants))
    if count and grid.step.months:
        rows.notes.append(Note("month_start", count, "Each reading is dated at the start of its month."))
    elif count:
        message = (
            f"Put {counted(count, 'irregular time')} on a grid of {grid.step}; --every chooses a longer step."
        )
        rows.notes.append(Note("irregular_times", count, message))


def _begun_late(timed: Timed, slots: Slots, grid: Grid) -> Ints:
    """The series' first periods, where the table lacks their first rows."""
    numbers, firsts = timed.first_instants()
    is_late = firsts - grid.instants(slots.starts[numbers]) >= timed.spacing.step.mean_seconds
    return np.asarray(slots.edges[numbers[is_late & timed.spacing.regular]])


def _blank_incomplete(
    merged: Floats, target: str, timed: Timed, slots: Slots, grid: Grid, how: str, rows: Rows, late: Ints
) -> None:
    """A sum needs its whole period, and so does any period that the table's start or end cuts off."""
    present = ~np.isnan(timed.columns[target])
    covered = slots.total(present * durations(timed.instants, timed.series, timed.spacing))
    positions = slots.positions()
    lengths = grid.instants(positions + 1) - grid.instants(positions)
    whole = lengths - timed.spacing.step.mean_seconds / 2 if timed.spacing.regular else 0.9 * lengths
    needed = whole.copy() if how == "sum" else COMPLETE * lengths * timed.spacing.regular
    cut = np.append(late, slots.last_of(timed.series, present))
    needed[cut] = whole[cut]
    rows.notes.append(Note("resampled", slots.size, f"{target!r}: took the {how} of each {grid.step}."))
    for code, among, fate in [
        ("incomplete_periods", (covered > 0) & (covered < needed), "too incomplete to use, now missing"),
        (
            "partial_periods",
            (covered >= needed) & (covered < whole),
            "kept though a few readings are missing",
        ),
    ]:
        if count := int(among.sum()):
            first = grid.label(positions[among.argmax()])
            rows.notes.append(
                Note(code, count, f"{target!r}: {counted(count, 'period')} {fate}, first {first}.")
            )
    merged[covered < needed] = np.nan


def _counters(timed: Timed, slots: Slots, target: str, rows: Rows, told: bool | None) -> dict[str, _Places]:
    """For each series that is a running total, its rows in time order."""
    if told is False:
        return {}
    stops = np.cumsum(np.bincount(timed.series, minlength=len(rows.series_values)))
    parts: list[_Places] = [slice(*ends) for ends in pairwise([0, *stops])]
    if not slots.in_order:
        order = np.argsort(timed.series.astype("int64") * 2**36 + timed.instants, kind="stable")
        parts = [order[part] for part in parts]
    counters: dict[str, _Places] = {}
    for name, part in zip(rows.series_values, parts, strict=True):
        label = f"{target!r} of {name}" if rows.series_column else repr(target)
        if told or is_counter(timed.columns[target][part], timed.spacing.step, label):
            counters[name] = part
    return counters


def _read_counter(track: Track, target: str, timed: Timed, order: _Places, grid: Grid) -> None:
    # A running total belongs to the instant of its stamp, whichever end of an interval that marks.
    read_at = timed.instants[order] + timed.stamped_at_end * timed.spacing.step.mean_seconds
    edges = grid.instants(np.arange(track.start, track.stop + 1))
    if grid.step.months and np.isin(read_at + DAY, edges).all():  # read at the end of each month's last day
        read_at = read_at + DAY
    step = max(timed.spacing.step, grid.step, key=lambda span: span.mean_seconds)
    track.columns[target], settled = use_between(read_at, timed.columns[target][order], edges, step)
    track.known_from[target] = grid.positions(settled - 1) + 1
