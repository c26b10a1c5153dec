"""How a mass meets the tissue around it.

These measures work on a grid that is scaled to the mass, so they depend on neither its size nor the pixels'.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.image.filters import gaussian
from fuzzyseg.image.image import Image
from fuzzyseg.image.resampling import resampled
from fuzzyseg.mammography.lesions.designs import DESCRIPTORS, MARGIN, MARGIN_FIELD, MARGIN_GRID
from fuzzyseg.mammography.lesions.pictures import margin_channels
from fuzzyseg.mammography.lesions.regions import Region
from fuzzyseg.mammography.lesions.shape import Spacing
from fuzzyseg.mammography.lesions.windows import Window
from fuzzyseg.mammography.network import run_all
from fuzzyseg.mammography.planes import Mask, Plane, distance_to
from fuzzyseg.mammography.weights_file import read_networks

# Depths below the outline, in radii of a disc of the mass's area. Those outside are negative.
_CORE = 0.15
_AROUND = (-0.6, -0.15)
_EDGE = (-0.25, 0.25)
_RAYS = (-0.7, 0.1)  # where spicules are looked for
_SECTORS = 24


@dataclass(frozen=True, eq=False)
class Surroundings:
    """A square grid over a mass and the tissue around it."""

    plane: Plane
    depth: Plane  # below the outline, in radii
    seen: Mask  # the cells that lie in the image
    radius: float  # in cells

    @classmethod
    def of(cls, image: Image, region: Region, spacing: Spacing) -> "Surroundings":
        sides = np.array(region.mask.shape)
        middle = np.array([region.top, region.left]) + sides / 2
        window = Window.around(middle, MARGIN_FIELD * np.mean(sides * spacing) / spacing)
        share = resampled(region.over(window.rows, window.columns), (MARGIN_GRID, MARGIN_GRID))
        inside = share >= share.max() / 2
        radius = float(np.sqrt(inside.sum() / np.pi))
        depth: NDArray = np.where(inside, distance_to(~inside) - 0.5, 0.5 - distance_to(inside)) / np.float32(radius)
        return cls(window.plane(image, MARGIN_GRID), depth, window.seen(image.shape, MARGIN_GRID), radius)

    def between(self, depths: tuple[float, float]) -> Mask:
        return self.seen & (self.depth > depths[0]) & (self.depth <= depths[1])

    def contrast(self) -> float:
        """The mean of the mass's core over that of a ring around it; 0 if the image has no such ring."""
        core, around = self.between((min(_CORE, self.depth.max() / 2), np.inf)), self.between(_AROUND)
        return float(self.plane[core].mean() - self.plane[around].mean()) if core.any() and around.any() else 0.0

    def is_dark(self) -> bool:
        """Whether the mass is as dark as the darkest quarter around it. A real one can lie beside brighter gland."""
        around = self.plane[self.between(_AROUND)]  # an inverted mask leaves nothing here
        return bool(not around.size or around.mean() + self.contrast() <= np.percentile(around, 25))


def margin_features(place: Surroundings) -> dict[str, float]:
    """Contrast against the clutter, sharpness and spiculation; none where there is nothing to see."""
    around, edge, rays = (place.between(depths) for depths in (_AROUND, _EDGE, _RAYS))
    near = place.plane[place.between((_AROUND[0], np.inf))]
    if not (around.any() and edge.any() and np.ptp(near)):
        return {}
    level = (place.plane - near.mean()) / near.std()
    down, across = np.gradient(gaussian(level, 0.8))
    rows, columns = np.indices(level.shape) - np.argwhere(place.depth > 0).mean(axis=0)[:, None, None]
    angles = np.arctan2(rows, columns)
    inward = -(down * np.sin(angles) + across * np.cos(angles))
    sideways = down * np.cos(angles) - across * np.sin(angles)

    sectors = ((angles[edge] / (2 * np.pi) + 0.5) * _SECTORS).astype(int) % _SECTORS
    steepest = np.zeros(_SECTORS)
    np.maximum.at(steepest, sectors, inward[edge])
    steepest = steepest[np.unique(sectors)] * place.radius
    slopes = np.hypot(inward, sideways) + 1e-9
    return {
        "relative_contrast": place.contrast() / float(near.std()),
        "margin_sharpness": float(steepest.mean()),
        "margin_variation": float(steepest.std() / (steepest.mean() or 1)),
        "radial_gradient_index": float(inward[edge].sum() / slopes[edge].sum()),
        "spiculation": float(np.sum(sideways[rays] ** 2 / slopes[rays]) / slopes[rays].sum()),
    }


def learned_features(place: Surroundings) -> dict[str, float]:
    """The log-odds that a radiologist would use each of `DESCRIPTORS`, averaged over two turns of the picture."""
    (network,), picture = read_networks(MARGIN), margin_channels(place.plane)
    opinions = run_all([network, network], [picture, picture.transpose(0, 2, 1)[:, ::-1]])
    odds = np.mean([numbers for _, numbers in opinions], axis=0)
    return {f"learned_{word}": float(value) for word, value in zip(DESCRIPTORS, odds, strict=True)}
