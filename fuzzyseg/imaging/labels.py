"""Masks as users give them: regions, and classes."""

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.errors import FuzzysegError


def check_same_size(first: str, first_shape: tuple[int, ...], second: str, second_shape: tuple[int, ...]) -> None:
    if first_shape[:2] != second_shape[:2]:
        sizes = [" x ".join(map(str, shape[:2])) for shape in (first_shape, second_shape)]
        raise FuzzysegError(f"the {first} is {sizes[0]} but the {second} is {sizes[1]}; they must be the same size")


def as_region(mask: NDArray, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """The pixels of ``mask`` that are not 0, for an image of that ``shape``."""
    check_same_size("mask", mask.shape, "image", shape)
    region = np.ascontiguousarray(class_codes(mask) != 0)
    if not region.any():
        raise FuzzysegError("the mask is empty: all of its pixels are 0")
    return region


def class_codes(mask: NDArray) -> NDArray:
    """One number for each pixel's class. A colour's is 0xRRGGBB."""
    if mask.ndim == 3 and mask.shape[2] in (3, 4):
        red, green, blue = (mask[..., channel] for channel in range(3))
        if mask.dtype != np.uint8:
            scale = 255 / (float(mask.max()) or 1)
            red, green, blue = (np.rint(channel * scale).astype(np.uint8) for channel in (red, green, blue))
        return red.astype(np.int32) << 16 | green.astype(np.int32) << 8 | blue
    if mask.ndim != 2 or mask.dtype.kind not in "buif":
        raise FuzzysegError(f"a mask must be numbers in rows x columns, or RGB; got shape {mask.shape}")
    return mask
