"""Training a network that places the centres of fat and dense tissue, from a grade for each image."""

from collections import defaultdict
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fuzzyseg.mammography.designs import GLAND
from fuzzyseg.mammography.gland import SPREAD, center_gap
from fuzzyseg.mammography.network import Arrays
from fuzzyseg.training.gland_examples import STEPS_IN_ONE, GlandExample
from fuzzyseg.training.layers import Trainee, chances, on_grid, teach

Shown = tuple[GlandExample, int]  # an image, and which of its variants
_PAIRS = 12  # in a batch
# What each grade is trained towards, as the arcsine of the root of the dense share. Grades are noisy, which draws
# results towards the middle, so the outer ones are set beyond their usual 10% and 70%.
_AIMS = (0.0, 0.48, 0.92, 1.35)
_TWINS = 0.3  # the share of pairs that show one picture through two windows
_TWIN_WEIGHT, _VIEW_WEIGHT = 9.0, 0.9  # twins should agree far better than two views of a woman do
_PLACE_WEIGHT, _FIT_WEIGHT = 0.1, 0.02


def train_gland(examples: list[GlandExample], epochs: float, seed: int, start: Arrays | None = None) -> Arrays:
    """Weights for `GLAND`: new ones, or a gentle change of those in ``start``."""
    torch.manual_seed(seed)
    rng, trainee = np.random.default_rng(seed), Trainee(GLAND, start)
    if start is None:
        trainee.begin_near([0.4, 0.5])
    odds, women = chances([example.is_film for example in examples]), defaultdict(list)
    for example in examples:
        women[example.row.subject or example.row.path].append(example)

    def pair(index: int, is_twin: bool) -> tuple[Shown, Shown]:
        """An image with its twin, or else with another of the woman's images, or another look of itself."""
        first = examples[index]
        others = [other for other in women[first.row.subject or first.row.path] if other is not first] or [first]
        variant, other_variant = rng.integers(len(first.channels), size=2).tolist()
        second = (first, variant ^ 1) if is_twin else (others[rng.integers(len(others))], other_variant)
        return (first, variant), second

    def loss(done: float) -> Tensor:
        are_twins = rng.random(_PAIRS) < _TWINS
        pairs = map(pair, rng.choice(len(examples), _PAIRS, p=odds), are_twins)
        # Agreement counts only by degrees, since a network that calls everything fat agrees perfectly.
        weights = torch.from_numpy(np.where(are_twins, _TWIN_WEIGHT, _VIEW_WEIGHT) * min(1, 3 * done)).float()
        return 20 * _loss(trainee, [shown for both in pairs for shown in both], weights)

    return teach(trainee, loss, max(1, round(epochs * len(examples) / (2 * _PAIRS))), 2e-4 if start else 3e-3)


def _loss(trainee: Trainee, batch: list[Shown], pair_weights: Tensor) -> Tensor:
    """The dense share should suit the grade, agree within a pair, and lie where gland is likely."""
    channels = torch.from_numpy(np.stack([example.channels[variant] for example, variant in batch]))
    planes = torch.from_numpy(np.stack([example.planes[variant] for example, variant in batch]))
    brightness, inside, can_be_dense, likeness = planes.float().unbind(1)

    maps, _ = trainee(channels.float() / STEPS_IN_ONE)
    middle, gap = on_grid(torch.stack([maps[:, 0], center_gap(maps[:, 1], torch)], 1), inside.shape[1:]).unbind(1)
    excess = brightness - middle
    # Fuzzy c-means with two clusters and m = 2, as in `dense_membership`, but with a soft cut that has a slope.
    place = (excess / gap + 0.5).clip(0, 1)
    membership = place**2 / (place**2 + (1 - place) ** 2)
    is_dense = torch.sigmoid((_blurred(membership * can_be_dense, SPREAD / 2) - 0.5) / 0.08)
    share = (is_dense * inside).sum((1, 2)) / inside.sum((1, 2))
    angle = torch.asin(torch.sqrt(0.01 + 0.98 * share))  # on this scale, errors are alike at all densities

    grades = [example.row.grade for example, _ in batch]
    aims = torch.tensor([_AIMS[(grade or 1) - 1] for grade in grades])
    misses = 2 * functional.huber_loss(angle, aims, delta=0.4, reduction="none")
    grading = (misses * torch.tensor([grade is not None for grade in grades])).mean()

    agreement = (pair_weights * (angle[::2] - angle[1::2]) ** 2).mean()

    likely = _likeliest(likeness, inside, share.detach())
    misplaced = functional.binary_cross_entropy_with_logits(
        _blurred(excess * inside, 1.5) / 0.2, likely, reduction="none"
    )
    fixed = membership.detach()
    objective = fixed**2 * (excess - gap / 2) ** 2 + (1 - fixed) ** 2 * (excess + gap / 2) ** 2
    by_cell = _PLACE_WEIGHT * misplaced * can_be_dense + _FIT_WEIGHT * objective * inside
    return grading + agreement + by_cell.sum() / inside.sum()


def _likeliest(likeness: Tensor, inside: Tensor, shares: Tensor) -> Tensor:
    """For each picture, a soft mask of the likeliest ``share`` of its cells."""
    pictures = zip(likeness.numpy(), inside.numpy() > 0, shares.tolist(), strict=True)
    cuts = [float(np.quantile(values[cells][::3], max(0, 1 - share))) for values, cells, share in pictures]
    return torch.sigmoid((likeness - torch.tensor(cuts)[:, None, None]) / 0.15)


def _blurred(planes: Tensor, sigma: float) -> Tensor:
    return _blur_matrix(planes.shape[1], sigma) @ planes @ _blur_matrix(planes.shape[2], sigma).T


@cache
def _blur_matrix(size: int, sigma: float) -> Tensor:
    gaps = torch.arange(size)[:, None] - torch.arange(size)
    taps = torch.exp(-0.5 * (gaps / sigma) ** 2) * (gaps.abs() < 4 * sigma)
    return taps / taps.sum(1, keepdim=True)
