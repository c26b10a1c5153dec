"""What the networks are shown. No channel depends on the unit or the zero of the image's values."""

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.image.filters import gaussian
from fuzzyseg.mammography.planes import Plane

_BRIGHT = 0.25  # of the brightest value; what lies above it sets the scale of brightness and detail
_TINY = np.float32(1e-6)


def from_air_to_white(plane: Plane) -> Plane:
    """The plane with its darkest values at 0 and its brightest at 1."""
    ordered = np.sort(plane, axis=None)
    dark, bright = ordered[len(ordered) // 100], ordered[-1 - len(ordered) // 100]
    return ((plane - dark) / (bright - dark or np.float32(1))).clip(0, 1)


def scene_channels(plane: Plane) -> NDArray[np.float32]:
    """For finding outlines: brightness, the same stretched for the darkest and the brightest parts, and detail."""
    level = from_air_to_white(plane)
    bright = level >= _BRIGHT * level.max()
    detail = level - gaussian(level, 2)
    standard = (level - level[bright].mean()) / (level[bright].std() + _TINY)
    texture = detail / (np.median(np.abs(detail[bright])) + np.float32(1e-4))
    return np.stack([2 * level - 1, 2 * level / (level + 0.05) - 1, standard.clip(-3, 3) / 2, np.tanh(texture / 4)])


def with_proportions(channels: NDArray[np.float32], proportions: tuple[float, float]) -> NDArray[np.float32]:
    """Two more channels, for what a square grid hides: height over width, without the canvas and with it.

    The front of a breast looks like a small whole one, but comes as a narrow strip and not in a detector's frame.
    """
    return np.concatenate([channels, *(np.full_like(channels[:1], np.log(each).clip(-2, 2)) for each in proportions)])
