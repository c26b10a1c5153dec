"""The passes over the samples: distances, the membership rule, and the sums that a fit needs.

Samples go through in blocks that stay in cache, a float32 row a feature, so no n x c matrix exists.
Each fixed chunk of blocks has its own float64 sums, which makes results independent of the threads.

A cluster's score is ``|whiten @ (x - center)|**2 + offset``; an empty ``whiten`` is the identity.
"""

import numpy as np
from numpy import ndarray as Array

from fuzzyseg.native.fastmath import exp2, log2
from fuzzyseg.native.kernel import kernel

F = np.float32
BLOCK = 512
# Rows of the scratch array `rows`.
LEAST, TOTAL, FACTOR, SPARE, OTHER, ROWS = range(6)
# Columns of `sweep`'s sums.
MASS, COST, MEMBERS, MOMENTS = range(4)
# Columns of `survey`'s sums.
OBJECTIVE, SQUARES, ENTROPY, COMPACTNESS, SURVEY_SUMS = range(5)
_TINY = F(1e-25)  # keeps a sample that sits on a centre finite


def _score(
    values: Array, start: int, size: int, centers: Array, whiten: Array, offsets: Array, scores: Array,
    rows: Array,
) -> None:  # fmt: skip
    """Fill ``scores`` and their minimum over the clusters."""
    least, projected = rows[LEAST], rows[SPARE]
    for j in range(size):
        least[j] = F(3e38)
    for k in range(centers.shape[0]):
        score = scores[k]
        for f in range(values.shape[0]):
            x, center = values[f, start:], centers[k, f]
            first, base = f == 0, offsets[k] + _TINY
            if whiten.size == 0:
                for j in range(size):
                    delta = x[j] - center
                    score[j] = (base if first else score[j]) + delta * delta
                continue
            for g in range(f):
                y, other, factor = values[g, start:], centers[k, g], whiten[k, f, g]
                for j in range(size):
                    projected[j] = (F(0) if g == 0 else projected[j]) + factor * (y[j] - other)
            factor = whiten[k, f, f]
            for j in range(size):
                delta = (F(0) if first else projected[j]) + factor * (x[j] - center)
                score[j] = (base if first else score[j]) + delta * delta
        for j in range(size):
            least[j] = score[j] if score[j] < least[j] else least[j]


def _saturate(size: int, sharpness: float, scores: Array, rows: Array) -> None:
    """Gaussian-kernel FCM's distance, ``1 - K`` with ``K = exp(-sharpness * score)``."""
    for k in range(len(scores) + 1):
        score = scores[k] if k < len(scores) else rows[LEAST]
        for j in range(size):
            score[j] = max(F(1) - exp2(F(-1.4426950408889634 * sharpness) * score[j]), _TINY)


def _share(
    weights: Array, size: int, fuzziness: float, exponential: int, scores: Array, shares: Array,
    powers: Array, rows: Array,
) -> float:  # fmt: skip
    """The membership rule (eq. 3), on distances relative to the nearest so that nothing overflows.

    Afterwards ``u = shares * rows[TOTAL]``, and ``weight * u**m = powers * rows[FACTOR]`` times the
    number returned. With ``exponential`` the squared distance is ``exp(score / 2)``.
    """
    least, total, factor = rows[LEAST], rows[TOTAL], rows[FACTOR]
    exponent, simple = F(1 / (fuzziness - 1)), fuzziness == 2 and not exponential
    for j in range(size):
        total[j] = 0
    for k in range(scores.shape[0]):
        score, share, power = scores[k], shares[k], powers[k]
        if simple:
            for j in range(size):
                ratio = least[j] / score[j]
                share[j], power[j] = ratio, ratio * ratio
                total[j] += ratio
        elif exponential:
            for j in range(size):
                log_ratio = (least[j] - score[j]) * F(0.72134752)
                part = exp2(log_ratio * exponent)
                share[j], power[j] = part, part * exp2(log_ratio)
                total[j] += part
        else:
            for j in range(size):
                ratio = least[j] / score[j]
                part = exp2(log2(ratio) * exponent)
                share[j], power[j] = part, part * ratio
                total[j] += part
    if simple:
        for j in range(size):
            total[j] = F(1) / total[j]
            factor[j] = weights[j] * total[j] * total[j]
        return 1.0
    # u**m underflows float32 when m is large, so the block's largest is carried apart in float64.
    smallest = F(3e38)
    for j in range(size):
        factor[j] = log2(total[j])
        total[j] = F(1) / total[j]
    for j in range(size):
        smallest = min(smallest, factor[j])
    for j in range(size):
        factor[j] = weights[j] * exp2((smallest - factor[j]) * F(min(fuzziness, 1e30)))
    return 2.0 ** (-fuzziness * smallest)


def _dot(first: Array, second: Array, size: int) -> float:
    total = F(0)
    for j in range(size):
        total += first[j] * second[j]
    return total  # type: ignore[return-value]


