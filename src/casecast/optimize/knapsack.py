"""The multiple-choice knapsack: at most one option for each owner, within a budget.

Greedy steps along each owner's convex hull solve the linear relaxation, which bounds what is possible.
The price of budget at that bound rules out most options, and HiGHS chooses among the rest.
"""

from dataclasses import dataclass

import highspy
import numpy as np

from casecast.arrays import Bools, Floats, Ints

# Limits of work and not of time, so that results repeat.
_MOST_OPEN_OPTIONS = 400
_SOLVER_OPTIONS = {"output_flag": False, "mip_max_nodes": 2000, "mip_feasibility_tolerance": 1e-9}
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Packing:
    chosen: Ints  # the options taken
    value: float
    greedy_value: float
    bound: float  # no choice is worth more
    costs: Floats  # with `values`, the relaxation at every budget where it bends
    values: Floats


def pack(owners: Ints, costs: Floats, values: Floats, budget: float) -> Packing:
    steps = _Steps(owners, costs, values, np.ones(len(costs), bool))
    curve = np.append(0, steps.cost.cumsum()), np.append(0, steps.value.cumsum())
    affordable = costs <= budget
    if not affordable.all():
        steps = _Steps(owners, costs, values, affordable)
    spent = steps.cost.cumsum()
    fitting = int(np.searchsorted(spent, budget * (1 + _ROUNDING), "right"))
    price = steps.value[fitting] / steps.cost[fitting] if fitting < len(spent) else 0.0
    bound = steps.value[:fitting].sum() + price * (budget - steps.cost[:fitting].sum())
    chosen = steps.greedy(owners, fitting, budget)
    greedy_value = float(values[chosen].sum())
    if bound - greedy_value > _ROUNDING * bound:
        useful = _undominated(owners, costs, values, affordable)
        refined = useful[
            _refined(owners[useful], costs[useful], values[useful], budget, price, bound - greedy_value)
        ]
        if values[refined].sum() > greedy_value and costs[refined].sum() <= budget * (1 + _ROUNDING):
            chosen = refined
    value = float(values[chosen].sum())
    return Packing(np.sort(chosen), value, greedy_value, max(float(bound), value), *curve)


class _Steps:
    """Each move from an option to the next on its owner's hull, from the best value for money down."""

    def __init__(self, owners: Ints, costs: Floats, values: Floats, allowed: Bools) -> None:
        hull = _undominated(owners, costs, values, allowed)
        while True:
            first = np.diff(owners[hull], prepend=-1) != 0
            cost, value = (
                each[hull] - np.where(first, 0, np.roll(each[hull], 1)) for each in (costs, values)
            )
            slope = np.divide(value, cost, out=np.full(len(hull), np.inf), where=cost > 0)
            dented = ~np.roll(first, -1) & (np.roll(slope, -1) > slope)
            if not dented.any():
                break
            hull = hull[~dented]
        order = np.argsort(-slope, kind="stable")
        self.option, self.cost, self.value = hull[order], cost[order], value[order]

    def greedy(self, owners: Ints, fitting: int, budget: float) -> Ints:
        """The steps that fit, and then any later ones that what is left can buy."""
        taken = dict(zip(owners[self.option[:fitting]].tolist(), self.option[:fitting].tolist(), strict=True))
        left, stopped = budget - self.cost[:fitting].sum(), set()
        for option, cost in zip(self.option[fitting:].tolist(), self.cost[fitting:].tolist(), strict=True):
            if (owner := int(owners[option])) in stopped or cost > left:
                stopped.add(owner)
            else:
                taken[owner], left = option, left - cost
        return np.array(list(taken.values()), int)


def _undominated(owners: Ints, costs: Floats, values: Floats, allowed: Bools) -> Ints:
    """By owner and cost, the options that are worth more than every cheaper one."""
    options = np.flatnonzero(allowed & (values > 0))
    options = options[np.lexsort((-values[options], costs[options], owners[options]))]
    worth = (
        owners[options].astype(np.int64) * len(options) + np.unique(values[options], return_inverse=True)[1]
    )
    return np.asarray(options[np.diff(np.maximum.accumulate(worth), prepend=-1) > 0])


def _refined(owners: Ints, costs: Floats, values: Floats, budget: float, price: float, gap: float) -> Ints:
    """An option that falls short of its owner's best, at this price, by more than the gap is in no better
    choice.
    """
    real, owners = len(owners), np.unique(owners, return_inverse=True)[1]
    count = int(owners.max()) + 1
    owners = np.append(owners, np.arange(count))  # taking nothing is an option too
    costs, values = np.append(costs, np.zeros(count)), np.append(values, np.zeros(count))
    profit = values - price * costs
    order = np.lexsort((costs, -profit.round(9), owners))
    best = order[np.diff(owners[order], prepend=-1) != 0]
    shortfall = profit[best][owners] - profit
    shortfall[best] = np.inf
    rivals = np.argsort(shortfall, kind="stable")[: min((shortfall <= gap).sum(), _MOST_OPEN_OPTIONS)]
    open_owners = np.unique(owners[rivals])
    settled, options = np.delete(best, open_owners), np.append(rivals, best[open_owners])
    if not len(options):
        return np.empty(0, int)
    taken = _solved(
        np.searchsorted(open_owners, owners[options]),
        costs[options],
        values[options],
        float(budget - costs[settled].sum()),
    )
    chosen = np.append(settled, options[taken])
    return np.asarray(chosen[chosen < real])


def _solved(owners: Ints, costs: Floats, values: Floats, budget: float) -> Bools:
    """One option for each owner. SciPy's own build of HiGHS would print to standard output."""
    solver = highspy.Highs()
    for name, value in _SOLVER_OPTIONS.items():
        solver.setOptionValue(name, value)
    solver.setOptionValue("mip_rel_gap", 0.0 if len(owners) < 100 else 1e-5)
    taken, unit = solver.addBinaries(len(owners)), costs.max() / 1e4  # its tolerances are absolute
    for owner in np.unique(owners):
        solver.addConstr(taken[owners == owner].sum() == 1)
    solver.addConstr((taken * (np.where(costs < 1e-8 * unit, 0, costs / unit))).sum() <= budget / unit)
    solver.maximize((taken * (values / values.max() * 1e4)).sum())
    return np.asarray(solver.getSolution().col_value) > 0.5
