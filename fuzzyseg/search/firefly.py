"""The firefly algorithm (first paper, eq. 7 to 9)."""

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.native.kernel import kernel
from fuzzyseg.search.driver import Generation


def step(now: Generation, rng: np.random.Generator, *, alpha: float, beta: float, gamma: float) -> NDArray:
    """Move each firefly towards every brighter one, dimmest first, then by one fading random step."""
    moved = now.members.copy()
    order = np.argsort(-now.costs, kind="stable")
    _attract(np.ascontiguousarray(now.members), now.costs, order, beta, gamma, moved)
    return moved + alpha * (1 - now.progress) * rng.standard_normal(moved.shape)


@kernel
def _attract(before: NDArray, costs: NDArray, order: NDArray, beta: float, gamma: float, moved: NDArray) -> None:
    for i in range(len(moved)):
        for j in order:
            if costs[j] < costs[i]:
                squared = 0.0
                for v in range(moved.shape[1]):
                    squared += (before[j, v] - moved[i, v]) ** 2
                pull = beta * np.exp(-gamma * squared)
                for v in range(moved.shape[1]):
                    moved[i, v] += pull * (before[j, v] - moved[i, v])
