"""Scheduled forecasts of each series, kept as issued and scored against what then came."""

import json
from typing import Any

import numpy as np

from casecast.arrays import Floats
from casecast.errors import CasecastError
from casecast.forecast import scores
from casecast.forecast.answers.limits import Risk, chances, warning_scores
from casecast.forecast.ensemble.calibration import MEDIAN
from casecast.forecast.forecaster import Forecaster
from casecast.forecast.horizon import Horizon
from casecast.forecast.intake.marks import is_mark
from casecast.forecast.issuing.outlook import HIGH, LOW
from casecast.monitor.histories import known_values
from casecast.monitor.store import Store
from casecast.monitor.stuck import without_stuck
from casecast.tables.options import ReadingOptions
from casecast.tables.readings import ONLY_SERIES, Readings, Track
from casecast.tables.spans import DAY

Series = dict[str, Any]  # a row of the table
_KEPT_MODELS = 20  # more would fill memory; the others are fitted afresh each round
_REREAD, _RETRY_AFTER = 30 * DAY, 900  # a kept model holds what is older
_FEWEST_KNOWN = 50  # past values, from which their effect can begin to be learned
_MOST_HISTORY, _MOST_PAST_COLUMNS, _SCORED = 3 * 365 * DAY, 12, 30 * DAY


