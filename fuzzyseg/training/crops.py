"""Random boxes (top, left, bottom, right) in a draft, which show all of its breast or a part of it."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from fuzzyseg.training.drafts.drafting import Draft
from fuzzyseg.training.looks import log_uniform
from fuzzyseg.training.scenes import box_of, widened

_MOST_KEPT, _LEAST_KEPT = 0.82, 0.92  # of a breast that is to count as cut off, and as whole


def _share_kept(draft: Draft, box: NDArray) -> float:
    """How much of the breast lies in a box."""
    top, left, bottom, right = box.clip(0).astype(int)
    return np.count_nonzero(draft.breast[top:bottom, left:right]) / np.count_nonzero(draft.breast)


def whole_box(rng: Generator, draft: Draft) -> NDArray[np.float64]:
    """A box that holds the breast, or nearly all of it."""
    film, breast, choice = np.array([0, 0, *draft.picture.shape], float), box_of(draft.breast), rng.random()
    if choice < 0.17:
        return film
    if choice < 0.24:  # a small breast on a detector, perhaps with a little of its back left out
        breast = widened(breast, np.array([0, -rng.uniform(0, 0.15), 0, 0]))
        height = (breast[2] - breast[0]) * rng.uniform(1.2, 2.4)
        top = breast[0] - (height - breast[2] + breast[0]) * (0 if draft.is_oblique else rng.uniform(0.3, 0.7))
        return np.array([top, breast[1], top + height, max(breast[3], breast[1] + height * rng.uniform(0.72, 0.85))])
    if choice < 0.38:
        return widened(film, rng.uniform(0, [0.5, 0.9, 0.5, 0.7]) * (rng.random(4) < 0.6))
    if choice < 0.5:
        return widened(breast, rng.uniform(-0.05, 0.1, 4) * [1, 0.3, 1, 0.5])
    if choice < 0.63:  # cropped to the breast, as many data sets are
        return widened(breast, rng.uniform([-0.04, -0.03, -0.04, -0.04], [0.01, 0, 0.01, 0.02]))
    # On a real detector, the sides of a breast often run over the edges, with only a little of it lost.
    for _ in range(100):
        box = widened(breast, rng.uniform([-0.2, -0.02, -0.2, 0], [0.05, 0.01, 0.05, 0.9]))
        if _share_kept(draft, box) > _LEAST_KEPT:
            break
    if rng.random() < 0.3:
        box = widened(box, rng.uniform(0, [0, 0.6, 0, 0.3]))
    return box


def cut_box(rng: Generator, draft: Draft) -> NDArray[np.float64]:
    """A box that leaves out much of the breast, but not all of the skin."""
    film, breast, choice = np.array([0, 0, *draft.picture.shape], float), box_of(draft.breast), rng.random()
    for _ in range(100):
        if choice < 0.23:  # a crop made without looking where the breast is
            box = widened(film, -rng.uniform(0.2, 0.38, 4) * np.tile(rng.random(2) < 0.65, 2))
        elif choice < 0.5:  # a strip without the back of the breast, which looks most like a small whole one
            box = widened(breast, rng.uniform([0, -0.6, 0, -0.1], [0.15, -0.22, 0.15, 0.25]))
            box[::2] = film[::2] if rng.random() < 0.6 else box[::2]
        elif choice < 0.59:  # a breast that is too large for the detector
            box = widened(breast, -rng.uniform([0.05, 0, 0.03, 0.03], [0.25, 0.03, 0.2, 0.25]))
        else:
            edges = np.array([[1, 0, 1, 0], [0, 0, 0, 1], [0, 1, 0, 0], rng.random(4) < 0.5])
            is_cut = edges[rng.choice(4, p=[0.35, 0.1, 0.2, 0.35])] == 1
            box = np.where(is_cut, widened(breast, -rng.uniform(0.05, [0.5, 0.75, 0.5, 0.5])), film)
        if 0.04 < _share_kept(draft, box) < _MOST_KEPT:
            break
    return box


def close_up_box(rng: Generator, draft: Draft) -> NDArray[np.float64]:
    """A patch at the skin. Most are near the nipple, which looks like a whole breast in small."""
    places, (top, _, bottom, _) = np.argwhere(draft.breast[::4, ::4]) * 4, box_of(draft.breast)
    reach = (bottom - top) * log_uniform(rng, 0.05, 0.25) * rng.uniform(0.8, 1.2, 2)
    if rng.random() < 0.65:
        middle = places[places[:, 1].argmax()] + reach * rng.uniform([-0.5, -0.9], [0.5, 0.1])
    else:
        middle = rng.choice(places[draft.depth[tuple(places.T)] < 0.8 * reach.min()])
    return np.concatenate([middle - reach, middle + reach])


def patch_box(rng: Generator, draft: Draft) -> NDArray[np.float64]:
    """A box well below the skin, such as is cut around a lesion."""
    deep = np.argwhere(draft.depth[::4, ::4] > draft.depth.max() // 3) * 4
    middle = deep[rng.integers(len(deep))]
    reach = float(draft.depth[tuple(middle)]) * log_uniform(rng, 0.25, 0.9)
    middle = np.maximum(middle, box_of(draft.breast)[:2] + reach)
    reaches = reach * rng.uniform(0.65, 1, 2)
    return np.concatenate([middle - reaches, middle + reaches])
