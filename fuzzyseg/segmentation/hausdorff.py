"""Distances between the edges of two masks' classes."""

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.native.threads import thread_count


def class_edges(indices: NDArray, inside: NDArray | None) -> list[NDArray]:
    """For each class, the flat places of its pixels that touch another class or the image's border."""
    edge = np.ones(indices.shape, bool)
    middle = indices[1:-1, 1:-1]
    edge[1:-1, 1:-1] = (middle != indices[:-2, 1:-1]) | (middle != indices[2:, 1:-1])
    edge[1:-1, 1:-1] |= (middle != indices[1:-1, :-2]) | (middle != indices[1:-1, 2:])
    places = np.flatnonzero(edge if inside is None else edge & inside)
    owners = indices.reshape(-1)[places]
    return np.split(places[owners.argsort(kind="stable")], np.bincount(owners, minlength=256).cumsum())


def hausdorff95(first: NDArray, second: NDArray, columns: int) -> float | None:
    """The larger of the two directions' 95th percentiles of the distance from one edge to the other."""
    from scipy.spatial import KDTree

    if not (first.size and second.size):
        return None

    def directed(source: NDArray, target: NDArray) -> float:
        tree = KDTree(np.transpose(np.divmod(target, columns)), balanced_tree=False)
        distances, _ = tree.query(np.transpose(np.divmod(source, columns)), workers=thread_count())
        return float(np.percentile(distances, 95))

    return max(directed(first, second), directed(second, first))
