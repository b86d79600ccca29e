"""Searches that know nothing of models. Each minimises a function of (n, d) points within bounds."""

from casecast.optimize.colony import ant_colony
from casecast.optimize.pareto.front import Front
from casecast.optimize.pareto.ranks import IncrementalRanks
from casecast.optimize.pareto.running import minimize
from casecast.optimize.pareto.search import ParetoSearch
from casecast.optimize.problem import Optimum
from casecast.optimize.problems import UF
from casecast.optimize.swarm import particle_swarm

__all__ = [
    "UF",
    "Front",
    "IncrementalRanks",
    "Optimum",
    "ParetoSearch",
    "ant_colony",
    "minimize",
    "particle_swarm",
]
