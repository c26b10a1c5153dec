"""The passes over the samples: distances, the membership rule, and the sums that a fit needs.

Samples go through in blocks that stay in cache, a float32 row a feature, so no n x c matrix exists.
Each fixed chunk of blocks has its own float64 sums, which makes results independent of the threads.

A cluster's score is ``|whiten @ (x - center)|**2 + offset``; an empty ``whiten`` is the identity.
"""

from typing import Any

import numpy as np
from numpy import ndarray as Array

from fuzzyseg.native.fastmath import EXP2_BITS, exp2, log2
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


def _three(values: Array, start: int, center: Array, f: int) -> tuple:
    """Features ``f`` to ``f + 2`` and the centre's place in them, for one pass. The last fills any gap."""
    g, h = min(f + 1, len(center) - 1), min(f + 2, len(center) - 1)
    return values[f, start:], values[g, start:], values[h, start:], center[f], center[g], center[h]


def _score(
    values: Array, start: int, size: int, centers: Array, whiten: Array, offsets: Array, scores: Array, rows: Array,
) -> None:  # fmt: skip
    """Fill ``scores`` and their minimum over the clusters."""
    least, projected, features = rows[LEAST], rows[SPARE], len(values)
    for j in range(size):
        least[j] = F(3e38)
    for k in range(len(centers)):
        score, base = scores[k], offsets[k] + _TINY
        for f in range(0, 0 if whiten.size else features, 3):
            x, y, z, a, b, c = _three(values, start, centers[k], f)
            q, r, is_last = F(f + 1 < features), F(f + 2 < features), f + 3 >= features
            for j in range(size):
                dx, dy, dz = x[j] - a, y[j] - b, z[j] - c
                score[j] = total = (score[j] if f else base) + dx * dx + q * dy * dy + r * dz * dz
                if is_last:
                    least[j] = min(least[j], total)
        for f in range(features if whiten.size else 0):
            for g in range(0, f + 1, 3):
                x, y, z, a, b, c = _three(values, start, centers[k], g)
                row, is_last = whiten[k, f], g + 3 > f
                p, q, r = row[g], row[g + 1] if g < f else F(0), row[g + 2] if g + 1 < f else F(0)
                if is_last:
                    for j in range(size):
                        delta = (projected[j] if g else F(0)) + p * (x[j] - a) + q * (y[j] - b) + r * (z[j] - c)
                        score[j] = (score[j] if f else base) + delta * delta
                else:
                    for j in range(size):
                        delta = p * (x[j] - a) + q * (y[j] - b) + r * (z[j] - c)
                        projected[j] = (projected[j] if g else F(0)) + delta
        for j in range(size if whiten.size else 0):
            least[j] = min(least[j], score[j])


def _saturate(size: int, sharpness: float, scores: Array, rows: Array) -> None:
    """Gaussian-kernel FCM's distance, ``1 - K`` with ``K = exp(-sharpness * score)``."""
    for k in range(len(scores) + 1):
        score = scores[k] if k < len(scores) else rows[LEAST]
        for j in range(size):
            score[j] = max(F(1) - exp2(F(-1.4426950408889634 * sharpness) * score[j]), _TINY)


def _share(
    weights: Array, size: int, fuzziness: float, exponential: int, scores: Array, shares: Array, powers: Array,
    rows: Array,
) -> float:  # fmt: skip
    """The membership rule (eq. 3), on distances relative to the nearest so that nothing overflows.

    Afterwards ``u = shares * rows[TOTAL]``, and ``weight * u**m = powers * rows[FACTOR]`` times the
    number returned. For m = 2, ``shares`` may be empty. With ``exponential`` the squared distance
    is ``exp(score / 2)``.
    """
    least, total, factor = rows[LEAST], rows[TOTAL], rows[FACTOR]
    exponent, simple = F(1 / (fuzziness - 1)), fuzziness == 2 and not exponential
    for j in range(size):
        total[j] = 0
    for k in range(scores.shape[0]):
        score, share, power = scores[k], shares[k] if shares.size else rows[SPARE], powers[k]
        if simple:
            for j in range(size):
                ratio = least[j] / score[j]
                power[j] = ratio * ratio
                if shares.size:
                    share[j] = ratio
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
    if fuzziness * log2(F(len(scores))) <= EXP2_BITS:
        for j in range(size):
            factor[j] = weights[j] * exp2((smallest - factor[j]) * F(min(fuzziness, 1e30)))
    else:
        # u**m runs from 1 down to clusters**-m, which is below the floor of `exp2` but not of its cube.
        for j in range(size):
            root = exp2((smallest - factor[j]) * F(min(fuzziness, 1e30) / 3))
            factor[j] = weights[j] * root * root * root
    return 2.0 ** (-fuzziness * float(smallest))


def _add_three(out: Array, place: int, count: int, scale: float, p: Any, q: Any, r: Any) -> None:
    out[place] += scale * p
    if count > 1:
        out[place + 1] += scale * q
    if count > 2:
        out[place + 2] += scale * r


