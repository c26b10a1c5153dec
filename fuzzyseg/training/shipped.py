"""Rebuilding the weights that ship with fuzzyseg, in up to two processes of one thread each."""

import logging
import multiprocessing
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from fuzzyseg.io.files import write_whole
from fuzzyseg.io.reading import read_image
from fuzzyseg.mammography.designs import GLAND, LOCATOR, OUTLINER
from fuzzyseg.mammography.locating import locate
from fuzzyseg.mammography.network import Arrays, Design
from fuzzyseg.mammography.outlines import find_outlines
from fuzzyseg.mammography.weights_file import read_networks, weights_bytes
from fuzzyseg.training.cohorts import COLLECTIONS, FOLDS, Graded
from fuzzyseg.training.drafts.drafting import draft
from fuzzyseg.training.gland import train_gland
from fuzzyseg.training.gland_examples import GlandExample, gland_example
from fuzzyseg.training.layers import use_one_thread
from fuzzyseg.training.locating import train_locator
from fuzzyseg.training.outlining import train_outliner

# Passes over the images, for each network.
_LOCATOR_EPOCHS, _OUTLINER_EPOCHS, _GLAND_EPOCHS = 200, 75, 28  # longer, the last learns the noise in the grades
_VARIANTS = 14
_FOLDS_OF_EACH_PROCESS = range(FOLDS // 2), range(FOLDS // 2, FOLDS)
_LEAST_TISSUE = 0.1  # of the view; with less, the outline has failed
_log = logging.getLogger("fuzzyseg")


def rebuild(data: str, folder: Path, effort: float = 1.0) -> None:
    """Train on the collections in ``data``, and write the three files into ``folder``.

    ``effort`` scales the number of epochs. Each network has its own seed and one thread, so the number of cores
    changes nothing.
    """
    rows = sum(1 for _ in _rows(data))
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn"), use_one_thread) as pool:
        _log.info("learning the outlines from %d images", rows)
        designs = (LOCATOR, OUTLINER)
        locator, outliner = pool.map(_anatomy, designs, [data] * 2, [effort] * 2)
        _write(folder, LOCATOR, [locator])
        _write(folder, OUTLINER, [outliner])
        _log.info("learning dense tissue")
        halves = [pool.submit(_gland, data, folder, effort, folds) for folds in _FOLDS_OF_EACH_PROCESS]
        _write(folder, GLAND, [member for half in halves for member in half.result()])


def _write(folder: Path, design: Design, members: list[Arrays]) -> None:
    write_whole(str(folder / design.file_name), weights_bytes(members))


def _rows(data: str) -> Iterator[tuple[Graded, bool]]:
    """Each training image, and whether it is film."""
    return ((row, collection.is_film) for collection in COLLECTIONS for row in collection.rows(data))


def _anatomy(design: Design, data: str, effort: float) -> Arrays:
    attempts = (draft(read_image(row.path), is_film, row.view == "MLO") for row, is_film in _rows(data))
    drafts = [each for each in attempts if each]
    if design == LOCATOR:
        return train_locator(drafts, effort * _LOCATOR_EPOCHS, seed=1)
    return train_outliner(drafts, effort * _OUTLINER_EPOCHS, seed=0)


def _gland(data: str, folder: Path, effort: float, folds: range) -> list[Arrays]:
    """Each member leaves out one fold of the women. That makes members differ, and lets each be tested."""
    examples = _gland_examples(data, folder, seed=folds.start)
    return [
        train_gland([example for example in examples if example.row.fold != fold], effort * _GLAND_EPOCHS, seed=fold)
        for fold in folds
    ]


def _gland_examples(data: str, folder: Path, seed: int) -> list[GlandExample]:
    """Made inside the outlines that the new networks draw, as they will be used."""
    (locator,), (outliner,) = (read_networks(design, folder / design.file_name) for design in (LOCATOR, OUTLINER))
    rng, examples = np.random.default_rng(seed), []
    for row, is_film in _rows(data):
        image = read_image(row.path)
        outlines = find_outlines(image, locate(image, locator).view, outliner)
        if outlines.tissue.mean() > _LEAST_TISSUE:
            examples.append(gland_example(rng, row, image, outlines, outliner, is_film, _VARIANTS))
    return examples
