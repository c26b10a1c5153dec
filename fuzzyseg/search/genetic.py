"""The genetic algorithm (first paper, Algorithm 4)."""

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.search.driver import Generation
from fuzzyseg.search.operators import mutate, roulette


def step(now: Generation, rng: np.random.Generator, *, rate: float, strength: float) -> NDArray:
    """Roulette selection, single-point crossover and Gaussian mutation. The best member survives.

    A member's share of the wheel is the square of its rank from the worst. Shares taken from the costs
    themselves become equal as the population improves, and selection stops.
    """
    size, variables = now.members.shape
    order, pairs = np.argsort(-now.costs, kind="stable"), (size + 1) // 2
    parents = now.members[order[roulette(np.arange(1, size + 1) ** 2, rng.random((2, pairs)))]]
    before_cut = np.arange(variables) < rng.integers(1, max(2, variables), (pairs, 1))
    children = np.where(before_cut, parents, parents[::-1]).reshape(-1, variables)[:size]
    children = mutate(children, rate, strength, rng)
    children[0] = now.members[order[-1]]
    return children
