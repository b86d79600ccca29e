"""A low and a high target, such as a day's least and greatest temperature, whose forecasts never cross."""

from dataclasses import replace

import numpy as np

from casecast.errors import CasecastError
from casecast.forecast.issuing.outlook import Outlook
from casecast.notes import Note, counted
from casecast.tables.readings import Readings


def check_pair(readings: Readings, low_high: tuple[str, str]) -> list[Note]:
    low, high = low_high
    gaps = np.concatenate([track.columns[high] - track.columns[low] for track in readings.tracks.values()])
    crossed = int((gaps < 0).sum())
    if crossed > (gaps > 0).sum():
        raise CasecastError(f"{low!r} is mostly above {high!r}; name the low column first in --low-high.")
    return (
        [Note("crossed_range", crossed, f"{low!r} is above {high!r} in {counted(crossed, 'row')}.")]
        if crossed
        else []
    )


def pairs_of(outlooks: list[Outlook], low_high: tuple[str, str] | None) -> list[tuple[Outlook, Outlook]]:
    low, high = (
        {each.series: each for each in outlooks if each.target == name} for name in low_high or ("", "")
    )
    return [
        (low[name], high[name])
        for name in low
        if name in high and np.array_equal(low[name].positions, high[name].positions)
    ]


def in_order(outlooks: list[Outlook], low_high: tuple[str, str] | None) -> list[Outlook]:
    paired: dict[int, Outlook] = {}
    for low, high in pairs_of(outlooks, low_high):
        paired |= {id(low): replace(low, never_above=high), id(high): replace(high, never_below=low)}
    return [paired.get(id(outlook), outlook) for outlook in outlooks]
