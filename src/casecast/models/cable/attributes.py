"""Numeric, ordinal and nominal attributes as points, whose plain cosine is the weighted one."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from casecast.arrays import Floats, present_mean
from casecast.errors import CasecastError
from casecast.notes import quoted

SCALINGS = ("standard", "centre", "minmax", "none")
_MOST_LEVELS = 50  # of a nominal attribute; rarer values count as missing


class Coding:
    """Turns ordinal values into ranks and nominal ones into a column each. The unknown is NaN."""

    def __init__(self, table: pd.DataFrame, ordinal: Mapping[Any, Any] | None, nominal: Any) -> None:
        if not isinstance(ordinal or {}, Mapping) or any(
            len(set(each)) < len(each) for each in (ordinal or {}).values()
        ):
            raise CasecastError("ordinal must map each attribute to its distinct levels, in order.")
        ordinal = dict(ordinal or {})
        nominal = [nominal] if isinstance(nominal, str | int) else list(() if nominal is None else nominal)
        if absent := [name for name in [*ordinal, *nominal] if name not in table.columns]:
            raise CasecastError(
                f"There is no attribute {quoted(absent)}; choose from {quoted(table.columns, 20)}."
            )
        self.ranks: dict[int, list[Any]] = {}
        self.levels: dict[int, list[Any]] = {}
        for place, (name, column) in enumerate(table.items()):
            if name in ordinal or getattr(column.dtype, "ordered", False):
                self.ranks[place] = list(ordinal[name]) if name in ordinal else list(column.cat.categories)
            elif name in nominal or column.dtype == "category" or _as_numbers(column) is None:
                self.levels[place] = column.value_counts().index[:_MOST_LEVELS].tolist()

    def check_nothing_new(self, table: pd.DataFrame) -> None:
        """A query may have an unseen category, but a case would be stored without it."""
        for place, levels in self.levels.items():
            if len(levels) < _MOST_LEVELS and (new := set(table.iloc[:, place].dropna()) - set(levels)):
                raise CasecastError(
                    f"{table.columns[place]!r} has the new category {quoted(new)}; fit again to learn it."
                )

    def columns(self, names: list[str]) -> tuple[list[int], list[str]]:
        """For each coded column, its attribute's place and its own name."""
        pairs = [
            (place, name if level is None else f"{name}={level}")
            for place, name in enumerate(names)
            for level in self.levels.get(place, [None])
        ]
        return [place for place, _ in pairs], [name for _, name in pairs]

    def __call__(self, table: pd.DataFrame) -> Floats:
        parts = []
        for place, (name, column) in enumerate(table.items()):
            levels = self.ranks.get(place, self.levels.get(place))
            if levels is None:
                values = _as_numbers(column)
                if values is None or np.isinf(values).any():
                    raise CasecastError(
                        f"{name!r} must hold finite numbers; correct it, or list it as nominal."
                    )
            else:
                codes = pd.Index(levels, dtype=object).get_indexer(column.astype(object))[:, None]
                if place in self.ranks and len(odd := column[(codes[:, 0] < 0) & column.notna()]):
                    raise CasecastError(
                        f"{name!r} holds {quoted(odd.unique())}; add that to its ordinal levels."
                    )
                values = np.where(
                    codes < 0, np.nan, codes if place in self.ranks else codes == np.arange(len(levels))
                )
            parts.append(values)
        return np.hstack(parts)


def _as_numbers(column: pd.Series) -> Floats | None:
    """Numbers held as text are numbers, and so are times, in days. None for any other text."""
    if column.dtype.kind in "mM":
        column = (
            column - pd.Timestamp(0, tz=column.dt.tz) if column.dtype.kind == "M" else column
        ) / pd.Timedelta(days=1)
    values = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    return None if np.isnan(values).sum() > column.isna().sum() else np.asarray(values[:, None])


class Space:
    """Scales coded columns and weighs them. A missing value counts as the column's mean.

    The cosine of centred points sees only their direction, so these get a constant last coordinate,
    with which it also sees how far from the centre they lie.
    """

    def __init__(self, coded: Floats, owners: list[int], nominal: list[int], scaling: str) -> None:
        self.owners, self.anchored = np.array(owners), scaling in ("standard", "centre")
        self.mean = np.nan_to_num(present_mean(coded, axis=0))
        filled = self.filled(coded)
        self.origin: Any = self.mean * self.anchored
        size: Floats = np.ones(len(owners))
        if scaling == "minmax":
            self.origin, size = filled.min(axis=0), np.ptp(filled, axis=0)
        elif scaling == "standard":
            size = filled.std(axis=0)
            for place in nominal:  # its columns together count as one attribute
                size[self.owners == place] = np.linalg.norm(size[self.owners == place])
        if scaling in ("centre", "none"):  # one factor for all, which keeps the formulas solvable
            size *= max(filled.std(axis=0).max() / 20, 1)
        self.scale = 1 / np.where(size > 1e-12 * np.abs(self.mean), size, 1)

    def weigh(self, weights: Floats) -> None:
        self.scale = self.scale * np.sqrt(weights[self.owners])

    def filled(self, coded: Floats) -> Floats:
        return np.where(np.isnan(coded), self.mean, coded)

    def points(self, coded: Floats) -> Floats:
        points = np.ones((len(coded), len(self.owners) + self.anchored))
        points[:, : len(self.owners)] = (self.filled(coded) - self.origin) * self.scale
        return points
