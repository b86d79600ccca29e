"""When a warning opens, goes on and ends."""

import numpy as np

from casecast.arrays import Floats, present_mean
from casecast.monitor.alerts import WARNING, Alerts, Subject
from casecast.monitor.config import Watch
from casecast.monitor.forecasting import Series
from casecast.monitor.store import Store
from casecast.monitor.stuck import is_dust
from casecast.notes import figure
from casecast.tables.spans import HOUR

_HUMID = 75
_LATEST_UPLOAD = 36 * HOUR  # after a reading was taken, as from a logger that sends once a day
_CALM = 0.5  # of the warning's chance; between the two, an episode neither opens nor ends


class Episodes:
    def __init__(self, store: Store) -> None:
        self.store, self.alerts = store, Alerts(store)

    def judge(
        self, series: Series, watch: Watch, means: Floats, now: float, may_end: bool, is_faulty: bool
    ) -> float | None:
        """Returns the chance of passing the limit. `means` are the sound ones, up to now."""
        limit, who = watch.limit, f"{series['station']}: {series['quantity']}"
        subject = Subject(series["station"], series["quantity"], WARNING, limit.name)
        if passed := self._measured(series, subject, watch, means, now):
            message = (
                f"{who} has averaged {figure(passed[1])} from {self._when(passed[0])}; the limit is {limit}."
            )
            self.alerts.open(subject, message + self._humidity(series, now), now)
            return 1.0
        if is_faulty:
            self.alerts.hold(subject)
            return None
        start, chance = self._forecast(series, watch, now)
        lately = float(limit.passed(means[-limit.steps(self.store.config.grid.step) :]))
        if chance >= watch.warn_at:
            message = f"{who} has a {chance:.0%} chance of {limit} from {self._when(start)}."
            self.alerts.open(subject, message + self._humidity(series, now), now)
        elif (lately if np.isnan(chance) else chance) < _CALM * watch.warn_at:
            message = f"{who} is no longer likely to give {limit}."
            self.alerts.close(subject, message, now, watch.clear_after if may_end else np.inf)
        else:
            self.alerts.hold(subject)
        return None if np.isnan(chance) else chance

    def _forecast(self, series: Series, watch: Watch, now: float) -> tuple[int, float]:
        """The likeliest period to pass, of those that the latest forecast has still to come."""
        query = (
            "SELECT start, chance FROM chances WHERE series = ?1 AND rule = ?2 AND stop > ?3 "
            "AND origin = (SELECT max(origin) FROM chances WHERE series = ?1 AND rule = ?2) "
            "ORDER BY chance DESC, start LIMIT 1"
        )
        found = self.store.rows(query, series["id"], watch.limit.name, self.store.slot(now))
        return (found[0]["start"], found[0]["chance"]) if found else (0, np.nan)

    def _measured(
        self, series: Series, subject: Subject, watch: Watch, means: Floats, now: float
    ) -> tuple[int, float] | None:
        """The start and mean of a period that is passing the limit, or lately passed it unnoticed."""
        store, limit, grid = self.store, watch.limit, self.store.config.grid
        stop, steps, recent = store.slot(now), limit.steps(grid.step), now - watch.clear_after
        query = (
            "SELECT max(coalesce(closed, "
            "?)) AS until FROM alerts WHERE station = ? AND quantity = ? AND kind = ? AND rule = ?"
        )
        told_until = max(store.rows(query, now, *subject)[0]["until"] or 0, min(recent, now - _LATEST_UPLOAD))
        first = min(store.slot(told_until), stop - 1)
        if not (means[max(first - stop - 2 * steps, -len(means)) :] >= limit.value).any():
            return None
        if limit.period == "day":
            periods = limit.periods(grid, first, stop + steps)
        else:
            periods = [(end - steps, end) for end in range(first + 1, stop + 1)]
        for start, end in reversed(periods):
            if stop - len(means) <= start < stop:
                values = np.append(means[start - stop :], np.full(max(end - stop, 0), np.nan))[: end - start]
                if end > stop:  # a day under way has passed only if it would whatever its other hours bring
                    passed = limit.value > 0 and limit.passed(np.nan_to_num(values)) > 0
                else:
                    passed = limit.passed(values) > 0
                if passed and (end > store.slot(recent) or self._arrived_since(series, start, end, recent)):
                    return start, float(present_mean(values))
        return None

    def _arrived_since(self, series: Series, start: int, stop: int, since: float) -> bool:
        query = "SELECT 1 FROM readings WHERE time >= ? AND time < ? AND series = ? AND arrived > ? LIMIT 1"
        return bool(
            self.store.rows(query, self.store.time(start), self.store.time(stop), series["id"], since)
        )

    def _humidity(self, series: Series, now: float) -> str:
        query = "SELECT last_value FROM series WHERE station = ? AND quantity = 'humidity' AND last_time > ?"
        found = self.store.rows(query, series["station"], now - 3 * HOUR)
        if not (is_dust(series["quantity"]) and found and found[0]["last_value"] >= _HUMID):
            return ""
        return (
            f" The humidity is {found[0]['last_value']:.0f}%, which may inflate an optical sensor's readings."
        )

    def _when(self, slot: int) -> str:
        return self.store.config.grid.label(slot)
