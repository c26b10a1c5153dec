"""Dense tissue and percent density."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fuzzyseg.clustering.model import Model
from fuzzyseg.errors import FuzzysegError, warn_of
from fuzzyseg.imaging.filters import gaussian
from fuzzyseg.imaging.image import Image
from fuzzyseg.imaging.lookup import count_codes
from fuzzyseg.mammography.anatomy import DENSE, FAT, MUSCLE, Anatomy, analyse
from fuzzyseg.mammography.fat import fat_level
from fuzzyseg.mammography.planes import Plane, level_centers, smooth_within
from fuzzyseg.settings import DensitySettings
from fuzzyseg.timing import stage

_CLUSTERS = 8
_FAT_SHARE, _FAT_CEILING = 0.1, 0.8
_DENSE_EXCESS = 0.16  # over fat, where fat is half as bright as the brightest tissue
_TEXTURE_WEIGHT, _MOST_TEXTURE = 4.0, 0.12
_OFF_AXIS = 0.35
_SKIN_DEPTH = 10


@dataclass(frozen=True, eq=False)
class Density:
    """``labels`` is 0 for background, 1 for fat, 2 for dense tissue and 3 for pectoral muscle."""

    labels: NDArray[np.uint8] = field(repr=False)
    percent_density: float  # of the breast without the muscle
    areas_pixels: dict[str, int]  # breast (without the muscle), dense, fat, muscle
    areas_cm2: dict[str, float] | None  # None where the pixel size is unknown
    chest_wall: str  # left or right, in the image
    warnings: list[str]
    timings: dict[str, float]

    def summary(self) -> dict[str, Any]:
        """The numbers, as the record holds them. A doubtful percentage goes under a name that says so."""
        numbers: dict[str, Any] = {
            "percent_density": None if self.warnings else self.percent_density,
            "doubtful_percent_density": self.percent_density if self.warnings else None,
        }
        for name, pixels in self.areas_pixels.items():
            numbers |= {f"{name}_area_pixels": pixels, f"{name}_area_cm2": self.areas_cm2 and self.areas_cm2[name]}
        return numbers | {"chest_wall": self.chest_wall}


def density(
    image: Image | ArrayLike,
    *,
    mask: ArrayLike | None = None,
    muscle: str = DensitySettings.muscle,
    pixel_size: float | None = None,
) -> Density:
    """Divide a mammogram into fat, dense tissue and muscle. Doubts are raised as `FuzzysegWarning`.

    ``mask`` is a corrected breast mask. ``pixel_size`` in mm gives areas where the image has no spacing.
    """
    result = measure_density(Image.from_array(image).with_pixel_size(pixel_size), DensitySettings(muscle), mask)
    warn_of(result.warnings)
    return result


def measure_density(image: Image, settings: DensitySettings, mask: ArrayLike | None) -> Density:
    """`density` for checked settings. Doubts are only listed in the result."""
    timings: dict[str, float] = {}
    with stage(timings, "anatomy"):
        anatomy = analyse(image, settings, mask)
    with stage(timings, "cluster"):
        dense = _dense_membership(anatomy)
    with stage(timings, "label"):
        labels = anatomy.labels()
        labels += anatomy.view.to_image(dense).view(np.uint8) & (labels == FAT).view(np.uint8)
        fat, gland, wedge = count_codes(labels)[[FAT, DENSE, MUSCLE]].tolist()
    if not fat + gland:
        raise FuzzysegError("no breast tissue is left beside the muscle; correct the mask")
    areas = {"breast": fat + gland, "dense": gland, "fat": fat, "muscle": wedge}
    each = image.spacing and image.spacing[0] * image.spacing[1] / 100
    in_cm2 = {name: pixels * each for name, pixels in areas.items()} if each else None
    wall = "right" if anatomy.view.mirrored else "left"
    return Density(labels, 100 * gland / (fat + gland), areas, in_cm2, wall, anatomy.doubts, timings)


def _dense_membership(anatomy: Anatomy) -> Plane:
    """Cluster each cell's excess over fat, and add up its memberships of the clusters well above fat."""
    skin, inside = anatomy.skin, anatomy.interior
    level = gaussian(skin.level, 1.5)
    fat = fat_level(level, skin.depth, inside, _FAT_SHARE, _FAT_CEILING)
    # Gland is stranded where fat is smooth, and it lies along the axis from the chest wall to the nipple.
    texture = smooth_within(np.abs(level - smooth_within(level, inside, 5)), inside, 8)
    widths = np.count_nonzero(inside, axis=1).astype(np.float64)
    rows = np.arange(len(widths))
    off_axis = (rows - np.average(rows, weights=widths**4)) ** 2 / widths.sum()
    excess = smooth_within(level - fat, inside, 3) + np.minimum(_TEXTURE_WEIGHT * texture, _MOST_TEXTURE)
    excess -= (_OFF_AXIS * off_axis[:, None]).astype(np.float32)
    least = _DENSE_EXCESS * np.sqrt(max(float(np.percentile(fat[inside], 90)), 0.1) / 0.5)

    centers = level_centers(excess[inside], _CLUSTERS)
    # A cluster near the limit counts in part, so that a slight change cannot flip all of it at once.
    denseness = (0.5 + (centers - least) / np.maximum(2 * np.gradient(centers), 1e-6)).clip(0, 1)
    grid = np.linspace(centers[0], centers[-1] + 1e-6, 256)
    shares = denseness @ Model.euclidean(centers[:, None], 2.0).memberships(grid[:, None])
    membership = np.interp(excess, grid, np.maximum.accumulate(shares))
    return (membership * (skin.depth / _SKIN_DEPTH - 0.5).clip(0, 1)).astype(np.float32)
