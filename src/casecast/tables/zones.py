"""Time zones: their names, their offsets, and wall clocks that change twice a year."""

import datetime as dt
import re
import zoneinfo
from functools import cache

import numpy as np
import pandas as pd

from casecast.arrays import Bools, Floats, Ints
from casecast.errors import CasecastError
from casecast.tables.spans import HOUR
from casecast.tables.table import find_name

# Winter name, summer name, winter offset in hours, and a zone that follows them.
# CST and IST each name several zones, so they are not here.
_ABBREVIATIONS = [
    ("CET", "CEST", 1, "Europe/Berlin"),
    ("MEZ", "MESZ", 1, "Europe/Berlin"),
    ("GMT", "BST", 0, "Europe/London"),
    ("WET", "WEST", 0, "Europe/Lisbon"),
    ("EET", "EEST", 2, "Europe/Athens"),
    ("EST", "EDT", -5, "America/New_York"),
    (None, "CDT", -6, "America/Chicago"),
    ("MST", "MDT", -7, "America/Denver"),
    ("PST", "PDT", -8, "America/Los_Angeles"),
    ("AEST", "AEDT", 10, "Australia/Sydney"),
    ("ACST", "ACDT", 9.5, "Australia/Adelaide"),
    ("NZST", "NZDT", 12, "Pacific/Auckland"),
]
COMMON_ZONES = [zone for *_, zone in _ABBREVIATIONS]
_HOURS = (
    {"Z": 0, "UTC": 0, "JST": 9, "KST": 9, "HKT": 8, "SGT": 8, "AWST": 8}
    | {winter: hours for winter, _, hours, _ in _ABBREVIATIONS if winter}
    | {summer: hours + 1 for _, summer, hours, _ in _ABBREVIATIONS}
)
_OFFSET = r"(?:UTC|GMT)?\s?([+-])(\d\d?):?(\d\d)?"


def offset_of(text: str) -> float:
    """Seconds ahead of UTC for "+01:00" or "CET"; NaN for anything else."""
    if found := re.fullmatch(_OFFSET, text):
        seconds = int(found[2]) * HOUR + int(found[3] or 0) * 60
        return (-seconds if found[1] == "-" else seconds) if seconds <= 14 * HOUR else np.nan
    return _HOURS.get(text, np.nan) * HOUR


def fixed_zone(offset: float) -> str:
    return str(dt.timezone(dt.timedelta(seconds=float(offset))))


@cache
def check_zone(name: str) -> str:
    if re.fullmatch(_OFFSET, name) and np.isfinite(offset_of(name)):
        return fixed_zone(offset_of(name))
    return find_name(name, sorted(zoneinfo.available_timezones()), "time zone")


def zone_of(name: str) -> dt.tzinfo:
    """pandas 2 would give a pytz zone, which `datetime.replace` misreads."""
    offset = offset_of(name)
    return (
        dt.timezone(dt.timedelta(seconds=offset)) if re.fullmatch(_OFFSET, name) else zoneinfo.ZoneInfo(name)
    )


def zone_name(zone: dt.tzinfo) -> str | None:
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    return str(name) if name else None


def zones_named_in(text: str) -> list[str]:
    """The zones that a header such as "Time (CET)" may mean, the more literal first."""
    if found := re.search(r"\b(?:UTC|GMT)\s?[+-]\d\d?(?::?\d\d)?", text):
        return [fixed_zone(offset)] if np.isfinite(offset := offset_of(found[0])) else []
    for name in re.findall(r"\b[A-Z][a-z]+/[A-Za-z_]+", text):
        if name in zoneinfo.available_timezones():
            return [name]
    words = set(re.findall(r"(?<![A-Z])[A-Z]{3,4}(?![A-Za-z])", text))
    for winter, summer, hours, zone in _ABBREVIATIONS:
        if summer in words and (winter in words or summer != "WEST"):
            return [zone]
        if winter in words and winter not in ("GMT", "WET"):
            return [fixed_zone(hours * HOUR), zone]
    return ["UTC"] if re.search(r"(?<![A-Za-z])(utc|gmt)(?![a-z])|UTC|GMT|Utc", text) else []


def zone_with_offsets(instants: Ints, offsets: Floats) -> str:
    """A zone whose clock changes as the file's offsets do, so that future days follow it too."""
    if offsets.min() == offsets.max():
        return fixed_zone(offsets[0])
    if zone := fitting_zone(instants, offsets, [*COMMON_ZONES, *sorted(zoneinfo.available_timezones())]):
        return zone
    raise CasecastError("The times' offsets fit no single time zone; name the site's zone with --timezone.")


def fitting_zone(instants: Ints, offsets: Floats, zones: list[str]) -> str | None:
    order = np.argsort(instants, kind="stable")
    changes = np.flatnonzero(np.diff(offsets[order]))[:200]
    sample = order[np.concatenate([changes, changes + 1, [0, len(order) - 1]])]
    wall = instants[sample] + offsets[sample]
    return next((zone for zone in zones if np.array_equal(to_wall(instants[sample], zone), wall)), None)


def as_index(seconds: Ints) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(seconds.astype("datetime64[s]"))


def to_wall(instants: Ints, zone: str | None) -> Ints:
    if zone in (None, "UTC"):
        return instants
    return np.asarray(as_index(instants).tz_localize("UTC").tz_convert(zone).tz_localize(None).asi8)


def to_instants(wall: Ints, zone: str | None, second_pass: Bools | bool = False) -> Ints:
    """A time that the clock showed twice is the earlier unless `second_pass`; one it skipped moves on."""
    if zone in (None, "UTC"):
        return wall
    # Offsets a day before and a day after enclose any one clock change.
    early, late = (wall - (to_wall(wall + days, zone) - wall - days) for days in (-24 * HOUR, 24 * HOUR))
    near = np.flatnonzero(early != late)
    early_fits, late_fits = (to_wall(guess[near], zone) == wall[near] for guess in (early, late))
    take_late = near[late_fits & (~early_fits | np.broadcast_to(second_pass, wall.shape)[near])]
    early[take_late] = late[take_late]
    return np.asarray(early)
