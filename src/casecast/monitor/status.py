"""What the monitor knows now, as data and as a page."""

import json
import math
from typing import Any

from casecast.monitor.alerts import Alerts
from casecast.monitor.config import Config
from casecast.monitor.indices import INDICES
from casecast.monitor.store import Store
from casecast.report.page import templates

_STALE_AFTER, _LISTED = 30, 300
_WIDTH, _HEIGHT, _MARGIN = 600, 360, 50


def problems(store: Store, now: float) -> list[str]:
    """What keeps the monitor itself from doing its job."""
    found = [
        row["message"]
        for row in store.rows(
            "SELECT message FROM alerts WHERE station = '' AND rule != 'session' AND closed IS NULL"
        )
    ]
    if now - (store.fact("alive") or 0) > _STALE_AFTER:
        found.append("Nothing is being written to the database; the disk may be full.")
    if now - (store.fact("checked") or 0) > 2 * store.config.check_every + 10 * _STALE_AFTER:
        found.append("The checks are not running.")
    if store.rows("SELECT 1 FROM outbox WHERE attempts >= 5 LIMIT 1"):
        found.append("The webhook is not taking alerts.")
    return found


def alert_rows(store: Store, only_open: bool, most: int) -> list[dict[str, Any]]:
    query = (
        "SELECT kind, station, quantity, rule, message, opened, closed FROM alerts WHERE closed IS NULL OR "
        "NOT ? ORDER BY id DESC LIMIT ?"
    )
    stamp = Alerts(store).stamp
    return [
        row | {"opened": stamp(row["opened"]), "closed": row["closed"] and stamp(row["closed"])}
        for row in store.rows(query, only_open, most)
    ]


def status(store: Store, now: float) -> dict[str, Any]:
    stamp, series = Alerts(store).stamp, []
    for row in store.rows(
        "SELECT * FROM series JOIN summaries ON series = id WHERE state IS NOT NULL ORDER BY station, "
        "quantity"
    ):
        forecasting = json.loads(row["forecasting"] or "{}")
        series.append(
            {name: row[name] for name in ("station", "quantity", "last_value", "readings", "missing_codes")}
            | {"last_time": row["last_time"] and stamp(row["last_time"]), "chances": {}}
            | json.loads(row["state"])
            | {"note": forecasting.get("note", ""), "accuracy": forecasting.get("accuracy")}
        )
    return {
        "time": stamp(now),
        "problems": problems(store, now),
        "alerts": alert_rows(store, True, 100_000),
        "set_aside": store.rows("SELECT count(*) AS count FROM set_aside")[0]["count"],
        "series": series,
    }


def page(store: Store, now: float, refresh: int | None) -> str:
    state, index = status(store, now), INDICES[store.config.index]
    alerted = {alert["station"] for alert in state["alerts"]}
    return (
        templates("casecast.monitor")
        .get_template("monitor.html")
        .render(
            state,
            refresh=refresh,
            index=index,
            legend=zip(index.names, index.colours, strict=True),
            listed=sorted(state["series"], key=lambda each: each["station"] not in alerted)[:_LISTED],
            ended=[alert for alert in alert_rows(store, False, 40) if alert["closed"]][:10],
            dots=_dots(store.config, state["series"]),
            size=(_WIDTH, _HEIGHT),
        )
    )


def _dots(config: Config, series: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """North is up, and a kilometre is as long either way."""
    if not (stations := config.stations):
        return []
    bands = {
        each["station"]: hour["band"]
        for each in series
        for hour in each["hours"]
        if hour["measured"] and hour["band"]
    }
    squeeze = math.cos(math.radians(sum(each.latitude for each in stations.values()) / len(stations)))
    xs, ys = (
        [each.longitude * squeeze for each in stations.values()],
        [each.latitude for each in stations.values()],
    )
    scale = min(
        (side - 2 * _MARGIN) / max(max(values) - min(values), 1e-6)
        for side, values in ((_WIDTH, xs), (_HEIGHT, ys))
    )
    return [
        {
            "station": name,
            "x": round(_WIDTH / 2 + scale * (x - (min(xs) + max(xs)) / 2)),
            "y": round(_HEIGHT / 2 - scale * (y - (min(ys) + max(ys)) / 2)),
            "band": bands.get(name),
        }
        for name, x, y in zip(stations, xs, ys, strict=True)
    ]
