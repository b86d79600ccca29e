"""What a budget should buy."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from casecast.arrays import Floats, Ints
from casecast.buildings.certificates.portfolio import Portfolio
from casecast.buildings.certificates.units import CO2
from casecast.buildings.planning.certified import Certified
from casecast.buildings.planning.measures import Catalogue
from casecast.buildings.planning.packages import Package, changes_of, options, packages_of
from casecast.buildings.planning.site import Site
from casecast.buildings.planning.stock import Stock
from casecast.buildings.planning.works import Work, emission_factors, works_of
from casecast.buildings.rater import Rater
from casecast.buildings.rating.oddity import oddities
from casecast.buildings.rating.ranking import places, urgency
from casecast.errors import CasecastError, check_at_least, check_choice
from casecast.notes import Note, counted, figure, quoted
from casecast.optimize.knapsack import Packing, pack
from casecast.output import PathLike
from casecast.tables.configuration import read_settings

GOALS = {"energy": "energy_saved", "co2": "co2_saved", "labels": "lifted"}
# Smaller gains than these, in the chance of leaving F and G and as a share of use, are the model's noise.
_LEAST_CHANCE, _LEAST_SHARE = 0.05, 0.01
_MANY_TREATED, _DOMINANT = 10, 0.3
OURS, WORST_FIRST, OLDEST_FIRST = "casecast", "worst first", "oldest first"
MODELLED = Note(
    "modelled_savings",
    1,
    "Savings are modelled, not metered: "
    "they compare certificates, and homes often save less than these promise.",
)


@dataclass(frozen=True)
class Plan:
    """`frame` has the portfolio's index. `curves` give, for each rule, the goal's `value` at every `cost`."""

    frame: pd.DataFrame
    goal: str
    lifetime: bool
    budget: float
    packing: Packing
    curves: dict[str, pd.DataFrame]
    by_measure: pd.DataFrame
    catalogue: Catalogue
    energy_unit: str
    notes: list[Note]
    rater: Rater
    portfolio: Portfolio

    @property
    def cost(self) -> float:
        return float(self.frame["cost"].sum())

    @property
    def value(self) -> float:
        return self.packing.value

    @property
    def gap(self) -> float:
        """The share by which the linear bound, which no plan can pass, lies above this one."""
        return 1 - self.value / self.packing.bound if self.packing.bound else 0.0

    @property
    def rivals(self) -> dict[str, float]:
        """What the simple rules gain with the same budget."""
        return {name: _gain(curve, self.budget) for name, curve in self.curves.items() if name != OURS}

    @property
    def unit(self) -> str:
        if self.goal == "labels":
            return "buildings out of F and G"
        period = "over the lifetimes" if self.lifetime else "a year"
        return f"{self.energy_unit if self.goal == 'energy' else CO2} {period}"

    @property
    def answer(self) -> str:
        money = f" {self.catalogue.currency}".rstrip()
        if not (treated := int((self.frame["measures"] != "").sum())):
            return f"A budget of {self.budget:,.0f}{money} buys nothing that helps."
        return (
            f"Spend {self.cost:,.0f} of {self.budget:,.0f}{money} on {counted(treated, 'building')}, "
            f"to {'lift' if self.goal == 'labels' else 'save'} "
            f"about {figure(float(f'{self.value:.3g}'))} {self.unit}."
        )

    def report(self, path: PathLike) -> None:
        from casecast.report import write_plan

        write_plan(self, path)

    def __repr__(self) -> str:
        return f"<Plan: {self.answer}>"


def plan(
    rater: Rater,
    portfolio: Any,
    measures: PathLike | dict[str, Any],
    budget: float,
    *,
    goal: str = "energy",
    lifetime: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Plan:
    """Choose a package of measures for each building. With `lifetime`, savings count while they last."""
    catalogue, register, decimal = read_settings(Catalogue, measures), rater.register, rater.settings.decimal
    _check_goal(rater, catalogue, budget, goal, lifetime)
    model, buildings, notes = rater.prepare(portfolio)
    certified = Certified(buildings, register, model, decimal)
    stock = Stock(register, model, buildings.matrix, certified.grades, certified.ratings)
    if goal != "labels" and np.isnan(stock.use).all():
        raise CasecastError(
            "Savings need each building's floor area; name its column with --role area=COLUMN."
        )
    if model.units.is_emissions and catalogue.emissions:
        raise CasecastError(
            f"{register.rating!r} is already in emissions; "
            "take [emissions] out of the measures, and use --goal energy."
        )
    site = Site(stock, buildings, decimal)
    works, factors = works_of(site, catalogue), emission_factors(site, catalogue.emissions)
    all_buildings = np.arange(len(buildings))
    # One that is hardly F or G has too little to gain, unless nothing else can be planned.
    hopeful = all_buildings[stock.chance_poor >= _LEAST_CHANCE] if goal == "labels" else all_buildings
    if not (packages := packages_of(works, hopeful) or packages_of(works, all_buildings)):
        raise CasecastError(
            " ".join([*map(str, site.notes), "Widen the measures' where, or check the portfolio."])
        )
    offers = _with_savings(options(stock, works, packages, goal == "labels", progress), stock, factors)
    gain = offers[GOALS[goal]]
    whole = {"energy": stock.use, "co2": stock.use * factors}.get(goal)
    least = _LEAST_CHANCE if whole is None else _LEAST_SHARE * whole[offers["building"]]
    offers["value"] = gain.where(gain >= least, 0) * (offers["lifetime"] if lifetime else 1)
    _note_left_out(np.unique(offers.loc[gain.isna(), "building"]), site)
    unusual, doubts = oddities(model, buildings)
    notes = [MODELLED, *notes, *doubts, *certified.notes, *site.notes]

    packing = pack(
        offers["building"].to_numpy(), offers["cost"].to_numpy(), offers["value"].to_numpy(), budget
    )
    chosen = offers.iloc[packing.chosen]
    notes += _note_dominant(chosen, buildings)
    curves = {OURS: pd.DataFrame({"cost": packing.costs, "value": packing.values})}
    curves |= {name: _in_turn(offers, turns) for name, turns in _simple_rules(stock).items()}
    frame = _by_building(chosen, stock, works, list(packages)).assign(unusual=unusual)
    by_measure = _by_measure(chosen, works, list(packages))
    return Plan(
        frame.set_axis(buildings.index),
        goal,
        lifetime,
        budget,
        packing,
        curves,
        by_measure,
        catalogue,
        model.units.name,
        notes,
        rater,
        buildings,
    )


def _check_goal(rater: Rater, catalogue: Catalogue, budget: float, goal: str, lifetime: bool) -> None:
    register = rater.register
    check_choice("--goal", goal, GOALS)
    check_at_least(0, budget="none" if budget is None else budget)
    if goal == "labels" and (lifetime or not register.label):
        raise CasecastError("--goal labels needs certificates with labels, and takes no --lifetime.")
    if goal != "labels" and (not register.rating or register.worse < 0):
        raise CasecastError(
            "Savings need a --rating that is energy use per m², not points; give one, or use --goal labels."
        )
    if goal == "co2" and catalogue.emissions is None:
        raise CasecastError("--goal co2 needs emission factors; add an [emissions] section to the measures.")
    if lifetime and (lacking := [name for name, each in catalogue.measures.items() if each.lifetime is None]):
        raise CasecastError(f"--lifetime needs a lifetime for {quoted(lacking)}; add it to the measures.")


def _note_left_out(places: Ints, site: Site) -> None:
    outsize = places[site.stock.is_outsize[places]].tolist()
    count = len(places) - len(outsize)
    site.note(
        "not_planned", count, f"Left out {counted(count, 'building')} whose floor area or fuel is unknown."
    )
    names = quoted(map(site.portfolio.name, outsize), 3)
    site.note(
        "outsize", len(outsize), f"Left out {names}, many times larger than the register's; check the area."
    )


def _note_dominant(chosen: pd.DataFrame, portfolio: Portfolio) -> list[Note]:
    if len(chosen) < _MANY_TREATED or (part := chosen["value"].max() / chosen["value"].sum()) < _DOMINANT:
        return []
    name = portfolio.name(int(chosen["building"].iloc[chosen["value"].argmax()]))
    return [
        Note(
            "dominant_building", 1, f"{name!r} alone gives {part:.0%} of the gain; check its area and rating."
        )
    ]


def _with_savings(offers: pd.DataFrame, stock: Stock, factors: Floats) -> pd.DataFrame:
    buildings, share = offers["building"].to_numpy(), offers["share"].to_numpy()
    saved, low, high = stock.energy(buildings, share, offers["margin"].to_numpy())
    old = factors[buildings]
    new = np.where(offers["new_factor"].isna(), old, offers["new_factor"])
    co2 = stock.use[buildings] * (old - (1 - share) * new)
    return offers.assign(energy_saved=saved, energy_saved_low=low, energy_saved_high=high, co2_saved=co2)


def _simple_rules(stock: Stock) -> dict[str, Any]:
    """Each building's turn under each rule."""
    by_rating = [stock.register.worse * stock.ratings] if stock.register.rating else [stock.chance_poor]
    rules = {WORST_FIRST: places([*by_rating, *urgency(stock.register, stock.before)])}
    if (year := stock.model.traits.roles.get("year")) is not None:
        rules[OLDEST_FIRST] = places([-stock.matrix[:, year]])
    return rules


