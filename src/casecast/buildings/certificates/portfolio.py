"""The buildings to be rated, in the register's terms."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from casecast.arrays import Bools, Floats, Ints
from casecast.buildings.certificates import identity
from casecast.buildings.certificates.columns import ColumnReader, level_key
from casecast.buildings.certificates.plausibility import efficiencies_like
from casecast.buildings.certificates.register import Register
from casecast.buildings.certificates.traits import Traits
from casecast.errors import CasecastError
from casecast.notes import Note, counted, quoted
from casecast.tables.table import Table, as_text, match_name


@dataclass
class Portfolio:
    table: Table
    index: pd.Index
    matrix: Floats
    unseen: Bools  # the cells whose text the register lacks
    identifiers: pd.DataFrame
    notes: list[Note]

    def __len__(self) -> int:
        return len(self.matrix)

    def name(self, place: int) -> str:
        known = self.identifiers.iloc[place].dropna()
        named = len(known) and list(self.identifiers) != ["row"]
        return ", ".join(map(str, known.iloc[:2])) if named else f"row {self.table.cells.index[place]}"

    def places_in(self, register: Register) -> Ints:
        """Each building's own certificate, by its id; or -1."""
        if not (id := register.id and match_name(register.id, self.table.cells.columns)):
            return np.full(len(self), -1)
        places = {level_key(name): place for place, name in enumerate(register.ids)}
        return np.array(
            [places.get(key, -1) if key else -1 for key in identity.id_keys(self.table.cells[id])]
        )


def read_portfolio(
    source: Any, table: Table, traits: Traits, id: str | None, decimal: str | None
) -> Portfolio:
    cells, reader = table.cells, ColumnReader(table, decimal)
    if not len(cells):
        raise CasecastError("The portfolio has no rows; give one for each building.")
    names = [match_name(name, cells.columns) for name in traits.names]
    if lacking := [wanted for wanted, name in zip(traits.names, names, strict=True) if name is None]:
        raise CasecastError(
            f"The portfolio lacks {quoted(lacking)}; add that, or leave it out of the features."
        )
    read = [reader.like(column, str(name)) for column, name in zip(traits.columns, names, strict=True)]
    matrix, unseen = (np.column_stack(part) for part in zip(*read, strict=True))
    areas = matrix[:, traits.area_places]
    matrix[:, traits.area_places] = np.where(areas > 0, areas, np.nan)
    notes = [*table.notes, *reader.taken_notes(), *_match_efficiency(matrix, traits)]
    for place in np.flatnonzero(unseen.any(axis=0)):
        texts = cells[names[place]][unseen[:, place]]
        message = (
            f"{names[place]!r}: the certificates never have {quoted(texts.unique(), 4)}, so it counts as "
            f"unknown for {counted(len(texts), 'building')}."
        )
        notes.append(Note("unseen_categories", len(texts), message))
    first = [name] if id and (name := match_name(id, cells.columns)) else []
    shown = first + [
        each for each in cells if each not in (*names, *first) and identity.identifies(cells[each])
    ]
    identifiers = pd.DataFrame(
        {each: as_text(cells[each]).to_pandas() for each in shown} or {"row": cells.index}
    )
    if first and (count := len(cells) - len(np.unique(identity.building_numbers(cells[first[0]])))):
        message = f"{counted(count, 'row')} repeat an earlier {first[0]!r}; each is taken as a building."
        notes.append(Note("repeated_buildings", count, message))
    index = source.index if isinstance(source, pd.DataFrame) else pd.RangeIndex(len(cells))
    notes = [Note(note.code, note.count, note.message, "portfolio") for note in notes]
    return Portfolio(table, index, matrix, unseen, identifiers, notes)


def _match_efficiency(matrix: Floats, traits: Traits) -> list[Note]:
    """Converts in place to the form of the certificates."""
    if (place := traits.roles.get("efficiency")) is None:
        return []
    given = matrix[:, place].copy()
    matrix[:, place] = efficiencies_like(given, traits.columns[place].values)
    count = int((np.abs(matrix[:, place] - given) > 0).sum())
    form = "percentages" if (matrix[:, place] > given).any() else "fractions"
    message = f"{traits.names[place]!r}: made {form} of {counted(count, 'value')}, as the certificates have."
    return [Note("efficiency_converted", count, message)] if count else []
