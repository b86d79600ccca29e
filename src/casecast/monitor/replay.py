"""A history file played through the monitor by the file's own clock."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from casecast.forecast.answers.limits import Limit
from casecast.monitor.config import Config, Source, Watch
from casecast.monitor.histories import History, import_histories
from casecast.monitor.inbox import Inbox, Message
from casecast.monitor.indices import INDICES
from casecast.monitor.store import Store
from casecast.monitor.worker import Worker


def rehearsal(
    config: Config | None, folder: Path, zone: str | None, targets: list[str], limit: str | None
) -> Config:
    """The user's settings, if any, without the real database, the webhook, or values known ahead."""
    config = config or Config(timezone=zone or "UTC")
    changes: dict[str, Any] = {
        "database": folder / "replay.db",
        "webhook_env": None,
        "mqtt": None,
        "source": [],
        "retention": None,
    }
    changes["forecast"] = config.forecast.model_copy(
        update={"quantities": targets, "known": [], "known_folder": None}
    )
    if limit:
        changes["warn"] = [Watch(quantity=target, limit=Limit.parse(limit)) for target in targets]
        changes["index"] = limit if limit in INDICES else config.index
    changed = Config.model_construct(
        **{name: getattr(config, name) for name in Config.model_fields} | changes
    )
    changed.check()
    return changed


def replay(store: Store, found: list[History], seconds: float, progress: Callable[[int, int], None]) -> float:
    """The last `seconds` arrive as messages, and the rest is imported. Returns the time at the end."""
    last = store.slot(max(times[-1] for _, _, times, _ in found)) + 1
    first = max(
        last - max(round(seconds / store.step), 1), store.slot(min(times[0] for _, _, times, _ in found))
    )
    import_histories(store, found, store.time(first))
    rows = pd.concat(
        pd.DataFrame({"station": station, "quantity": quantity, "time": times, "value": values})[
            times >= store.time(first)
        ]
        for station, quantity, times, values in found
    )
    paths = {quantity: [str(place)] for place, quantity in enumerate(rows["quantity"].unique())}
    source = Source(
        name="replay",
        station=["station"],
        time=["time"],
        values={name: ["values", *path] for name, path in paths.items()},
    )
    arrivals = dict(iter(rows.groupby((rows["time"] - store.phase) // store.step + 1)))
    inbox, worker = Inbox(store), Worker(store, -np.inf)
    for slot in range(first, last + 1):
        now = store.time(slot)
        if slot in arrivals:
            documents = (
                {"station": row.station, "time": row.time, "values": {paths[row.quantity][0]: row.value}}
                for row in arrivals[slot].itertuples()
            )
            inbox.take([Message(source, "", json.dumps(document).encode(), now) for document in documents])
        while worker.step(now):
            pass
        progress(slot - first, last - first)
    store.set_fact("alive", now)
    return now
