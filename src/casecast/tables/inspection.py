"""What was read, in figures."""

from dataclasses import asdict
from typing import Any

import numpy as np

from casecast.tables.health import health_notes
from casecast.tables.readings import Readings


def describe(readings: Readings) -> dict[str, Any]:
    """The top-level figures are those of the first target, over all series."""
    columns = [_column(readings, name) for name in readings.columns]
    target = columns[readings.columns.index(readings.targets[0])]
    return {
        "target": target["name"],
        **{key: target[key] for key in ("values", "mean", "first", "last")},
        "step": str(readings.grid.step),
        "step_s": readings.grid.step.mean_seconds,
        "timezone": readings.grid.zone,
        "series": list(readings.tracks) if readings.series_column else [],
        "columns": columns,
        "notes": [asdict(note) for note in [*readings.notes, *health_notes(readings)]],
    }


def _column(readings: Readings, name: str) -> dict[str, Any]:
    values = np.concatenate([track.columns[name] for track in readings.tracks.values()])
    present = values[~np.isnan(values)]
    extents = [extent for track in readings.tracks.values() if (extent := track.extent(name))]
    facts = dict.fromkeys(["mean", "min", "max", "first", "last"])
    if extents:
        ends = min(extent[0] for extent in extents), max(extent[1] for extent in extents) - 1
        facts["first"], facts["last"] = (readings.grid.time(end).isoformat() for end in ends)
    if extents and name not in readings.labels:
        facts |= {"mean": float(present.mean()), "min": float(present.min()), "max": float(present.max())}
    return {
        "name": name,
        "kind": "text" if name in readings.labels else "numbers",
        "values": len(present),
        **facts,
    }
