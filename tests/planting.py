"""Masses of known shape, added to a mammogram."""

import numpy as np
from scipy import ndimage


def plant_mass(pixels, allowed, radius, contrast, rng, dome=False):
    """Returns the new picture, the mass's mask, and a point near its middle as a reader might give it.

    The outline has random lobes. The profile is a plateau with a soft edge or, with ``dome``, a ball's shadow.
    """
    room = ndimage.distance_transform_edt(np.pad(allowed[::4, ::4], 1))[1:-1, 1:-1] * 4
    places = np.argwhere(room >= min(1.3 * radius + 20, room.max())) * 4
    middle = places[rng.integers(len(places))]
    rows, columns = np.ogrid[: pixels.shape[0], : pixels.shape[1]]
    rows, columns = rows - middle[0], columns - middle[1]
    angles = np.arctan2(rows, columns)
    lobes = sum(rng.uniform(0.02, 0.11) * np.cos(k * angles + rng.uniform(0, 7)) for k in range(2, 6))
    place = np.hypot(rows, columns) / (radius * (1 + lobes))
    profile = np.sqrt((1 - place**2).clip(0)) * 1.3 if dome else (place < 1) * 1.0
    profile = ndimage.gaussian_filter(profile, radius * rng.uniform(0.05, 0.15))
    planted = np.rint(pixels + contrast * profile).clip(0, np.iinfo(pixels.dtype).max).astype(pixels.dtype)
    return planted, place < 1, tuple(int(at) for at in middle + rng.uniform(-0.2, 0.2, 2) * radius)
