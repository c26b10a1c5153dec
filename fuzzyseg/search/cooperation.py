"""Cooperation of searches (first paper, section 2.6). Each form is itself a step."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.search.driver import Generation, Step

_EXCHANGE_EVERY = 5


def relay(now: Generation, rng: np.random.Generator, *, steps: Sequence[Step]) -> NDArray:
    """Each search runs its share of the generations on the population that the last one left."""
    return steps[now.number * len(steps) // now.count](now, rng)


def islands(now: Generation, rng: np.random.Generator, *, steps: Sequence[Step]) -> NDArray:
    """Each search keeps a part of the population. Now and then the best of all replaces each part's worst."""
    best, moved = now.costs.argmin(), []
    for index, step in enumerate(steps):
        island = slice(len(now.costs) * index // len(steps), len(now.costs) * (index + 1) // len(steps))
        members, costs = now.members[island].copy(), now.costs[island].copy()
        if not len(costs):
            continue
        if now.number % _EXCHANGE_EVERY == _EXCHANGE_EVERY - 1:
            worst = costs.argmax()
            members[worst], costs[worst] = now.members[best], now.costs[best]
        moved.append(step(replace(now, members=members, costs=costs), rng))
    return np.concatenate(moved)
