"""Give each row its instant, and say what that assumed."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from casecast.arrays import Bools, Floats, Ints
from casecast.errors import CasecastError
from casecast.notes import Note, counted, quoted
from casecast.tables.cells.rows import Rows
from casecast.tables.clock.instants import Placing, place
from casecast.tables.clock.repeats import merge_repeats
from casecast.tables.clock.spacing import Spacing, check_no_stray_time, find_spacing, steadiest
from casecast.tables.grid import Grid
from casecast.tables.options import ReadingOptions
from casecast.tables.zones import (
    COMMON_ZONES,
    check_zone,
    fitting_zone,
    fixed_zone,
    to_instants,
    to_wall,
    zones_named_in,
)


@dataclass(frozen=True)
class Timed:
    """Rows with one start of an interval each, no two of a series alike."""

    instants: Ints
    series: Ints
    columns: dict[str, Floats]
    filled: Bools
    spacing: Spacing
    zone: str | None
    stamped_at_end: bool

    def first_instants(self) -> tuple[Ints, Ints]:
        """The numbers of the series that have rows, and when each begins."""
        firsts = pd.Series(self.instants).groupby(self.series).min()
        return firsts.index.to_numpy(), firsts.to_numpy()


def put_in_time(rows: Rows, options: ReadingOptions, onto: Grid | None) -> Timed:
    filled = rows.filled
    site = onto.zone if onto else options.timezone and check_zone(options.timezone)
    if site:
        site = _zone_with_seasons(rows, site)
    else:
        _remember_offset(rows)
    spacing = _spacing(rows, filled, onto, site)
    ends = options.stamps == "end" if options.stamps else bool(rows.stamps.marks_end)
    if ends:
        message = "The file's stamps mark the end of each interval; casecast's times mark the start."
        rows.notes.append(Note("stamps_end", len(filled), message))
    if onto and not site and rows.stamps.offsets is not None:
        raise CasecastError(
            "The future times have a zone and the history's have none; give the site's --timezone."
        )
    written = [] if onto and not site else _zones_of_stamps(rows, site)
    placing = place(rows.stamps, rows.series, filled, written, spacing.step, ends)
    _note_impossible(rows, placing, filled)
    zone, instants = site or placing.zone, placing.instants
    if placing.zone != zone and spacing.step.follows_calendar:  # dates are the same in every zone
        instants = to_instants(to_wall(instants, placing.zone), zone)
    if placing.zone not in (site, rows.stamps.zone, None) and (site or written or "/" in str(zone)):
        told = f"Read the times as {placing.zone}, as the file suggests"
        message = (
            f"{told}, and show them in {site}." if site else f"{told}; --timezone names the site's zone."
        )
        rows.notes.append(Note("zone", 1, message))
    keep = merge_repeats(rows, instants, ~placing.impossible, zone)
    kept = slice(None) if keep.all() else keep
    columns = {name: values[kept] for name, values in rows.columns.items()}
    return Timed(instants[kept], rows.series[kept], columns, rows.filled[kept], spacing, zone, ends)


def _remember_offset(rows: Rows) -> None:
    wall, offsets = rows.stamps.wall, rows.stamps.offsets
    if offsets is not None and not rows.stamps.zone and offsets.min() == offsets.max():
        offset = int(offsets[0])
        rows.table.habits.steady_offset = int(wall.min()) - offset, int(wall.max()) - offset, offset


def _zone_with_seasons(rows: Rows, site: str) -> str:
    """A history within one season showed only an offset. The first clock change shows its zone."""
    steady, offsets = rows.table.habits.steady_offset, rows.stamps.offsets
    if steady is None or offsets is None:
        return site
    first, last, offset = steady
    if site != fixed_zone(offset) or (offsets == offset).all():
        return site
    instants = (rows.stamps.wall - offsets).astype("int64")
    zone = fitting_zone(np.append(instants, [first, last]), np.append(offsets, [offset] * 2), COMMON_ZONES)
    if zone:
        rows.notes.append(Note("zone", 1, f"The times' offset has changed, so days now follow {zone}."))
    return zone or site


def _spacing(rows: Rows, filled: Bools, onto: Grid | None, site: str | None) -> Spacing:
    wall, offsets = rows.stamps.wall.astype("int64"), rows.stamps.offsets
    if site and offsets is not None and site != rows.stamps.zone:  # some rows, or all, may be in UTC
        wall = steadiest([wall, to_wall(wall - offsets.astype("int64"), site)], rows.series)
    # A column may be filled only in every second row; but a few readings cannot prove that.
    telling = filled if 24 <= np.count_nonzero(filled) < len(filled) else slice(None)
    spacing = find_spacing(wall[telling], rows.series[telling]) or find_spacing(wall, rows.series)
    if onto:
        return spacing or Spacing(onto.step)
    if not filled.any():
        raise CasecastError(f"There are no readings in {quoted(rows.targets)}; choose another --target.")
    if spacing is None and rows.table.habits.step:
        spacing = Spacing(rows.table.habits.step)
    if spacing is None:
        raise CasecastError(
            "Found readings of only 1 time, and a step needs at least 2 rows; give a longer history."
        )
    check_no_stray_time(wall, spacing.step, rows.numbers)
    rows.table.habits.step = spacing.step
    return spacing


def _zones_of_stamps(rows: Rows, site: str | None) -> list[str]:
    """The zones in which the stamps may be written: what the file says, or else the site's."""
    named = []
    if rows.stamps.offsets is None:
        named = zones_named_in(" ".join([*rows.time_columns, rows.stamps.zone_words]))
        named = named or zones_named_in(
            "\n".join(filter(_speaks_of_the_clock, rows.table.title.splitlines()))
        )
    return [site] if site and (not named or site in named or rows.stamps.zone_words) else named


def _speaks_of_the_clock(line: str) -> bool:
    """Not "Exported 09:30 UTC", nor "EST = estimated", nor Windows' "(UTC+00:00) London" with its summers."""
    other = re.search(r"(?<![-+\d])\d\d?:\d\d|\(UTC[-+\d:]*\) \w", line)
    return not other and bool(re.search(r"(?i)time|zone|zeit|all data", line))


def _note_impossible(rows: Rows, placing: Placing, filled: Bools) -> None:
    lost = rows.numbers[np.flatnonzero(placing.impossible & filled)]
    if not len(lost):
        return
    if placing.zone is None:
        raise CasecastError(f"Row {lost[0]} is in a day of 25 hours; name the site's zone with --timezone.")
    message = (
        f"Left out {counted(len(lost), 'reading')} at a time that never existed in {placing.zone}, "
        f"first in row {lost[0]}; "
        "if the logger ignores summer time, give its fixed offset, as in --timezone UTC+01:00."
    )
    rows.notes.append(Note("impossible_time", len(lost), message))
