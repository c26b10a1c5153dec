"""Training the networks that outline a mass: two from a box, and two from a point."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from fuzzyseg.image.resampling import resampled
from fuzzyseg.mammography.lesions import designs
from fuzzyseg.mammography.lesions.pictures import box_channels, point_channels
from fuzzyseg.mammography.lesions.windows import Window
from fuzzyseg.mammography.network import Arrays, Design, Network
from fuzzyseg.mammography.planes import Mask, Plane
from fuzzyseg.training.layers import Trainee, on_grid, teach
from fuzzyseg.training.lesions.drawn import Drawn, draw_mass, with_mass
from fuzzyseg.training.lesions.frames import Frame, tissue_frame, turning
from fuzzyseg.training.lesions.marked import Mammogram, Marked
from fuzzyseg.training.lesions.patch_looks import altered, cropped, with_other_tissue

_BATCH = 16
_DRAWN_MASSES = 800
_DIGITAL_WEIGHT = 3.0
_READERS_WEIGHT = 3  # of a reader's outline against a model-labelled one, for the network that starts from a box


@dataclass(frozen=True, eq=False)
class _Outlined:
    """A real mass whose ``mask`` has its first pixel at ``corner`` of the image, or a drawn one."""

    source: Mammogram | Drawn
    mask: Mask
    corner: NDArray[np.float64]
    points: NDArray[np.float64]  # (n, 2): the ends of each row of the mask, which hold its hull
    centroid: NDArray[np.float64]
    diameter: float

    @classmethod
    def of(cls, source: Mammogram | Drawn, mask: Mask, corner: NDArray) -> "_Outlined":
        rows = np.flatnonzero(mask.any(axis=1))
        first, last = mask[rows].argmax(axis=1), mask.shape[1] - mask[rows, ::-1].argmax(axis=1)
        points = np.concatenate([np.stack([rows + down, ends], axis=1) for ends in (first, last) for down in (0, 1)])
        centroid, diameter = np.argwhere(mask).mean(axis=0) + 0.5, 2 * np.sqrt(mask.sum() / np.pi)
        return cls(source, np.pad(mask, 4), corner - 4, points + corner, centroid + corner, diameter)


@dataclass(frozen=True)
class _Lesson:
    """What a network is shown."""

    design: Design
    size: int
    framing: Callable[[Generator, _Outlined, float], Frame]
    channels: Callable[[Plane], NDArray]
    drawn_share: float = 0.3
    unaltered_share: float = 0.0  # of the real masses


def train_snug(mammograms: list[Mammogram], steps: int, seed: int, start: Arrays | None = None) -> Arrays:
    """Weights for `SNUG`, from the masses that have an outline: new ones, or a gentle change of those in ``start``.

    Most are shown unaltered, since readers' outlines follow fine detail that alterations hide.
    """
    framing = partial(_box_frame, slip_chances=(1, 0, 0))
    lesson = _Lesson(designs.SNUG, designs.BOX_GRID, framing, box_channels, drawn_share=0.2, unaltered_share=0.8)
    return _train(lesson, mammograms, steps, seed, start)


def train_from_box(mammograms: list[Mammogram], snug: Network, steps: int, seed: int) -> Arrays:
    """Weights for `FROM_BOX`. A mass that has only a box gets the outline that ``snug`` draws in it."""
    framing = partial(_box_frame, slip_chances=(0.4, 0.55, 0.05))
    lesson = _Lesson(designs.FROM_BOX, designs.BOX_GRID, framing, box_channels, drawn_share=0.25, unaltered_share=0.6)
    return _train(lesson, _filled_in(mammograms, snug, _READERS_WEIGHT), steps, seed)


def train_from_point(mammograms: list[Mammogram], snug: Network, steps: int, seed: int) -> Arrays:
    """Weights for `FROM_POINT`, in the same way."""
    lesson = _Lesson(designs.FROM_POINT, designs.POINT_GRID, _point_frame, point_channels, unaltered_share=0.4)
    return _train(lesson, _filled_in(mammograms, snug), steps, seed)


def train_to_scale(mammograms: list[Mammogram], snug: Network, steps: int, seed: int) -> Arrays:
    """Weights for `TO_SCALE`, in the same way. It sees no drawn mass, as those would teach it the wrong sizes."""
    lesson = _Lesson(
        designs.TO_SCALE, designs.POINT_GRID, _frame_to_scale, point_channels, drawn_share=0, unaltered_share=0.75
    )
    return _train(lesson, _filled_in(mammograms, snug), steps, seed)


def _filled_in(mammograms: list[Mammogram], snug: Network, repeats: int = 1) -> list[Mammogram]:
    """With an outline for every mass. One that a reader outlined is listed ``repeats`` times."""
    filled = []
    for each in mammograms:
        by_readers = [mass for mass in each.masses if mass.mask is not None]
        by_model = [_with_outline(each, mass, snug) for mass in each.masses if mass.mask is None]
        filled.append(replace(each, masses=repeats * by_readers + by_model))
    return filled


def _with_outline(mammogram: Mammogram, mass: Marked, snug: Network) -> Marked:
    window = Window.around(mass.middle, designs.BOX_FIELD * mass.sides)
    maps, _ = snug(box_channels(window.plane(mammogram.picture, designs.BOX_GRID)))
    odds = resampled(maps[0], (len(window.rows), len(window.columns)))
    top, left, bottom, right = (mass.box - 2 * [window.rows.start, window.columns.start]).astype(int)
    mask = odds[top:bottom, left:right] > 0
    return replace(mass, mask=mask) if mask.any() else mass


def _box_frame(rng: Generator, mass: _Outlined, pixel_size: float, slip_chances: tuple[float, ...]) -> Frame:
    """Around the box of the turned mass, which by those chances is tight, a little off, or too wide."""
    turn = turning(rng, stretch=0)
    turned = mass.points @ turn
    low, high = turned.min(axis=0), turned.max(axis=0)
    least, most = [(0, 0), (-0.11, 0.11), (-0.05, 0.25)][rng.choice(3, p=slip_chances)]
    low, high = np.array([low, high]) + np.array([[-1], [1]]) * rng.uniform(least, most, (2, 2)) * (high - low)
    return Frame(turn @ (low + high) / 2, turn * (high - low) * designs.BOX_FIELD / 2)


def _point_frame(rng: Generator, mass: _Outlined, pixel_size: float) -> Frame:
    """Around a point near the centroid: of the usual size in mm, or else of any size that might hold the mass."""
    side = designs.POINT_FIELD_MM / pixel_size * np.exp(rng.normal(0, 0.15))
    if rng.random() < 0.35 or side < mass.diameter:
        side = mass.diameter * np.exp(rng.uniform(np.log(1.1), np.log(5)))
    spread = 0.16 if rng.random() < 0.25 else 0.06
    return Frame(mass.centroid + rng.normal(0, spread * mass.diameter, 2), turning(rng) * side / 2)


def _frame_to_scale(rng: Generator, mass: _Outlined, pixel_size: float) -> Frame:
    """Around the centroid, and of the usual size in mm."""
    side = designs.POINT_FIELD_MM / pixel_size * np.exp(rng.normal(0, 0.1))
    return Frame(mass.centroid + rng.normal(0, 0.02 * mass.diameter, 2), turning(rng, 0.1) * side / 2)


def _train(lesson: _Lesson, mammograms: list[Mammogram], steps: int, seed: int, start: Arrays | None = None) -> Arrays:
    torch.manual_seed(seed)
    rng, trainee = np.random.default_rng(seed), Trainee(lesson.design, start, rough=True)
    pairs = [(each, mass) for each in mammograms for mass in each.masses]
    real = [_Outlined.of(each, mass.mask, mass.box[:2]) for each, mass in pairs if mass.mask is not None]
    weights = np.array([1 if each.is_film else _DIGITAL_WEIGHT for each, mass in pairs if mass.mask is not None])
    drawn = [_Outlined.of(each, each.mask, np.zeros(2)) for each in (draw_mass(rng) for _ in range(_DRAWN_MASSES))]
    real_chances = (1 - lesson.drawn_share) * weights / weights.sum()
    chances = np.concatenate([real_chances, np.full(len(drawn), lesson.drawn_share / len(drawn))])
    masses = real + drawn

    def loss(done: float) -> torch.Tensor:
        chosen = rng.choice(len(masses), _BATCH, p=chances)
        examples = [_example(rng, lesson, masses[index], mammograms) for index in chosen]
        pictures = torch.from_numpy(np.stack([lesson.channels(level) for level, _ in examples]))
        truth = torch.from_numpy(np.stack([mask for _, mask in examples]))
        odds = on_grid(trainee(pictures)[0], truth.shape[1:])[:, 0]
        found = odds.sigmoid()
        dice = 2 * (found * truth).sum(dim=(1, 2)) / ((found + truth).sum(dim=(1, 2)) + 1)
        return 2 * cross_entropy(odds, truth) + 1 - dice.mean()

    return teach(trainee, loss, steps, 1.5e-3 if start else 8e-3)


def _example(rng: Generator, lesson: _Lesson, mass: _Outlined, mammograms: list[Mammogram]) -> tuple[Plane, Plane]:
    """An altered picture of the mass, and the share of each cell that the mass covers."""
    size, other = lesson.size, mammograms[rng.integers(len(mammograms))]
    if isinstance(mass.source, Drawn):
        diameter_mm = float(np.exp(rng.uniform(np.log(6), np.log(55))))
        pixel_size, is_film = diameter_mm / mass.diameter, other.is_film
    else:
        pixel_size, is_film = mass.source.pixel_size, mass.source.is_film
    frame = lesson.framing(rng, mass, pixel_size)
    truth = Frame(frame.middle - mass.corner, frame.axes).cut(mass.mask, size, "zeros")
    side = 2 * float(np.sqrt(abs(np.linalg.det(frame.axes))))
    tissue = tissue_frame(rng, other, side * pixel_size)
    if isinstance(mass.source, Drawn):
        level = with_mass(rng, tissue.level(other, size), frame.cut(mass.source.shadow, size, "zeros"), diameter_mm)
    else:
        level = frame.level(mass.source, size)
        if rng.random() < lesson.unaltered_share:
            return level, truth
        if rng.random() < 0.25:
            level = with_other_tissue(rng, level, tissue.level(other, size))
    level = altered(rng, level, side * pixel_size / size, is_film)
    if rng.random() < 0.12:
        level = cropped(rng, level, 1.1 * mass.diameter / side)
    return level, truth