class Forecasts:
    def __init__(self, store: Store) -> None:
        self.store, self.config = store, store.config
        self.horizon = Horizon.of(self.config.forecast.horizon, 0, self.config.grid.step)
        self.models: dict[int, Forecaster] = {}

    def origin(self, now: float) -> int:
        """The latest scheduled slot. The schedule follows the local clock, as the models do."""
        slots = self.store.slot(now) - np.arange(2 * DAY // self.store.step)
        return int(slots[(self.config.grid.wall(slots) % self.config.forecast.every).argmin()])

    def due(self, now: float) -> list[Series]:
        query = (
            "SELECT series.*, forecasting IS NULL AS is_new FROM series LEFT JOIN "
            "summaries ON series = id WHERE is_new OR json_extract(forecasting, "
            "'$.origin') != ? OR json_extract(forecasting, '$.retry') <= ?"
        )
        found = self.store.rows(query, self.origin(now), now)
        return [each for each in found if each["quantity"] in self.config.watched]

    def issue(self, series: Series, now: float) -> None:
        origin, retry = self.origin(now), None
        if series["is_new"]:  # or has had a history imported
            self.models.pop(series["id"], None)
        try:
            note = self._forecast(series, origin, now)
        except CasecastError as error:
            note, retry = f"No forecast. {str(error).partition(';')[0].rstrip('.')}.", now + _RETRY_AFTER
        self.summarise(series, origin, note, now, retry)

    def summarise(
        self, series: Series, origin: int, note: str, now: float, retry: float | None = None
    ) -> None:
        summary = json.dumps(
            {"origin": origin, "note": note, "retry": retry, "accuracy": self._accuracy(series, now)}
        )
        query = (
            "INSERT INTO summaries (series, forecasting) VALUES (?, ?) ON CONFLICT DO UPDATE SET "
            "forecasting = excluded.forecasting"
        )
        self.store.db.execute(query, [series["id"], summary])

    def _gathered(self, series: Series, origin: int, seconds: int, now: float) -> tuple[Readings, Readings]:
        """The station's history for so long before the origin, and the known values from there on."""
        store, target, stop = self.store, series["quantity"], origin + self.horizon.steps + self.horizon.cycle
        query = "SELECT min(slot) AS slot FROM means WHERE series = ? AND slot >= ?"
        start = min(
            store.rows(query, series["id"], origin - seconds // store.step)[0]["slot"] or origin, origin - 1
        )
        others = store.rows(
            "SELECT id, quantity FROM series WHERE station = ? ORDER BY id", series["station"]
        )
        columns = {each["quantity"]: store.means(each["id"], start, origin) for each in others}
        columns[target] = without_stuck(columns[target], self.config.grid.step, target)
        if np.isnan(columns[target][-max(2 * self.config.silent_after // store.step, 1) :]).all():
            raise CasecastError("There are no usable readings from the last hours.")
        ahead = {}
        for name in self.config.forecast.known:
            posted = known_values(store, series["station"], name, start, stop, now)
            before, after = np.split(posted, [origin - start])
            columns[name] = np.where(np.isnan(before), columns.get(name, np.nan), before)
            has_history = np.isfinite(columns[name]).sum() >= _FEWEST_KNOWN
            is_diary = is_mark(columns[name], False, self.horizon.cycle)  # which is blank on a quiet day
            if is_diary or (has_history and np.isfinite(after[: self.horizon.cycle]).any()):
                ahead[name] = after
        recent = [
            name for name, values in columns.items() if np.isfinite(values[-self.horizon.cycle :]).any()
        ]
        past = [name for name in recent if name not in (target, *ahead)][:_MOST_PAST_COLUMNS]
        used = {name: columns[name] for name in (target, *ahead, *past)}
        return self._readings(target, start, used, origin), self._readings(target, origin, ahead, stop)

    def _forecast(self, series: Series, origin: int, now: float) -> str:
        store, target, settings = self.store, series["quantity"], self.config.forecast
        history, future = self._gathered(series, origin, _REREAD, now)
        model = self.models.get(series["id"])
        if model and (model.known, model.task.columns) == (future.columns, history.columns):
            model.update(history)
        else:
            history, future = self._gathered(series, origin, _MOST_HISTORY, now)
            model = Forecaster(target, settings.horizon, known=future.columns, country=settings.country).fit(
                history
            )
        if series["id"] in self.models or len(self.models) < _KEPT_MODELS:
            self.models[series["id"]] = model
        result = model.predict(history, future)
        outlook = result.outlooks[0]
        steps = zip(
            outlook.positions.tolist(),
            outlook.quantiles[:, [LOW, MEDIAN, HIGH]].tolist(),
            outlook.naive.tolist(),
            strict=True,
        )
        risks = [
            (series["id"], watch.limit.name, origin, *period)
            for watch in self.config.watches_of(series["station"], target)
            for period in chances(outlook, watch.limit)
        ]
        with store.writing() as db:
            rows = [(series["id"], origin, slot, now, *band, naive) for slot, band, naive in steps]
            db.executemany("INSERT OR IGNORE INTO forecasts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
            db.executemany("INSERT OR IGNORE INTO chances VALUES (?, ?, ?, ?, ?, ?)", risks)
        lacking = [
            f"Made without {name}, which lacks future values or a history."
            for name in self.config.forecast.known
            if name not in future.columns
        ]
        return " ".join([*lacking, *(note.message for note in result.cautions if note.code != "stale_data")])

    def _readings(self, target: str, start: int, columns: dict[str, Floats], stop: int) -> Readings:
        options = ReadingOptions(timezone=self.config.timezone, counter=False)
        track = Track(start, stop, columns, blanks_erase=True)  # a sensor is found stuck only later
        return Readings(self.config.grid, {ONLY_SERIES: track}, [target], {}, options)

    def _accuracy(self, series: Series, now: float) -> dict[str, Any] | None:
        """Over the last 30 days, on steps that had not ended when their forecast was issued."""
        store, stop = self.store, self.store.slot(now)
        start = stop - _SCORED // store.step
        earliest = start - self.horizon.cycle - 1
        truth = without_stuck(
            store.means(series["id"], earliest, stop), self.config.grid.step, series["quantity"]
        )
        query = (
            "SELECT slot, q10, forecast, q90, naive FROM forecasts WHERE series = ? AND origin >= ? AND "
            "slot < ? AND (slot + 1) * ? + ? > issued"
        )
        rows = np.array(
            store.db.execute(query, [series["id"], start, stop, store.step, store.phase]).fetchall(), float
        ).reshape(-1, 5)
        actual, (low, median, high, naive) = truth[rows[:, 0].astype(int) - earliest], rows[:, 1:].T
        if np.isnan(actual).all():
            return None
        warnings = {}
        for watch in self.config.watches_of(series["station"], series["quantity"]):
            query = (
                "SELECT origin, start, stop, chance FROM chances "
                "WHERE series = ? AND rule = ? AND origin >= ? AND stop <= ?"
            )
            issued = store.db.execute(query, [series["id"], watch.limit.name, start, stop])
            risks = [risk for origin, *row in issued if (risk := Risk(*row)).lies_ahead(origin)]
            passed = np.array(
                [watch.limit.passed(truth[risk.start - earliest : risk.stop - earliest]) for risk in risks]
            )
            if np.isfinite(passed).any():
                warnings[watch.limit.name] = warning_scores(
                    np.array([risk.chance for risk in risks]), passed, watch.warn_at
                )
        return {
            "steps": int(np.isfinite(actual).sum()),
            "mean_error": scores.mean_error(actual, median),
            "naive_error": scores.mean_error(actual, naive),
            "coverage80": scores.coverage(actual, low, high),
            "warnings": warnings,
        }
