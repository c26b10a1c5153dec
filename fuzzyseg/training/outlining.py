"""Training the network that outlines the breast and its muscle."""

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from fuzzyseg.mammography.designs import OUTLINER, OUTLINER_GRID
from fuzzyseg.mammography.network import Arrays
from fuzzyseg.mammography.pictures import scene_channels
from fuzzyseg.training.drafts.drafting import Draft
from fuzzyseg.training.layers import Trainee, chances, on_grid, teach
from fuzzyseg.training.scenes import box_of, scene_of, widened

_BATCH = 12


def train_outliner(drafts: list[Draft], epochs: float, seed: int) -> Arrays:
    """Weights for `OUTLINER`, after about ``epochs`` altered pictures of each draft."""
    torch.manual_seed(seed)
    rng, trainee, odds = np.random.default_rng(seed), Trainee(OUTLINER), chances([draft.is_film for draft in drafts])

    def loss(done: float) -> torch.Tensor:
        examples = [_example(rng, drafts[index]) for index in rng.choice(len(drafts), _BATCH, p=odds)]
        pictures, outlines, facts, has_muscle_draft = (
            torch.from_numpy(np.stack(p)) for p in zip(*examples, strict=True)
        )
        maps, numbers = trainee(pictures)
        breast, muscle = cross_entropy(on_grid(maps, OUTLINER_GRID), outlines, reduction="none").mean(dim=(2, 3)).T
        muscle = muscle * has_muscle_draft
        if done > 0.3:
            # By now, the muscle that the network disputes most is often a wrong draft, so it counts for less.
            muscle = torch.where(muscle == muscle.max(), 0.25 * muscle, muscle)
        return 10 * breast.mean() + 15 * muscle.mean() + 0.3 * cross_entropy(numbers, facts)

    return teach(trainee, loss, round(epochs * len(drafts) / _BATCH), 6e-3)


def _example(rng: Generator, draft: Draft) -> tuple[NDArray, NDArray, NDArray, np.float32]:
    """A view such as `locate` finds, with its outlines, its two facts, and whether its muscle counts."""
    box = widened(box_of(draft.breast), rng.uniform(-0.02, 0.18, 4))
    if rng.random() < 0.7:  # most views end where the picture does
        box = box.clip(0, np.tile(draft.picture.shape, 2))
    if rng.random() < 0.15:
        box = widened(box_of(draft.breast), rng.uniform(-0.08, 0.02, 4))
    degrees = rng.uniform(-12, 12) if rng.random() < 0.15 else 0.0
    scene = scene_of(rng, draft, box, degrees, OUTLINER_GRID)
    is_flipped = rng.random() < (0.1 if draft.is_oblique else 0.5)
    picture, *outlines = (plane[::-1] if is_flipped else plane for plane in (scene.picture, scene.breast, scene.muscle))
    is_upside_down = is_flipped and draft.is_oblique
    facts = np.array([draft.is_oblique, is_upside_down], np.float32)
    return scene_channels(picture), np.stack(outlines), facts, np.float32(draft.muscle_is_sure and not is_upside_down)
