"""The breast's outline."""

from dataclasses import dataclass

import numpy as np

from fuzzyseg.imaging.filters import gaussian
from fuzzyseg.mammography.planes import (
    Mask,
    Plane,
    distance_to,
    filled,
    largest_part,
    level_centers,
    opened,
    smooth_within,
    spread_out,
)

# Brightness above the nearby air, as a share of the breast's brightest tissue.
_SURE, _VISIBLE, _FAINT = 0.1, 0.056, 0.015
_FRINGE = 16  # cells that faint tissue can reach beyond the sure part
_RINGS = 12
_NECK = 9  # a label or strip joined by less than twice this is cut off


@dataclass(frozen=True, eq=False)
class Skin:
    """On film the breast fades out over some millimetres. Readers outline the visible part, as this does."""

    breast: Mask
    depth: Plane  # the distance from the faintest edge, in cells
    level: Plane  # the picture with air at 0 and the brightest tissue at 1


def find_skin(plane: Plane) -> Skin | None:
    """Threshold high to find the breast among labels, then just above the nearby air."""
    some = plane[::2, ::2]
    dark, bright = level_centers(some, 2)
    air = float(np.percentile(some[some <= dark + 0.1 * (bright - dark)], 25))
    bulk = opened(some > air + 0.3 * (bright - air), _NECK)
    if not bulk.any():
        return None
    brightest = float(np.percentile(some[bulk], 99))
    # Labels and padding sway that first guess at the air; what lies just around the breast does not.
    gap = distance_to(opened(some > air + 0.15 * (brightest - air), _NECK))
    around = some[(gap > 2) & (gap < 1.5 * _FRINGE)]
    air = min(float(np.percentile(around, 10)), (air + brightest) / 2) if around.size > 100 else air
    level = (plane - air) / np.float32(brightest - air)
    soft = gaussian(level, 1.5)
    sure = opened(_solid(soft > _SURE), _NECK)
    if not sure.any():
        return None
    beyond = distance_to(sure)
    labels = distance_to((soft > 3 * _SURE) & (beyond > 4)) < 4
    # Scanned film has uneven fog, so the air is measured all along the outline.
    nearby = (beyond > _FRINGE) & (beyond < 2 * _FRINGE) & ~labels & (soft < _SURE)
    soft -= smooth_within(soft, nearby, 20)
    fringe = (beyond < _FRINGE) & ~labels
    faint = opened(_solid(sure | (fringe & (soft > _FAINT))), _NECK / 2)
    depth = _depth(faint, soft)
    visible = _solid(faint & (soft > _VISIBLE) | (depth > 2 * _FRINGE))
    return Skin(largest_part(gaussian(visible, 3) > 0.5), depth, level)


def _solid(mask: Mask) -> Mask:
    """Fill the holes, with the chest wall closing them too: fat behind the gland can be as dark as air."""
    return filled(np.pad(mask, ((0, 0), (1, 0)), constant_values=True))[:, 1:]


def _depth(faint: Mask, level: Plane) -> Plane:
    """Where the skin lies just off the film's lower or outer edge, the brightness there tells how near it is."""
    depth = distance_to(~faint)
    rings = (depth[::2, ::2] / 4).astype(np.intp).clip(0, _RINGS).ravel()
    sums, sizes = (np.bincount(rings, weights, _RINGS)[1:_RINGS] for weights in (level[::2, ::2].ravel(), None))
    if not (sizes.all() and (faint[-1].any() or faint[:, -1].any())):
        return depth
    for edge in (np.s_[-1], np.s_[:, -1]):
        guess = np.interp(level[edge], np.maximum.accumulate(sums / sizes), 4 * np.arange(1.5, _RINGS), right=np.inf)
        depth[edge] = np.minimum(depth[edge], guess)
    return spread_out(depth)


def skin_from_mask(plane: Plane, breast: Mask, found: Skin | None) -> Skin | None:
    """A user's outline. Depth still counts from the skin that was found, not from a cut along the muscle."""
    if not breast.any():
        return None
    if found:
        return Skin(breast, _depth(breast | (found.depth > 0), gaussian(found.level, 1.5)), found.level)
    air, top = float(np.percentile(plane, 2)), float(np.percentile(plane[breast], 99))
    return Skin(breast, distance_to(~breast), (plane - air) / np.float32(top - air)) if top > air else None
