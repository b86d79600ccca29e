"""Labels as the numbers 0 (A) to 6 (G)."""

import re

import numpy as np
import pandas as pd

from casecast.arrays import Ints
from casecast.buildings.certificates.headers import OTHER_LABEL, says
from casecast.errors import CasecastError
from casecast.notes import quoted
from casecast.tables.missing import MISSING_WORDS
from casecast.tables.table import encode, folded

LETTERS = np.array(list("ABCDEFG"))
F = 5  # F and G are the classes to be rid of
NO_GRADE, _UNKNOWN = -1, -2
_GRADE = re.compile(r"(?:(?:class|classe|klasse|band|label) )?([a-g]) ?(?:[0-4]|\+{1,5}|-)?")
_UNLABELLED = MISSING_WORDS | {"invalid!", "unknown", "exempt", "n", "ns"}


def read_grades(column: pd.Series) -> Ints:
    """B2 and A+ fold into their letter, and Germany's H into G."""
    grades, texts, codes = _parsed(column)
    if (unknown := grades == _UNKNOWN).any():
        row = unknown.argmax()
        raise CasecastError(
            f"{texts[codes[row]][:40]!r} in row {column.index[row]} of column {column.name!r} is "
            "not a label; write a letter from A to G, such as C, B2 or A+, or leave the cell empty."
        )
    return grades


def label_column(cells: pd.DataFrame) -> str | None:
    """The one column that holds energy labels. Tax bands and labels for emissions have letters too."""
    found = [name for name, column in cells.items() if holds_grades(column)]
    found = [name for name in found if not says(name, OTHER_LABEL)]
    if len(found) > 1:
        raise CasecastError(f"{quoted(found)} all hold labels; choose one with --label.")
    return found[0] if found else None


def holds_grades(column: pd.Series) -> bool:
    if column.dtype.kind not in "OU":
        return False
    grades = _parsed(column.iloc[:: len(column) // 2000 + 1])[0]
    return bool(len(set(grades[grades >= 0])) > 1 and (grades >= 0).sum() > 4 * (grades == _UNKNOWN).sum())


def _parsed(column: pd.Series) -> tuple[Ints, list[str], Ints]:
    codes, texts = encode(column)
    return np.array([*(_grade(folded(text)) for text in texts), NO_GRADE])[codes], texts, codes


def _grade(text: str) -> int:
    if found := _GRADE.fullmatch("g" if text == "h" else text):
        return ord(found[1]) - ord("a")
    return NO_GRADE if text in _UNLABELLED else _UNKNOWN
