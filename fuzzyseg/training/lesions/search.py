"""Training the network that looks for masses."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import softplus

from fuzzyseg.image.filters import gaussian
from fuzzyseg.image.resampling import resampled
from fuzzyseg.mammography.lesions.designs import SEARCH, SEARCH_CELL_MM, SEARCH_STRIDE
from fuzzyseg.mammography.lesions.pictures import search_channels
from fuzzyseg.mammography.network import Arrays
from fuzzyseg.mammography.planes import Plane
from fuzzyseg.training.layers import Trainee, chances, teach
from fuzzyseg.training.lesions import drawn
from fuzzyseg.training.lesions.frames import Frame, facing_right, tissue_frame, turning
from fuzzyseg.training.lesions.marked import Mammogram
from fuzzyseg.training.lesions.patch_looks import altered, with_other_tissue

_DRAWN_MASSES = 400
_CLEAR = 1.15  # radii from a mass's middle; further out, a mark is false
_WIDE_ALTERED = 0.65  # the share of the wide crops that get another look
_REAL_AT_WALL, _DRAWN_AT_WALL = 0.08, 0.25  # the shares of the masses that a wide crop's left edge cuts or touches
_SURELY_TISSUE = 0.15  # of the range from air to white
_NOWHERE = 99.0


@dataclass(frozen=True)
class _Lesson:
    """How crops are drawn and learnt from."""

    size: int  # cells along a crop
    batch: int
    rate: float
    on_a_mass: float  # the share of the crops that are placed on one
    with_drawn: float  # the share of the others that get a drawn mass
    is_wide: bool  # a crop holds most of a breast, and its mass must beat all other places in it


_CLOSE = _Lesson(size=128, batch=16, rate=6e-3, on_a_mass=0.55, with_drawn=0.25, is_wide=False)
_WIDE = _Lesson(size=256, batch=4, rate=1.3e-3, on_a_mass=0.88, with_drawn=0.6, is_wide=True)


def train_search(mammograms: list[Mammogram], steps: int, seed: int, start: Arrays | None = None) -> Arrays:
    """Weights for `SEARCH`: new ones from small crops, or those of ``start`` taught further on wide crops.

    Small crops teach quickly what a mass looks like, but the network also learns that it lies in a crop's middle.
    Wide crops undo that, and show it the places that compete with a mass in a whole breast.
    """
    torch.manual_seed(seed)
    rng, trainee = np.random.default_rng(seed), Trainee(SEARCH, start, rough=True)
    lesson = _WIDE if start else _CLOSE
    if not start:
        trainee.begin_near([-4.0, 0.7])
    shadows = [drawn.draw_mass(rng).shadow for _ in range(_DRAWN_MASSES)]
    odds = chances([each.is_film for each in mammograms])

    def loss(done: float) -> Tensor:
        pairs = rng.choice(len(mammograms), (lesson.batch, 2), p=odds)
        examples = [_example(rng, lesson, mammograms[own], mammograms[other], shadows) for own, other in pairs]
        pictures, places, is_clear, radii = (torch.from_numpy(np.stack(part)) for part in zip(*examples, strict=True))
        maps = trainee(pictures)[0]
        plain = _loss(maps, places, is_clear, radii)
        return plain + _rank_loss(maps[:, 0], places, is_clear) if lesson.is_wide else plain

    return teach(trainee, loss, steps, lesson.rate)


def _rank_loss(odds: Tensor, places: Tensor, is_clear: Tensor) -> Tensor:
    """How far the mass is from having the best place of its crop."""
    inside = places < 0.8
    own, either = (odds.masked_fill(~cells, -_NOWHERE).logsumexp(dim=(1, 2)) for cells in (inside, inside | is_clear))
    return ((either - own) * inside.any(dim=(1, 2))).mean()


def _loss(maps: Tensor, places: Tensor, is_clear: Tensor, radii: Tensor) -> Tensor:
    """A miss and a false mark cost the same in every crop, which makes scores comparable between images."""
    odds, has_mass = maps[:, 0], places.amin(dim=(1, 2)) < 0.7
    nearness = (-4 * places**2).flatten(1).log_softmax(dim=1).view_as(places)
    # The boxes are loose, so it is mostly the best place near the middle that must score well.
    best = (odds + nearness).logsumexp(dim=(1, 2))
    missed = softplus(-best) + 0.25 * (nearness.exp() * softplus(-odds)).sum(dim=(1, 2))
    size = (nearness.exp() * (maps[:, 1] - radii.log()[:, None, None]).abs()).sum(dim=(1, 2))
    # As in the focal loss (Lin et al., 2017), the many plain places count for little.
    root_of_chance = (-softplus(-odds) / 2).exp()  # a plain root has no slope where the chance rounds to 0
    false = (softplus(odds) * root_of_chance * is_clear).sum(dim=(1, 2))
    return ((missed + 0.5 * size) * has_mass + 0.2 * false).mean()


def _example(
    rng: Generator, lesson: _Lesson, mammogram: Mammogram, other: Mammogram, shadows: list[Plane]
) -> tuple[NDArray, Plane, NDArray, np.float32]:
    """A crop; each map cell's distance from its mass, in radii; where there is surely none; and that radius."""
    size, map_size = lesson.size, lesson.size // SEARCH_STRIDE
    side_mm = size * SEARCH_CELL_MM * np.exp(rng.normal(0, 0.17))
    frame, target = tissue_frame(rng, mammogram, side_mm), None
    if lesson.is_wide:
        frame = Frame(frame.middle, facing_right(rng, mammogram) * side_mm / mammogram.pixel_size / 2)
    if mammogram.masses and rng.random() < lesson.on_a_mass:
        target = mammogram.masses[rng.integers(len(mammogram.masses))]
        if lesson.is_wide:
            # From anywhere in the breast, move only as far as it takes to hold the mass.
            offset = np.linalg.solve(frame.axes, frame.middle - target.middle).clip(-0.7, 0.7)
            if rng.random() < _REAL_AT_WALL:
                offset[1] = _to_wall(rng, target.sides.mean() * mammogram.pixel_size / side_mm)
        else:
            offset = rng.uniform(-0.5, 0.5, 2)
        frame = Frame(target.middle + frame.axes @ offset, frame.axes)
    level, cells = frame.level(mammogram, size), frame.places(map_size)
    cell = side_mm / mammogram.pixel_size / map_size
    places, radius = np.full((map_size, map_size), _NOWHERE), 1.0
    is_clear = np.ones((map_size, map_size), bool) if mammogram.masses else _too_dark_for_a_tumour(level)
    for mass in mammogram.masses:
        radii = np.maximum(mass.sides / 2, 1.1 * cell)
        distances = np.hypot(*(cells - mass.middle[:, None, None]) / radii[:, None, None])
        is_clear &= distances > _CLEAR
        if mass is target:
            places, radius = distances, np.sqrt(mass.sides.prod()) / 2 / cell
    if target is None and rng.random() < lesson.with_drawn:
        diameter_mm = float(np.exp(rng.uniform(np.log(9), np.log(48))))
        radius, turn = diameter_mm / side_mm * map_size / 2, turning(rng, 0) * drawn.RADIUS * side_mm / diameter_mm
        offset = rng.uniform(-0.15, 0.15, 2)
        has_tissue_at_wall = level[int((1 - offset[0]) * size / 2), 3] > _SURELY_TISSUE
        if lesson.is_wide and rng.random() < _DRAWN_AT_WALL and has_tissue_at_wall:
            offset[1] = _to_wall(rng, diameter_mm / side_mm)
        drawing = Frame(drawn.SIZE / 2 + turn @ offset, turn)
        shadow = drawing.cut(shadows[rng.integers(len(shadows))], size, "zeros")
        level = drawn.with_mass(rng, level, shadow, diameter_mm)
        places = np.hypot(*drawing.places(map_size) - drawn.SIZE / 2) / drawn.RADIUS
        is_clear &= places > _CLEAR
    if other.is_film and not lesson.is_wide and rng.random() < 0.2:
        level = with_other_tissue(rng, level, tissue_frame(rng, other, side_mm).level(other, size))
    if not lesson.is_wide or rng.random() < _WIDE_ALTERED:
        level = altered(rng, level, side_mm / size, mammogram.is_film)
    return search_channels(level), places.astype(np.float32), is_clear, np.float32(radius)


def _to_wall(rng: Generator, radius: float) -> float:
    """The offset that puts a mass at a crop's left edge. Both are shares of half the crop's side."""
    return 1 - rng.uniform(0.2, 1.2) * radius


def _too_dark_for_a_tumour(level: Plane) -> NDArray[np.bool_]:
    """In an image whose tumour nobody marked, this still teaches that skin and strands are no masses."""
    map_size = len(level) // SEARCH_STRIDE
    return gaussian(resampled(level, (map_size, map_size)), 0.7) < 0.45
