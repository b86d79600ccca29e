"""Longer steps and horizons beside Chronos-2, without and with future weather. It needs the chronos extra."""

import numpy as np
import pandas as pd
from chronos import Chronos2Pipeline

from benchmarks.common import arguments, run_steps
from benchmarks.forecasting import TASKS, mean_loss, rows_of, walked
from casecast import Forecaster
from casecast.forecast.answers.result import QUANTILE_COLUMNS
from casecast.forecast.opinions.chronos import PUBLISHED

# The task whose series are averaged, the step, the horizon, and the rows before each origin.
CASES = {
    "buildings, hours, 7 days": ("cambridge", "h", 168, range(24 * 365, 24 * 720, 24 * 61)),
    "buildings, hours, 30 days": ("cambridge", "h", 720, range(24 * 380, 24 * 700, 24 * 81)),
    "buildings, 3 hours": ("cambridge", "3h", 8, range(8 * 365, 8 * 720, 8 * 30)),
    "buildings, days, from 2 weeks": ("cambridge", "D", 7, range(14, 42, 3)),
    "buildings, days": ("cambridge", "D", 7, range(365, 720, 15)),
    "buildings, 60 days": ("cambridge", "D", 60, range(365, 670, 25)),
    "buildings, weeks": ("cambridge", "7D", 4, range(12, 100, 5)),
    "buildings, months": ("cambridge", "MS", 3, range(9, 22, 2)),
    "New England, days": ("new_england", "D", 7, range(731, 1090, 10)),
    "New England, 90 days": ("new_england", "D", 90, range(731, 1006, 25)),
    "New England, weeks": ("new_england", "7D", 13, range(105, 143, 2)),
    "New England, months": ("new_england", "MS", 3, range(24, 34)),
    "Melbourne, months": ("melbourne", "MS", 6, range(96, 115)),
    "Melbourne, a year of days": ("melbourne", "D", 365, range(2922, 3287, 45)),
    "PM2.5, days": ("beijing_stations", "D", 3, range(1096, 1458, 9)),
}
# These are also given the task's first known column, a temperature.
WITH_WEATHER = {
    name: CASES[name]
    for name in CASES
    if name.split(", ")[1] in ("days", "weeks", "months") and CASES[name][0] in ("cambridge", "new_england")
} | {
    "Victoria, days": ("victoria", "D", 7, range(731, 1085, 10)),
    "Victoria, weeks": ("victoria", "7D", 4, range(105, 152, 2)),
}


def averaged(options, name, step, known):
    table, settings = rows_of(options, name), TASKS[name][1]
    table, target = table.assign(series=table.get("series", name)), np.ravel(settings["target"])[-1].item()
    means = table.set_index("time").groupby("series")[[target, *known]].resample(step).mean()
    return means.reset_index(), target, settings.get("country")


def peer_rows(pipeline, table, target, known, steps, lengths):
    def asked(rows, length):
        past, future = rows[:length][-4096:], rows[length:][:steps]
        covariates = {
            f"{when}_covariates": {name: np.array(part[name]) for name in known}
            for when, part in (("past", past), ("future", future))
        }
        return {"target": np.array(past[target])} | (covariates if known else {})

    for name, rows in table.groupby("series"):
        values = np.array(rows[target])
        quantiles, _ = pipeline.predict_quantiles([asked(rows, each) for each in lengths], steps)
        yield pd.DataFrame(np.vstack([each[0] for each in quantiles]), columns=QUANTILE_COLUMNS[1:-1]).assign(
            series=name, target=target, actual=np.concatenate([values[each:][:steps] for each in lengths])
        )


def compared(options, cases, knows_weather):
    pipeline = Chronos2Pipeline.from_pretrained(PUBLISHED)
    for case, (name, step, steps, lengths) in cases.items():
        known = TASKS[name][1]["known"][:1] if knows_weather else []
        table, target, country = averaged(options, name, step, known)
        model = Forecaster(target, steps, known=known, country=country)
        ours, _ = walked(table, model, table["time"].unique()[list(lengths)])
        theirs, figures = pd.concat(peer_rows(pipeline, table, target, known, steps, lengths)), {"case": case}
        for contender, rows in ("casecast", ours), ("Chronos-2", theirs):
            rows = rows.dropna(subset="actual")
            figures[contender] = mean_loss(rows)
            figures[f"{contender} held"] = rows["actual"].between(rows["q10"], rows["q90"]).mean()
        yield figures


def without_weather(options):
    """Quantile loss, and what the 80% bands held."""
    return compared(options, CASES, knows_weather=False)


def with_weather(options):
    """The same, where both know the observed temperature."""
    return compared(options, WITH_WEATHER, knows_weather=True)


if __name__ == "__main__":
    run_steps([without_weather, with_weather], arguments(__doc__))
