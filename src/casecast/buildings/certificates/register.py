"""The certificates, read and cleaned."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from casecast.arrays import Floats, Ints, rank_correlation
from casecast.buildings.certificates import headers, identity
from casecast.buildings.certificates.columns import Column, ColumnReader
from casecast.buildings.certificates.grades import LETTERS, NO_GRADE, label_column, read_grades
from casecast.buildings.certificates.headers import says
from casecast.buildings.certificates.plausibility import stands_for_blank
from casecast.buildings.certificates.settings import Settings
from casecast.errors import CasecastError
from casecast.notes import Note, counted, quoted
from casecast.tables.table import Source, Table, as_text, find_name

FEWEST_CERTIFICATES = 30


@dataclass
class Register:
    """Without labels, `grades` are the sevenths of the ratings, which serve the model and are never shown."""

    label: str | None
    rating: str | None
    id: str | None
    grades: Ints
    ratings: Floats
    worse: int  # 1 if a higher rating is worse, and -1 if a lower one is
    columns: dict[str, Column]
    unusable: list[str]  # ids, addresses and dates
    ids: list[str]
    rows: Ints  # as the user sees them
    buildings: Ints | None  # as an address or another id suggests
    notes: list[Note]
    source: Source | None

    def __len__(self) -> int:
        return len(self.grades)

    def name(self, place: int) -> str:
        return self.ids[place] if self.ids and self.ids[place] else f"row {self.rows[place]}"


def read_register(table: Table, settings: Settings, wanted: Sequence[str]) -> Register:
    """`wanted` spares the reading of columns that cannot be used."""
    names, notes = table.cells.columns, list(table.notes)
    given = settings.label, settings.rating, settings.id, settings.date
    label, rating, id, date = (name and find_name(name, names) for name in given)
    if label is None and (label := label_column(table.cells)):
        notes.append(Note("label_found", 1, f"Took the labels from {label!r}."))
    if not (label or rating):
        raise CasecastError(
            "No column of the certificates holds labels from A to G; name one with --label, "
            "or a column of energy use with --rating."
        )
    reader = ColumnReader(table, settings.decimal)
    ratings = reader.numbers(rating) if rating else np.full(len(table.cells), np.nan)
    notes += reader.taken_notes()
    grades = read_grades(table.cells[label]) if label else np.where(np.isnan(ratings), NO_GRADE, 0)
    kept = np.flatnonzero(grades != NO_GRADE)
    if count := len(grades) - len(kept):
        notes.append(
            Note("no_answer", count, f"Left out {counted(count, 'row')} with no {label or rating!r}.")
        )
    if id:
        newest, repeats = identity.latest(table.cells.iloc[kept], id, date, settings.date_order)
        kept, notes = kept[newest], notes + repeats
    if len(kept) < FEWEST_CERTIFICATES:
        raise CasecastError(
            f"There are {counted(len(kept), 'usable certificate')}; give at least {FEWEST_CERTIFICATES}."
        )
    cells, grades, ratings = table.cells.iloc[kept], grades[kept], ratings[kept]
    if rating and np.isfinite(ratings).sum() < len(kept) / 2:
        raise CasecastError(f"Most certificates have no {rating!r}; leave out --rating, or those rows.")
    worse = _direction(rating, ratings, grades if label else None, settings.better, notes) if rating else 1
    if label and (count := int((blank := stands_for_blank(ratings, grades, worse)).sum())):
        ratings = np.where(blank, np.nan, ratings)
        message = f"{rating!r}: read {counted(count, 'value')} as missing (a 0 or -1 that the label belies)."
        notes.append(Note("impossible_values", count, message))
    if not label:
        cuts = np.quantile(worse * ratings, np.arange(1, 7) / 7)
        grades = np.searchsorted(
            cuts, worse * ratings, "right" if cuts[0] == np.max(worse * ratings) else "left"
        )
    if np.ptp(grades) == 0:
        same = f"the label {LETTERS[grades[0]]}" if label else "nearly the same rating"
        raise CasecastError(f"Every certificate has {same}; give a register with better and worse buildings.")

    others = [name for name in names if name not in (label, rating, id, date)]
    identifiers = [name for name in others if identity.identifies(cells[name])]
    # The id may number the certificates, and not the buildings.
    buildings, repeats = identity.likely_buildings(cells, identifiers)
    others = [name for name in others if name in wanted]
    unusable = [name for name in others if name in identifiers or identity.dates_certificate(cells[name])]
    ordered = {find_name(name, names) for name in settings.ordered}
    columns = [reader.column(name, name in ordered) for name in others if name not in unusable]
    return Register(
        label or None,
        rating or None,
        id or None,
        grades,
        ratings,
        worse,
        {column.name: replace(column, values=column.values[kept]) for column in columns},
        unusable,
        as_text(cells[id]).fill_null("").to_pylist() if id else [],
        np.asarray(cells.index),
        buildings,
        notes + repeats + (_rare_classes(grades) if label else []),
        table.source,
    )


def _direction(name: str, ratings: Floats, grades: Ints | None, better: str | None, notes: list[Note]) -> int:
    stated = {"low": 1, "high": -1, None: None}[better]
    if grades is not None and np.ptp(grades):
        agreement = rank_correlation(ratings, grades)
        if abs(agreement) < 0.5:
            raise CasecastError(
                f"{name!r} hardly follows the labels (rank correlation {agreement:.2f}); "
                "give --rating the number from which they are cut, or leave it out."
            )
        if stated not in (None, np.sign(agreement)):
            raise CasecastError(f"By the labels, a {better} {name!r} is not better; leave out --better.")
        return int(np.sign(agreement))
    if stated is None and not says(name, headers.ENERGY_USE):
        if says(name, headers.POINTS):
            raise CasecastError(
                f"No labels show whether a high {name!r} is good; give --better high or --better low."
            )
        notes.append(
            Note("direction_assumed", 1, f"Took a low {name!r} to be better; if not, give --better high.")
        )
    return stated or 1


def _rare_classes(grades: Ints) -> list[Note]:
    counts = pd.Series(np.bincount(grades, minlength=len(LETTERS)), LETTERS)
    absent, rare = counts.index[counts == 0], counts.index[counts.between(1, 9)]
    texts = [
        ("absent_classes", absent, "No certificate has the label {}, so no building is given it."),
        ("rare_classes", rare, "Fewer than 10 certificates have the label {}; its chances are rough."),
    ]
    return [Note(code, len(some), text.format(quoted(some))) for code, some, text in texts if len(some)]