def sweep(
    first: int, last: int, chunk: int, values: Array, weights: Array, centers: Array, whiten: Array,
    offsets: Array, fuzziness: float, exponential: int, sharpness: float, scratch: Array, rows: Array,
    sums: Array,
) -> None:  # fmt: skip
    """One iteration's sums, for each chunk and cluster, with ``v = weight * u**m`` and ``e = x - center``.

    The columns are v, v * score, weight * u (only if ``exponential``), v * e and, if there is room
    for it, the lower triangle of v * e e'. With a ``sharpness``, v carries the Gaussian kernel as well.
    """
    features, count = values.shape
    scores, shares, powers, pulls, arms = scratch[0], scratch[1], scratch[2], rows[SPARE], rows[OTHER]
    for part in range(first, last):
        start, stop = part * chunk, min(count, (part + 1) * chunk)
        sums[part] = 0
        while start < stop:
            size, weight, factor = min(BLOCK, stop - start), weights[start:], rows[FACTOR]
            _score(values, start, size, centers, whiten, offsets, scores, rows)
            if sharpness:
                _saturate(size, sharpness, scores, rows)
            scale = _share(weight, size, fuzziness, exponential, scores, shares, powers, rows)
            for k in range(centers.shape[0]):
                out, power, score = sums[part, k], powers[k], scores[k]
                mass = cost = F(0)
                for j in range(size):
                    pull = power[j] * factor[j]
                    cost += pull * score[j]
                    pulls[j] = pull = pull * (F(1) - score[j]) if sharpness else pull
                    mass += pull
                out[MASS] += scale * mass
                out[COST] += scale * cost
                if exponential:
                    share, total, members = shares[k], rows[TOTAL], F(0)
                    for j in range(size):
                        members += weight[j] * share[j] * total[j]
                    out[MEMBERS] += members
                for f in range(features):
                    x, center, moment = values[f, start:], centers[k, f], F(0)
                    for j in range(size):
                        arms[j] = arm = pulls[j] * (x[j] - center)
                        moment += arm
                    out[MOMENTS + f] += scale * moment
                    for g in range(f + 1 if out.size > MOMENTS + features else 0):
                        y, other, moment = values[g, start:], centers[k, g], F(0)
                        for j in range(size):
                            moment += arms[j] * (y[j] - other)
                        out[MOMENTS + features + f * (f + 1) // 2 + g] += scale * moment
            start += BLOCK


@kernel
def survey(
    first: int, last: int, chunk: int, values: Array, weights: Array, centers: Array, whiten: Array,
    offsets: Array, fuzziness: float, exponential: int, scratch: Array, rows: Array, sums: Array,
    labels: Array, memberships: Array,
) -> None:  # fmt: skip
    """Label the samples, sum what the validity indices need, and fill ``memberships`` unless it is empty."""
    features, count = values.shape
    scores, shares, powers = scratch[0], scratch[1], scratch[2]
    least, total, factor, pulls, nearest = rows[LEAST], rows[TOTAL], rows[FACTOR], rows[SPARE], rows[OTHER]
    for part in range(first, last):
        start, stop, out = part * chunk, min(count, (part + 1) * chunk), sums[part]
        while start < stop:
            size, weight = min(BLOCK, stop - start), weights[start:]
            _score(values, start, size, centers, whiten, offsets, scores, rows)
            scale = _share(weight, size, fuzziness, exponential, scores, shares, powers, rows)
            for k in range(centers.shape[0] - 1, -1, -1):
                score, share, power = scores[k], shares[k], powers[k]
                squares = entropy = F(0)
                for j in range(size):
                    nearest[j] = F(k) if score[j] <= least[j] else nearest[j]
                for j in range(size):
                    share[j] = membership = share[j] * total[j]
                    squares += weight[j] * membership * membership
                    entropy -= weight[j] * membership * log2(membership + _TINY)
                for j in range(size):
                    pulls[j] = power[j] * factor[j]
                out[OBJECTIVE] += scale * _dot(pulls, score, size)
                out[SQUARES] += squares
                out[ENTROPY] += entropy * 0.6931471805599453
                for f in range(features):
                    x, center, spread = values[f, start:], centers[k, f], F(0)
                    for j in range(size):
                        spread += pulls[j] * (x[j] - center) * (x[j] - center)
                    out[COMPACTNESS] += scale * spread
                if memberships.size:
                    row = memberships[k, start:]
                    for j in range(size):
                        row[j] = share[j]
            label = labels[start:]
            for j in range(size):
                label[j] = np.int32(nearest[j])
            start += BLOCK


@kernel
def nearest_cost(
    first: int, last: int, values: Array, weights: Array, candidates: Array, no_whiten: Array,
    no_offsets: Array, scores: Array, rows: Array, costs: Array,
) -> None:  # fmt: skip
    """For each candidate set of centres, the weighted squared distance to the nearest of them."""
    count = values.shape[1]
    for member in range(first, last):
        costs[member] = 0
        for start in range(0, count, BLOCK):
            size = min(BLOCK, count - start)
            _score(values, start, size, candidates[member], no_whiten, no_offsets, scores, rows)
            costs[member] += _dot(rows[LEAST], weights[start:], size)
