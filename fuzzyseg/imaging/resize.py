"""Changing an image's size. Each operation commutes with mirroring."""

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.imaging.image import Image
from fuzzyseg.native.kernel import kernel
from fuzzyseg.native.threads import in_parallel


def _between(old: int, new: int) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float32]]:
    """For each new cell, the old cells on either side of its middle, and the share of the second."""
    places = ((np.arange(new) + 0.5) * (old / new) - 0.5).clip(0, old - 1)
    before = places.astype(np.int64)
    return before, np.minimum(before + 1, old - 1), (places - before).astype(np.float32)


def stretched(plane: NDArray, shape: tuple[int, int]) -> NDArray[np.float32]:
    """A plane on a finer grid, linear in between its cells."""
    for axis in (1, 0):
        if plane.shape[axis] != shape[axis]:
            before, after, share = _between(plane.shape[axis], shape[axis])
            first, second = plane.take(before, axis), plane.take(after, axis)
            plane = first + share.reshape(-1, *[1] * (plane.ndim - axis - 1)) * (second - first)
    return plane


def resized(image: Image, shape: tuple[int, int]) -> NDArray[np.float32]:
    """The values on any other grid."""
    return stretched(shrink(image, (min(shape[0], image.shape[0]), min(shape[1], image.shape[1]))), shape)


def enlarged(field: NDArray[np.float32], shape: tuple[int, ...], level: float) -> NDArray[np.bool_]:
    """Where a field, made linear in between its cells, is above ``level`` on another grid."""
    wide, out = np.ascontiguousarray(stretched(field, (len(field), shape[1]))), np.empty(shape, np.uint8)
    rows = _between(len(field), shape[0])
    in_parallel(lambda a, b: _above(a, b, wide, *rows, float(level), out), shape[0], out.size // 8)
    return out.view(bool)


@kernel
def _above(
    first: int, last: int, wide: NDArray, before: NDArray, after: NDArray, shares: NDArray, level: float, out: NDArray
) -> None:
    for row in range(first, last):
        upper, lower, share, target = wide[before[row]], wide[after[row]], shares[row], out[row]
        for j in range(target.size):
            target[j] = upper[j] + share * (lower[j] - upper[j]) > np.float32(level)


def _edges(length: int, parts: int) -> NDArray[np.int64]:
    """Where nearly equal parts begin. The two halves mirror each other, so flipping commutes with it."""
    half = np.rint(np.arange(parts // 2 + 1) * (length / parts)).astype(np.int64)
    return np.concatenate([half, length - half[: (parts + 1) // 2][::-1]])


def shrink(image: Image, shape: tuple[int, int], every: int = 1) -> NDArray[np.float32]:
    """The mean value of each cell of a grid no finer than the image. ``every`` skips rows, for speed."""
    rows, columns = image.shape[:2]
    out = np.empty((*shape, image.shape[2] if image.is_colour else 1), np.float32)
    codes, levels = image.codes.reshape(rows, -1), image.levels.astype(np.float32)
    edges = _edges(rows, shape[0]), _edges(columns, shape[1])

    def task(first: int, last: int) -> None:
        _average(first, last, codes, levels, *edges, every, np.empty(codes.shape[1], np.float32), out)

    in_parallel(task, shape[0], codes.size // every)
    return out if image.is_colour else out[..., 0]


def sampled(labels: NDArray, shape: tuple[int, ...]) -> NDArray:
    """Labels at the middle of each cell of another grid."""
    for axis in (0, 1):
        labels = labels.take((2 * np.arange(shape[axis]) + 1) * labels.shape[axis] // (2 * shape[axis]), axis)
    return labels


@kernel
def _average(
    first: int, last: int, codes: NDArray, levels: NDArray, row_edges: NDArray, column_edges: NDArray, every: int,
    line: NDArray, out: NDArray,
) -> None:  # fmt: skip
    channels = out.shape[2]
    for cell_row in range(first, last):
        row, taken = row_edges[cell_row], 0
        while row < row_edges[cell_row + 1]:
            source = codes[row]
            for j in range(line.size):
                line[j] = (line[j] if taken else np.float32(0)) + levels[source[j]]
            row += every
            taken += 1
        for cell in range(out.shape[1]):
            start, width = column_edges[cell], column_edges[cell + 1] - column_edges[cell]
            for channel in range(channels):
                total = 0.0
                for j in range(width):
                    total += line[np.uint64((start + j) * channels + channel)]
                out[cell_row, cell, channel] = total / (taken * width)
