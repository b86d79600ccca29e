"""Reading simulated CSV files, beside pandas.read_csv with date parsing."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import arguments, in_new_process, run_steps

DIALECTS = {"clean": {}, "German": {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M"}}


def best_of_three(setup, work):
    return min(in_new_process(setup, work) for _ in range(3))


def reading(options):
    """Seconds, and MB beyond the imported libraries. pandas is told the dialect."""
    for dialect, settings in DIALECTS.items():
        for rows in 500_000, 5_000_000:
            values = np.random.default_rng(0).normal(100, 20, (rows, 2)).round(2)
            table = pd.DataFrame(
                values, pd.date_range("2015", periods=rows, freq="min", name="time"), ["load", "temp"]
            )
            with tempfile.TemporaryDirectory() as folder:
                path = str(Path(folder) / "meter.csv")
                table.to_csv(path, **settings)
                ours = best_of_three(
                    "from casecast import read_series", f"read_series({path!r}, 'load').frame"
                )
                theirs = best_of_three(
                    "import pandas", f"pandas.read_csv({path!r}, parse_dates=['time'], **{settings})"
                )
            yield {
                "file": dialect,
                "rows": rows,
                "casecast s": ours[0],
                "pandas s": theirs[0],
                "ratio": ours[0] / theirs[0],
                "casecast MB": ours[2] - ours[1],
                "pandas MB": theirs[2] - theirs[1],
            }


if __name__ == "__main__":
    run_steps([reading], arguments(__doc__, needs_data=False))
