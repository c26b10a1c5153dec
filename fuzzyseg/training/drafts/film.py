"""A scanned film's borders and chest wall."""

import numpy as np

from fuzzyseg.mammography.parts import largest_part
from fuzzyseg.mammography.planes import Mask, Plane, opened
from fuzzyseg.training.drafts.levels import level_centers

SIDE = 512  # cells along the longer side of a draft: about 0.45 mm each on a whole film
_WIDEST_BORDER = 0.08


def wall_is_right(plane: Plane) -> bool:
    """Whether the film has to be mirrored to bring its chest wall to the left."""
    return _leans_right(plane[_film(plane)])


def exposed_part(plane: Plane) -> tuple[slice, slice]:
    """The part of a left-facing film from the chest wall on, without its borders."""
    down, across = _film(plane)
    return down, slice(across.start + _wall_column(plane[down, across]), across.stop)


def _film(plane: Plane) -> tuple[slice, slice]:
    """The part inside any padding and bright borders. Either can lie around the other."""
    top, bottom, left, right = 0, plane.shape[0], 0, plane.shape[1]
    contrast = float(np.subtract(*np.percentile(plane[::4, ::4], [98, 2])))
    for _ in range(3):
        part = plane[top:bottom, left:right]
        left, right = left + _border(part.T, contrast), right - _border(part.T[::-1], contrast)
        part = plane[top:bottom, left:right]
        top, bottom = top + _border(part, contrast), bottom - _border(part[::-1], contrast)
    return slice(top, bottom), slice(left, right)


def _border(plane: Plane, contrast: float) -> int:
    """How many of the first rows are padding or a bright strip. Both end in a step along the whole row."""
    most = len(plane) * 2 // 5
    if most < 8:
        return 0
    # A label may lie on the padding, so most of a row is enough.
    blank = np.abs(plane[: most + 1] - np.median(plane[0])) <= 1e-4 * contrast
    shares = blank.mean(axis=1)
    padding = int((shares > 0.75).argmin())
    if 0 < padding < most and shares[padding + 1] < 0.4 and shares[padding - 1] > 0.75:
        return padding + 1
    reach = min(int(_WIDEST_BORDER * SIDE), most - 4)
    falls = plane[:reach] - plane[3 : reach + 3] > 0.15 * contrast
    steps = np.flatnonzero(falls.mean(axis=1) > 0.4)
    return int(steps[-1]) + 2 if steps.size else 0


def _bulk(plane: Plane) -> Mask:
    """Roughly the breast, at a quarter of the size."""
    small = plane[::4, plane.shape[1] // 2 % 4 :: 4]
    dark, middle, _ = level_centers(small, 3)
    bright = small > (dark + middle) / 2
    bulk = opened(bright, 4)
    return bulk if bulk.any() else largest_part(bright)


def _leans_right(plane: Plane) -> bool:
    """A breast is tallest at the chest wall, so its weight lies on that side of its middle."""

    def lean(part: Plane) -> float:
        heights = _bulk(part).sum(axis=0)
        columns = np.flatnonzero(heights)
        if not columns.size:
            return 0.0
        touches = (len(heights) - 1 - columns[-1] - columns[0]) / len(heights)
        return (
            np.average(columns, weights=heights[columns]) / len(heights)
            - columns.mean() / len(heights)
            - 0.05 * touches
        )

    return bool(lean(plane) > lean(plane[:, ::-1]))


def _wall_column(plane: Plane) -> int:
    """Where the breast begins, past any dark margin behind the chest wall."""
    rows = np.flatnonzero(_bulk(plane).any(axis=1))
    if not rows.size:
        return 0
    profile = plane[4 * rows[0] : 4 * rows[-1] + 1].mean(axis=0)
    profile -= profile.min()
    start = int((profile >= 0.25 * profile.max()).argmax())
    # A half-covered cell is darker than its neighbour.
    start += start + 1 < len(profile) and profile[start] < 0.9 * profile[start + 1]
    return min(start, max(0, len(profile) - 9))
