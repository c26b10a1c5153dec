"""Connected parts of a mask. SciPy has them too, but importing it takes as long as the rest of a command."""

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.native.kernel import kernel


def numbered_parts(mask: NDArray[np.bool_]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """A number from 1 for each part whose cells share sides, 0 elsewhere; and the size of each number's part."""
    # -1 is a cell that has no number yet. The frame of zeros spares the kernel a check at every step.
    numbers = np.zeros((mask.shape[0] + 2, mask.shape[1] + 2), np.int32)
    numbers[1:-1, 1:-1] -= mask
    sizes, waiting = np.zeros(mask.size // 2 + 2, np.int32), np.empty(mask.size, np.int32)
    count = int(_flood(numbers.reshape(-1), numbers.shape[1], waiting, sizes))
    return numbers[1:-1, 1:-1], sizes[: count + 1]


def largest_part(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    numbers, sizes = numbered_parts(mask)
    return numbers == sizes.argmax() if len(sizes) > 2 else mask


def filled(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The mask without the holes that do not reach the picture's edge."""
    numbers, sizes = numbered_parts(~mask)
    is_outside = np.zeros(len(sizes), bool)
    is_outside[np.concatenate([numbers[0], numbers[-1], numbers[:, 0], numbers[:, -1]])] = True
    return mask if is_outside[1:].all() else mask | ~is_outside[numbers]


@kernel
def _flood(numbers: NDArray, width: int, waiting: NDArray, sizes: NDArray) -> int:
    count = 0
    for start in range(numbers.size):
        if numbers[start] >= 0:
            continue
        count += 1
        numbers[start], waiting[0] = count, start
        done, found = 0, 1
        while done < found:
            cell = waiting[done]
            done += 1
            for neighbour in (cell - 1, cell + 1, cell - width, cell + width):
                if numbers[neighbour] < 0:
                    numbers[neighbour], waiting[found] = count, neighbour
                    found += 1
        sizes[count] = found
    return count
