"""A backtest's scores."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from casecast.arrays import present_mean, ratio
from casecast.forecast import scores
from casecast.forecast.answers.cautions import SIMPLE_FORECAST
from casecast.forecast.answers.limits import Limit, warning_scores
from casecast.forecast.answers.result import QUANTILE_COLUMNS
from casecast.forecast.task import Task
from casecast.notes import Note, counted, figure
from casecast.output import PathLike
from casecast.tables.readings import Readings
from casecast.tables.writing import as_records

OURS = "casecast"
OPTIMISTIC, ORIGINS_SKIPPED = "optimistic", "origins_skipped"
_KEYS = ["series", "target"]


@dataclass(frozen=True)
class Backtest:
    """Relative errors are over each series' mean size, and series count equally."""

    frame: pd.DataFrame  # every forecast step, with `actual` and each rival's forecast
    periods: pd.DataFrame  # totals and peaks of the days that have all their readings
    precedents: pd.DataFrame  # how far what followed each precedent lay from the truth
    rivals: dict[str, str]
    readings: Readings
    task: Task
    notes: list[Note]
    limit: Limit | None
    warn_at: float
    chances: pd.DataFrame  # of passing the limit in each of its periods, and whether it was `passed`

    @cached_property
    def warnings(self) -> dict[str, float]:
        """Hits, misses, false alarms and the Brier score; empty without a limit."""
        chance, passed = self.chances[["chance", "passed"]].to_numpy(float).T
        return warning_scores(chance, passed, self.warn_at) if self.limit else {}

    @cached_property
    def by_series(self) -> pd.DataFrame:
        def row(rows: pd.DataFrame) -> dict[str, float]:
            actual = rows["actual"].to_numpy()
            loss = scores.quantile_loss(actual, rows[QUANTILE_COLUMNS[1:-1]].to_numpy())
            return _errors(rows, "forecast") | {"quantile_loss": loss, "coverage80": _coverage(rows)}

        return _each(self.frame, _KEYS, row)

    @cached_property
    def summary(self) -> dict[str, float]:
        means = self.by_series[["quantile_loss", "relative_error", "mae"]].mean().to_dict()
        return {"origins": self.frame["origin"].nunique(), **means, "coverage80": _coverage(self.frame)}

    @cached_property
    def scores(self) -> pd.DataFrame:
        """casecast and each rival. `casecast_ratio` is our error over theirs, on the rows that both have."""
        table = []
        for name, kind in {OURS: OURS, **self.rivals}.items():
            column = "forecast" if name == OURS else name
            rows = self.frame.dropna(subset=["actual", column])
            if len(rows):
                theirs, ours = (
                    _each(rows, _KEYS, partial(_errors, column=each)) for each in (column, "forecast")
                )
                means = theirs[["mae", "relative_error", "peak_error"]].mean().to_dict()
                errors = ours["relative_error"].mean(), means["relative_error"]
                quotient = (
                    1
                    if np.allclose(*errors, rtol=1e-6, atol=1e-7, equal_nan=True)
                    else ratio(*errors, np.inf)
                )
                table.append(
                    {
                        "contender": name,
                        "kind": kind,
                        "steps": len(rows),
                        **means,
                        "casecast_ratio": float(quotient),
                    }
                )
        return pd.DataFrame(table)

    @cached_property
    def by_lead(self) -> pd.DataFrame:
        """The mean absolute error of casecast and of each rival, and the 80% band's coverage."""
        frame = self.frame.dropna(subset=["actual"])
        errors = (
            frame[["forecast", *self.rivals]]
            .sub(frame["actual"], axis=0)
            .abs()
            .rename(columns={"forecast": OURS})
        )
        errors["coverage80"] = frame["actual"].between(frame["q10"], frame["q90"])
        return errors.groupby([frame["target"], frame["lead"]], sort=False).mean().sort_index().reset_index()

    @cached_property
    def peaks(self) -> pd.DataFrame:
        """For each target: errors and 80% coverage of the days' totals and peaks, and of the peaks' times."""

        def row(rows: pd.DataFrame) -> dict[str, float]:
            found: dict[str, float] = {"periods": len(rows)}
            for of in "total", "peak":
                actual = rows[f"actual_{of}"].to_numpy()
                found[f"{of}_mae"] = scores.mean_error(actual, rows[of].to_numpy())
                found[f"{of}_coverage80"] = scores.coverage(
                    actual, rows[f"{of}_q10"].to_numpy(), rows[f"{of}_q90"].to_numpy()
                )
            hours = (rows["peak_time"] - rows["actual_peak_time"]).abs() / pd.Timedelta(hours=1)
            return found | {"peak_time_mae_hours": hours.mean(), "peak_time_exact": (hours == 0).mean()}

        return _each(self.periods, ["target"], row) if len(self.periods) else pd.DataFrame()

    @cached_property
    def intervals(self) -> pd.DataFrame:
        """For a range: the errors of its centre (MSEP), its radius (MSEL) and both (MSEI)."""
        if self.task.low_high is None:
            return pd.DataFrame()
        whole = {name: kind for name, kind in self.rivals.items() if self.frame[name].notna().all()}
        members = [name for name, kind in whole.items() if kind == "member"]
        frame = self.frame.assign(**{"mean of members": self.frame[members].mean(axis=1)})
        ends = frame.rename(columns={"forecast": OURS}).pivot(
            index=["series", "origin", "time"], columns="target"
        )
        names = [
            OURS,
            *["mean of members"] * bool(members),
            *(name for name, kind in whole.items() if kind != "yours"),
        ]
        pairs = np.stack(
            [ends[name].reindex(columns=self.task.low_high).to_numpy(float) for name in ["actual", *names]]
        )
        actual, *forecasts = pairs[:, ~np.isnan(pairs).any(axis=(0, 2))]
        rows = zip(names, forecasts, strict=True) if len(actual) else []
        return pd.DataFrame(
            {"contender": name, **scores.error_scores(actual, forecast)} for name, forecast in rows
        )

    @cached_property
    def worst(self) -> pd.DataFrame:
        """The ten forecasts with the largest error for their series' size."""
        frame = self.frame.dropna(subset=["actual"])
        size = frame["actual"].abs().groupby([frame[key] for key in _KEYS]).transform("mean")
        error = (frame["forecast"] - frame["actual"]).abs()
        days = frame[[*_KEYS, "origin", "actual", "forecast"]].assign(mae=error, relative_error=error / size)
        means = days.groupby([*_KEYS, "origin"], as_index=False).mean()
        return means.sort_values("relative_error", ascending=False, kind="stable", ignore_index=True).head(10)

    @cached_property
    def verdict(self) -> list[str]:
        """The result in sentences, losses first."""
        rivals = self.scores[self.scores["kind"] != OURS].sort_values("casecast_ratio", ascending=False)
        sentences = [
            scores.compared(OURS, self._rival_name(row.contender, row.steps), min(row.casecast_ratio, 1e9), 1)
            for row in rivals.itertuples()
            if row.kind != "member" or row.casecast_ratio > 1
        ]
        sentences += [
            f"There are no values of {name} to compare."
            for name in self.rivals
            if name not in set(rivals["contender"])
        ]
        if self.limit and self.chances.empty:
            sentences.append(f"No period of {self.limit} lay mostly in a horizon; give a longer --horizon.")
        elif warned := self.warnings:
            sentences.append(
                f"Warning of {self.limit} at a chance of {self.warn_at:.0%}, "
                f"in {warned['periods']:,} periods: hits {warned['hits']:,}, misses {warned['misses']:,}, "
                f"false alarms {warned['false_alarms']:,}. The Brier score is {figure(warned['brier'])}, "
                f"against {figure(warned['brier_of_base_rate'])} for the base rate."
            )
        return [*sentences, f"The 80% bands held {self.summary['coverage80']:.0%} of the readings."]

    def _rival_name(self, name: str, steps: int) -> str:
        named = f"its own member {name}" if self.rivals[name] == "member" else name
        is_whole = steps == self.frame["actual"].count()
        return named if is_whole else f"{named}, on the {counted(steps, 'step')} that both have"

    @property
    def is_partial(self) -> bool:
        """Whether some forecasts could not be made, or fell back on the simple one."""
        return any(note.code in (ORIGINS_SKIPPED, SIMPLE_FORECAST) for note in self.notes)

    def to_json(self) -> str:
        tables = {
            name: as_records(getattr(self, name))
            for name in ("scores", "by_series", "by_lead", "peaks", "intervals", "worst")
        }
        if self.limit:
            tables["warnings"] = as_records(pd.DataFrame([self.warnings]))[0]
        notes = [asdict(note) for note in self.notes]
        return json.dumps(
            as_records(pd.DataFrame([self.summary]))[0] | {"verdict": self.verdict, **tables, "notes": notes},
            indent=2,
        )

    def report(self, path: PathLike) -> None:
        """Write one HTML file that needs no network."""
        from casecast.report import write_backtest

        write_backtest(self, path)


def _each(
    frame: pd.DataFrame, keys: list[str], row: Callable[[pd.DataFrame], dict[str, float]]
) -> pd.DataFrame:
    return pd.DataFrame(
        dict(zip(keys, values, strict=True)) | row(rows) for values, rows in frame.groupby(keys, sort=False)
    )


def _errors(rows: pd.DataFrame, column: str) -> dict[str, float]:
    actual = rows["actual"].to_numpy()
    error = scores.mean_error(actual, rows[column].to_numpy())
    highest = rows.dropna(subset=["actual"]).groupby("origin")[["actual", column]].max().to_numpy()
    peak_error = float(present_mean(np.abs(highest[:, 0] - highest[:, 1])))
    return {
        "mae": error,
        "relative_error": float(ratio(error, scores.mean_size(actual))),
        "peak_error": peak_error,
    }


def _coverage(rows: pd.DataFrame) -> float:
    return scores.coverage(*(rows[name].to_numpy() for name in ("actual", "q10", "q90")))
