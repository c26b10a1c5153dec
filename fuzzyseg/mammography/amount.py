"""How much of a breast is dense: mostly the mean opinion of some networks and of as many regressions."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.image.resampling import resampled
from fuzzyseg.mammography.network import Arrays, Network, chance, run_all
from fuzzyseg.mammography.tissue_grid import Tissue
from fuzzyseg.mammography.traits import traits

# An opinion is a score: the arcsine of the root of a share. On that scale, errors are alike at all densities.
LEAST_SHARE = 0.01  # keeps the score's slope finite at either end
# From the score to the log-odds of a cell being dense. Women out of fold then get about 13% at grade 1
# and 50% at grade 4.
_HALF_DENSE, _STEEPNESS = 0.832, 5.1
# Of the clearly bright share. More would rank digital images better still, but would follow their window.
_BRIGHT_WEIGHT = 0.2
_ODDEST = 4  # standard deviations: a trait that is unlike any in training counts for no more


def dense_share(tissue: Tissue, networks: Sequence[Network], bright_share: float) -> float:
    """From 0 to 1. The two kinds of opinion err in different ways, so their mean is steadier than either."""
    channels, own = tissue.channels(), traits(tissue)
    # A CC view has no right way up, so the networks see every view both ways.
    upright = [maps[0] for maps, _ in run_all(networks, [channels] * len(networks))]
    turned = [maps[0, ::-1] for maps, _ in run_all(networks, [channels[:, ::-1]] * len(networks))]
    inside = resampled(tissue.inside, upright[0].shape)
    by_networks = np.mean([_map_score(odds, inside) for odds in upright + turned])
    by_regressions = np.mean([_regression_score(own, network.weights) for network in networks])
    score = (by_networks + by_regressions) / 2 + _BRIGHT_WEIGHT * bright_share
    return 1 / (1 + math.exp(-_STEEPNESS * (score - _HALF_DENSE)))


def standard_traits(values: NDArray, weights: Arrays) -> NDArray[np.float32]:
    """Traits against those of the images that a regression was fitted to."""
    return ((values - weights["trait_means"]) * weights["trait_scales"]).clip(-_ODDEST, _ODDEST)


def _regression_score(values: NDArray, weights: Arrays) -> float:
    score = (standard_traits(values, weights) * weights["trait_slopes"]).sum() + weights["trait_bias"][0]
    return float(score.clip(0, math.pi / 2))


def _map_score(odds: NDArray, inside: NDArray) -> float:
    """A network gives the log-odds that each region is dense. They are too coarse to draw a boundary by."""
    share = (chance(odds) * inside).sum() / inside.sum()
    return math.asin(math.sqrt(LEAST_SHARE + (1 - 2 * LEAST_SHARE) * share))
