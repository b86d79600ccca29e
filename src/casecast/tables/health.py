"""Gaps, spikes, and stuck or dead meters. This module only finds them; it changes nothing."""

import numpy as np

from casecast.arrays import Bools, Floats, Ints, runs
from casecast.notes import Note, counted
from casecast.tables.readings import Readings, Track
from casecast.tables.spans import DAY, HOUR, Span

FINDINGS = ("gaps", "spikes", "stuck", "dead")  # the codes of the notes on health


def spike_limits(values: Floats) -> tuple[float, float]:
    """A spike stands above the first figure and both its neighbours by more than the second."""
    # Among a few bills, an interpolated quantile would be made of the spike itself.
    low, high = np.nanquantile(values, [0.01, 0.99], method="lower")
    # Where nearly every reading is the same, as with rain, the few others are the signal.
    return float(high), float(5 * (high - low)) if high > low else np.inf


def find_spikes(values: Floats, limits: tuple[float, float], day: int) -> Bools:
    """The newest reading is never a spike, nor is a peak that recurs a day or a week apart."""
    high, margin = limits
    spikes = np.zeros(len(values), bool)
    if not (values > high + margin).any():
        return spikes
    present = np.flatnonzero(~np.isnan(values))
    kept = values[present]
    neighbours = np.maximum(kept[:-2], kept[2:])
    rise = kept[1:-1] - neighbours.clip(min=high)
    spikes[present[1:-1]] = rise > margin
    if spikes.any():
        tall = values > high + margin / 2
        for lag in {day, 7 * day}:
            spikes[lag:] &= ~tall[:-lag]
            spikes[:-lag] &= ~tall[lag:]
    return spikes


def without_spikes(values: Floats, limits: tuple[float, float], day: int) -> Floats:
    values = np.where(find_spikes(values, limits, day), np.nan, values)
    if capped := capped_newest(values, limits, day):
        values[capped[0]] = capped[1]
    return values


def capped_newest(values: Floats, limits: tuple[float, float], day: int) -> tuple[int, float] | None:
    """The place of the newest reading, if it may be a spike, and what it counts as until the next shows.

    That is a spike's least height. A whole day's reading, or a bill, weighs so much that it counts only as a
    high ordinary one.
    """
    if len(present := np.flatnonzero(~np.isnan(values))) < 2:
        return None
    newest, previous = present[-1], present[-2]
    earlier = [values[newest - lag] for lag in (day, 7 * day) if lag <= newest]
    ordinary = np.nanmax([limits[0], values[previous], *earlier])
    is_high = values[newest] > ordinary + limits[1]
    return (int(newest), float(ordinary + limits[1] * (day > 1))) if is_high else None


def find_stuck(values: Floats, step: Span) -> tuple[Ints, Ints]:
    """The starts and lengths of long runs of one value, other than at the series' floor."""
    starts, repeats = runs(values[1:] == values[:-1])
    low, high = np.nanmin(values), np.nanmax(values)
    # A meter that reports whole units repeats itself all the time; only much longer runs tell.
    usual = np.quantile(repeats, 0.9) if len(repeats) >= 20 else 0
    shortest = max(6 * HOUR // step.mean_seconds, 6, 3 * usual)
    stuck = (repeats + 1 >= shortest) & ((values[starts] > low) | (low == high))
    return starts[stuck], repeats[stuck] + 1


def dead_steps(values: Floats, step: Span) -> int:
    """For how long the meter has read zero, if that is longer than a weekend and than ever before."""
    starts, lengths = runs(values == 0)
    if not len(starts) or starts[0] == starts[-1] == 0 or starts[-1] + lengths[-1] < len(values):
        return 0
    longest = max(3 * DAY // step.mean_seconds, 3, *lengths[:-1])
    return int(lengths[-1]) if lengths[-1] > longest else 0


def health_notes(readings: Readings) -> list[Note]:
    notes = []
    for name, track in readings.tracks.items():
        for target in readings.targets:
            if (extent := track.extent(target)) is None:
                notes.append(Note("no_readings", 1, f"{target!r} has no readings.", readings.named(name)))
                continue
            for code, count, text in _findings(track.window(target, *extent), extent[0], readings):
                notes.append(Note(code, count, f"{target!r} {text}.", readings.named(name)))
    return notes


def flawed_share(track: Track, target: str, readings: Readings) -> float:
    """Of the steps from the first reading to the last: those missing, spikes, stuck or dead."""
    if (extent := track.extent(target)) is None:
        return 1
    findings = _findings(track.window(target, *extent), extent[0], readings)
    return min(sum(count for _, count, _ in findings) / (extent[1] - extent[0]), 1)


def _findings(values: Floats, start: int, readings: Readings) -> list[tuple[str, int, str]]:
    def when(place: int | np.integer) -> str:
        return readings.grid.label(start + place)

    found, step = [], readings.grid.step
    starts, lengths = runs(np.isnan(values))
    if count := int(lengths.sum()):
        longest = (
            f"the longest is {counted(int(lengths.max()), 'step')} from {when(starts[lengths.argmax()])}"
        )
        found.append(
            ("gaps", count, f"lacks {counted(count, 'reading')} in {counted(len(starts), 'gap')}; {longest}")
        )
    if count := len(spikes := np.flatnonzero(find_spikes(values, spike_limits(values), step.per_day))):
        first = f"first {values[spikes[0]]:g} at {when(spikes[0])}"
        found.append(
            (
                "spikes",
                count,
                f"has {counted(count, 'lone spike')}, {first}; forecasts do not learn from spikes",
            )
        )
    starts, lengths = find_stuck(values, step)
    if count := int(lengths.sum()):
        last = f"{values[starts[-1]]:g} for {counted(lengths[-1], 'step')} from {when(starts[-1])}"
        found.append(
            (
                "stuck",
                count,
                f"repeats one value in {counted(len(starts), 'long run')}, lately {last}; "
                "the meter may be stuck",
            )
        )
    if count := dead_steps(values, step):
        found.append(
            ("dead", count, f"has been zero since {when(len(values) - count)}; the meter may be dead")
        )
    return found
