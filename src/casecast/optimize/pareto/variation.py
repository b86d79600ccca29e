"""Children from parents, in the unit cube."""

from dataclasses import dataclass

import numpy as np

from casecast.arrays import Floats
from casecast.optimize.pareto.variables import Variables

_PRECISION = 1e-4


def mutated(u: Floats, variables: Variables, random: np.random.Generator, genes: float = 1) -> Floats:
    """Polynomial mutation of about `genes` variables in each child, in place. Whole numbers move by one at
    least.
    """
    count = random.binomial(u.size, min(genes / u.shape[1], 0.5))
    row, column = np.divmod(random.integers(u.size, size=count), u.shape[1])
    step, down = 1 - random.random(count) ** (1 / 21), random.random(count) < 0.5
    if variables.any_whole:
        whole = variables.whole[column]
        one_slice = 1 / variables.width[column[whole]]
        step[whole] = np.maximum(step[whole], one_slice)
        down = np.where(whole & (np.abs(u[row, column] - 0.5) + step > 0.5), u[row, column] > 0.5, down)
    u[row, column] += np.where(down, -step, step)
    return u


@dataclass(frozen=True)
class RealGenes:
    """Simulated binary crossover and polynomial mutation; whole numbers are swapped, not blended."""

    variables: Variables
    mutations: float = 1

    def children(self, mothers: Floats, fathers: Floats, random: np.random.Generator) -> Floats:
        draws = random.random(mothers.shape)
        row, column = np.nonzero(draws < 0.5)
        chance = random.random(len(row))
        stretch = np.where(chance < 0.5, 2 * chance, 1 / (2 - 2 * chance)) ** (1 / 16)
        stretch[self.variables.whole[column]] = 1
        ours, theirs = mothers[row, column], fathers[row, column]
        side = np.where((draws[row, column] < 0.25) | self.variables.whole[column], -1, 1)
        children = mothers.copy()
        children[row, column] = (ours + theirs + side * stretch * (ours - theirs)) / 2
        return mutated(children, self.variables, random, self.mutations)


@dataclass(frozen=True)
class BinaryGenes:
    """The paper's: each variable as bits to a precision of 0.0001, one cut, and a chance for each bit to
    flip.
    """

    variables: Variables
    flip_chance: float

    def children(self, mothers: Floats, fathers: Floats, random: np.random.Generator) -> Floats:
        values = np.where(self.variables.whole, self.variables.width, self.variables.width / _PRECISION + 1)
        bits = np.ceil(np.log2(values)).clip(1, 50).astype(int)
        ends, top = bits.cumsum(), 2**bits - 1
        ours, theirs = (np.rint(parents * top).astype(np.int64) for parents in (mothers, fathers))
        cuts = random.integers(1, max(ends[-1], 2), (len(ours), 1))
        after_cut = (1 << (ends - cuts).clip(0, bits)) - 1
        genes = (ours & ~after_cut) | (theirs & after_cut)
        flips = random.binomial(len(genes) * ends[-1], self.flip_chance)
        row, bit = random.integers(len(genes), size=flips), random.integers(ends[-1], size=flips)
        column = ends.searchsorted(bit, "right")
        np.bitwise_xor.at(genes, (row, column), 1 << (ends[column] - 1 - bit))
        return np.asarray(genes / top)


def differential(
    base: Floats, one: Floats, other: Floats, variables: Variables, random: np.random.Generator
) -> Floats:
    """A step along the difference of two points: in all variables, or for some children only in a few."""
    step = random.uniform(0.2, 0.9, (len(base), 1)) * (one - other)
    partial = random.random(len(base)) < 0.15
    step[partial] *= random.random((partial.sum(), base.shape[1])) < 0.2
    children = mutated(base + step, variables, random, 0.3)
    # Half-way to a bound, so that points do not pile up on it; now and then right onto it.
    row, column = np.nonzero(np.abs(children - 0.5) > 0.5)
    bound = children[row, column] > 1
    children[row, column] = bound + (base[row, column] - bound) * random.uniform(-1, 1, len(row)).clip(0)
    return children
