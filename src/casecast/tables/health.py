"""Gaps, spikes, and stuck or dead meters. This module only finds them; it changes nothing."""

import numpy as np

from casecast.arrays import Floats, Ints, runs
from casecast.notes import Note, counted
from casecast.tables.readings import Readings, Track
from casecast.tables.spans import DAY, HOUR, Span
from casecast.tables.spikes import SpikeLimits

FINDINGS = ("gaps", "spikes", "stuck", "dead")  # the codes of the notes on health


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
    if count := len(spikes := np.flatnonzero(SpikeLimits.of(values, step).find(values))):
        first = f"first {values[spikes[0]]:g} at {when(spikes[0])}"
        found.append(
            (
                "spikes",
                count,
                f"has {counted(count, 'reading')} far out of line, {first}; "
                "forecasts leave out such spikes, except while a known flag or event is on",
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
