"""Tables out: CSV that is safe to open in a spreadsheet, or Parquet."""

import json
import re
import sys
from pathlib import Path
from typing import Any

import pandas as pd

from casecast.errors import CasecastError
from casecast.output import replacing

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
    cells = {}
    for name, column in frame.items():
        if column.dtype.kind == "M":
            column = column.map(pd.Timestamp.isoformat, na_action="ignore")
        elif column.dtype.kind not in "biuf":
            column = column.map(_inert, na_action="ignore")
        cells[_inert(name)] = column
    return str(
        pd.DataFrame(cells).to_csv(
            index=False, header=header, float_format=f"%.{digits}g", lineterminator="\n"
        )
    )


def as_records(frame: pd.DataFrame) -> Any:
    """Rows for JSON, with times in their own zone and null for what is missing."""
    times = {
        name: column.map(pd.Timestamp.isoformat) for name, column in frame.items() if column.dtype.kind == "M"
    }
    return json.loads(frame.assign(**times).to_json(orient="records", double_precision=12))


def _inert(cell: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
