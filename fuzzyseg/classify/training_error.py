"""The cost that the swarm minimises."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.native.kernel import kernel
from fuzzyseg.native.threads import in_parallel

F = np.float32
_BLOCK = 1024
_SHARPNESS = F(20)


def training_error(rows: NDArray, labels: NDArray, classes: NDArray) -> Callable[[NDArray], NDArray]:
    """A function from sets of prototypes (n, c, d) to the samples that each set gets wrong.

    Counts tie often, which leaves a swarm nothing to follow, so a fraction below 1 is added: how near
    the samples are, on average, to being wrong.
    """
    origin = rows.mean(axis=0)
    scale = 1 / (np.abs(rows - origin).max() or 1)
    # Zero features round the count up to the four that the kernel takes at a time.
    values = np.zeros((-(-rows.shape[1] // 4) * 4, len(rows)), F)
    values[: rows.shape[1]] = ((rows - origin) * scale).T
    data = (values, (values * values).sum(axis=0), labels.astype(np.int32), classes.astype(np.int32), origin, scale)

    def cost(members: NDArray) -> NDArray:
        costs = np.empty(len(members))

        def task(first: int, last: int) -> None:
            _count_errors(first, last, *data, members, np.zeros((4, max(_BLOCK, len(values)) + 16), F), costs)

        in_parallel(task, len(members), members.size * len(rows) // 16)
        return costs

    return cost


@kernel
def _count_errors(
    first: int, last: int, values: NDArray, lengths: NDArray, labels: NDArray, classes: NDArray, origin: NDArray,
    scale: float, members: NDArray, rows: NDArray, costs: NDArray,
) -> None:  # fmt: skip
    distance, right, wrong, factors = rows[0], rows[1], rows[2], rows[3]
    count = labels.size
    for member in range(first, last):
        costs[member] = 0.5
    for start in range(0, count, _BLOCK):
        size, label, length = min(_BLOCK, count - start), labels[start:], lengths[start:]
        for member in range(first, last):
            for j in range(size):
                right[j] = wrong[j] = F(1e30)
            for k in range(classes.size):
                # |x - v|**2 = |x|**2 + |v|**2 - 2 x.v, which is one multiply-add a feature.
                own, owner = F(0), classes[k]
                for f in range(origin.size):
                    place = F((members[member, k, f] - origin[f]) * scale)
                    factors[f], own = F(-2) * place, own + place * place
                for f in range(0, len(values), 4):
                    a, b, c, d = (
                        values[f, start:],
                        values[f + 1, start:],
                        values[f + 2, start:],
                        values[f + 3, start:],
                    )
                    p, q, r, s = factors[f], factors[f + 1], factors[f + 2], factors[f + 3]
                    for j in range(size):
                        distance[j] = (
                            (distance[j] if f else own + length[j]) + p * a[j] + q * b[j] + r * c[j] + s * d[j]
                        )
                for j in range(size):
                    right[j] = min(right[j], distance[j] if label[j] == owner else F(1e30))
                    wrong[j] = min(wrong[j], F(1e30) if label[j] == owner else distance[j])
            errors = closeness = F(0)
            for j in range(size):
                margin = _SHARPNESS * (right[j] - wrong[j])
                errors += F(margin >= 0)
                closeness += margin / (abs(right[j] + wrong[j]) + abs(margin) + F(1e-20))
            costs[member] += errors + 0.49 * closeness / count
