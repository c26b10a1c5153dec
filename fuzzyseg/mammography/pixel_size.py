"""Whether an image's pixel size can be believed. Files carry placeholders, and keep their old size when resized."""

import numpy as np

from fuzzyseg.image.image import Image

# In mm, along an image's longer side.
_LEAST_PATCH, _LEAST_BREAST, _MOST = 5.0, 50.0, 700.0


def is_possible(image: Image, is_whole: bool = False) -> bool:
    """Whether the image has a pixel size that a mammogram could have, or unless it ``is_whole``, a patch of one."""
    least = _LEAST_BREAST if is_whole else _LEAST_PATCH
    return image.spacing is not None and least <= max(np.multiply(image.shape[:2], image.spacing)) <= _MOST


def doubts_about_size(image: Image, is_whole: bool = False) -> list[str]:
    """One line if the image states a pixel size that is not possible."""
    if image.spacing and not is_possible(image, is_whole):
        return ["no mammogram has this size in mm; check the pixel size"]
    return []