def _in_turn(offers: pd.DataFrame, turns: Any) -> pd.DataFrame:
    """Each building in turn gets the package that gains most."""
    useful = offers[offers["value"] > 0].sort_values(["value", "cost"], ascending=[False, True])
    best = useful.drop_duplicates("building").sort_values("building", key=lambda buildings: turns[buildings])
    return pd.DataFrame({name: np.append(0, best[name].cumsum()) for name in ("cost", "value")})


def _gain(curve: pd.DataFrame, budget: float) -> float:
    """A building that what is left cannot pay for is passed over."""
    gain = 0.0
    for cost, value in np.diff(curve.to_numpy(), axis=0).tolist():
        if cost <= budget:
            budget, gain = budget - cost, gain + value
    return gain


def _by_building(
    chosen: pd.DataFrame, stock: Stock, works: list[Work], packages: list[Package]
) -> pd.DataFrame:
    chosen = chosen.set_index("building")
    if stock.register.label:
        for number, rows in chosen[chosen["lifted"].isna()].groupby("package"):
            outcome = stock.what_if(rows.index.to_numpy(), changes_of(works, packages[number]), True)
            chosen.loc[rows.index, "lifted"] = outcome["lifted"].to_numpy()
    names = [" + ".join(works[place].name for place in package) for package in packages]
    rows = chosen.reindex(range(len(stock.matrix)))
    amounts = [
        "cost",
        "share",
        "energy_saved",
        "energy_saved_low",
        "energy_saved_high",
        "co2_saved",
        "lifted",
    ]
    for name in amounts:
        if chosen[name].notna().any() or chosen.empty:
            rows[name] = rows[name].where(rows["package"].notna(), 0)
    return pd.DataFrame(
        {
            "measures": np.array([*names, ""], object)[rows["package"].fillna(-1).astype(int)],
            "cost": rows["cost"],
            "rating_before": stock.ratings,
            "rating_after": stock.ratings * (1 - rows["share"]),
            "certified": np.isfinite(stock.certified),
            "share_saved": rows["share"],
            **rows[amounts[2:-1]],
            "lifetime": rows["lifetime"],
            "chance_lifted": rows["lifted"],
        }
    )


def _by_measure(chosen: pd.DataFrame, works: list[Work], packages: list[Package]) -> pd.DataFrame:
    rows = []
    for place, work in enumerate(works):
        holding = [number for number, package in enumerate(packages) if place in package]
        buildings = chosen.loc[chosen["package"].isin(holding), "building"].to_numpy()
        rows.append((work.name, int(work.applies.sum()), len(buildings), work.cost[buildings].sum()))
    return pd.DataFrame(rows, columns=["measure", "applies", "chosen", "cost"])
