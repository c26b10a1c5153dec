"""How large an image's pixels are taken to be. The networks know masses by their size in mm."""

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.image.image import Image
from fuzzyseg.mammography.designs import LOCATOR
from fuzzyseg.mammography.lesions.designs import POINT_FIELD_MM
from fuzzyseg.mammography.locating import Location, locate
from fuzzyseg.mammography.pixel_size import is_possible
from fuzzyseg.mammography.weights_file import read_networks

_WHOLE_IMAGE_MM = 260.0  # the longer side of a usual detector or film
_USUAL_BREAST_MM = (170.0, 280.0)  # the longer side of the view of a whole breast
_LEAST_WHOLE = 100  # pixels along an image that could show a whole breast


def usual_pixel_size(shape: tuple[int, ...]) -> float:
    """A guess in mm, for a whole mammogram that does not say."""
    return _WHOLE_IMAGE_MM / max(shape[:2])


def pixel_sides(image: Image, location: Location | None = None) -> NDArray[np.float64]:
    """The mm between rows and between columns: the image's own if they are possible, or else a guess.

    The breast's ``location``, if it is at hand, saves looking for it.
    """
    if is_possible(image, is_whole=location is not None and location.extent == "whole"):
        return np.array(image.spacing)
    if min(image.shape[:2]) < _LEAST_WHOLE:
        return np.full(2, POINT_FIELD_MM / max(image.shape[:2]))
    location = location or locate(image, read_networks(LOCATOR)[0])
    if location.extent in ("patch", "cut off"):
        return np.full(2, _WHOLE_IMAGE_MM / location.film_pixels)
    # Empty canvas makes an image's size a poor guide, so the breast's own bounds the guess.
    breast = max(len(location.view.along), len(location.view.away))
    return np.full(2, np.clip(breast * usual_pixel_size(image.shape), *_USUAL_BREAST_MM) / breast)
