"""The small convolutional network that every learned part uses, run without torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.native.kernel import kernel
from fuzzyseg.native.threads import in_parallel

Arrays = dict[str, NDArray[np.float32]]
Triple = tuple[np.float32, np.float32, np.float32]  # a number for each of three patches
_WORK_OF_A_RUN = 1_000_000
_NO_FLOOR = float(np.finfo(np.float32).min)


@dataclass(frozen=True)
class Design:
    """The shape of a U-Net (Ronneberger et al., 2015) that gives some maps, and some numbers for the whole picture."""

    name: str
    channels: int  # of the picture
    fold: int  # squares of this many cells a side become one cell with more channels, which is quicker
    widths: tuple[int, ...]  # the channels at each level; each level has half the rows of the one before
    map_level: int  # the level whose grid the maps are on
    maps: int
    numbers: int
    is_local: bool = False  # with no summary of the whole picture, it says the same of a place in any crop

    @property
    def file_name(self) -> str:
        return f"{self.name}.npz"

    def convolutions(self) -> dict[str, tuple[int, int]]:
        """The channels out of and into each 3 x 3 convolution."""
        layers: dict[str, tuple[int, int]] = {}
        before = self.channels * self.fold**2
        for level, width in enumerate(self.widths):
            layers |= {f"enter{level}": (width, before), f"down{level}": (width, width)}
            before = width
        for level in reversed(range(self.map_level, len(self.widths) - 1)):
            width = self.widths[level]
            layers |= {f"narrow{level}": (width, before), f"up{level}": (width, width)}
            before = width
        return layers | {"maps": (self.maps, before)}

    def products(self) -> dict[str, tuple[int, int]]:
        """The same for each fully connected layer."""
        if self.is_local:
            return {}
        width = self.widths[-1]
        layers = {"summary": (width, 2 * width), "context": (width, width)}
        return layers | {"numbers": (self.numbers, width)} if self.numbers else layers

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The name and shape of every array of weights."""
        weights: dict[str, tuple[int, ...]] = {name: (*sizes, 3, 3) for name, sizes in self.convolutions().items()}
        weights |= self.products()
        return weights | {f"{name}_bias": shape[:1] for name, shape in weights.items()}

    def forward(self, layers: Any, picture: Any) -> tuple[Any, Any]:
        """The maps and the numbers. ``layers`` does the arithmetic: a `Network` here, and torch in training."""
        features, skipped = layers.folded(picture), []
        for level in range(len(self.widths)):
            features = layers.halved(features) if level else features
            features = layers.convolved(f"down{level}", layers.convolved(f"enter{level}", features))
            skipped.append(features)
        numbers = None
        if not self.is_local:
            summary = layers.product("summary", layers.mean_and_peak(features)).clip(0)
            features = features + layers.everywhere(layers.product("context", summary))
            numbers = layers.product("numbers", summary) if self.numbers else summary[..., :0]
        for level in reversed(range(self.map_level, len(self.widths) - 1)):
            features = layers.doubled(layers.convolved(f"narrow{level}", features)) + skipped[level]
            features = layers.convolved(f"up{level}", features)
        return layers.convolved("maps", features, rectified=False), numbers


