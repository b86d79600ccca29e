"""The rater: learn from certificates, and rate buildings that have none."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from casecast.buildings.certificates.leaks import stop_on_leaks
from casecast.buildings.certificates.portfolio import Portfolio, read_portfolio
from casecast.buildings.certificates.register import Register, read_register
from casecast.buildings.certificates.settings import Settings
from casecast.buildings.certificates.traits import Traits
from casecast.buildings.rating.explanation import Explanation, explain
from casecast.buildings.rating.model import Model
from casecast.buildings.rating.oddity import oddities
from casecast.buildings.rating.ranking import ranked
from casecast.buildings.rating.rated import Rated
from casecast.errors import CasecastError, check_counts
from casecast.notes import Note, counted, quoted
from casecast.output import PathLike
from casecast.tables.formats.files import table_of
from casecast.tables.series import as_names
from casecast.tables.table import Table, as_text, folded, match_name

_EMPTY_FROM = 20  # rows; in fewer, a blank column may only be chance


class Rater:
    """Without `features`, it learns from the columns that the portfolio also has, once it has seen one."""

    def __init__(
        self,
        label: str | None = None,
        rating: str | None = None,
        features: Sequence[str] | None = None,
        *,
        id: str | None = None,
        roles: Mapping[str, Any] | None = None,
        date: str | None = None,
        better: str | None = None,
        ignore: Sequence[str] = (),
        trust: Sequence[str] = (),
        protocol: str | None = None,
        decimal: str | None = None,
        date_order: str | None = None,
        n_jobs: int | None = 1,
        seed: int = 0,
    ) -> None:
        named = None if features is None else as_names(features)
        self.settings = Settings(
            *(label, rating, id, date, better, named, as_names(ignore), as_names(trust)),
            *(protocol, decimal, date_order, 1 if n_jobs is None else n_jobs, seed),
        )
        self.settings.assign(roles or {})
        self.register_: Register | None = None
        self.model_: Model | None = None

    def fit(self, certificates: Any) -> Self:
        """Takes a table or a file's path."""
        table, settings = table_of(certificates), self.settings
        register = read_register(table, settings, settings.wanted(table.cells.columns))
        if barred := [name for name in settings.mapped if not match_name(name, register.columns)]:
            raise CasecastError(f"{quoted(barred)} cannot be learned from; give its role to another column.")
        model = None if settings.features is None else self._learn(register, informative(register))
        self.register_, self.model_ = register, model
        return self

    def rate(self, portfolio: Any) -> Rated:
        model, buildings, notes = self.prepare(portfolio)
        frame = ranked(self.register, model, buildings.matrix, model.estimate(buildings.matrix))
        frame["unusual"], doubts = oddities(model, buildings)
        return Rated(
            frame.set_axis(buildings.index), notes + doubts, self.register, model, buildings, self.settings
        )

    def explain(self, rows: Any, count: int = 5) -> Explanation:
        """The `count` most similar certified buildings, and the characteristics that mattered most."""
        check_counts(count=count)
        model, buildings, _ = self.prepare(rows)
        return explain(self.register, model, buildings.matrix, buildings.index, count)

    def save(self, path: PathLike) -> None:
        """Write a model file. It holds the register's usable columns, answers and ids."""
        from casecast.buildings.storage import save

        save(self, path)

    @property
    def register(self) -> Register:
        if self.register_ is None:
            raise CasecastError("This rater has learned nothing; call fit first.")
        return self.register_

    def prepare(self, portfolio: Any) -> tuple[Model, Portfolio, list[Note]]:
        """The model for this portfolio's columns, the portfolio in its terms, and the notes on both."""
        register, table = self.register, table_of(portfolio)
        usable = informative(register)
        names = usable if self.settings.features is not None else self._shared(table, usable)
        before = self.model_.traits.names if self.model_ else []
        if self.model_ is None or before != names:
            self.model_ = self._learn(register, names)
        buildings = read_portfolio(portfolio, table, self.model_.traits, register.id, self.settings.decimal)
        model = self.model_.ready_for(buildings.matrix, register, self.settings)
        lost = [
            name
            for name in usable
            if name not in names and (name in before or match_name(name, table.cells.columns))
        ]
        return model, buildings, self._notes(model, buildings, lost)

    def _notes(self, model: Model, buildings: Portfolio, lost: list[str]) -> list[Note]:
        register, names, own = self.register, model.traits.names, buildings.table.cells.columns
        answers = filter(None, (register.label, register.rating, register.id))
        known = [
            *register.columns,
            *register.unusable,
            *answers,
            *buildings.identifiers,
            *self.settings.ignore,
        ]
        unshared = [name for name in own if not match_name(name, known) and self.settings.features is None]
        certified = np.flatnonzero(buildings.places_in(register) >= 0)
        lists = [
            (
                "columns_used",
                names,
                f"Learned from {counted(len(register), 'certificate')} and {counted(len(names), 'column')}:",
            ),
            ("columns_lost", lost, "Learned without what this portfolio leaves out or empty:"),
            (
                "columns_barred",
                [name for name in register.unusable if match_name(name, own)],
                "Ids, addresses and dates are never learned from:",
            ),
            ("columns_unshared", unshared, "The certificates lack"),
        ]
        notes = [Note(code, len(some), f"{text} {quoted(some, 20)}.") for code, some, text in lists if some]
        if count := len(certified):
            first = [buildings.name(place) for place in certified[:4].tolist()]
            message = (
                f"The register already has a certificate for {counted(count, 'building')} "
                f"({quoted(first, 3)}); unless it has changed since, trust that over the estimate."
            )
            notes.append(Note("already_certified", count, message))
        if blanks := model.for_blanks:
            count = int(blanks.serve(buildings.matrix).sum())
            columns = [names[place] for place in np.flatnonzero(blanks.columns)]
            message = (
                f"Estimated {counted(count, 'building')} without the blank cells of {quoted(columns, 5)}."
            )
            notes.append(Note("blank_cells", count, message))
        if model.units.is_total:
            notes.append(
                Note(
                    "rating_is_total",
                    1,
                    f"Took {register.rating!r} to be for the whole building, not for a square metre.",
                )
            )
        return [
            *notes,
            *register.notes,
            *model.traits.notes(),
            *(model.paper.notes if model.paper else []),
            *buildings.notes,
        ]

    def _shared(self, table: Table, usable: list[str]) -> list[str]:
        cells = table.cells
        if not len(cells):
            raise CasecastError("The portfolio has no rows; give one for each building.")
        mapped = {match_name(name, usable) for name in self.settings.mapped}
        found = {name: match_name(name, cells.columns) for name in usable}
        shared = [
            name
            for name, own in found.items()
            if name in mapped
            or (own and (len(cells) < _EMPTY_FROM or as_text(cells[own]).null_count < len(cells)))
        ]
        if not shared:
            raise CasecastError(
                f"The portfolio ({quoted(cells.columns)}) shares no usable column with the certificates "
                f"({quoted(usable)}); give the same headers to the columns that mean the same."
            )
        return shared

    def _learn(self, register: Register, names: list[str]) -> Model:
        traits = Traits(register, names, self.settings)
        stop_on_leaks(register, traits, self.settings.trust)
        return Model(register, traits, self.settings)


def informative(register: Register) -> list[str]:
    """The columns in which certificates differ, sorted so that their order in the file changes nothing."""
    names = [
        name
        for name, column in register.columns.items()
        if column.fault or (np.isfinite(column.values).any() and (column.values != column.values[0]).any())
    ]
    if not names:
        raise CasecastError(
            "The certificates have no column to learn from, besides ids, addresses, dates and constants; "
            "add characteristics such as the year built."
        )
    return sorted(names, key=folded)
