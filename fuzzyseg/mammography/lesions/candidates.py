"""Places that look like a mass, in order."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.image.resampling import resampled
from fuzzyseg.mammography.anatomy import Anatomy
from fuzzyseg.mammography.lesions.designs import SEARCH, SEARCH_CELL_MM, SEARCH_STRIDE
from fuzzyseg.mammography.lesions.pictures import search_channels
from fuzzyseg.mammography.network import chance, run_all
from fuzzyseg.mammography.planes import Mask, Plane
from fuzzyseg.mammography.weights_file import read_networks

_BLOCK = 2 * SEARCH_STRIDE  # the network needs whole blocks of this many cells
_GLANCE = 4  # rows of pixels that are read for each row of cells, at the least
# Two looks are averaged: a fine one, and a usual one that is upside down. A coarse one finds masses that are too
# large for them to see whole.
_CELLS_MM = SEARCH_CELL_MM * np.array([0.85, 1.0, 2.0])
_COARSE_HANDICAP = 1.5  # log-odds; large masses are rare, and at that scale a patch of gland looks like one
_LARGE_RADIUS_MM = 24.0  # past this, the handicap grows by 1 for every 2 mm: the whole gland is no mass
_MUSCLE_HANDICAP = np.float32(1.5)  # log-odds; what looks like a mass there is mostly a lymph node
_BRIGHTEST = 1.5  # of the tissue's white; a film's border can be far brighter


@dataclass(frozen=True)
class Candidate:
    """At a pixel of the image. The score runs from 0 to 1, and means the same in every image."""

    row: int
    col: int
    radius_mm: float
    score: float


def find_candidates(anatomy: Anatomy, sides: NDArray[np.float64]) -> list[Candidate]:
    """The peaks of the learned map over the breast and its muscle, best first. ``sides`` are a pixel's, in mm."""
    view = anatomy.outlines.view
    lengths = np.array([len(view.along), len(view.away)]) * (sides[::-1] if view.on_side else sides)
    grids = [_grid(lengths, cell) for cell in _CELLS_MM]
    shape = grids[0][0] // SEARCH_STRIDE, grids[0][1] // SEARCH_STRIDE
    breast = resampled(anatomy.outlines.breast, shape) > 0
    if not breast.any():
        return []
    odds, radii = _maps(_from_air_to_white(view.plane(anatomy.image, grids[0], _GLANCE), breast), grids)
    odds = np.where(breast, odds - _MUSCLE_HANDICAP * (resampled(anatomy.outlines.muscle, shape) > 0), -np.inf)
    return [
        Candidate(
            *view.pixel(row + down, column + across, odds.shape),
            radius_mm=float(radii[row, column]),
            score=float(chance(odds[row, column])),
        )
        for row, column, down, across in _peaks(odds)
    ]


def _maps(level: Plane, grids: list[tuple[int, int]]) -> tuple[Plane, Plane]:
    """The log-odds of a mass and its radius in mm, on the fine look's maps."""
    pictures = [search_channels(look) for look in (level, resampled(level[::-1], grids[1]), resampled(level, grids[2]))]
    ((fine_odds, fine_size), _), (usual, _), (coarse, _) = run_all(len(pictures) * read_networks(SEARCH), pictures)
    usual_odds, coarse_odds, coarse_size = (resampled(each, fine_odds.shape) for each in (usual[0, ::-1], *coarse))
    odds, radii = (fine_odds + usual_odds) / 2, np.exp(fine_size) * SEARCH_STRIDE * _CELLS_MM[0]
    coarse_radii = np.exp(coarse_size) * SEARCH_STRIDE * _CELLS_MM[2]
    coarse_odds = coarse_odds - _COARSE_HANDICAP - (coarse_radii - _LARGE_RADIUS_MM).clip(0) / 2
    return np.maximum(odds, coarse_odds), np.where(coarse_odds > odds, coarse_radii, radii)


def _grid(lengths: NDArray[np.float64], cell: float) -> tuple[int, int]:
    """The whole blocks of cells of about this size that cover those lengths."""
    rows, columns = (_BLOCK * max(1, round(length / cell / _BLOCK)) for length in lengths.tolist())
    return rows, columns


def _from_air_to_white(plane: Plane, breast: Mask) -> Plane:
    coarse = resampled(plane, (len(breast), breast.shape[1]))
    air, white = np.percentile(coarse, 1), np.percentile(coarse[breast], 99.5)
    return ((plane - air) / (white - air or np.float32(1))).clip(0, _BRIGHTEST)


def _peaks(odds: Plane) -> list[tuple[int, int, float, float]]:
    """The cells that no neighbour exceeds, highest first, each with the step to the peak's own middle."""
    around = np.lib.stride_tricks.sliding_window_view(np.pad(odds, 1, constant_values=-np.inf), (3, 3))
    rows, columns = np.nonzero(np.isfinite(odds) & (odds >= around.max(axis=(2, 3))))
    weights = np.exp(around[rows, columns] - odds[rows, columns, None, None])
    weights /= weights.sum(axis=(1, 2), keepdims=True)
    down, across = weights.sum(axis=2) @ [-1, 0, 1], weights.sum(axis=1) @ [-1, 0, 1]
    return [(rows[i], columns[i], down[i], across[i]) for i in np.argsort(-odds[rows, columns], kind="stable")]
