"""How large an image's pixels are taken to be. The networks know masses by their size in mm."""

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.image.image import Image
from fuzzyseg.image.resampling import whole
from fuzzyseg.mammography.designs import LOCATOR
from fuzzyseg.mammography.lesions.designs import POINT_FIELD_MM
from fuzzyseg.mammography.locating import locate
from fuzzyseg.mammography.outlines import Outlines
from fuzzyseg.mammography.view import View
from fuzzyseg.mammography.weights_file import read_networks

_WHOLE_IMAGE_MM = 260.0  # the longer side of a usual detector or film
_USUAL_BREAST_MM = (170.0, 280.0)  # the longer side of the view of a whole breast
_CROP_MM = {"patch": POINT_FIELD_MM, "cut off": 100.0}  # the longer side of a crop without skin, and of one with some
_POSSIBLE_IMAGE_MM = (5.0, 700.0)
_LEAST_WHOLE = 100  # pixels along an image that could show a whole breast


def usual_pixel_size(shape: tuple[int, ...]) -> float:
    """A guess in mm, for a whole mammogram that does not say."""
    return _WHOLE_IMAGE_MM / max(shape[:2])


def pixel_sides(image: Image, outlines: Outlines | None = None) -> NDArray[np.float64]:
    """The mm between rows and between columns: the image's own if they are possible, or else a guess.

    The breast's ``outlines``, if they are at hand, save looking for it.
    """
    if is_possible(image):
        return np.array(image.spacing)
    view, extent = _view_and_extent(image, outlines)
    if extent in _CROP_MM:
        return np.full(2, _CROP_MM[extent] / max(image.shape[:2]))
    # Empty canvas makes an image's size a poor guide, so the breast's own bounds the guess.
    breast = max(len(view.along), len(view.away))
    return np.full(2, np.clip(breast * usual_pixel_size(image.shape), *_USUAL_BREAST_MM) / breast)


def _view_and_extent(image: Image, outlines: Outlines | None) -> tuple[View, str]:
    if outlines:
        return outlines.view, "patch" if outlines.breast.min() > 0 else "whole"
    if min(image.shape[:2]) < _LEAST_WHOLE:
        return View(*whole(image.shape)), "patch"
    location = locate(image, read_networks(LOCATOR)[0])
    return location.view, location.extent


def is_possible(image: Image) -> bool:
    """Whether the image has a pixel size, and one that a mammogram or a patch of one could have."""
    least, most = _POSSIBLE_IMAGE_MM
    return image.spacing is not None and least <= max(np.multiply(image.shape[:2], image.spacing)) <= most
