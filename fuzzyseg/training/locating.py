"""Training the network that finds the breast, its chest wall, and what is wrong with an image."""

from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch.nn import functional

from fuzzyseg.image.filters import gaussian
from fuzzyseg.image.resampling import resampled, whole
from fuzzyseg.mammography.designs import (
    EXTENT_SCORES,
    EXTENTS,
    FAULT_ODDS,
    LOCATOR,
    LOCATOR_GRID,
    LOG_SIZE,
    WALL_SCORES,
)
from fuzzyseg.mammography.locating import without_canvas
from fuzzyseg.mammography.network import Arrays
from fuzzyseg.mammography.pictures import scene_channels, with_proportions
from fuzzyseg.mammography.view import WALLS, View
from fuzzyseg.training.crops import close_up_box, cut_box, patch_box, whole_box
from fuzzyseg.training.drafts.drafting import Draft
from fuzzyseg.training.hardware import with_implant, with_lesion, with_paddle, with_round_mass
from fuzzyseg.training.layers import Trainee, chances, teach
from fuzzyseg.training.looks import clouds, log_uniform
from fuzzyseg.training.scenes import Scene, box_of, scene_of, widened

_BATCH = 24
_SCENE_GRID = (128, 112)
_MAP_GRID = (24, 24)
_EXTENT_CHANCES = (0.52, 0.31, 0.08, 0.065, 0.025)
_CLOSE_UPS = 0.3  # of the pictures that are cut off
_UNKNOWN = -100  # a label that torch's losses pass over


def train_locator(drafts: list[Draft], epochs: float, seed: int) -> Arrays:
    """Weights for `LOCATOR`, after about ``epochs`` altered pictures of each draft."""
    torch.manual_seed(seed)
    rng, trainee = np.random.default_rng(seed), Trainee(LOCATOR, rough=True)
    odds, halves = chances([draft.is_film for draft in drafts]), [_halved(draft) for draft in drafts]

    def loss(done: float) -> torch.Tensor:
        examples = [_example(rng, drafts[index], halves[index]) for index in rng.choice(len(drafts), _BATCH, p=odds)]
        pictures, outlines, labels, sizes = (torch.from_numpy(np.stack(part)) for part in zip(*examples, strict=True))
        walls, extents, faults = labels[:, 0], labels[:, 1], labels[:, 2:].float()
        maps, numbers = trainee(pictures)
        outline = functional.binary_cross_entropy_with_logits(maps, outlines, reduction="none").mean(dim=(1, 2, 3))
        fault = functional.binary_cross_entropy_with_logits(numbers[:, FAULT_ODDS], faults, reduction="none")
        fault = fault * (extents != EXTENTS.index("patch"))[:, None]
        wall = functional.cross_entropy(numbers[:, WALL_SCORES], walls, reduction="none")
        extent = functional.cross_entropy(numbers[:, EXTENT_SCORES], extents, reduction="none")
        size = functional.smooth_l1_loss(numbers[:, LOG_SIZE], sizes, reduction="none", beta=0.2)
        # A negative is turned back before anything else is asked about it.
        return (fault[:, 0] + (1 - faults[:, 0]) * (5 * outline + wall + extent + size + fault[:, 1:].sum(1))).mean()

    return teach(trainee, loss, round(epochs * len(drafts) / _BATCH), 5e-3)


