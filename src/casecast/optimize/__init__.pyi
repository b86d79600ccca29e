from .colony import ant_colony as ant_colony
from .pareto.front import Front as Front
from .pareto.ranks import IncrementalRanks as IncrementalRanks
from .pareto.running import minimize as minimize
from .pareto.search import ParetoSearch as ParetoSearch
from .problem import Optimum as Optimum
from .problems import UF as UF
from .swarm import particle_swarm as particle_swarm
