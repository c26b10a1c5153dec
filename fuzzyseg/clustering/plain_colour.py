"""Kernel helpers: a shortcut through `scores` and `memberships` for three features, Euclidean distance and m = 2.

Shares are relative to a constant, not to the nearest score. So no share waits for all the scores, and an iteration
takes a fifth less time.
"""

from numpy import ndarray as Array

from fuzzyseg.clustering.blocks import FACTOR, TOTAL, Block, Clusters, F, Scratch
from fuzzyseg.clustering.scores import colour_at, colour_score
from fuzzyseg.native.lanes import filled, lane_count, prefetch, store

# Samples lie within 1 of the origin along each axis. With centres within `_NEAR`, scores run from `TINY` to 75.
# `_MIDDLING` is half way between those on a log scale, so float32 holds the square of its ratio to any score.
_NEAR, _MIDDLING = 4.0, F(1e-12)


def is_plain_colour(clusters: Clusters) -> bool:
    """Whether the shortcut may be taken."""
    centers, farthest = clusters.centers, F(0)
    if centers.shape[1] != 3 or clusters.fuzziness != 2 or clusters.whiten.size or clusters.sharpness > 0:
        return False
    for k in range(len(centers)):
        farthest = max(farthest, abs(centers[k, 0]), abs(centers[k, 1]), abs(centers[k, 2]))
    return bool(farthest < _NEAR)


def share_colour_block(block: Block, weights: Array, centers: Array, scratch: Scratch) -> F:
    """Fill ``powers`` and the row `FACTOR`, whose product is ``weight * u**2``. Returns the block's objective."""
    for j in range(0, block.size, lane_count()):
        colour, shares = colour_at(block.values, block.start + j), filled(0)
        prefetch(weights, j)
        for k in range(len(centers)):
            share = _MIDDLING / colour_score(colour, centers[k])
            store(scratch.powers, k, j, share * share)
            shares += share
        store(scratch.rows, TOTAL, j, shares)
    total, factor, cost = scratch.rows[TOTAL], scratch.rows[FACTOR], F(0)
    for j in range(block.size, len(factor)):
        factor[j] = 0
    for j in range(block.size):
        inverse = F(1) / total[j]
        factor[j] = weights[j] * inverse * inverse
        cost += weights[j] * inverse
    return _MIDDLING * cost
