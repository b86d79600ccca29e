"""Which building a row is about: ids, addresses, and repeated certificates."""

import numpy as np
import pandas as pd

from casecast.arrays import Bools, Floats, Ints
from casecast.buildings.certificates import headers
from casecast.buildings.certificates.columns import level_key
from casecast.buildings.certificates.headers import is_area, says
from casecast.errors import CasecastError
from casecast.notes import Note, counted
from casecast.tables.cells.stamps import read_stamps
from casecast.tables.cells.time_columns import tells_time
from casecast.tables.missing import MISSING_WORDS
from casecast.tables.table import as_text, encode, folded, matches

_MOST_KINDS = 50  # a column of more values than this tells buildings apart; it does not sort them into kinds


def identifies(column: pd.Series) -> bool:
    """Whether a column is an id, a name or an address. A wall type's id has few values, and is not."""
    name, cells = str(column.name), column.iloc[:5000].dropna()
    if says(name, f"{headers.ADDRESS}|{headers.HOUSE_NUMBER}"):
        return True
    if len(cells) == 0 or column.dtype.kind in "bM" or is_area(name) or says(name, headers.YEAR_BUILT):
        return False
    distinct = cells.nunique()
    many, unique = distinct > max(_MOST_KINDS, len(cells) / 10), distinct > max(0.9 * len(cells), 20)
    named = says(name, headers.IDENTIFIER) and distinct > min(_MOST_KINDS, len(cells) / 2)
    named |= says(name, headers.NUMBERED) and (many or distinct == len(cells))
    texts = as_text(cells)
    numbers = pd.to_numeric(texts.to_numpy(zero_copy_only=False), errors="coerce").astype(float)
    if len(numbers := numbers[np.isfinite(numbers)]) > 0.9 * len(cells):
        counts_rows = unique and (np.diff(numbers) == 1).mean() > 0.9
        serials = many and numbers.min() >= 1e5 and numbers.max() < 10 * numbers.min()
        return bool((numbers % 1 == 0).all() and (named or counts_rows or serials))
    measured = matches(texts.unique(), r"^[-+€$£]?\d[\d\s.,']*(\p{L}+[2²]?|%)?$").mean() > 0.5
    dated = tells_time(column)
    return bool(named or (not measured and not dated and (unique or (many and distinct > 2 * _MOST_KINDS))))


def dates_certificate(column: pd.Series) -> bool:
    name = str(column.name)
    if says(name, headers.YEAR_BUILT):
        return False
    return says(name, headers.CERTIFICATE_DATE) or (column.dtype.kind in "OUM" and tells_time(column))


def id_keys(column: pd.Series) -> list[str]:
    """Ids in a form that two files share; empty where there is none."""
    codes, texts = encode(column)
    keys = ["" if key in MISSING_WORDS or key == "0" else key for key in map(level_key, texts)]
    return list(np.array([*keys, ""], object)[codes])


def building_numbers(column: pd.Series) -> Ints:
    """A row without an id is a building of its own."""
    keys = np.array(id_keys(column), object)
    return np.where(keys == "", -1 - np.arange(len(keys)), pd.factorize(keys)[0])


def latest(cells: pd.DataFrame, id: str, date: str | None, order: str | None) -> tuple[Bools, list[Note]]:
    """Which rows are their building's latest certificate."""
    buildings = pd.Series(building_numbers(cells[id]))
    if not buildings.duplicated().any():
        return np.ones(len(cells), bool), []
    dated = [name for name in cells if dates_certificate(cells[name]) or folded(name) == "year"]
    dated = [name for name in dated if not says(name, headers.NOT_OF_ISSUE)]
    date = date or max(
        dated, key=lambda name: (says(name, headers.OF_ISSUE), cells[name].count()), default=None
    )
    when = np.zeros(len(cells)) if date is None else _moments(cells[date], order)
    kept = ~buildings.iloc[np.argsort(when, kind="stable")].duplicated(keep="last").sort_index().to_numpy()
    rule = f"the latest by {date!r}" if date else "the last in the file, as no column dates them (--date)"
    count = int((~kept).sum())
    return kept, [
        Note(
            "repeated_certificates", count, f"Left out {counted(count, 'older certificate')}; {rule} counts."
        )
    ]


def likely_buildings(cells: pd.DataFrame, identifiers: list[str]) -> tuple[Ints | None, list[Note]]:
    """Rows that share an address or an id other than the named one share a side of every split."""
    for name in sorted(identifiers, key=lambda name: not says(name, headers.BUILDING_IDENTIFIER)):
        buildings = building_numbers(cells[name])
        distinct = len(np.unique(buildings))
        largest = np.unique(buildings, return_counts=True)[1].max()  # a large group is a district or a kind
        if 1 < largest <= max(len(cells) / 50, 12) and not says(name, headers.HOUSE_NUMBER):
            message = (
                f"{counted(len(cells) - distinct, 'row')} repeat an earlier {name!r}, "
                "and stay on its side of every split; if it names the building, --id keeps only the latest."
            )
            return buildings, [Note("repeated_buildings", len(cells) - distinct, message)]
    return None, []


def _moments(column: pd.Series, order: str | None) -> Floats:
    """Years serve as well as dates. An undated certificate counts as the oldest."""
    years = pd.to_numeric(as_text(column).to_pandas(), errors="coerce").to_numpy(float)
    plain_years = ((years > 1900) & (years < 2200)).sum() > column.count() / 2
    when = years if plain_years else read_stamps(column, order).wall
    if np.isnan(when).all():
        raise CasecastError(
            f"Column {column.name!r} holds no dates; name the certificate's date with --date."
        )
    return np.nan_to_num(when, nan=-np.inf)
