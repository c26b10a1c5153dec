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
from fuzzyseg.settings.mammography import DensitySettings
from fuzzyseg.timing import stage

_REACH = 0.1  # of the clustered range, to either side of the dense excess
_FAT_SHARE, _FAT_CEILING = 0.08, 0.8
_SMALL_CEILING, _CEILING_GROWTH = 0.3, 0.0015  # for each cell of the square root of the area
_DENSE_EXCESS = 0.155  # over fat, where fat is half as bright as the brightest tissue
_TEXTURE_WEIGHT = 4.0
_MOST_TEXTURE = 0.55  # of that excess, since digital images are sharpened and their fat has texture too
_OFF_AXIS = 0.45
_SKIN_DEPTH = 10


@dataclass(frozen=True, eq=False)
class Density:
    """``labels`` is 0 for background, 1 for fat, 2 for dense tissue and 3 for pectoral muscle."""

    labels: NDArray[np.uint8] = field(repr=False)
    percent_density: float | None  # of the breast without the muscle; None if there are warnings
    doubtful_percent_density: float | None  # what it would be then
    areas_pixels: dict[str, int]  # breast (without the muscle), dense, fat, muscle
    areas_cm2: dict[str, float] | None  # None where the pixel size is unknown
    chest_wall: str  # left or right, in the image
    warnings: list[str]
    timings: dict[str, float]

    def summary(self) -> dict[str, Any]:
        """The numbers, as the record holds them."""
        numbers = {name: getattr(self, name) for name in ("percent_density", "doubtful_percent_density")}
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
    percent = 100 * gland / (fat + gland)
    plain, doubtful = (None, percent) if anatomy.doubts else (percent, None)
    return Density(labels, plain, doubtful, areas, in_cm2, wall, anatomy.doubts, timings)


def _dense_membership(anatomy: Anatomy) -> Plane:
    """Cluster each cell's excess over fat, into fat and dense tissue."""
    skin, inside = anatomy.skin, anatomy.interior
    level = gaussian(skin.level, 1.5)
    # An MLO view has the thin, fatty axilla at every depth. A CC view has less pure fat to go by.
    oblique = min(1.0, np.count_nonzero(anatomy.muscle) / np.count_nonzero(skin.breast) / 0.03)
    # A small breast is thin, so its fat cannot be as bright as a large one's.
    ceiling = min(_FAT_CEILING, _SMALL_CEILING + _CEILING_GROWTH * np.sqrt(np.count_nonzero(inside)))
    fat = fat_level(level, skin.depth, inside, _FAT_SHARE * (0.5 + 0.5 * oblique), ceiling)
    # Gland is stranded where fat is smooth, and it lies along the axis from the chest wall to the nipple.
    texture = smooth_within(np.abs(level - smooth_within(level, inside, 5)), inside, 8)
    widths = np.count_nonzero(inside, axis=1).astype(np.float64)
    rows = np.arange(len(widths))
    off_axis = (rows - np.average(rows, weights=widths**4)) ** 2 / widths.sum()
    least = _DENSE_EXCESS * (max(float(np.percentile(fat[inside], 90)), 0.4) / 0.5) ** 0.5
    excess = smooth_within(level - fat, inside, 3) + np.minimum(_TEXTURE_WEIGHT * texture, _MOST_TEXTURE * least)
    excess -= (_OFF_AXIS * off_axis[:, None]).astype(np.float32)

    # Left alone, two clusters would split even pure fat. Samples at either end of the range anchor them.
    ends = np.array([least - _REACH, least + _REACH], np.float32)
    values = excess[inside][::3].clip(*ends)
    centers = level_centers(np.concatenate([values, ends.repeat(len(values) // 2 + 1)]), 2)
    grid = np.linspace(centers[0], centers[1], 64)[:, None]
    membership = np.interp(excess, grid[:, 0], Model.euclidean(centers[:, None], 2.0).memberships(grid)[1])
    return (membership * (skin.depth / _SKIN_DEPTH - 0.5).clip(0, 1)).astype(np.float32)