def _halved(draft: Draft) -> Draft:
    """Half the size is still finer than the locator's grid, and is quicker to cut whole breasts from."""
    size = len(draft.picture) // 2, draft.picture.shape[1] // 2
    picture, depth = (np.rint(resampled(plane, size)).astype(np.uint8) for plane in (draft.picture, draft.depth))
    body, breast, muscle = (resampled(mask, size) >= 0.5 for mask in (draft.body, draft.breast, draft.muscle))
    return replace(draft, picture=picture, body=body, breast=breast, muscle=muscle, depth=depth // 2)


def _example(rng: Generator, draft: Draft, half: Draft) -> tuple[NDArray, NDArray, NDArray, np.float32]:
    """A picture in any of eight poses; its outlines; its wall, extent and faults; and the logarithm of its size."""
    extent = str(rng.choice(EXTENTS, p=_EXTENT_CHANCES))
    # Crops are as sharp as users' are, or the network would tell them by their blur.
    is_sharp = extent in ("cut off", "patch") and rng.random() < 0.7
    layers, cell = _layers(rng, draft if is_sharp else half, extent)
    tallness = cell[0] / cell[1]
    has_implant, has_paddle = (extent == "whole" and rng.random() < 0.07 for _ in range(2))
    if has_implant:
        layers[0] = with_implant(rng, layers[0], layers[1])
    elif extent == "whole" and rng.random() < 0.08:
        layers[0] = with_round_mass(rng, layers[0], layers[1])
    if has_paddle:
        layers[0] = with_paddle(rng, layers[0], layers[1], tallness)
    if extent == "whole" and rng.random() < 0.2:
        tallness *= rng.uniform(1, 1.3)  # small breasts are shallow, and the collections have few
    if rng.random() < 0.2:  # many data sets come resized to a square
        tallness = layers.shape[2] / layers.shape[1]
    wall = int(rng.choice(len(WALLS), p=[0.33, 0.33, 0.17, 0.17]))
    layers = layers[:, ::-1] if rng.random() < 0.3 else layers
    layers = layers[:, :, ::-1] if WALLS[wall] in ("right", "bottom") else layers
    if WALLS[wall] in ("top", "bottom"):
        layers, tallness = layers.transpose(0, 2, 1), 1 / tallness
    is_inverted = rng.random() < 0.12
    # A mark or some noise on the canvas keeps it in the picture.
    content = View(*whole(layers[0].shape)) if rng.random() < 0.3 else without_canvas(layers[0])
    picture = content.plane(layers[0], LOCATOR_GRID)
    outlines = np.stack([content.plane(layer, _MAP_GRID) for layer in layers[1:]])
    labels = [wall if extent in ("whole", "cut off") else _UNKNOWN, EXTENTS.index(extent)]
    labels += [is_inverted, has_implant, has_paddle]
    tallness *= log_uniform(rng, 0.85, 1.15)
    proportions = tallness * len(content.along) / len(content.away), tallness * layers.shape[1] / layers.shape[2]
    channels = with_proportions(scene_channels(-picture if is_inverted else picture), proportions)
    area = len(content.along) * len(content.away) * cell.prod()
    return channels, outlines, np.array(labels), np.float32(np.log(area) / 2)


def _layers(rng: Generator, draft: Draft, extent: str) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    """The picture, breast and muscle of a scene that shows that much, and a cell's sides over the film's longer one."""
    if extent == "patch" and rng.random() < 0.12:
        return _no_mammogram(rng), rng.uniform(0.15, 0.35, 2) / _SCENE_GRID
    degrees = rng.uniform(-8, 8) if rng.random() < 0.12 else 0.0
    if extent == "tilted":
        degrees = log_uniform(rng, 12, 60) * rng.choice([-1, 1])  # slight turns are the hard ones to see
    is_close_up = extent == "cut off" and rng.random() < _CLOSE_UPS
    cropping = close_up_box if is_close_up else {"cut off": cut_box, "patch": patch_box}.get(extent, whole_box)
    box = cropping(rng, draft)
    if extent == "tilted" and rng.random() < 0.6:
        box = widened(box, np.array([0.1, 0.6, 0.1, 0.6]))
    if extent == "pair":
        box[1] = box_of(draft.breast)[1] - rng.uniform(0, 3)
    scene = scene_of(rng, draft, box, degrees, _SCENE_GRID)
    layers = np.stack([_exposed(rng, scene, draft.is_film), scene.breast, scene.muscle])
    if (is_close_up or extent == "patch") and rng.random() < 0.5:
        layers[0] = with_lesion(rng, layers[0], layers[1])
    cell = (box[2:] - box[:2]) / _SCENE_GRID / max(draft.picture.shape)
    if extent == "pair":
        other = np.roll(layers[:, :, ::-1], rng.integers(-5, 6), axis=1)
        return np.concatenate([other, layers] if rng.random() < 0.7 else [layers, other], axis=2), cell
    if extent != "whole" and rng.random() < 0.15:  # crops get canvas too
        layers = np.pad(layers, np.array([(0, 0), rng.integers(0, 30, 2), rng.integers(0, 30, 2)]))
    return layers, cell


def _exposed(rng: Generator, scene: Scene, is_film: bool) -> NDArray[np.float32]:
    """The scene's picture, now and then with nearly black fat, or with its fog lifted far above the canvas."""
    choice = rng.random()
    if choice < 0.1:
        return scene.picture.clip(0) ** rng.uniform(1.4, 2.4)
    if choice < 0.24 and is_film:
        grain = rng.uniform(0, 0.5) * rng.standard_normal(_SCENE_GRID, np.float32)
        fog = clouds(rng, _SCENE_GRID, 2) + grain + rng.uniform(-1.5, 2.5) > 0
        lifted = np.maximum(fog, gaussian(scene.breast, rng.uniform(0.5, 3)) > 0.1) * scene.film
        return (scene.picture + rng.uniform(0.2, 1) * lifted).astype(np.float32)
    return scene.picture


def _no_mammogram(rng: Generator) -> NDArray[np.float32]:
    """Noise of any grain, or flat shapes cut from it."""
    picture = clouds(rng, _SCENE_GRID, round(log_uniform(rng, 3, 30)))
    if rng.random() < 0.5:
        picture = np.floor(picture * rng.uniform(0.5, 1.5)).clip(rng.integers(-3, 1))
    picture = picture + log_uniform(rng, 0.001, 3) * resampled(rng.standard_normal((100, 100), np.float32), _SCENE_GRID)
    return np.stack([picture, np.ones_like(picture), np.zeros_like(picture)]).astype(np.float32)
