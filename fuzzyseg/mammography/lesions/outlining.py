"""Outlining one mass by fuzzy clustering of its neighbourhood.

Brightness alone leaks into the gland around a mass, and the learned map alone is too coarse to follow its edge.
So FCM clusters both, and the edge is drawn on the image's own pixels where the memberships are equal.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.clustering.fitting import fit
from fuzzyseg.clustering.samples import Samples
from fuzzyseg.image.filters import gaussian
from fuzzyseg.image.image import Image
from fuzzyseg.image.resampling import paint, resampled, whole
from fuzzyseg.mammography.lesions.maps import MassMap
from fuzzyseg.mammography.lesions.regions import Region
from fuzzyseg.mammography.network import chance
from fuzzyseg.mammography.parts import filled, largest_part
from fuzzyseg.mammography.planes import Plane
from fuzzyseg.settings.clustering import FitSettings

_BRIGHTNESS_WEIGHT = 0.8  # where the map has 1
_SURE = 3.0  # log-odds beyond which no brightness changes a pixel's side
_BLUR = 0.008  # of the window's side: enough to calm the grain
_TINY = np.float32(1e-4)
_EDGE_REACH = 2.5  # cells of the map over which the brightness of the edge is averaged


@dataclass(frozen=True, eq=False)
class Outline:
    """The mass's pixels, and whether their clustering converged."""

    region: Region
    converged: bool


def outline_mass(image: Image, mass_map: MassMap, settings: FitSettings) -> Outline:
    """One piece without holes, of at least one pixel."""
    window = mass_map.window
    odds = mass_map.odds - min(0.0, float(mass_map.odds.max()) - 1)
    coarse = window.plane(image, len(odds))
    edge, spread = _edge_brightness(coarse, odds)
    result = fit(Samples.from_rows(_features(odds.ravel(), (coarse - edge).ravel() / spread)), settings)
    mass_cluster = result.model.centers[:, 0].argmax()

    # Cells finer than the blur would add nothing: the membership is smooth between them.
    rows, columns = _pixels_near(mass_map, odds, image.shape)
    blur = _BLUR * float(window.sides.mean())
    cell = max(1.0, blur)
    grid = int(np.ceil(len(rows) / cell)), int(np.ceil(len(columns) / cell))
    soft = gaussian(resampled(image, grid, (rows, columns)), blur / cell)
    fine_odds, fine_edge = (window.enlarged(plane, (rows, columns), grid) for plane in (odds, edge))
    membership, unsure = (fine_odds > 0).astype(np.float32), np.abs(fine_odds) < _SURE
    if unsure.any():
        places = _features(fine_odds[unsure], (soft[unsure] - fine_edge[unsure]) / spread)
        membership[unsure] = result.model.memberships(places)[mass_cluster]

    piece, painted = filled(largest_part(membership > 0.5)), np.zeros((len(rows), len(columns)), np.uint8)
    distance = np.abs(membership - 0.5) + _TINY
    paint(painted, whole(painted.shape), np.where(piece, distance, -distance), 1)
    if not painted.any():
        painted[len(rows) // 2, len(columns) // 2] = 1
    region = Region.of(painted.view(bool), rows.start, columns.start)
    assert region
    return Outline(region, result.converged)


def _edge_brightness(plane: Plane, odds: Plane) -> tuple[Plane, float]:
    """The brightness of the map's edge near each cell, and a measure of how much it varies there.

    Against this, a slope in the background pulls the outline to neither side.
    """
    inside, mean = chance(odds), plane.mean()
    on_edge = inside * (1 - inside) + _TINY
    edge = mean + gaussian(on_edge * (plane - mean), _EDGE_REACH) / gaussian(on_edge, _EDGE_REACH)
    return edge, 3 * float(np.average(np.abs(plane - edge), weights=on_edge)) or 1.0


def _features(odds: NDArray, brightness: NDArray) -> NDArray:
    """A row for each place: the map's chance, and the brightness over the edge's. Each has a range of 1 at most."""
    return np.stack([chance(odds), _BRIGHTNESS_WEIGHT * np.tanh(brightness) / 2], axis=1)


def _pixels_near(mass_map: MassMap, odds: Plane, shape: tuple[int, ...]) -> tuple[range, range]:
    """The image's rows and columns in which the mass can lie."""
    window, cells = mass_map.window, np.argwhere(odds > -_SURE)
    cell, size = window.sides / len(odds), np.array(shape[:2])
    low, high = np.maximum(window.corner, 0), np.minimum(window.corner + window.sides, size)
    first = (window.corner + (cells.min(axis=0) - 0.5) * cell).clip(low, high - 1).astype(int)
    last = np.ceil(window.corner + (cells.max(axis=0) + 1.5) * cell).clip(first + 1, high).astype(int)
    return range(first[0], last[0]), range(first[1], last[1])
