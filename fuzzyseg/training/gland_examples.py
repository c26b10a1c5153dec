"""Altered pictures of one breast's tissue, made once and shown to several networks."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from fuzzyseg.image.filters import gaussian
from fuzzyseg.image.image import Image
from fuzzyseg.image.resampling import resampled, whole
from fuzzyseg.mammography.network import Network
from fuzzyseg.mammography.outlines import GRID, Outlines, find_outlines
from fuzzyseg.mammography.pictures import from_air_to_white
from fuzzyseg.mammography.planes import depth_below_skin
from fuzzyseg.mammography.tissue_grid import tissue_of
from fuzzyseg.mammography.traits import traits
from fuzzyseg.mammography.view import View
from fuzzyseg.training.cohorts import Graded
from fuzzyseg.training.looks import cut_out, processed, through_sigmoid, toned
from fuzzyseg.training.scenes import widened

STEPS_IN_ONE = 40  # channels are kept as bytes, which is fine enough and a quarter of the memory
_SOURCE_GRID = (512, 256)
_WHOLE = View(*whole(GRID))
_MOST_MOVED = 0.3  # of the tissue; an outline that moves by more has failed
_MADE_DIGITAL = 1 / 3  # the share of a film's variants
# The score of each grade. Grades are noisy, which draws results towards the middle, so the outer ones are set
# beyond their usual shares of 10% and 70%.
_AIMS = (0.0, 0.48, 0.92, 1.35)


@dataclass(frozen=True, eq=False)
class GlandExample:
    """Several variants of one image. Numbers 0 and 1 are twins, as are 2 and 3, and so on."""

    row: Graded
    is_film: bool
    channels: NDArray[np.int8]  # (variants, channels, rows, columns)
    traits: NDArray[np.float32]  # (variants, traits)

    @property
    def aim(self) -> float:
        """The score that the image is trained towards; NaN if it has no grade."""
        return _AIMS[self.row.grade - 1] if self.row.grade else np.nan


def companions(examples: list[GlandExample]) -> list[list[int]]:
    """For each example, the places of the same woman's other images, or else its own place."""
    women = defaultdict(list)
    for place, example in enumerate(examples):
        women[example.row.subject or example.row.path].append(place)
    others = {place: [other for other in own if other != place] for own in women.values() for place in own}
    return [others[place] or [place] for place in range(len(examples))]


def gland_example(
    rng: Generator, row: Graded, image: Image, outlines: Outlines, outliner: Network, is_film: bool, variants: int
) -> GlandExample:
    """Variants of an image with these ``outlines``. Films are also shown as a digital unit would process them."""
    picture = outlines.view.plane(image, _SOURCE_GRID)
    air = np.percentile(picture, 1)
    picture = ((picture - air) / (picture.max() - air)).clip(0)
    breast, muscle = (resampled(field, _SOURCE_GRID) for field in (outlines.breast, outlines.muscle))
    body, view = breast > 0, row.view or image.view
    depth = depth_below_skin(body) / np.float32(len(body))
    tissues = []
    for _ in range(variants // 2):
        is_made_digital = is_film and rng.random() < _MADE_DIGITAL
        look = processed(rng, picture, body, depth) * gaussian(body, 0.6) if is_made_digital else picture
        twins = [_exported(rng, np.stack([look, breast, muscle]), view, outliner) for _ in range(2)]
        is_flipped = rng.random() < (0.5 if view == "CC" else 0.1)
        tissues += [tissue_of(_flipped(twin) if is_flipped else twin) for twin in twins]
    channels = np.rint(np.stack([tissue.channels() for tissue in tissues]) * STEPS_IN_ONE).clip(-127, 127)
    return GlandExample(row, is_film, channels.astype(np.int8), np.stack([traits(tissue) for tissue in tissues]))


def _exported(rng: Generator, layers: NDArray, view: str | None, outliner: Network) -> Outlines:
    """One picture with any frame, sharpness and window. Twins differ in these alone.

    Each is outlined afresh, since a window also moves the outline, and the networks must learn to ignore that too.
    """
    box = widened(np.array([0, 0, *_SOURCE_GRID], float), rng.uniform(-0.01, 0.015, 4))
    level, breast, muscle = cut_out(layers, box, rng.uniform(-2, 2), GRID)
    if rng.random() < 0.4:
        level = gaussian(level, rng.uniform(0.5, 1.5))
    if rng.random() < 0.2:
        grain = rng.standard_normal(GRID, np.float32) * (breast > 0)
        level = level + rng.uniform(0, 0.15) * level[breast > 0].std() * grain
    level = _windowed(rng, level.clip(0, 1))
    known = Outlines(_WHOLE, from_air_to_white(level), breast, muscle)
    found = find_outlines(replace(Image.from_array(level), view=view), _WHOLE, outliner)
    has_failed = np.count_nonzero(found.tissue != known.tissue) > _MOST_MOVED * np.count_nonzero(known.tissue)
    return known if has_failed or found.view != _WHOLE else found


def _flipped(outlines: Outlines) -> Outlines:
    return Outlines(outlines.view.upside_down(), outlines.level[::-1], outlines.breast[::-1], outlines.muscle[::-1])


def _windowed(rng: Generator, level: NDArray) -> NDArray:
    choice = rng.random()
    if choice < 0.2:
        # All but the air is lifted, as in an export without its window. Fat that was black stays so.
        return level + rng.uniform(0.1, 1) * gaussian(level > rng.uniform(0.005, 0.04), 0.5)
    if choice < 0.42:
        # A dark picture lies wholly in the toe of a window.
        return through_sigmoid(rng, level * rng.uniform(0.6, 1))
    return toned(rng, level)
