"""The Pareto search beside pygmo and pymoo (install them first), incremental ranks, and feature selection."""

import moocore
import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

import casecast
from benchmarks.common import arguments, cpu_timed, register, run_steps, timed
from casecast.models.subsets import SubsetErrors
from casecast.optimize import UF, IncrementalRanks, minimize
from casecast.optimize.pareto.solutions import spread

SEEDS = range(1, 6)
RESULTS_OF_CERTIFICATES = (
    "Rating|CO2|Energy(Main|Light|Pumps|Sec|Supp)|Total|Delivered|MPCDER|Losses|SolarHeatFraction"
)


def competition(options):
    """CEC 2009's rules: 300,000 evaluations, and 100 or 150 points. Mean IGD and CPU seconds of five seeds"""
    import pygmo

    def moead(problem, size, seed):
        population = 600 if problem.objectives == 2 else 595
        first = pygmo.population(pygmo.cec2009(problem.number, False, 30), population, seed=seed)
        f = pygmo.algorithm(pygmo.moead(gen=300_000 // population - 1, seed=seed)).evolve(first).get_f()
        f = moocore.filter_dominated(f)
        return f[spread(f, size)]

    def ours(problem, size, seed):
        return minimize(problem, problem.bounds, 300_000, size, seed).f

    for problem in map(UF, range(1, 11)):
        row, true = (
            {"problem": f"UF{problem.number}"},
            problem.front(1000 if problem.objectives == 2 else 10_000),
        )
        for name, search in ("casecast", ours), ("pygmo", moead):
            runs = [cpu_timed(search, problem, 50 * problem.objectives, seed) for seed in SEEDS]
            row[name] = np.mean([moocore.igd(f, ref=true) for f, _ in runs])
            row[f"{name} s"] = np.mean([seconds for _, seconds in runs])
        yield row


def zdt_and_dtlz(options):
    """25,000 evaluations and 100 points. Geometric mean IGD and mean CPU seconds of five seeds"""
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.optimize import minimize as pymoo_minimize
    from pymoo.problems import get_problem
    from pymoo.util.ref_dirs import get_reference_directions

    for name in ["zdt1", "zdt2", "zdt3", "zdt4", "zdt6", "dtlz1", "dtlz2", "dtlz3", "dtlz4"]:
        problem = get_problem(name)
        directions = [get_reference_directions("das-dennis", 3, n_partitions=60)] * (problem.n_obj - 2)
        true, bounds = problem.pareto_front(*directions or [1000]), np.c_[problem.xl, problem.xu]
        ours = [cpu_timed(minimize, problem.evaluate, bounds, 25_000, seed=seed) for seed in SEEDS]
        theirs = [
            cpu_timed(pymoo_minimize, problem, NSGA2(100), ("n_eval", 25_000), seed=seed) for seed in SEEDS
        ]
        yield {
            "problem": name,
            "casecast": gmean([front.igd(true) for front, _ in ours]),
            "NSGA-II": gmean([moocore.igd(result.F, ref=true) for result, _ in theirs]),
            "casecast s": np.mean([seconds for _, seconds in ours]),
            "NSGA-II s": np.mean([seconds for _, seconds in theirs]),
        }


def insertion(options):
    """One more point among 10,000 uniform ones, in microseconds"""
    for objectives in 2, 3, 5:
        points, more = np.split(np.random.default_rng(0).random((10_300, objectives)), [10_000])
        insert = timed(list, map(IncrementalRanks(points).insert, more))[1] / len(more)
        sort = timed(moocore.pareto_rank, points, repeats=5)[1]
        yield {
            "objectives": objectives,
            "insert": 1e6 * insert,
            "sort again": 1e6 * sort,
            "ratio": sort / insert,
        }


def selection(options):
    """ie_ber's labels: classes off on unseen rows, with the same trees and splits for all"""
    table = pd.concat(register(options, "ie_ber"))
    table = table.drop(columns=table.filter(regex=RESULTS_OF_CERTIFICATES).columns.drop("EnergyRating"))
    result, seconds = cpu_timed(casecast.select, table, "EnergyRating")
    asked, sizes = result.question, (1, 2, 3, 5, 8, 10)
    inner, outer = (
        SubsetErrors(asked.X, asked.y, splits, False, categorical=asked.categorical)
        for splits in (asked.inner, [asked.outer])
    )

    def forward():
        sets = [np.zeros(len(asked.names), bool)]
        for _ in range(sizes[-1]):
            sets.append(
                min((sets[-1] | one for one in np.eye(len(asked.names), dtype=bool)[~sets[-1]]), key=inner)
            )
        return sets

    sets, forward_seconds = cpu_timed(forward)
    filled = np.nan_to_num(scale(asked.X))
    components = PCA(sizes[-1]).fit(filled[asked.outer[0]]).transform(filled)
    by_components = SubsetErrors(components, asked.y, [asked.outer], False)
    for size in sizes:
        ours = result.frame[result.frame["count"] <= size].iloc[-1]["test_error"]
        yield {
            "columns": size,
            "casecast": ours,
            "forward": outer(sets[size]),
            "PCA": by_components(np.arange(sizes[-1]) < size),
        }
    yield {"columns": f"all {len(asked.names)}", "casecast": result.test_error_with_all}
    yield {"columns": "CPU seconds", "casecast": seconds, "forward": forward_seconds}


if __name__ == "__main__":
    run_steps([competition, zdt_and_dtlz, insertion, selection], arguments(__doc__))
