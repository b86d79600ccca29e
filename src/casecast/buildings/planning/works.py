"""Measures as they fall on one portfolio: where each applies, what it changes, and what it costs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pandas as pd

from casecast.arrays import Bools, Floats
from casecast.buildings.certificates.columns import Column, level_key
from casecast.buildings.certificates.roles import element_of_u_value
from casecast.buildings.planning.measures import Catalogue, Emissions, Measure
from casecast.buildings.planning.site import Site
from casecast.errors import CasecastError
from casecast.notes import counted, quoted

_FEW_EXAMPLES, _NEAR = 0.02, 0.3  # the share of certificates, and how far off their values may be


@dataclass(frozen=True)
class Work:
    name: str
    lifetime: float
    applies: Bools
    cost: Floats
    changes: dict[int, Floats]  # the new values of the model's columns
    factor: float  # the emissions of the fuel that it brings; NaN if it changes none
    excludes: list[str]

    def clashes_with(self, other: Work) -> bool:
        same_column = bool(self.changes.keys() & other.changes)
        return same_column or other.name in self.excludes or self.name in other.excludes


def works_of(site: Site, catalogue: Catalogue) -> list[Work]:
    works = []
    for name, measure in catalogue.measures.items():
        with _within(f"The measure {name!r}"):
            works.append(_work(site, name, measure, catalogue.emissions))
    return works


def emission_factors(site: Site, given: Emissions | None) -> Floats:
    """For each building as it is."""
    if given is None or given.column is None:
        return np.full(len(site.portfolio), given and given.default, float)
    with _within("The section [emissions]"):
        return _factors(site, given, site.keys(given.column))


def _work(site: Site, name: str, measure: Measure, emissions: Emissions | None) -> Work:
    texts = {}
    for wanted, text in measure.set.items():
        if (place := site.place(wanted)) is None:
            raise CasecastError(
                f"The rater does not learn from {site.header(wanted)!r}; set a column of both files."
            )
        texts[place] = text
    values = {place: _value(site.traits.columns[place], text) for place, text in texts.items()}
    changes = {place: _improved(site, place, value) for place, value in values.items()}
    old, places = site.portfolio.matrix, list(changes)
    known = np.isfinite(old[:, places]) | site.portfolio.unseen[:, places]
    differs = (known & (np.column_stack(list(changes.values())) != old[:, places])).any(axis=1)
    applies = np.all([differs, *(site.meets(*each) for each in measure.where.items())], axis=0)
    cost = np.full(len(old), float(measure.fixed_cost))
    if measure.cost_per_m2:
        cost += measure.cost_per_m2 * site.square_metres(measure.area or "area")
    for lacking, what in (
        (~known.any(axis=1), " or ".join(measure.set)),
        (applies & np.isnan(cost), measure.area or "area"),
    ):
        count = int(lacking.sum())
        message = f"{name!r} is not offered to {counted(count, 'building')} whose {what} is unknown."
        site.note("measure_withheld", count, message)
    applies &= np.isfinite(cost)
    site.note("measure_unused", not applies.any(), f"{name!r} applies to no building.")
    _check_examples(site, name, values)
    fuel = site.place(emissions.column) if emissions and emissions.column else None
    factor = (
        _factors(site, emissions, pd.Series([level_key(texts[fuel])]))[0]
        if emissions and fuel in texts
        else np.nan
    )
    return Work(
        name,
        measure.lifetime or np.nan,
        applies,
        cost,
        _twins(site, changes) | changes,
        factor,
        measure.excludes,
    )


def _value(column: Column, text: str) -> float:
    if column.levels is not None:
        if np.isnan(code := column.code(text)):
            raise CasecastError(
                f"No certificate has {column.name!r} as {text!r}; choose from {quoted(column.levels, 20)}."
            )
        return code
    value, least, most = (
        pd.to_numeric(text, errors="coerce"),
        np.nanmin(column.values),
        np.nanmax(column.values),
    )
    if not np.isfinite(value):
        raise CasecastError(f"{column.name!r} holds numbers; set it to one, and not to {text!r}.")
    if value < min(least, least / 10) or value > 10 * abs(most):
        raise CasecastError(
            f"{column.name!r} runs from {least:g} to {most:g}, far from {text}; check the unit."
        )
    return float(value)


def _improved(site: Site, place: int, value: float) -> Floats:
    """A value that is already better stays."""
    old = site.portfolio.matrix[:, place]
    sign = -1 if place == site.traits.roles.get("efficiency") else site.traits.signs[place]
    new = sign * np.minimum(sign * old, sign * value) if sign else np.full(len(old), value)
    return np.where(site.portfolio.unseen[:, place], value, new)


def _twins(site: Site, changes: dict[int, Floats]) -> dict[int, Floats]:
    """A register may give the same wall's U-value in several columns."""
    old, columns = site.portfolio.matrix, site.traits.columns
    elements = [None if column.levels else element_of_u_value(column.name) for column in columns]
    lowered = {}
    for place, new in changes.items():
        is_lower = new < old[:, place]
        for twin, element in enumerate(elements):
            if element and element == elements[place]:
                least = np.minimum(old[:, twin], new)
                lowered[twin] = np.where(is_lower, least, old[:, twin])
    return lowered


def _check_examples(site: Site, name: str, values: dict[int, float]) -> None:
    """Trees know only what the register shows them."""
    columns = [(site.traits.columns[place], value) for place, value in values.items()]
    near = [
        np.abs(column.values - value) <= (0 if column.levels else _NEAR * abs(value))
        for column, value in columns
    ]
    if (alike := np.all(near, axis=0)).mean() < _FEW_EXAMPLES and alike.sum() < 300:
        message = (
            f"Only {counted(int(alike.sum()), 'certificate')} show what {name!r} sets, so its saving is "
            "doubtful, and likely too low."
        )
        site.note("few_examples", 1, message)


def _factors(site: Site, given: Emissions, fuels: pd.Series) -> Floats:
    factors = fuels.map({level_key(fuel): factor for fuel, factor in given.factors.items()}).astype(float)
    lacking = fuels[factors.isna()].dropna().unique()
    if len(lacking) and given.default is None:
        raise CasecastError(f"There is no factor for {quoted(lacking)}; add that, or a default.")
    site.note("default_factor", len(lacking), f"Used the default emission factor for {quoted(lacking)}.")
    return np.asarray(factors if given.default is None else factors.fillna(given.default))


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except CasecastError as error:
        raise CasecastError(f"{place}: {error}") from error
