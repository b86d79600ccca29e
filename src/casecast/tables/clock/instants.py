"""Stamps to the instants at which their intervals start, through clock changes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from casecast.arrays import Bools, Ints
from casecast.tables.cells.stamps import Stamps
from casecast.tables.grid import Grid
from casecast.tables.spans import DAY, HOUR, Span
from casecast.tables.zones import to_instants, to_wall, zone_with_offsets


@dataclass(frozen=True)
class Placing:
    instants: Ints
    zone: str | None
    impossible: Bools  # the clock skipped this time, or the day has no such interval


def place(stamps: Stamps, series: Ints, filled: Bools, zones: list[str], step: Span, ends: bool) -> Placing:
    """Try each of `zones` and each way of counting, and keep the one that the rows contradict least."""
    wall = stamps.wall.astype("int64")
    starts = _starts(wall, step) if ends else wall
    nowhere = np.zeros(len(wall), bool)
    if stamps.offsets is not None:
        instants = wall - stamps.offsets.astype("int64")
        zone = zones[0] if zones else stamps.zone or zone_with_offsets(instants, stamps.offsets)
        if step.follows_calendar and not (wall % DAY).any():  # dates are the same in every zone
            return Placing(to_instants(starts, zone), zone, nowhere)
        return Placing(instants - (wall - starts), zone, nowhere)
    if not zones:
        if stamps.since_midnight is None:
            return Placing(starts, None, nowhere)
        return Placing(starts, None, stamps.since_midnight - (wall - starts) >= DAY)
    candidates = []
    for zone in zones:
        candidates.append(_on_wall(starts, series, zone, step))
        if ends and not step.follows_calendar:
            at_end = _on_wall(wall, series, zone, step)
            candidates.append(Placing(at_end.instants - step.seconds, zone, at_end.impossible))
        if stamps.since_midnight is not None:
            midnight = wall - stamps.since_midnight.astype("int64")
            counted_on = to_instants(midnight, zone) + (starts - midnight)
            candidates.append(Placing(counted_on, zone, counted_on >= to_instants(midnight + DAY, zone)))
    if len(candidates) == 1:
        return candidates[0]
    return min(candidates, key=lambda placing: _contradictions(placing, series, filled))


def _starts(ends: Ints, step: Span) -> Ints:
    if not step.months:
        # An interval that is stamped 23:59 or 00:59:59 ends a moment later.
        short = -ends % min(step.seconds, HOUR)
        return np.asarray(ends - step.seconds + short * ((short <= 60) & (step.seconds >= 600)))
    months = Grid(Span(months=1), on_wall=True)
    return months.wall(months.positions(ends - 1) - (step.months - 1))


def _on_wall(wall: Ints, series: Ints, zone: str, step: Span) -> Placing:
    first, second = to_instants(wall, zone), to_instants(wall, zone, second_pass=True)
    if step.seconds > HOUR or step.months:
        return Placing(first, zone, np.zeros(len(wall), bool))
    twice = np.flatnonzero(first != second)
    if len(twice):
        newest_first = np.sign(np.diff(wall)).sum() < 0
        twice = twice[::-1] if newest_first else twice
        later = twice[_is_second_pass(wall[twice], series[twice])]
        first[later] = second[later]
    return Placing(first, zone, to_wall(first, zone) != wall)


def _is_second_pass(wall: Ints, series: Ints) -> Bools:
    """In the repeated hour: a time's second row, or its only row once the clock has gone back."""
    rows = pd.DataFrame({"series": series, "day": wall // DAY, "wall": wall})
    same_time = rows.groupby(["series", "wall"])["wall"]
    went_back = rows.groupby(["series", "day"])["wall"].diff() < 0
    after = went_back.groupby([rows["series"], rows["day"]]).cummax()
    return np.asarray(np.where(same_time.transform("size") > 1, same_time.cumcount() % 2 == 1, after))


def _contradictions(placing: Placing, series: Ints, filled: Bools) -> tuple[int, int]:
    """Readings that are impossible or collide; then, to break a tie, holes."""
    kept = filled & ~placing.impossible
    gaps = np.diff(np.sort(series[kept].astype("int64") * 2**36 + placing.instants[kept]))
    holes = np.count_nonzero(gaps > np.median(gaps)) if len(gaps) else 0
    return int(filled.sum() - kept.sum() + np.count_nonzero(gaps == 0)), int(holes)
