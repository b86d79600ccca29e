"""The packages of measures that each building can take, with what each costs and saves."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from casecast.arrays import Floats, Ints
from casecast.buildings.planning.stock import Stock
from casecast.buildings.planning.works import Work
from casecast.errors import CasecastError

MOST_PACKAGES, MOST_WHAT_IFS = 2000, 20_000_000

Package = tuple[int, ...]


def packages_of(works: list[Work], among: Ints) -> dict[Package, Ints]:
    """Every combination that some of these buildings can take, with those that can."""
    packages: dict[Package, Ints] = {(): among}
    for place, work in enumerate(works):
        for package, buildings in list(packages.items()):
            if (
                not any(work.clashes_with(works[other]) for other in package)
                and work.applies[buildings].any()
            ):
                packages[*package, place] = buildings[work.applies[buildings]]
        if len(packages) > MOST_PACKAGES or sum(map(len, packages.values())) > MOST_WHAT_IFS:
            raise CasecastError(
                f"The measures make over {MOST_PACKAGES:,} packages or {MOST_WHAT_IFS:,} what-ifs; "
                "merge some, or narrow them with where and excludes."
            )
    del packages[()]
    return packages


def changes_of(works: list[Work], package: Package) -> dict[int, Floats]:
    return {column: values for place in package for column, values in works[place].changes.items()}


def options(
    stock: Stock,
    works: list[Work],
    packages: dict[Package, Ints],
    chances: bool,
    progress: Callable[[int, int], None] | None,
) -> pd.DataFrame:
    """A row for each building and package that it can take."""
    parts, alone = [], np.zeros((len(works), len(stock.matrix)))
    for number, package in sorted(enumerate(packages), key=lambda pair: len(pair[1])):
        buildings, chosen = packages[package], [works[place] for place in package]
        part = stock.what_if(buildings, changes_of(works, package), chances)
        if len(package) == 1:
            alone[package[0], buildings] = part["share"].fillna(part["lifted"]).clip(0)
        # A package lasts as long as its measures do, each counted by what it saves alone.
        weights = alone[np.ix_(np.array(package), buildings)] + 1e-12
        part["lifetime"] = np.array([work.lifetime for work in chosen]) @ weights / weights.sum(axis=0)
        part["new_factor"] = np.fmax.reduce([work.factor for work in chosen])
        parts.append(part.assign(package=number, cost=sum(work.cost[buildings] for work in chosen)))
        if progress:
            progress(len(parts), len(packages))
    return pd.concat(parts, ignore_index=True)
