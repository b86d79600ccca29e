"""A backtest's forecasts, each set beside what happened."""

from typing import Any

import numpy as np
import pandas as pd

from casecast.arrays import last_present, present_mean
from casecast.forecast.answers.limits import Limit, chances
from casecast.forecast.answers.periods import periods, summary
from casecast.forecast.answers.precedents import precedents_of
from casecast.forecast.answers.result import QUANTILE_COLUMNS, Forecast
from casecast.forecast.ensemble.calibration import MEDIAN
from casecast.forecast.ensemble.walk import NAIVE, PERSISTENCE
from casecast.forecast.issuing.outlook import Outlook
from casecast.tables.readings import Readings


class Trials:
    def __init__(self, readings: Readings, compared: list[str], limit: Limit | None) -> None:
        self._readings, self._compared, self._limit = readings, compared, limit
        self._chances: list[dict[str, Any]] = []
        self._steps: list[pd.DataFrame] = []
        self._periods: list[dict[str, Any]] = []
        self._precedents: list[dict[str, Any]] = []
        self.rivals: dict[str, str] = {}  # each rival's column, and what kind of rival it is
        self.series: set[str] = set()  # those with a reading to score

    def add(self, forecast: Forecast) -> None:
        for outlook in forecast.outlooks:
            label = {
                "series": forecast.name_of(outlook),
                "target": outlook.target,
                "origin": outlook.task.grid.time(outlook.origin),
            }
            actual = self._column(outlook, outlook.target)
            if np.isnan(actual).all():
                continue
            self.series.add(outlook.series)
            rivals = self._rivals(outlook)
            columns = {
                "lead": outlook.leads + 1,
                "time": outlook.task.grid.times(outlook.positions),
                "actual": actual,
                "forecast": outlook.quantiles[:, MEDIAN],
                **dict(zip(QUANTILE_COLUMNS, outlook.quantiles.T, strict=True)),
            }
            self._steps.append(pd.DataFrame(label | columns | rivals))
            for period in periods(outlook):
                if not np.isnan(actual[period]).any():
                    peak_time = outlook.task.grid.time(outlook.positions[period][actual[period].argmax()])
                    happened = {
                        "actual_total": actual[period].sum(),
                        "actual_peak": actual[period].max(),
                        "actual_peak_time": peak_time,
                    }
                    self._periods.append(label | summary(outlook, period) | happened)
            if self._limit:
                self._chances += [label | row for row in self._outcomes(outlook, self._limit)]
            for case in precedents_of(outlook):
                error = float(present_mean(np.abs(case.followed - actual)))
                self._precedents.append(
                    label
                    | {
                        "precedent": outlook.task.grid.time(case.origin),
                        "similarity": case.similarity,
                        "error": error,
                    }
                )

    def steps(self) -> pd.DataFrame:
        return pd.concat(self._steps, ignore_index=True)

    def periods(self) -> pd.DataFrame:
        return pd.DataFrame(self._periods)

    def precedents(self) -> pd.DataFrame:
        return pd.DataFrame(self._precedents)

    def chances(self) -> pd.DataFrame:
        return pd.DataFrame(
            self._chances, columns=["series", "target", "origin", "time", "end", "chance", "passed"]
        )

    def _outcomes(self, outlook: Outlook, limit: Limit) -> list[dict[str, Any]]:
        track, grid = self._readings.tracks[outlook.series], outlook.task.grid
        return [
            {"time": grid.time(risk.start), "end": grid.time(risk.stop), "chance": risk.chance}
            | {"passed": float(limit.passed(track.window(outlook.target, risk.start, risk.stop)))}
            for risk in chances(outlook, limit)
            if risk.lies_ahead(outlook.origin)
        ]

    def _rivals(self, outlook: Outlook) -> dict[str, Any]:
        history = outlook.track.columns[outlook.target]
        targets = self._readings.targets
        yours = self._compared if len(targets) == 1 else self._compared[targets.index(outlook.target) :][:1]
        kinds: dict[str, dict[str, Any]] = {
            "baseline": {NAIVE: outlook.naive, PERSISTENCE: history[last_present(~np.isnan(history))[-1]]},
            "member": outlook.members,
            # The prefix keeps a column called "forecast" apart from ours.
            "yours": {f"your {name}": self._column(outlook, name) for name in yours},
        }
        self.rivals |= {name: kind for kind, rivals in kinds.items() for name in rivals}
        return {name: values for rivals in kinds.values() for name, values in rivals.items()}

    def _column(self, outlook: Outlook, name: str) -> np.ndarray:
        return outlook.following(self._readings.tracks[outlook.series], name, outlook.origin)
