"""A breast without its muscle, standardised on a grid over its own bounding box."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.image.resampling import whole
from fuzzyseg.mammography.designs import GLAND_GRID
from fuzzyseg.mammography.fat import fat_level
from fuzzyseg.mammography.outlines import GRID, Outlines
from fuzzyseg.mammography.planes import Mask, Plane, depth_below_skin, distance_to, smooth_within
from fuzzyseg.mammography.view import View

# Lengths are in cells of `GLAND_GRID`, which are about a millimetre.
_BORDER, _SKIN = 3, 6  # what lies nearer to any edge, or to the skin, is not inner tissue
_THINNING = 20  # the depth at which a compressed breast has nearly its full thickness
_FAT_CELLS = 2.2  # the cells that `fat_level` counts depth in, to one of these
_FAT_SHARE = 0.08  # of the tissue at each depth is darker than fat usually is
_FARTHEST = 4  # standard deviations; a clip or a marker is no brighter than this
_TINY = np.float32(1e-6)


@dataclass(frozen=True, eq=False)
class Tissue:
    """Planes on `GLAND_GRID`, with the chest wall on the left."""

    inside: Mask
    inner: Mask  # clear of the skin and of the edges of the film and muscle, which are bright but no gland
    depth: Plane  # below the skin
    inward: Plane  # from the nearest edge of any kind
    brightness: Plane  # in standard deviations from the mean of the inner tissue

    @classmethod
    def of(cls, level: Plane, inside: Mask, depth: Plane) -> "Tissue":
        inward = distance_to(~np.pad(inside, 1))[1:-1, 1:-1]
        inner = (inward > _BORDER) & (depth > min(_SKIN, depth[inside].max() / 2))
        inner = inner if inner.any() else inside
        standard = (level - level[inner].mean()) / (level[inner].std() + _TINY)
        return cls(inside, inner, depth, inward, standard.clip(-_FARTHEST, _FARTHEST) * inside)

    @cached_property
    def _clear(self) -> Mask:
        """The tissue without its outermost cells, which are mixed with air or muscle."""
        return self.inner | (self.inward > _BORDER / 2) & (self.depth > _SKIN / 3)

    def smoothed(self, plane: Plane, sigma: float) -> Plane:
        """A blur that takes nothing from beyond the tissue."""
        return smooth_within(plane, self._clear, sigma)

    @cached_property
    def levelled(self) -> Plane:
        """Brightness over the mean at that depth. On film, the fall towards the skin otherwise swamps the gland."""
        depth = np.minimum(self.depth, _THINNING)
        rings = (depth[self._clear] + 0.5).astype(np.intp)
        sizes = np.bincount(rings)
        used = np.flatnonzero(sizes)
        means = np.bincount(rings, self.brightness[self._clear])[used] / sizes[used]
        profile = np.interp(np.arange(4 * _THINNING + 1) / 4, used, means).astype(np.float32)
        return self.brightness - profile[(4 * depth + 0.5).astype(np.intp)]

    @cached_property
    def fat(self) -> Plane:
        """The brightness that fat alone would have."""
        # `fat_level` takes values from 0 for no thickness to about 1.
        dark, bright = np.percentile(self.brightness[self.inside], [1, 99]).astype(np.float32)
        span = bright - dark + _TINY
        level = (smooth_within(self.brightness, self.inside, 0.8) - dark) / span
        return dark + span * fat_level(level, _FAT_CELLS * self.depth, self.inside, _FAT_SHARE)

    def channels(self) -> NDArray[np.float32]:
        """What the gland networks are shown. The last channel is above 0 just where there is tissue."""
        levelled = self.smoothed(self.levelled, 0.6)
        detail = levelled - self.smoothed(levelled, 3.5)
        scaled = [2 * np.tanh(part / (2 * part[self.inner].std() + _TINY)) for part in (levelled, detail)]
        depth = 0.5 + np.minimum(self.depth / _THINNING, 1)
        return (np.stack([self.brightness / 2, 3 * detail.clip(-1, 1), *scaled, depth]) * self.inside).astype("f4")


def tissue_box(outlines: Outlines) -> View:
    """The part of the outlines' grid that holds the tissue."""
    return View(*whole(GRID)).around(outlines.tissue)


def tissue_of(outlines: Outlines) -> Tissue:
    """The tissue's box, stretched to `GLAND_GRID`."""
    box, planes = tissue_box(outlines), (outlines.level, outlines.tissue, outlines.breast > 0)
    level, share, breast = (box.plane(plane, GLAND_GRID) for plane in planes)
    return Tissue.of(level, share >= share.max() / 2, depth_below_skin(breast > 0.5))
