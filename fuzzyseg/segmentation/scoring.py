"""Scoring a mask against truth."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fuzzyseg.errors import FuzzysegError
from fuzzyseg.imaging.labels import check_same_size, class_codes
from fuzzyseg.imaging.lookup import count_codes, look_up
from fuzzyseg.native.threads import thread_count
from fuzzyseg.settings.scoring import ScoreSettings

Name = int | float | str


@dataclass(frozen=True)
class ClassScore:
    """One class of the truth. A colour is named ``#rrggbb``."""

    label: Name
    predicted_label: Name | None  # None if no cluster was left for it
    pixels: int
    dice: float
    iou: float
    hausdorff95: float | None


@dataclass(frozen=True)
class Scores:
    """What `evaluate` returns."""

    accuracy: float
    mean_dice: float
    mean_iou: float
    adjusted_rand_index: float
    distance_unit: str
    classes: list[ClassScore]

    def summary(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, eq=False)
class Classes:
    """A mask as indices into its classes' names."""

    indices: NDArray[np.uint8]
    names: list[Name]

    @classmethod
    def of(cls, mask: ArrayLike, role: str) -> "Classes":
        array = np.asarray(mask)
        codes = np.ascontiguousarray(class_codes(array))
        if not codes.size or (codes.dtype.kind == "f" and not np.isfinite(codes).all()):
            raise FuzzysegError(f"the {role} is empty or holds NaN")
        if codes.dtype in (np.uint8, np.uint16):
            used = count_codes(codes) > 0
            values, indices = np.flatnonzero(used), look_up(codes, (used.cumsum() - 1).astype(np.uint8))
        else:
            flat = codes.reshape(-1)
            values = np.unique(np.append(flat[1:][flat[1:] != flat[:-1]], flat[0]))  # a mask is mostly runs
            indices = values.searchsorted(codes).astype(np.uint8)
        if len(values) > 256:
            raise FuzzysegError(f"the {role} has {len(values)} distinct values, so it is a picture, not a mask")
        if array.ndim == 3:
            return cls(indices, [f"#{value:06x}" for value in values])
        return cls(indices, [int(value) if float(value).is_integer() else float(value) for value in values])


def confusion(prediction: Classes, truth: Classes) -> NDArray[np.int64]:
    """Pixel counts, shaped (true classes, predicted classes)."""
    check_same_size("prediction", prediction.indices.shape, "truth", truth.indices.shape)
    pairs = truth.indices.astype(np.uint16) << 8 | prediction.indices
    return count_codes(pairs).reshape(256, 256)[: len(truth.names), : len(prediction.names)]


def best_match(counts: NDArray) -> dict[int, int]:
    """The one-to-one pairing of true and predicted classes that agrees on the most pixels."""
    from scipy.optimize import linear_sum_assignment

    return dict(np.transpose(linear_sum_assignment(counts, maximize=True)).tolist())


def accuracy(counts: NDArray, pairs: dict[int, int]) -> float:
    return float(sum(counts[pair] for pair in pairs.items()) / counts.sum())


def evaluate(
    prediction: ArrayLike,
    truth: ArrayLike,
    *,
    match: str = ScoreSettings.match,
    ignore: int | None = ScoreSettings.ignore,
    pixel_size: float | None = ScoreSettings.pixel_size,
) -> Scores:
    """Score labels against truth. Either may hold labels, grey levels or RGB colours.

    ``match="none"`` compares labels as they are. Pixels whose truth is ``ignore`` are left out.

    Examples
    --------
    >>> evaluate([[1, 1, 2, 2]], [[7, 7, 7, 0]]).accuracy
    0.75
    """
    settings = ScoreSettings.pick(locals())
    found, known = Classes.of(prediction, "prediction"), Classes.of(truth, "truth")
    counts, inside = confusion(found, known), None
    for index, name in enumerate(known.names):
        if (int(name[1:], 16) if isinstance(name, str) else name) == settings.ignore:
            counts[index], inside = 0, known.indices != index
    scored = np.flatnonzero(counts.any(axis=1))
    if not scored.size:
        raise FuzzysegError(f"every pixel of the truth is {settings.ignore}, which is ignored")
    if settings.match == "optimal":
        pairs = {int(scored[row]): column for row, column in best_match(counts[scored]).items()}
    elif isinstance(found.names[0], str) != isinstance(known.names[0], str):
        raise FuzzysegError("colours cannot be compared with label numbers as they are; use --match optimal")
    else:
        pairs = {row: found.names.index(name) for row, name in enumerate(known.names) if name in found.names}

    edges = _edges(found.indices, inside), _edges(known.indices, inside)
    classes = []
    for row in scored.tolist():
        size, column = int(counts[row].sum()), pairs.get(row)
        if column is None:
            classes.append(ClassScore(known.names[row], None, size, 0.0, 0.0, None))
            continue
        both, either = int(counts[row, column]), size + int(counts[:, column].sum())
        distance = _hausdorff95(edges[0][column], edges[1][row], known.indices.shape[1])
        distance = distance and distance * (settings.pixel_size or 1.0)
        classes.append(
            ClassScore(known.names[row], found.names[column], size, 2 * both / either, both / (either - both), distance)
        )
    return Scores(
        accuracy(counts, pairs),
        float(np.mean([score.dice for score in classes])),
        float(np.mean([score.iou for score in classes])),
        _adjusted_rand_index(counts),
        "mm" if settings.pixel_size else "pixels",
        classes,
    )


def _adjusted_rand_index(counts: NDArray) -> float:
    def pairs(sizes: NDArray) -> int:
        return int((sizes * (sizes - 1) // 2).sum())  # Python's integers, since products of these overflow

    both, rows, columns, everything = map(pairs, (counts, counts.sum(axis=1), counts.sum(axis=0), counts.sum()))
    spread = (rows + columns) * everything - 2 * rows * columns
    return 2 * (both * everything - rows * columns) / spread if spread else 1.0


def _edges(indices: NDArray, inside: NDArray | None) -> list[NDArray]:
    """For each class, the flat places of its pixels that touch another class or the image's border."""
    edge = np.ones(indices.shape, bool)
    middle = indices[1:-1, 1:-1]
    edge[1:-1, 1:-1] = (middle != indices[:-2, 1:-1]) | (middle != indices[2:, 1:-1])
    edge[1:-1, 1:-1] |= (middle != indices[1:-1, :-2]) | (middle != indices[1:-1, 2:])
    places = np.flatnonzero(edge if inside is None else edge & inside)
    owners = indices.reshape(-1)[places]
    return np.split(places[owners.argsort(kind="stable")], np.bincount(owners, minlength=256).cumsum())


def _hausdorff95(first: NDArray, second: NDArray, columns: int) -> float | None:
    """The larger of the two directions' 95th percentiles of the distance from one edge to the other."""
    from scipy.spatial import KDTree

    if not (first.size and second.size):
        return None

    def directed(source: NDArray, target: NDArray) -> float:
        tree = KDTree(np.transpose(np.divmod(target, columns)), balanced_tree=False)
        distances, _ = tree.query(np.transpose(np.divmod(source, columns)), workers=thread_count())
        return float(np.percentile(distances, 95))

    return max(directed(first, second), directed(second, first))
