"""Searches that know nothing of models. Each minimises a function of (n, d) points within bounds."""

from casecast.optimize.colony import ant_colony
from casecast.optimize.problem import Optimum
from casecast.optimize.swarm import particle_swarm

__all__ = ["Optimum", "ant_colony", "particle_swarm"]
