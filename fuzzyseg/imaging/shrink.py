"""Reducing an image by averaging, straight from its codes."""

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.imaging.image import Image
from fuzzyseg.native.kernel import kernel
from fuzzyseg.native.threads import in_parallel


def _edges(length: int, parts: int) -> NDArray[np.int64]:
    """Where nearly equal parts begin. The two halves mirror each other, so flipping commutes with it."""
    half = np.rint(np.arange(parts // 2 + 1) * (length / parts)).astype(np.int64)
    return np.concatenate([half, length - half[: (parts + 1) // 2][::-1]])


def shrink(image: Image, shape: tuple[int, int], every: int = 1) -> NDArray[np.float32]:
    """The mean value of each cell of a grid no finer than the image. ``every`` skips rows, for speed."""
    rows, columns = image.shape[:2]
    out = np.empty((*shape, 3 if image.is_colour else 1), np.float32)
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
    first: int, last: int, codes: NDArray, levels: NDArray, row_edges: NDArray, column_edges: NDArray,
    every: int, line: NDArray, out: NDArray,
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
