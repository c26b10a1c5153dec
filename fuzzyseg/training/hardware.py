"""Drawn implants and compression paddles, since the collections have no real ones, and masses that resemble them."""

import numpy as np
from numpy.random import Generator

from fuzzyseg.image.filters import gaussian
from fuzzyseg.mammography.planes import Mask, Plane
from fuzzyseg.training.looks import clouds, log_uniform
from fuzzyseg.training.scenes import box_of


def with_implant(rng: Generator, picture: Plane, breast: Plane) -> Plane:
    """A blank oval with a sharp edge that rests on the chest wall, well above the tissue in brightness."""
    top, left, bottom, right = box_of(breast > 0)
    rows, columns = np.ogrid[: len(picture), : picture.shape[1]]
    middle = np.average(rows[:, 0], weights=breast.sum(axis=1) ** 3) + rng.uniform(-0.1, 0.05) * (bottom - top)
    down = (rows - middle) / (rng.uniform(0.2, 0.36) * (bottom - top))
    across = ((columns - left) / (right - left) - rng.uniform(-0.1, 0.2)) / rng.uniform(0.4, 0.65)
    return _with_blank(rng, picture, breast, down**2 + across**2 < 1)


def with_round_mass(rng: Generator, picture: Plane, breast: Plane) -> Plane:
    """A blank oval that is clear of the chest wall, as a large cyst or tumour is. It is no implant."""
    top, left, bottom, right = box_of(breast > 0)
    rows, columns = np.ogrid[: len(picture), : picture.shape[1]]
    radius = rng.uniform(0.1, 0.38)
    middle = rng.uniform(radius + 0.08, max(radius + 0.08, 0.9 - radius))
    down = ((rows - top) / (bottom - top) - rng.uniform(0.4, 0.65)) / (radius * rng.uniform(0.4, 0.75))
    across = ((columns - left) / (right - left) - middle) / radius
    return _with_blank(rng, picture, breast, down**2 + across**2 < 1)


def with_lesion(rng: Generator, picture: Plane, breast: Plane) -> Plane:
    """A patch with the mass that it was cut around. One that fills it, on dark fat, looks like a breast in air."""
    rows, columns = (np.linspace(-1, 1, length) - rng.normal(0, 0.08) for length in picture.shape)
    radii = rng.uniform(0.3, 0.95) * rng.uniform(0.85, 1.1, 2)
    place = np.hypot(rows[:, None] / radii[0], columns / radii[1]) + rng.uniform(0, 0.1) * clouds(rng, picture.shape, 6)
    dome = rng.random()
    shadow = gaussian(dome * np.sqrt((1 - place**2).clip(0)) + (1 - dome) * (place < 1), log_uniform(rng, 0.5, 8))
    return picture + (breast * shadow * log_uniform(rng, 0.2, 2) * np.ptp(picture)).astype(np.float32)


def _with_blank(rng: Generator, picture: Plane, breast: Plane, region: Mask) -> Plane:
    oval = gaussian(region * breast, rng.uniform(0.3, 0.8))
    brightness = np.percentile(picture[breast > 0], 98) * rng.uniform(1.03, 2)
    return picture + oval * rng.uniform(0.92, 1) * (brightness - picture)


def with_paddle(rng: Generator, picture: Plane, breast: Plane, tallness: float) -> Plane:
    """The metal rim of a spot paddle, often with its arm. ``tallness`` is a cell's height over its width."""
    top, left, bottom, right = box_of(breast > 0)
    rows, columns = np.ogrid[: len(picture), : picture.shape[1]]
    down = (rows - top - rng.uniform(0.4, 0.65) * (bottom - top)) / (bottom - top)
    across = (columns - left - rng.uniform(0.1, 0.95) * (right - left)) / (bottom - top) / tallness
    power, radius = rng.choice([2, 8]), rng.uniform(0.18, 0.36)
    reach = (np.abs(down) ** power + np.abs(across) ** power) ** (1 / power)
    metal = np.abs(reach - radius) < rng.uniform(0.008, 0.03)
    if rng.random() < 0.6:
        metal |= (reach > radius) & (across > 0) & (np.abs(down) < rng.uniform(0.02, 0.1))
    brightness = np.percentile(picture[breast > 0], 99) * rng.uniform(1, 1.8)
    return picture + gaussian(metal & (columns >= left), 0.5) * (brightness - picture).clip(0)
