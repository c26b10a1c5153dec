"""The breast and its muscle, as fields on a view that are above 0 inside."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from fuzzyseg.image.filters import gaussian
from fuzzyseg.image.image import Image
from fuzzyseg.image.resampling import resampled
from fuzzyseg.mammography.designs import OUTLINER_GRID
from fuzzyseg.mammography.network import Network
from fuzzyseg.mammography.parts import filled, largest_part
from fuzzyseg.mammography.pictures import from_air_to_white, scene_channels
from fuzzyseg.mammography.planes import Mask, Plane, depth_below_skin, distance_to
from fuzzyseg.mammography.view import View

GRID = (384, 192)  # cells of about half a millimetre
NOWHERE = np.full(GRID, -1, np.float32)
_FROM_ABOVE = ("CC", "XCCL", "XCCM", "FB")
_LEAST_MUSCLE = 0.004  # of the breast
_SURELY = 2.0  # log-odds; few images are upside down, and the other breast can look like an armpit
_FRINGE = 9  # double cells: the deepest that a film's faint edge reaches
_NEAR_AIR = (2, 6)  # double cells beyond the outline, between which the air's brightness is taken
_UNDER_SKIN = 2  # double cells at the inner end of the fringe, in which the fat's is
# Tissue is visible at the lower of these shares of the brightest tissue, and of the fat just inside the fringe.
_VISIBLE, _OF_FAT = 0.06, 0.6
_GLANCE = 4  # rows of pixels that are read for each row of cells, at the least
_SNAP = 2.5  # cells over which the outline may move to meet the skin
_DARK_TISSUE = 0.06  # the level that the guide to the skin puts half way between air and tissue
_FAINT_EDGE = 0.004  # a variance of that guide, below which it moves the outline little
_MOST_ODDS = 6
_DOUBTFUL = -2.0  # log-odds; a band of the muscle that is no less likely than this does not cut it in two


@dataclass(frozen=True, eq=False)
class Outlines:
    """Planes on ``view``. In ``level``, air is about 0 and the brightest tissue about 1."""

    view: View
    level: Plane
    breast: Plane  # with the muscle
    muscle: Plane

    @cached_property
    def tissue(self) -> Mask:
        """The breast without its muscle."""
        return (self.breast > 0) & (self.muscle <= 0)


def find_outlines(image: Image, view: View, outliner: Network) -> Outlines:
    """The file's view, if it has one, says whether there is a muscle to look for."""
    plane = view.plane(image, GRID, _GLANCE)
    maps, (oblique, upside_down) = outliner(scene_channels(resampled(plane, OUTLINER_GRID)))
    if upside_down > _SURELY and image.view not in _FROM_ABOVE:
        view = view.upside_down()
        plane = view.plane(image, GRID, _GLANCE)
        maps, (oblique, _) = outliner(scene_channels(resampled(plane, OUTLINER_GRID)))
    level = from_air_to_white(plane)
    breast = _snapped(resampled(gaussian(maps[0], 0.6), GRID), level)
    breast = np.minimum(breast, _visible(largest_part(breast > 0), level))
    breast = _confined(breast, filled(largest_part(breast > 0)))
    has_muscle = image.view not in _FROM_ABOVE if image.view else oblique > 0
    muscle = muscle_wedge(maps[1], float(np.mean(breast > 0))) if has_muscle else NOWHERE
    return Outlines(view, level, breast, muscle)


def _snapped(odds: Plane, level: Plane) -> Plane:
    """Move the network's coarse outline onto the picture's own edge, by a guided filter (He et al., 2013)."""
    inside = np.tanh(odds / 2)
    # Dark fat and a bright skin line both count as tissue here.
    guide = level / (level + np.float32(_DARK_TISSUE))
    mean_guide, mean_inside = gaussian(guide, _SNAP), gaussian(inside, _SNAP)
    covariance = gaussian(guide * inside, _SNAP) - mean_guide * mean_inside
    variance = gaussian(guide * guide, _SNAP) - mean_guide * mean_guide
    # Where brighter means outside, as beside a film's border, the network's outline stands.
    slope = np.maximum(covariance, 0) / (variance + np.float32(_FAINT_EDGE))
    return gaussian(mean_inside + slope * (guide - mean_guide), 1)


def _visible(breast: Mask, level: Plane) -> Plane:
    """Below 0 in the faint fringe that a breast fades out through on film. Readers outline what they can see."""
    # Half the size is enough for so smooth a thing.
    breast, level = breast[::2, ::2], gaussian(resampled(level, OUTLINER_GRID), 1)
    depth, beyond = depth_below_skin(breast), distance_to(breast)
    air = (depth == 0) & (beyond > _NEAR_AIR[0]) & (beyond < _NEAR_AIR[1])
    under_skin = breast & (depth > _FRINGE - _UNDER_SKIN) & (depth < _FRINGE)
    if not (air.any() and under_skin.any()):
        return -NOWHERE
    dark = np.median(level[air])
    # Dark fat under the skin of a digital image lowers the limit, so that none of it is lost.
    limit = min(_VISIBLE * (np.percentile(level[breast], 99) - dark), _OF_FAT * (np.median(level[under_skin]) - dark))
    if limit <= 0:
        return -NOWHERE
    return resampled((level - dark) / limit - 1 + (depth - _FRINGE).clip(0), GRID)


def _confined(field: Plane, mask: Mask) -> Plane:
    """The field, changed where it disagrees with the mask."""
    return np.where((field > 0) == mask, field, -field)


def muscle_wedge(odds: Plane, breast_share: float) -> Plane:
    """One piece of muscle, which reaches the chest wall in each of its rows."""
    odds = gaussian(odds.clip(-_MOST_ODDS, _MOST_ODDS), 1.2)
    piece = largest_part(odds > _DOUBTFUL) & (odds > 0)
    piece &= piece.mean() >= _LEAST_MUSCLE * breast_share
    wedge = np.maximum.accumulate(_confined(odds, piece)[:, ::-1], axis=1)[:, ::-1]
    # A muscle narrows downwards, which closes any gap.
    wedge = np.maximum.accumulate(wedge[::-1])[::-1]
    # Gland can hide the muscle's tip. So its edge runs on to the wall, by at most a column in each row.
    for above, row in pairwise(wedge):
        np.maximum(row[:-1], above[1:], out=row[:-1])
    return resampled(wedge, GRID)
