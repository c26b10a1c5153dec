"""Adapting the density model to a lab's own graded images."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np

from fuzzyseg.io.files import write_whole
from fuzzyseg.io.reading import read_image
from fuzzyseg.mammography.anatomy import analyse
from fuzzyseg.mammography.designs import GLAND, OUTLINER
from fuzzyseg.mammography.weights_file import read_networks, weights_bytes
from fuzzyseg.settings.errors import FuzzysegError, describe, warn_of
from fuzzyseg.settings.mammography import DensitySettings, TrainSettings
from fuzzyseg.training.cohorts import Graded, read_graded

_LEAST_GRADED, _MOST_IMAGES = 20, 20_000
_PICTURES_KEPT = 12_000  # altered ones, in all: about 1.5 GB
_MOST_VARIANTS = 12


@dataclass(frozen=True)
class TrainedDensity:
    """A density model's file, and what it was trained on."""

    content: bytes  # what `save` writes
    images: int  # how many were used
    graded: int  # how many of those had a grade
    warnings: list[str]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file that ``density(model=path)`` takes. It holds weights, and nothing of any image's name."""
        write_whole(os.fspath(path), self.content)


def train_density(
    table: str | os.PathLike[str], *, epochs: int = TrainSettings.epochs, seed: int = TrainSettings.seed
) -> TrainedDensity:
    """Go on training the shipped density model on your own graded images. This needs torch.

    Parameters
    ----------
    table : path
        A CSV or xlsx file with the columns ``image`` (a path from the table's folder) and ``density`` (1 to 4,
        A to D, or empty). With a ``subject`` column, a woman's images are also taught to agree.
    epochs : int
        Passes over the images.
    seed : int
        Seed of every random draw.

    Returns
    -------
    TrainedDensity
        Call its ``save`` to keep it. Images that `density` doubts are left out, with a `FuzzysegWarning`.

    Raises
    ------
    FuzzysegError
        If the table or one of its images cannot be read, or under 20 usable images have a grade.

    Examples
    --------
    >>> train_density("graded.csv").save("our_scanner.npz")  # doctest: +SKIP
    """
    result = adapt(os.fspath(table), TrainSettings(epochs, seed))
    warn_of(result.warnings)
    return result


def adapt(
    table: str, settings: TrainSettings, track: Callable[..., Iterable[Any]] = lambda items, *_: items
) -> TrainedDensity:
    """`train_density` for checked settings. ``track`` takes items, their number and a name, and may show progress."""
    rows = read_graded(table)
    if len(rows) > _MOST_IMAGES:
        raise FuzzysegError(f"too large: the table has over {_MOST_IMAGES:,} images; take a sample of its women")
    _check_grades(rows)
    for row in rows:
        if not os.path.isfile(row.path):
            raise FuzzysegError(f"line {row.line}: there is no such image; paths count from the table's folder")
    if not find_spec("torch"):
        raise FuzzysegError("training needs torch; install fuzzyseg with its [train] extra")
    # Importing torch takes seconds, so it waits until the table is known to be sound.
    from fuzzyseg.training.gland import train_gland
    from fuzzyseg.training.gland_examples import gland_example

    rng, examples, warnings = np.random.default_rng(settings.seed), [], []
    variants = min(_MOST_VARIANTS, max(2, _PICTURES_KEPT // len(rows)))
    (outliner,) = read_networks(OUTLINER)
    for row in track(rows, len(rows), "images"):
        try:
            anatomy = analyse(read_image(row.path), DensitySettings())
        except (FuzzysegError, OSError) as error:
            raise FuzzysegError(f"line {row.line}: {describe(error, row.path)}") from error
        if anatomy.doubts:
            warnings.append(f"line {row.line} is left out: {anatomy.doubts[0]}")
        else:
            image, outlines = anatomy.image, anatomy.outlines
            examples.append(gland_example(rng, row, image, outlines, outliner, is_film=False, variants=variants))
    graded, shipped = _check_grades([example.row for example in examples]), read_networks(GLAND)
    members = [
        train_gland(examples, settings.epochs, int(rng.integers(2**32)), network.weights)
        for network in track(shipped, len(shipped), "networks")
    ]
    return TrainedDensity(weights_bytes(members), len(examples), graded, warnings)


def _check_grades(rows: list[Graded]) -> int:
    """The number of graded images, if there are enough to learn from."""
    grades = [row.grade for row in rows if row.grade]
    if len(grades) < _LEAST_GRADED or len(set(grades)) < 2:
        found = f"{len(grades)} usable ones, of {len(set(grades))} different grades"
        raise FuzzysegError(f"training needs at least {_LEAST_GRADED} graded images of two or more grades; got {found}")
    return len(grades)