@dataclass(frozen=True, eq=False)
class Network:
    """A design with its weights.

    Pictures and maps are shaped (channels, rows, columns), as in torch. In between, channels come last.
    """

    design: Design
    weights: Arrays

    def __call__(self, picture: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        maps, numbers = self.design.forward(self, picture)
        return np.moveaxis(maps, -1, 0), numbers

    @cached_property
    def _filters(self) -> Arrays:
        """Each filter as one line, in the order in which a 3 x 3 patch of features lies in memory."""
        filters = {name: array for name, array in self.weights.items() if array.ndim == 4}
        return {name: np.moveaxis(array, 1, -1).reshape(len(array), -1).copy() for name, array in filters.items()}

    def folded(self, picture: NDArray) -> NDArray:
        (channels, rows, columns), fold = picture.shape, self.design.fold
        features = np.empty((rows // fold, columns // fold, channels * fold**2), np.float32)
        _fold(np.ascontiguousarray(picture, np.float32), fold, features)
        return features

    def halved(self, features: NDArray) -> NDArray:
        rows = np.maximum(features[::2], features[1::2])
        return np.maximum(rows[:, ::2], rows[:, 1::2])

    def doubled(self, features: NDArray) -> NDArray:
        return features.repeat(2, axis=1).repeat(2, axis=0)

    def mean_and_peak(self, features: NDArray) -> NDArray:
        return np.concatenate([features.mean(axis=(0, 1)), features.max(axis=(0, 1))])

    def everywhere(self, values: NDArray) -> NDArray:
        return values[None, None]

    def product(self, name: str, values: NDArray) -> NDArray:
        return (self.weights[name] * values).sum(axis=1) + self.weights[f"{name}_bias"]

    def convolved(self, name: str, features: NDArray, rectified: bool = True) -> NDArray:
        filters, (rows, columns, channels) = self._filters[name], features.shape
        padded = np.zeros((rows + 2, columns + 2, channels), np.float32)
        padded[1:-1, 1:-1] = features
        patches, out = np.empty((3, filters.shape[1]), np.float32), np.empty((rows, columns, len(filters)), np.float32)
        floor = 0.0 if rectified else _NO_FLOOR
        _convolve(padded.reshape(rows + 2, -1), filters, self.weights[f"{name}_bias"], floor, patches, out)
        return out


def chance(odds: NDArray) -> NDArray:
    """From a network's log-odds to a number from 0 to 1. This form cannot overflow."""
    return (1 + np.tanh(odds / 2)) / 2


def run_all(networks: Sequence[Network], pictures: Sequence[NDArray]) -> list[tuple[NDArray, NDArray]]:
    """Each network's maps and numbers for its own picture, spread over the cores."""

    def task(start: int, stop: int) -> list[tuple[NDArray, NDArray]]:
        return [networks[index](pictures[index]) for index in range(start, stop)]

    parts = in_parallel(task, len(networks), _WORK_OF_A_RUN * len(networks))
    return [result for part in parts for result in part]


@kernel
def _fold(picture: NDArray, fold: int, features: NDArray) -> None:
    for row in range(len(features)):
        for feature in range(features.shape[2]):
            channel, down, across = feature // fold**2, feature // fold % fold, feature % fold
            line = picture[channel, row * fold + down, across:]
            for column in range(features.shape[1]):
                features[row, column, feature] = line[np.uint64(column * fold)]


def _plus(sums: Triple, weight: np.float32, values: Triple) -> Triple:
    return sums[0] + weight * values[0], sums[1] + weight * values[1], sums[2] + weight * values[2]


def _twelve_products(patches: NDArray, filters: NDArray, chosen: tuple[int, ...]) -> tuple[Triple, ...]:
    """Four filters with three patches. Twelve sums, three values and a weight just fit in AVX2's registers."""
    first = second = third = fourth = (np.float32(0), np.float32(0), np.float32(0))
    for j in range(patches.shape[1]):
        values = patches[0, j], patches[1, j], patches[2, j]
        first = _plus(first, filters[chosen[0], j], values)
        second = _plus(second, filters[chosen[1], j], values)
        third = _plus(third, filters[chosen[2], j], values)
        fourth = _plus(fourth, filters[chosen[3], j], values)
    return first, second, third, fourth


def _gather(padded: NDArray, row: int, column: int, patch: NDArray) -> None:
    width = patch.size // 3
    for down in range(3):
        source, target = padded[row + down, column * (width // 3) :], patch[down * width :]
        for j in range(width):
            target[j] = source[j]


@kernel
def _convolve(padded: NDArray, filters: NDArray, bias: NDArray, floor: float, patches: NDArray, out: NDArray) -> None:
    # Where fewer than three columns or four filters are left, the last one is simply done again.
    last_column, last = out.shape[1] - 1, len(filters) - 1
    for row in range(len(out)):
        for start in range(0, out.shape[1], 3):
            columns = start, min(start + 1, last_column), min(start + 2, last_column)
            for j in range(3):
                _gather(padded, row, columns[j], patches[j])
            for first in range(0, len(filters), 4):
                chosen = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
                sums = _twelve_products(patches, filters, chosen)
                for k in range(4):
                    for j in range(3):
                        out[row, np.uint64(columns[j]), np.uint64(chosen[k])] = sums[k][j]
        for column in range(out.shape[1]):
            cell = out[row, column]
            for j in range(bias.size):
                cell[j] = max(cell[j] + bias[j], np.float32(floor))
