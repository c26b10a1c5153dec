"""The second paper's classifier: FCM, granules, then a swarm that moves the prototypes inside them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.classify.granules import Granules
from fuzzyseg.classify.prototypes import Prototypes, fit_plain, votes
from fuzzyseg.classify.training_error import training_error
from fuzzyseg.search.driver import Problem, search
from fuzzyseg.search.qpso import Swarm
from fuzzyseg.settings.classifier import GranularSettings


@dataclass(frozen=True, eq=False)
class Refined:
    """A fitted granular-prototype classifier."""

    prototypes: Prototypes
    granules: Granules
    errors: NDArray[np.float64]  # the lowest training error: at the start, then after each iteration


def fit_granular(rows: NDArray, labels: NDArray, settings: GranularSettings, fcm: Prototypes | None = None) -> Refined:
    """``labels`` count from 0. ``fcm`` is `fit_plain`'s result for the same arguments, if it is at hand."""
    fcm = fcm or fit_plain(rows, labels, settings)
    granules = Granules.around(fcm, rows, settings.threshold, settings.core_share)
    classes = _every_class_served(votes(fcm.partition.nearest(rows), labels, len(fcm.centers)), fcm.classes)
    problem = Problem(
        training_error(rows, labels, classes),
        lambda members: np.minimum(np.maximum(members, granules.low), granules.high),
    )
    rng = np.random.default_rng(settings.seed)
    particles = _scattered(rows, labels, granules, settings.particles, rng)
    outcome = search(problem, particles, Swarm(), settings.max_iter, rng, settings.patience)
    errors = np.floor(outcome.costs) / len(rows)
    if errors[-1] > np.mean(fcm.predict(rows) != labels):  # serving a rare class has cost more than it gained
        return Refined(fcm, granules, errors)
    return Refined(replace(fcm, centers=outcome.best, classes=classes), granules, errors)


def _every_class_served(table: NDArray, classes: NDArray) -> NDArray[np.intp]:
    """Give each class that won no cluster the spare one where it loses by least, the largest class first."""
    classes, each = classes.copy(), np.arange(len(table))
    for wanting in np.argsort(-table.sum(axis=0), kind="stable"):
        spare = np.bincount(classes)[classes] > 1
        if wanting not in classes and table[:, wanting].any() and spare.any():
            classes[np.where(spare, table[each, classes] - table[:, wanting], np.inf).argmin()] = wanting
    return classes


def _scattered(rows: NDArray, labels: NDArray, granules: Granules, count: int, rng: np.random.Generator) -> NDArray:
    """One particle on the FCM prototypes and the rest across the granules; on one point they could not move.

    A feature is scattered in proportion to the share of its variance that lies between the classes.
    Prototypes that start alike in a useless feature stay alike in it, and do not fit its noise.
    """
    mean = rows.mean(axis=0)
    centred, sizes = rows - mean, np.bincount(labels)
    sums = np.array([np.bincount(labels, column) for column in centred.T])
    relevance = (sums**2 / np.maximum(sizes, 1)).sum(axis=1) / np.maximum((centred**2).sum(axis=0), 1e-300)
    anywhere = rng.uniform(granules.low, granules.high, (count, *granules.low.shape))
    particles = mean + (anywhere - mean) * (relevance / relevance.max() if relevance.any() else 1)
    particles[0] = granules.fcm.centers
    return particles
