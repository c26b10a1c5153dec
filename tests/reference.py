"""The papers' equations in plain, slow NumPy, as something independent to test against."""

import numpy as np
from scipy.optimize import linear_sum_assignment


def dice(first, second):
    total = first.sum() + second.sum()
    return 2 * (first & second).sum() / total if total else 1.0


def matched_accuracy(labels, truth):
    counts = np.zeros((labels.max() + 1, truth.max() + 1))
    np.add.at(counts, (labels.ravel(), truth.ravel()), 1)
    return counts[linear_sum_assignment(-counts)].sum() / labels.size


def memberships(squared_distances, m):
    """Eq. 3, from distances shaped (c, n)."""
    squared_distances = np.maximum(squared_distances, 1e-300)
    with np.errstate(over="ignore"):
        return 1 / ((squared_distances[:, None] / squared_distances[None]) ** (1 / (m - 1))).sum(axis=1)


def fcm_steps(X, centers, m, steps, distance="euclidean", shrinkage=0.0, kernel_variance=None):
    """Centres and covariances after some iterations. The first is Euclidean, having no covariances yet."""
    covariances = priors = None
    for _ in range(steps):
        deltas = X - centers[:, None]
        squared, kernel = (deltas**2).sum(axis=2), 1
        if kernel_variance:
            kernel = np.exp(-squared / kernel_variance)
            squared = 1 - kernel
        elif covariances is not None and distance != "euclidean":
            squared = np.einsum("knf,kfg,kng->kn", deltas, np.linalg.inv(covariances), deltas)
            volumes = np.linalg.det(covariances)[:, None]
            if distance == "mahalanobis":
                squared = squared + np.log(volumes / volumes.min())
            elif distance == "gustafson-kessel":
                squared = squared * volumes ** (1 / X.shape[1])
            else:
                squared = np.sqrt(volumes) / priors[:, None] * np.exp(squared / 2)
        u = memberships(squared, m)
        weights = u**m * kernel
        priors = (weights if covariances is None else u).mean(axis=1)
        centers = weights @ X / weights.sum(axis=1)[:, None]
        deltas = X - centers[:, None]
        scatter = np.einsum("kn,knf,kng->kfg", weights, deltas, deltas)
        own, pooled = scatter / weights.sum(axis=1)[:, None, None], scatter.sum(axis=0) / weights.sum()
        covariances = (1 - shrinkage) * own + shrinkage * pooled + np.diag((np.ptp(X, axis=0) / 255) ** 2 / 12)
    order = centers.sum(axis=1).argsort()
    return centers[order], covariances[order]


def swarm(X, y, classes, particles, low, high, iterations, rng):
    """Eq. 8 to 11 on the training error, vectorised over particles and samples."""

    def errors(positions):
        flat = positions.reshape(-1, X.shape[1])
        distances = (flat**2).sum(axis=1) - 2 * X @ flat.T
        return (classes[distances.reshape(len(X), len(positions), -1).argmin(axis=2)] != y[:, None]).mean(axis=0)

    bests, best_errors = particles.copy(), errors(particles)
    for t in range(iterations):
        alpha, blend = 0.5 + 0.5 * (iterations - t) / iterations, rng.random(particles.shape)
        attractors = blend * bests + (1 - blend) * bests[best_errors.argmin()]
        reach = alpha * np.abs(bests.mean(axis=0) - particles) * -np.log(1 - rng.random(particles.shape))
        particles = np.clip(attractors + np.where(rng.random(particles.shape) < 0.5, reach, -reach), low, high)
        now = errors(particles)
        better = now < best_errors
        bests[better], best_errors[better] = particles[better], now[better]
    return bests[best_errors.argmin()], best_errors.min()
