"""The search driver: evaluate, keep the best, stop."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.progress import steps


@dataclass(frozen=True)
class Problem:
    """What is minimised. Both functions take a whole population, with members along the first axis."""

    cost: Callable[[NDArray], NDArray]
    repair: Callable[[NDArray], NDArray]  # returns members that are allowed


@dataclass(frozen=True, eq=False)
class Generation:
    """What a step sees."""

    members: NDArray[np.float64]  # (population, n_variables)
    costs: NDArray[np.float64]
    number: int  # from 0
    count: int  # of generations in the whole search

    @property
    def progress(self) -> float:
        return self.number / self.count


Step = Callable[[Generation, np.random.Generator], NDArray[np.float64]]


@dataclass(frozen=True, eq=False)
class Outcome:
    """The best member ever seen."""

    best: NDArray[np.float64]
    costs: list[float]  # the lowest so far: at the start, then after each generation


def search(
    problem: Problem,
    members: NDArray,
    step: Step,
    generations: int,
    rng: np.random.Generator,
    patience: int | None = None,
) -> Outcome:
    """Apply ``step`` for ``generations``, or until ``patience`` of them in a row bring no gain."""
    members = problem.repair(members)
    costs = problem.cost(members)
    best, lowest, improved = members[costs.argmin()], [float(costs.min())], 0
    for number in steps(generations, "searching"):
        if patience is not None and number - improved >= patience:
            break
        moved = step(Generation(members.reshape(len(members), -1), costs, number, generations), rng)
        members = problem.repair(moved.reshape(members.shape))
        costs = problem.cost(members)
        leader = costs.argmin()
        if costs[leader] < lowest[-1]:
            best, improved = members[leader], number + 1
        lowest.append(min(lowest[-1], float(costs[leader])))
    return Outcome(best, lowest)
