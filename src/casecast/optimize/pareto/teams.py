"""Which competitors take part, and with what settings."""

import numpy as np

from casecast.errors import CasecastError, check_choice
from casecast.optimize.pareto.coevolution import Coevolution
from casecast.optimize.pareto.competitor import Competitor
from casecast.optimize.pareto.coordinates import Coordinates
from casecast.optimize.pareto.differential import Decomposition, Neighbours
from casecast.optimize.pareto.genetic import Genetic, Nsga2, Spea, Vega
from casecast.optimize.pareto.variables import Variables
from casecast.optimize.pareto.variation import BinaryGenes, RealGenes

GENETIC: dict[str, type[Genetic]] = {"vega": Vega, "spea": Spea, "nsga2": Nsga2}
ALGORITHMS = (None, "selfcomoga", *GENETIC)
_PAPERS_POPULATION = 600
_FLOOR, _PAPERS_FLOOR = 0.7, 0.1


def team(
    algorithm: str | None,
    preset: str | None,
    population: int | None,
    elite: float,
    variables: Variables,
    evaluations: int,
    random: np.random.Generator,
) -> Coevolution:
    check_choice("algorithm", algorithm, ALGORITHMS)
    check_choice("preset", preset, (None, "paper"))
    size = population or (_PAPERS_POPULATION if preset else int(np.clip(0.25 * evaluations**0.62, 12, 600)))
    if not 0 <= elite < 1:
        raise CasecastError(f"elite={elite} is no share; give a number from 0 to below 1.")
    if size < 12:
        raise CasecastError(f"population={size} is too small; give at least 12.")
    if algorithm is None and preset is None:
        return Coevolution(_strongest(variables, size, evaluations, random), _FLOOR, by_offspring=True)
    genes = BinaryGenes(variables, 1 / (3 * size)) if preset else RealGenes(variables)
    if algorithm in GENETIC:
        return Coevolution([GENETIC[algorithm](variables, size, random, genes, 2, elite)], floor=1)
    competitors: list[Competitor] = []
    for place, kind in enumerate(GENETIC.values()):
        drawn = genes if preset else RealGenes(variables, random.choice([1 / 3, 1, 3]))
        competitors.append(
            kind(variables, (size + place) // 3, random, drawn, int(random.choice([2, 3, 5])), elite)
        )
    return Coevolution(competitors, _PAPERS_FLOOR)


def _strongest(
    variables: Variables, size: int, evaluations: int, random: np.random.Generator
) -> list[Competitor]:
    """Coordinate search repays only a budget that is large for the number of variables.

    Among whole numbers alone, mutation does the same work.
    """
    wealth = 0 if np.isfinite(variables.count) else evaluations / len(variables)
    walking = round(size * (0.6 if wealth >= 3000 else 0.35 if wealth >= 40 else 0))
    quarter = max((size - walking) // 4 + 1, 4)
    return [
        Nsga2(variables, max(size - walking - 2 * quarter, 4), random, RealGenes(variables)),
        Neighbours(variables, quarter, random),
        Decomposition(variables, quarter, random),
        *([Coordinates(variables, walking, random, evaluations)] if walking else []),
    ]
