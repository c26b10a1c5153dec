"""Training a network that tells how much of a breast is dense, from a grade for each image."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from fuzzyseg.mammography.amount import LEAST_SHARE
from fuzzyseg.mammography.designs import GLAND
from fuzzyseg.mammography.network import Arrays
from fuzzyseg.training.gland_examples import STEPS_IN_ONE, GlandExample, companions
from fuzzyseg.training.layers import Trainee, chances, teach
from fuzzyseg.training.regression import fit_regression

Shown = tuple[GlandExample, int]  # an image, and which of its variants
_PAIRS = 12  # in a batch
_TWINS = 0.4  # the share of pairs that show one picture exported in two ways
_TWIN_WEIGHT, _VIEW_WEIGHT = 15.0, 1.0  # twins should agree far better than two views of a woman do
_USUAL_MISS = 0.4  # about one grade; a larger miss is likely a wrong grade, and counts for less
_NEW_RATE, _GENTLE_RATE = 3e-3, 2e-4


def train_gland(examples: list[GlandExample], epochs: float, seed: int, start: Arrays | None = None) -> Arrays:
    """Weights for `GLAND`, with its regression: new ones, or a gentle change of those in ``start``."""
    torch.manual_seed(seed)
    rng, trainee = np.random.default_rng(seed), Trainee(GLAND, start)
    if start is None:
        trainee.begin_near([-0.5])
    odds, others = chances([example.is_film for example in examples]), companions(examples)

    def pair(index: int, is_twin: bool) -> tuple[Shown, Shown]:
        """An image with its twin, or else with another of the woman's images, or another look of itself."""
        first = examples[index]
        variant, other_variant = rng.integers(len(first.channels), size=2).tolist()
        second = (first, variant ^ 1) if is_twin else (examples[rng.choice(others[index])], other_variant)
        return (first, variant), second

    def loss(done: float) -> Tensor:
        are_twins = rng.random(_PAIRS) < _TWINS
        pairs = map(pair, rng.choice(len(examples), _PAIRS, p=odds), are_twins)
        # Agreement counts only by degrees, since a network that calls everything fat agrees perfectly.
        weights = torch.from_numpy(np.where(are_twins, _TWIN_WEIGHT, _VIEW_WEIGHT) * min(1, 3 * done)).float()
        return 20 * _loss(trainee, [shown for both in pairs for shown in both], weights)

    steps = max(1, round(epochs * len(examples) / (2 * _PAIRS)))
    network = teach(trainee, loss, steps, _GENTLE_RATE if start else _NEW_RATE)
    return network | fit_regression(examples, _all_scores(network, examples), start)


def _all_scores(network: Arrays, examples: list[GlandExample]) -> NDArray[np.float32]:
    """A trained network's score for each variant of each example."""
    trainee = Trainee(GLAND, network)
    with torch.no_grad():
        return np.stack([_scores(trainee, example.channels).numpy() for example in examples])


def _loss(trainee: Trainee, batch: list[Shown], pair_weights: Tensor) -> Tensor:
    """The score should suit the grade, and agree within a pair."""
    scores = _scores(trainee, np.stack([example.channels[variant] for example, variant in batch]))
    aims = torch.tensor([example.aim for example, _ in batch])
    is_graded = aims.isfinite()
    misses = 2 * functional.huber_loss(scores[is_graded], aims[is_graded], delta=_USUAL_MISS, reduction="sum")
    return misses / len(batch) + (pair_weights * (scores[::2] - scores[1::2]) ** 2).mean()


def _scores(trainee: Trainee, packed: NDArray[np.int8]) -> Tensor:
    """As `dense_share` takes them from a network's map."""
    channels = torch.from_numpy(packed).float() / STEPS_IN_ONE
    odds, _ = trainee(channels)
    inside = functional.adaptive_avg_pool2d((channels[:, -1:] > 0).float(), odds.shape[2:])
    share = (torch.sigmoid(odds) * inside).sum((1, 2, 3)) / inside.sum((1, 2, 3))
    return torch.asin(torch.sqrt(LEAST_SHARE + (1 - 2 * LEAST_SHARE) * share))
