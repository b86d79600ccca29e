"""Tables out: CSV that is safe to open in a spreadsheet, or Parquet."""

import io
import json
import re
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from casecast.arrays import Floats, Ints
from casecast.errors import CasecastError
from casecast.output import replacing
from casecast.tables.table import matches

_FORMULA = re.compile(r"\s*[=+\-@](?![\d.]+$)|[\t\r]")


def check_table_path(path: Path | None) -> None:
    if path and path.suffix.lower() in {".xlsx", ".xls", ".ods", ".json", ".html", ".gz", ".zip"}:
        raise CasecastError(
            f"Tables are written as CSV or Parquet, not {path.suffix}; end {path.name} in .csv or .parquet."
        )


def write_table(frame: pd.DataFrame, path: Path | None, digits: int = 7) -> None:
    """To standard output if there is no path."""
    if path is None:
        sys.stdout.write(as_csv(frame, digits))
        return
    with replacing(path) as file:
        if path.suffix.lower() == ".parquet":
            frame.to_parquet(file, index=False)
        else:
            file.write(as_csv(frame, digits).encode())


def as_csv(frame: pd.DataFrame, digits: int = 7, header: bool = True) -> str:
    table = pa.table(
        [_cells(column, digits) for _, column in frame.items()], [_inert(str(name)) for name in frame]
    )
    texts = [pa.array(table.column_names), *(each for each in table.columns if each.type == pa.string())]
    # Arrow quotes all text or none.
    quoting: Any = "needed" if any(matches(each, '[",\r\n]').any() for each in texts) else "none"
    options = arrow_csv.WriteOptions(include_header=header, quoting_style=quoting, quoting_header=quoting)
    arrow_csv.write_csv(table, written := io.BytesIO(), options)
    return written.getvalue().decode()


def as_records(frame: pd.DataFrame) -> Any:
    """Rows for JSON, with times in their own zone and null for what is missing."""
    times = {name: _iso(column).to_pylist() for name, column in frame.items() if column.dtype.kind == "M"}
    return json.loads(frame.assign(**times).to_json(orient="records", double_precision=12))


def _cells(column: pd.Series, digits: int) -> pa.Array:
    if column.dtype.kind == "M":
        return _iso(column)
    if column.dtype.kind == "f":
        return pa.array(_rounded(column.to_numpy(float, na_value=np.nan), digits), from_pandas=True)
    if column.dtype.kind in "iu":
        return pa.array(column)
    places, texts = pd.factorize(column.astype("string"))
    return _taken([_inert(text) for text in texts], places)


def _rounded(values: Floats, digits: int) -> Floats:
    """To significant digits. Only whole powers of ten are exact, so it never multiplies by a tenth."""
    sizes = np.log10(np.where(np.isfinite(values) & (values != 0), np.abs(values), 1))
    decimals = np.minimum(digits - 1 - np.floor(sizes), 308)
    up, down = 10 ** decimals.clip(min=0), 10 ** -decimals.clip(max=0)
    return np.asarray(np.rint(values * up / down) / up * down)


def _iso(column: pd.Series) -> pa.Array:
    """As `Timestamp.isoformat`, which is slow, and so writes only each distinct fraction and offset."""
    times = pd.DatetimeIndex(column)
    wall = times.tz_localize(None).floor("s")
    rests = (times.tz_convert(None) if times.tz else times) - wall
    endings = [each.isoformat()[19:] for each in times[~rests.duplicated()].dropna()]
    seconds = pc.utf8_replace_slice(pa.array(wall.as_unit("s")).cast(pa.string()), 10, 11, "T")
    return pc.binary_join_element_wise(seconds, _taken(endings, pd.factorize(rests)[0]), "")


def _taken(texts: list[str], places: Ints) -> pa.Array:
    return pa.array(texts, pa.string()).take(pa.array(places, mask=places < 0))


def _inert(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text
