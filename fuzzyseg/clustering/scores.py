"""Kernel helpers: each cluster's score, which is its squared distance, for the strip of samples from ``sample`` on.

Each function that is given ``scores`` fills it, and returns their minimum over the clusters.
"""

from numpy import ndarray as Array

from fuzzyseg.clustering.blocks import Clusters, F, Three
from fuzzyseg.native.fastmath import LOG2_E, exp2, greatest_of, least_of
from fuzzyseg.native.lanes import Lanes, filled, load, prefetch, store

TINY = F(1e-25)  # keeps a sample that sits on a centre finite
HUGE = F(3e38)
_AHEAD = 256  # samples; the processor does not foresee reads from many rows by itself


def score_strip(values: Array, sample: int, clusters: Clusters, scores: Array) -> Lanes:
    if clusters.whiten.size == 0:
        return euclidean_scores(values, sample, clusters.centers, scores)
    if len(values) == 3:
        return _whitened_colour_scores(values, sample, clusters, scores)
    return _whitened_scores(values, sample, clusters, scores)


def euclidean_scores(values: Array, sample: int, centers: Array, scores: Array) -> Lanes:
    if len(values) == 3:
        return _colour_scores(values, sample, centers, scores)
    least, in_fours = filled(HUGE), len(centers) // 4 * 4
    for k in range(0, in_fours, 4):
        least = least_of(least, _four_scores(values, sample, centers, k, scores))
    for k in range(in_fours, len(centers)):
        score = filled(TINY)
        for feature in range(len(values)):
            prefetch(values[feature], sample + _AHEAD)
            score += _square(load(values, feature, sample) - centers[k, feature])
        store(scores, k, 0, score)
        least = least_of(least, score)
    return least


def _colour_scores(values: Array, sample: int, centers: Array, scores: Array) -> Lanes:
    """Three features stay in registers for all the clusters."""
    colour, least = colour_at(values, sample), filled(HUGE)
    for k in range(len(centers)):
        score = colour_score(colour, centers[k])
        store(scores, k, 0, score)
        least = least_of(least, score)
    return least


def _four_scores(values: Array, sample: int, centers: Array, k: int, scores: Array) -> Lanes:
    """Clusters ``k`` to ``k + 3`` share each load, which would otherwise take longer than the arithmetic."""
    first = second = third = fourth = filled(TINY)
    for feature in range(len(values)):
        value = load(values, feature, sample)
        prefetch(values[feature], sample + _AHEAD)
        first += _square(value - centers[k, feature])
        second += _square(value - centers[k + 1, feature])
        third += _square(value - centers[k + 2, feature])
        fourth += _square(value - centers[k + 3, feature])
    store(scores, k, 0, first)
    store(scores, k + 1, 0, second)
    store(scores, k + 2, 0, third)
    store(scores, k + 3, 0, fourth)
    return least_of(least_of(first, second), least_of(third, fourth))


def _whitened_scores(values: Array, sample: int, clusters: Clusters, scores: Array) -> Lanes:
    """The sum of the squared projections on the rows of ``whiten``, which is lower triangular."""
    centers, whiten, least = clusters.centers, clusters.whiten, filled(HUGE)
    for k in range(len(centers)):
        score = filled(clusters.offsets[k] + TINY)
        for axis in range(len(values)):
            prefetch(values[axis], sample + _AHEAD)
            projection = filled(0)
            for feature in range(axis + 1):
                projection += whiten[k, axis, feature] * (load(values, feature, sample) - centers[k, feature])
            score += _square(projection)
        store(scores, k, 0, score)
        least = least_of(least, score)
    return least


def _whitened_colour_scores(values: Array, sample: int, clusters: Clusters, scores: Array) -> Lanes:
    """The same, written out, as loops of one to three steps cost more than their arithmetic."""
    colour, least = colour_at(values, sample), filled(HUGE)
    for k in range(len(clusters.centers)):
        red, green, blue = _colour_gaps(colour, clusters.centers[k])
        whiten, score = clusters.whiten[k], filled(clusters.offsets[k] + TINY)
        score += _square(whiten[0, 0] * red)
        score += _square(whiten[1, 0] * red + whiten[1, 1] * green)
        score += _square(whiten[2, 0] * red + whiten[2, 1] * green + whiten[2, 2] * blue)
        store(scores, k, 0, score)
        least = least_of(least, score)
    return least


def saturated_scores(sharpness: float, scores: Array) -> Lanes:
    """Turn each score into Gaussian-kernel FCM's distance, ``1 - K`` with ``K = exp(-sharpness * score)``."""
    least = filled(HUGE)
    for k in range(len(scores)):
        score = greatest_of(F(1) - exp2(F(-LOG2_E * sharpness) * load(scores, k, 0)), TINY)
        store(scores, k, 0, score)
        least = least_of(least, score)
    return least


def colour_at(values: Array, sample: int) -> Three:
    for feature in range(3):
        prefetch(values[feature], sample + _AHEAD)
    return load(values, 0, sample), load(values, 1, sample), load(values, 2, sample)


def colour_score(colour: Three, center: Array) -> Lanes:
    red, green, blue = _colour_gaps(colour, center)
    return TINY + _square(red) + _square(green) + _square(blue)


def _colour_gaps(colour: Three, center: Array) -> Three:
    return colour[0] - center[0], colour[1] - center[1], colour[2] - center[2]


def _square(lanes: Lanes) -> Lanes:
    return lanes * lanes
