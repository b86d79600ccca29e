"""casecast.select."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from casecast.arrays import Floats
from casecast.buildings.rater import Rater
from casecast.errors import CasecastError, check_choice
from casecast.models import ParetoSelector
from casecast.models.subsets import SubsetErrors
from casecast.notes import Note, counted, figure, quoted
from casecast.output import PathLike
from casecast.selection.questions import Question, by_building, by_time, is_series
from casecast.tables.cells.rows import chosen_rows
from casecast.tables.configuration import Strict, read_settings
from casecast.tables.formats.files import table_of
from casecast.tables.options import ReadingOptions
from casecast.tables.series import as_names
from casecast.tables.table import Source, Table, find_name, match_name

Cost = Annotated[float, Field(ge=0)]


class _Costs(Strict):
    default: Cost | None = None
    costs: dict[str, Cost]

    @model_validator(mode="before")
    @classmethod
    def _without_a_heading(cls, given: dict[str, Any]) -> dict[str, Any]:
        costs = dict(given["costs"] if isinstance(given.get("costs"), dict) else given)
        own = {"default": costs.pop("default")} if "default" in costs else {}
        return (given if isinstance(given.get("costs"), dict) else {}) | own | {"costs": costs}


@dataclass(frozen=True)
class Selection:
    """`frame` has a row for each set on the front, from the cheapest up. `test_error` is on rows never
    searched.
    """

    frame: pd.DataFrame
    target: str
    error: str
    has_costs: bool
    test_error_with_all: float
    test_error_with_none: float
    question: Question
    notes: list[Note]
    source: Source | None

    @property
    def columns(self) -> list[str]:
        """The knee's, or with `max_cost` the best within it."""
        return list(self.frame.loc[self.frame["chosen"], "columns"].iloc[0])

    @property
    def answer(self) -> str:
        row = self.frame[self.frame["chosen"]].iloc[0]
        cost = f", costing {figure(row['cost'])}" if self.has_costs else ""
        return (
            f"Keep {counted(len(self.columns), 'column')}{cost}: {quoted(self.columns, 30) or 'none helps'}. "
            f"On unseen rows the error ({self.error}) is {figure(row['test_error'])}, "
            f"against {figure(self.test_error_with_all)} with all "
            f"{len(self.question.names)} and {figure(self.test_error_with_none)} with none."
        )

    def report(self, path: PathLike) -> None:
        from casecast.report import write_selection

        write_selection(self, path)

    def __repr__(self) -> str:
        return f"<Selection: {self.answer}>"


def select(
    data: Any,
    target: str,
    *,
    costs: PathLike | Mapping[str, Any] | None = None,
    max_cost: float | None = None,
    features: Sequence[str] | None = None,
    ignore: Sequence[str] = (),
    trust: Sequence[str] = (),
    split: str | None = None,
    id: str | None = None,
    horizon: str | int | None = None,
    known: Sequence[str] = (),
    options: ReadingOptions | None = None,
    evaluations: int = 500,
    n_jobs: int = 1,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> Selection:
    """Find the columns that predict `target` best for their number or cost. See docs/optimising.md."""
    check_choice("--split", split, (None, "time", "building"))
    table, options = table_of(data), options or ReadingOptions()
    target = find_name(target, table.cells.columns)
    prices = (
        None if costs is None else read_settings(_Costs, dict(costs) if isinstance(costs, Mapping) else costs)
    )
    rater = Rater(
        features=features,
        id=id,
        ignore=ignore,
        trust=trust,
        decimal=options.decimal,
        date_order=options.date_order,
        n_jobs=n_jobs,
        seed=seed,
    )
    if split == "time" or (split is None and not id and (horizon or is_series(table, target, options))):
        question = by_time(table, target, rater, options, horizon, as_names(known))
    elif horizon or as_names(known):
        raise CasecastError(
            "--horizon and --known are for series in time; leave them out, or give --split time."
        )
    else:
        chosen = Table(chosen_rows(table.cells, options.where), table.notes, table.title, table.delimiter)
        question = by_building(chosen, target, rater)
    X, y, width = question.X, question.y, len(question.names)
    all_costs = np.append(_costs(prices, question.names, table), np.zeros(X.shape[1] - width))
    selector = ParetoSelector(
        costs=all_costs.tolist(),
        max_cost=max_cost,
        cv=question.inner,
        categorical=question.categorical,
        evaluations=evaluations,
        n_jobs=n_jobs,
        random_state=seed,
    ).fit(X, y.astype(str) if question.classes else y, progress=progress)
    tested = SubsetErrors(X, y, [question.outer], question.classes, categorical=question.categorical)
    places = np.arange(len(selector.costs_))
    frame = pd.DataFrame(
        {
            "count": selector.supports_[:, :width].sum(axis=1),
            "cost": selector.costs_,
            "validation_error": selector.errors_,
            "test_error": [tested(each) for each in selector.supports_],
            "knee": places == selector.knee_,
            "chosen": places == selector.chosen_,
            "columns": [
                tuple(question.names[place] for place in np.flatnonzero(each[:width]))
                for each in selector.supports_
            ],
        }
    )
    everything, nothing = tested(np.ones(X.shape[1], bool)), tested(np.arange(X.shape[1]) >= width)
    return Selection(
        frame,
        target,
        question.error,
        bool(prices),
        everything,
        nothing,
        question,
        question.notes,
        table.source,
    )


def _costs(prices: _Costs | None, names: list[str], table: Table) -> Floats:
    if prices is None:
        return np.ones(len(names))
    given = {
        match_name(find_name(name, table.cells.columns), names): cost for name, cost in prices.costs.items()
    }
    if prices.default is None and (lacking := [name for name in names if name not in given]):
        raise CasecastError(
            f"There is no cost for {quoted(lacking)}; add that, or a line such as default = 1."
        )
    return np.array([given.get(name, prices.default) for name in names], float)
