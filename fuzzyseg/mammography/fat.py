"""The brightness that fat alone would have. It falls towards the skin, where the breast thins."""

import numpy as np

from fuzzyseg.mammography.planes import Mask, Plane

_RING = 6  # cells of depth
_LEAST_RING = 16  # cells; a smaller ring says too little
_MARGIN = 16  # cells from the film's edges
_DEEPEST = 200  # cells; all that lies deeper is one ring
_UNDER_SKIN = 27  # the depth, about 12 mm, to which nearly every breast has some fat
_COMPRESSED = 60  # the depth, about 25 mm, past which the breast thickens only slowly
# Past each of those depths, the level may grow with this power of the depth.
_GROWTHS = {_UNDER_SKIN: 1.0, _COMPRESSED: 0.6}


def fat_level(level: Plane, depth: Plane, tissue: Mask, share: float) -> Plane:
    """At each depth, the value that ``share`` of the tissue lies below.

    The middle of a dense breast holds no fat at all, so the level may not grow there faster than the
    breast's thickness can.
    """
    # The film's edges are darkened by borders and by skin folds.
    inner = np.zeros_like(tissue)
    inner[_MARGIN:-_MARGIN, _MARGIN:] = tissue[_MARGIN:-_MARGIN, _MARGIN:]
    tissue = inner if 2 * np.count_nonzero(inner) > np.count_nonzero(tissue) else tissue
    values, rings = level[tissue], (np.minimum(depth[tissue], _DEEPEST) / _RING).astype(np.intp)
    sizes = np.bincount(rings)
    used = np.flatnonzero(sizes >= min(_LEAST_RING, sizes.max()))
    ordered = np.sort(4.0 * rings + values.clip(-1, 2))
    # The mean of nearby quantiles does not jump when a patch of thin tissue passes one of them.
    ranks = sizes[used, None] * share * np.linspace(0.4, 1.6, 9)
    lows = ordered[(sizes.cumsum() - sizes)[used, None] + ranks.astype(np.intp)].mean(axis=1) - 4.0 * used
    # Digital images show the skin itself as a bright line, which is no fat. So no ring outshines a deeper one.
    outer = lows[: _COMPRESSED // _RING]
    outer[:] = np.minimum.accumulate(outer[::-1])[::-1]
    depths = np.arange(_DEEPEST + 1)
    profile = np.interp(depths, (used + 0.5) * _RING, np.maximum.accumulate(lows))
    for start, power in _GROWTHS.items():
        profile = np.minimum(profile, profile[start] * np.maximum(depths / start, 1) ** power)
    return profile.astype(np.float32)[np.minimum(depth + 0.5, _DEEPEST).astype(np.intp)]
