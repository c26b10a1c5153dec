"""Each place's membership of dense tissue, by fuzzy clustering around centres that vary across the breast."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fuzzyseg.clustering.model import Model
from fuzzyseg.image.filters import gaussian
from fuzzyseg.image.resampling import resampled
from fuzzyseg.mammography.amount import dense_share
from fuzzyseg.mammography.network import Network
from fuzzyseg.mammography.outlines import GRID, Outlines
from fuzzyseg.mammography.planes import Mask, Plane, distance_to
from fuzzyseg.mammography.tissue_grid import Tissue, tissue_box, tissue_of

# Lengths are in cells of about a millimetre.
_SPREAD = 2.2  # over which brightness is averaged, so that a region takes in the fat between its strands
_DOUBTFUL_DEPTH = 2.0  # where the breast thins, its fat may be as bright as that this much deeper
_WALL, _SKIN, _BORDER = 11.0, 10.0, 4.0  # how far from each gland is unlikely
_LEAST_CONTRAST = 0.1  # of dense tissue over fat, in standard deviations of the breast's brightness
# The rest are in standard deviations of the brightness over fat.
_AT_WALL, _AT_SKIN, _AT_BORDER, _AT_SIDES = 1.5, 3.0, 3.0, 1.5  # how much brighter tissue must be to count there
_AS_DARK_AS_FAT = 0.3  # how far the boundary may fall to make up for what has too little contrast
_CLEARLY = 1.0  # what is this much brighter is plain to see
_GAP = 4.0  # between the two centres; it is wide, so that few memberships are quite 0 or 1
_PLACES = np.linspace(0, 1, 65)  # from the centre of fat to that of dense tissue


@dataclass(frozen=True, eq=False)
class Evidence:
    """What brightness alone says of each cell of a tissue."""

    inside: Mask
    likeness: Plane  # to gland: the brightness over fat, less what the place alone would explain
    is_brighter: Plane  # than fat, from 0 to 1

    @classmethod
    def of(cls, tissue: Tissue) -> "Evidence":
        over_fat = _without_skin(tissue.brightness - tissue.fat, tissue) - _DOUBTFUL_DEPTH * _steepness(tissue.fat)
        is_brighter = tissue.smoothed((over_fat / (2 * _LEAST_CONTRAST)).clip(0, 1), _SPREAD)
        over_fat = tissue.smoothed(over_fat, _SPREAD)
        likeness = over_fat / max(float(over_fat[tissue.inner].std()), _LEAST_CONTRAST) - _unlikeliness(tissue)
        return cls(tissue.inside, likeness, is_brighter)

    @property
    def bright_share(self) -> float:
        """The share of the tissue that is clearly brighter than fat. A soft limit keeps it from jumping."""
        return (1 + float(np.tanh(2 * (self.likeness[self.inside] - _CLEARLY)).mean())) / 2


def dense_membership(outlines: Outlines, networks: Sequence[Network]) -> Plane:
    """The membership of dense tissue, on the outlines' grid. What is above a half is dense."""
    tissue = tissue_of(outlines)
    evidence = Evidence.of(tissue)
    membership = membership_for(evidence, dense_share(tissue, networks, evidence.bright_share))
    box, placed = tissue_box(outlines), np.zeros(GRID, np.float32)
    placed[np.ix_(box.along, box.away)] = resampled(membership, (len(box.along), len(box.away)))
    return placed


def membership_for(evidence: Evidence, share: float) -> Plane:
    """With centres that make ``share`` of the tissue dense, or less if so much is no brighter than fat."""
    likeness, is_brighter = evidence.likeness, evidence.is_brighter
    handicap = np.where(is_brighter > 0.5, 0.0, _AS_DARK_AS_FAT)
    boundary = np.quantile((likeness - handicap)[evidence.inside], 1 - share)
    # On a scale from one local centre to the other, the same two clusters serve the whole breast.
    clusters = Model.euclidean(np.array([[0.0], [1.0]]), 2.0)
    membership = np.interp(0.5 + (likeness - boundary) / _GAP, _PLACES, clusters.memberships(_PLACES[:, None])[1])
    # However dense a breast is thought to be, what is as dark as its fat is fat.
    return np.minimum(membership, is_brighter, dtype=np.float32)


def _without_skin(over_fat: Plane, tissue: Tissue) -> Plane:
    """Near the skin, no cell is left brighter over fat than the brightest of its deeper neighbours.

    Gland that reaches the nipple has more gland behind it, and stays. Bright skin has fat behind it, and goes.
    """
    rings = np.where(tissue.inside, tissue.depth.astype(np.int16), -1)
    for ring in reversed(range(int(_SKIN))):
        deeper = np.pad(over_fat.clip(0) * (rings > ring), 1)
        by_rows = np.maximum(np.maximum(deeper[:-2], deeper[1:-1]), deeper[2:])
        brightest = np.maximum(np.maximum(by_rows[:, :-2], by_rows[:, 1:-1]), by_rows[:, 2:])
        over_fat = np.where(rings == ring, np.minimum(over_fat, brightest), over_fat)
    return over_fat


def _steepness(plane: Plane) -> Plane:
    down, across = np.gradient(gaussian(plane, 1))
    return np.sqrt(down * down + across * across)


def _unlikeliness(tissue: Tissue) -> Plane:
    """High where what is bright is seldom gland: skin, folds, the armpit, and the edges of the muscle and film."""
    inside, rows = tissue.inside, np.arange(len(tissue.inside))
    widest_row = np.average(rows, weights=inside.sum(axis=1, dtype=float) ** 4)
    sideways = (2 * (rows - widest_row) / len(rows))[:, None] ** 2
    behind = ~inside & (tissue.depth > _BORDER)
    behind[:, 0] = True
    near_wall = np.exp(-distance_to(behind) / _WALL)
    near_skin, near_border = (1 - tissue.depth / _SKIN).clip(0) ** 2, (1 - tissue.inward / _BORDER).clip(0)
    return _AT_WALL * near_wall + _AT_SKIN * near_skin + _AT_BORDER * near_border + _AT_SIDES * sideways
