"""Biogeography-based optimisation (first paper, eq. 10 to 14)."""

from functools import cache
from math import lgamma

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.search.driver import Generation
from fuzzyseg.search.operators import mutate, roulette


@cache
def species_probabilities(size: int) -> NDArray[np.float64]:
    """Eq. 12 and 13 for 0 to ``size`` species: binomial coefficients, as a share of the largest."""
    logs = np.array([-lgamma(k + 1) - lgamma(size - k + 1) for k in range(size + 1)])
    return np.exp(logs - logs.max())


def step(
    now: Generation, rng: np.random.Generator, *, immigration: float, emigration: float, rate: float, strength: float
) -> NDArray:
    """Migrate variables from good habitats to poor ones, then mutate. The best habitat is kept as it is."""
    size, variables = now.members.shape
    species = np.empty(size, np.intp)
    species[np.argsort(-now.costs, kind="stable")] = np.arange(1, size + 1)
    arrives = rng.random((size, variables)) < immigration * (1 - species[:, None] / size)
    # The wheel's shares cancel the highest emigration rate, so it acts as the chance that a donor gives.
    arrives &= rng.random((size, variables)) < emigration
    # One donor a habitat: a centre's coordinates are worth something only together.
    donors = roulette(species, rng.random((size,)))
    habitats = np.where(arrives, now.members[donors], now.members)
    habitats = mutate(habitats, rate * (1 - species_probabilities(size)[species, None]), strength, rng)
    best = species.argmax()
    habitats[best] = now.members[best]
    return habitats
