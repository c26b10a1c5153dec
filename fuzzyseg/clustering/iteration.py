"""The fuzzy c-means iteration as one kernel, so that small tables pay no Python overhead a step."""

import numpy as np
from numpy import ndarray as Array

from fuzzyseg.clustering.distances import EUCLIDEAN, GATH_GEVA, reshape_clusters
from fuzzyseg.clustering.kernels import COST, MASS, MEMBERS, MOMENTS, sweep
from fuzzyseg.native.kernel import kernel

_FLOAT32_NOISE = 1.2e-7


def _add_chunks(sums: Array) -> None:
    for part in range(1, sums.shape[0]):
        for k in range(sums.shape[1]):
            for column in range(sums.shape[2]):
                sums[0, k, column] += sums[part, k, column]


def _move_centers(sums: Array, centers: Array) -> float:
    """Eq. 4. Leaves each cluster's moments as means, and returns the largest move."""
    shift = 0.0
    for k in range(centers.shape[0]):
        if sums[k, MASS] > 1e-290:
            for column in range(MOMENTS, sums.shape[1]):
                sums[k, column] /= sums[k, MASS]
            for f in range(centers.shape[1]):
                before = centers[k, f]
                centers[k, f] += sums[k, MOMENTS + f]
                shift = max(shift, abs(centers[k, f] - before))
    return shift


def _coast(sums: Array, centers: Array, earlier: Array, run: int) -> int:
    """Nesterov's momentum: carry the centres on past their update, for as long as updates agree with it.

    Slow fits then need about the square root of their iterations. ``earlier`` holds the last update's
    centres. Returns how many steps the momentum has lasted.
    """
    agreement = 0.0
    for k in range(centers.shape[0]):
        for f in range(centers.shape[1]):
            agreement += sums[k, MASS] * sums[k, MOMENTS + f] * (centers[k, f] - earlier[k, f])
    run = run + 1 if agreement > 0 else 0
    for k in range(centers.shape[0]):
        for f in range(centers.shape[1]):
            now = centers[k, f]
            centers[k, f] += max(run - 1, 0) / (run + 2) * (now - earlier[k, f])
            earlier[k, f] = now
    return run


def _blend_covariances(sums: Array, shrinkage: float, floor: Array, covariances: Array) -> float:
    """``S = (1 - s) S_k + s S_pooled + floor``. Returns the largest change of a standard deviation."""
    clusters, features, change = len(sums), len(floor), 0.0
    for f in range(features):
        for g in range(f + 1):
            column, pooled, mass = MOMENTS + features + f * (f + 1) // 2 + g, 0.0, 1e-300
            for k in range(clusters):
                sums[k, column] -= sums[k, MOMENTS + f] * sums[k, MOMENTS + g]
                pooled += sums[k, MASS] * sums[k, column]
                mass += sums[k, MASS]
            for k in range(clusters):
                blended = (1 - shrinkage) * sums[k, column] + shrinkage * pooled / mass
                if f == g:
                    blended = max(blended, 0.0) + floor[f]
                    change = max(change, abs(np.sqrt(blended) - np.sqrt(covariances[k, f, f])))
                covariances[k, f, g] = covariances[k, g, f] = blended
    return change


def _settled(shift: float, previous: float, tolerance: float, run: float, longest_run: float) -> bool:
    """Whether the way still to go is below tolerance, judged by this move and by how slowly moves decay."""
    if tolerance > 0 and shift < max(tolerance / 100, _FLOAT32_NOISE):
        return True
    if longest_run > 1:
        # Momentum lasts about three times the square root of the iterations that a move takes to decay.
        return shift * (1 + (longest_run / 3) ** 2) < tolerance and run > 0
    return shift < tolerance and shift * shift < tolerance * (previous - shift)


@kernel
def iterate(
    first: int, last: int, done: int, until: int, chunk: int, values: Array, weights: Array, centers: Array,
    whiten: Array, offsets: Array, fuzziness: float, sharpness: float, scratch: Array, rows: Array, sums: Array,
    kind: int, covariances: Array, shrinkage: float, floor: Array, root: Array, priors: Array, tolerance: float,
    plain_steps: int, earlier: Array, runs: Array, history: Array,
) -> int:  # fmt: skip
    """Run iterations ``done`` to ``until``; return the count reached, negated once the fit has settled.

    Each iteration sweeps chunks ``first`` to ``last`` and then updates the model from all chunks' sums.
    Momentum starts after ``plain_steps``; ``runs`` holds its present and longest duration.
    With ``until == done`` it only sweeps, which lets threads share that part.
    """
    while True:
        # Until there are covariances, every distance is Euclidean.
        exponential = 1 if kind == GATH_GEVA and covariances[0, 0, 0] > 0 else 0
        sweep(
            first, last, chunk, values, weights, centers, whiten, offsets, fuzziness, exponential, sharpness,
            scratch, rows, sums,
        )  # fmt: skip
        if done == until:
            return done
        _add_chunks(sums)
        total, objective = sums[0], 0.0
        for k in range(len(centers)):
            objective += total[k, COST]
            priors[k] = total[k, MEMBERS if exponential else MASS]
        shift = _move_centers(total, centers)
        if kind != EUCLIDEAN:
            shift = max(shift, _blend_covariances(total, shrinkage, floor, covariances))
            reshape_clusters(kind, covariances, priors, root, whiten, offsets)
        history[done, 0], history[done, 1] = objective, shift
        settled = _settled(shift, history[done - 1, 1] if done else 0.0, tolerance, runs[0], runs[1])
        done += 1
        if not settled and plain_steps <= done < len(history):
            runs[0] = _coast(total, centers, earlier, runs[0] if done > plain_steps else -1)
            runs[1] = max(runs[0], runs[1])
        if settled or done == until:
            return -done if settled else done
