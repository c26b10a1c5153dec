"""Scratch space and chunks for the clustering kernels, and the cost that searches minimise."""

from math import prod

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.clustering import kernels
from fuzzyseg.clustering.distances import Metric
from fuzzyseg.clustering.samples import Samples, aligned_rows
from fuzzyseg.native.threads import in_parallel

_MOST_CHUNKS = 256
_MOST_SUMS = 1 << 22


def scratch(clusters: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The ``scratch`` and ``rows`` that one thread needs."""
    space = aligned_rows(3 * clusters + kernels.ROWS, kernels.BLOCK)
    return space[: 3 * clusters].reshape(3, clusters, -1), space[3 * clusters :]


def chunk_sums(count: int, *shape: int) -> tuple[int, NDArray[np.float64]]:
    """The samples in a chunk, and zeroed sums for each chunk. Neither depends on the thread count."""
    most_chunks = max(1, min(_MOST_CHUNKS, _MOST_SUMS // prod(shape)))
    chunk = kernels.BLOCK * max(4, -(-count // (kernels.BLOCK * most_chunks)))
    return chunk, np.zeros((-(-count // chunk), *shape))


def nearest_costs(samples: Samples, candidates: NDArray) -> NDArray[np.float64]:
    """The weighted squared distance to the nearest centre, for ``candidates`` shaped (n, c, d)."""
    count, clusters, _ = candidates.shape
    costs, plain = np.empty(count), Metric.round(clusters)
    data = (samples.values, samples.weights, np.ascontiguousarray(candidates, np.float32))

    def task(first: int, last: int) -> None:
        scores, rows = scratch(clusters)
        kernels.nearest_cost(first, last, *data, plain.whiten, plain.offsets, scores[0], rows, costs)

    in_parallel(task, count, candidates.size * len(samples) // 8)
    return costs
