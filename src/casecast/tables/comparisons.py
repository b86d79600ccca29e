"""Experts' comparisons of attributes in pairs, from a CSV or TOML file."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from casecast.errors import CasecastError
from casecast.output import PathLike
from casecast.tables.configuration import read_toml
from casecast.tables.formats.files import open_table
from casecast.tables.table import cell_text, folded, match_name, mostly, sample_of

Judgement = tuple[str, str, str, Any]  # expert, attribute, other attribute, how many times more it matters
_ONLY_EXPERT = "the expert"
_MOST_ATTRIBUTES = 100


def read_comparisons(path: PathLike) -> dict[str, pd.DataFrame]:
    """Each expert's matrix, for `ahp_weights`. docs/estimators.md shows the formats."""
    experts: dict[str, dict[tuple[str, str], float]] = {}
    spellings: dict[str, str] = {}
    for expert, *pair, text in (
        _from_toml(path) if Path(path).suffix.lower() == ".toml" else _from_table(path)
    ):
        first, second = (spellings.setdefault(folded(name), " ".join(name.split())) for name in pair)
        try:
            value = _number(cell_text(text))
        except (ValueError, ZeroDivisionError) as error:
            raise CasecastError(
                f"{first!r} against {second!r} is {text!r} in {path}; write a number such as 3 or 1/3."
            ) from error
        if experts.setdefault(expert, {}).setdefault((first, second), value) != value:
            raise CasecastError(f"{path} compares {first!r} with {second!r} twice for {expert}; keep one.")
        if len(spellings) > _MOST_ATTRIBUTES:
            raise CasecastError(
                f"{path} compares over {_MOST_ATTRIBUTES} attributes; check that it is the right file."
            )
    names = list(spellings.values())
    return {
        expert: pd.Series(values).unstack().reindex(index=names, columns=names)
        for expert, values in experts.items()
    }


def _number(text: str) -> float:
    top, _, bottom = text.replace(",", ".").partition("/")
    return float(top) / float(bottom or 1)


def _from_table(path: PathLike) -> Iterator[Judgement]:
    cells = open_table(path).cells
    column = match_name("expert", cells.columns)
    experts = cells.pop(column).ffill().astype(str) if column else [_ONLY_EXPERT] * len(cells)
    if {folded(name) for name in cells.iloc[:, 0].dropna()} <= {folded(name) for name in cells.columns[1:]}:
        for expert, (first, *values) in zip(experts, cells.itertuples(index=False), strict=True):
            pairs = zip(cells.columns[1:], values, strict=True)
            yield from ((expert, str(first), second, value) for second, value in pairs if pd.notna(value))
        return
    numeric = [
        name for name in cells if mostly(re.match(r"[\d.,/ ]+$", text) for text in sample_of(cells[name]))
    ]
    used = [*cells.columns.drop(numeric)[:2], *numeric[:1]]
    if len(used) < 3 or cells[used].isna().any(axis=None):
        raise CasecastError(
            f"{path} is neither a matrix nor full rows of attribute, other, importance; make it one of them."
        )
    yield from zip(experts, *(cells[name].map(cell_text) for name in used), strict=True)


def _from_toml(path: PathLike) -> Iterator[Judgement]:
    try:
        document = read_toml(path)
        for expert, attributes in document.items():
            for first, others in attributes.items():
                if isinstance(others, dict):
                    yield from ((expert, first, second, value) for second, value in others.items())
                else:  # no level of experts
                    yield _ONLY_EXPERT, expert, first, others
    except AttributeError as error:
        raise CasecastError(f"{path} must hold lines such as wind.temperature = 3; correct it.") from error