def _dot(first: Array, second: Array, size: int) -> Any:
    total = F(0)
    for j in range(size):
        total += first[j] * second[j]
    return total


def sweep(
    first: int, last: int, chunk: int, values: Array, weights: Array, centers: Array, whiten: Array, offsets: Array,
    fuzziness: float, exponential: int, sharpness: float, scratch: Array, rows: Array, sums: Array,
) -> None:  # fmt: skip
    """One iteration's sums, for each chunk and cluster, with ``v = weight * u**m`` and ``e = x - center``.

    The columns are v, v * score, weight * u (only if ``exponential``), v * e and, if there is room
    for it, the lower triangle of v * e e'. With a ``sharpness``, v carries the Gaussian kernel as well.
    """
    features, count = len(values), weights.size
    scores, shares, powers = scratch[0], scratch[1, : len(centers) if exponential or fuzziness != 2 else 0], scratch[2]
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
                for j in range(size if sharpness else 0):
                    out[COST] += scale * power[j] * factor[j] * score[j] * score[j]
                    power[j] *= F(1) - score[j]
                for f in range(0, features, 3):
                    x, y, z, a, b, c = _three(values, start, centers[k], f)
                    mass = cost = p = q = r = F(0)
                    for j in range(size):
                        pull = power[j] * factor[j]
                        mass, cost = mass + pull, cost + pull * score[j]
                        p, q, r = p + pull * (x[j] - a), q + pull * (y[j] - b), r + pull * (z[j] - c)
                    _add_three(out, MOMENTS + f, features - f, scale, p, q, r)
                    if f == 0:
                        _add_three(out, MASS, 2, scale, mass, cost, cost)
                for f in range(features if out.size > MOMENTS + features else 0):
                    w, middle = values[f, start:], centers[k, f]
                    for g in range(0, f + 1, 3):
                        x, y, z, a, b, c = _three(values, start, centers[k], g)
                        p = q = r = F(0)
                        for j in range(size):
                            arm = power[j] * factor[j] * (w[j] - middle)
                            p, q, r = p + arm * (x[j] - a), q + arm * (y[j] - b), r + arm * (z[j] - c)
                        _add_three(out, MOMENTS + features + f * (f + 1) // 2 + g, f + 1 - g, scale, p, q, r)
                if exponential:
                    share, total, members = shares[k], rows[TOTAL], F(0)
                    for j in range(size):
                        members += weight[j] * share[j] * total[j]
                    out[MEMBERS] += members
            start += BLOCK


@kernel
def survey(
    first: int, last: int, chunk: int, values: Array, weights: Array, centers: Array, whiten: Array, offsets: Array,
    fuzziness: float, exponential: int, scratch: Array, rows: Array, sums: Array, labels: Array, memberships: Array,
) -> None:  # fmt: skip
    """Label the samples, sum what the validity indices need, and fill ``memberships`` unless it is empty."""
    features, count = len(values), weights.size
    scores, shares, powers = scratch[0], scratch[1], scratch[2]
    least, total, factor, pulls, nearest = rows[LEAST], rows[TOTAL], rows[FACTOR], rows[SPARE], rows[OTHER]
    for part in range(first, last):
        start, stop, out = part * chunk, min(count, (part + 1) * chunk), sums[part]
        while start < stop:
            size, weight = min(BLOCK, stop - start), weights[start:]
            _score(values, start, size, centers, whiten, offsets, scores, rows)
            scale = _share(weight, size, fuzziness, exponential, scores, shares, powers, rows)
            nearest[:] = len(centers) - 1
            for k in range(len(centers)):
                score, share, power = scores[k], shares[k], powers[k]
                squares = entropy = F(0)
                for j in range(size):
                    share[j] *= total[j]
                    pulls[j] = power[j] * factor[j]
                for j in range(size):
                    nearest[j] = min(nearest[j], F(k) if score[j] <= least[j] else F(255))
                for j in range(size):
                    squares += weight[j] * share[j] * share[j]
                    entropy += weight[j] * share[j] * log2(share[j] + _TINY)
                out[OBJECTIVE] += scale * _dot(pulls, score, size)
                out[SQUARES] += squares
                out[ENTROPY] -= entropy * 0.6931471805599453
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
    first: int, last: int, values: Array, weights: Array, candidates: Array, no_whiten: Array, no_offsets: Array,
    scores: Array, rows: Array, costs: Array,
) -> None:  # fmt: skip
    """For each candidate set of centres, the weighted squared distance to the nearest of them."""
    count = weights.size
    for member in range(first, last):
        costs[member] = 0
        for start in range(0, count, BLOCK):
            size = min(BLOCK, count - start)
            _score(values, start, size, candidates[member], no_whiten, no_offsets, scores, rows)
            costs[member] += _dot(rows[LEAST], weights[start:], size)
