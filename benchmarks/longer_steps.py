"""Longer steps and horizons beside Chronos-2, with no future weather. It needs the chronos extra."""

import numpy as np
import pandas as pd
from chronos import Chronos2Pipeline

from benchmarks.common import arguments, run_steps
from benchmarks.forecasting import TASKS, mean_loss, rows_of, walked
from casecast import Forecaster
from casecast.forecast.chronos import PUBLISHED
from casecast.forecast.result import QUANTILE_COLUMNS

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


def averaged(options, name, step):
    table, settings = rows_of(options, name), TASKS[name][1]
    table, target = table.assign(series=table.get("series", name)), np.ravel(settings["target"])[-1].item()
    means = table.set_index("time").groupby("series")[target].resample(step).mean()
    return means.reset_index(), target, settings.get("country")


def peer_rows(pipeline, table, target, steps, lengths):
    for name, rows in table.groupby("series"):
        values = np.array(rows[target])
        quantiles, _ = pipeline.predict_quantiles([values[:each][-4096:] for each in lengths], steps)
        yield pd.DataFrame(np.vstack([each[0] for each in quantiles]), columns=QUANTILE_COLUMNS[1:-1]).assign(
            series=name, target=target, actual=np.concatenate([values[each:][:steps] for each in lengths])
        )


def side_by_side(options):
    """Quantile loss, and what the 80% bands held."""
    pipeline = Chronos2Pipeline.from_pretrained(PUBLISHED)
    for case, (name, step, steps, lengths) in CASES.items():
        table, target, country = averaged(options, name, step)
        model = Forecaster(target, steps, country=country)
        ours, _ = walked(table, model, table["time"].unique()[list(lengths)])
        theirs, figures = pd.concat(peer_rows(pipeline, table, target, steps, lengths)), {"case": case}
        for contender, rows in ("casecast", ours), ("Chronos-2", theirs):
            rows = rows.dropna(subset="actual")
            figures[contender] = mean_loss(rows)
            figures[f"{contender} held"] = rows["actual"].between(rows["q10"], rows["q90"]).mean()
        yield figures


if __name__ == "__main__":
    run_steps([side_by_side], arguments(__doc__))
