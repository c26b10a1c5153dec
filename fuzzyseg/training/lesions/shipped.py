"""Rebuilding the weights for masses, in two processes of one thread each."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from fuzzyseg.io.files import write_whole
from fuzzyseg.mammography.lesions.designs import FROM_BOX, FROM_POINT, MARGIN, SEARCH, SNUG, TO_SCALE
from fuzzyseg.mammography.network import Arrays, Design, Network
from fuzzyseg.mammography.weights_file import read_networks, weights_bytes
from fuzzyseg.training.layers import use_one_thread
from fuzzyseg.training.lesions.margins import train_margin
from fuzzyseg.training.lesions.marked import read_mammograms
from fuzzyseg.training.lesions.outlines import train_from_box, train_from_point, train_snug, train_to_scale
from fuzzyseg.training.lesions.search import train_search

_SEARCH_STEPS, _WIDE_STEPS = 11000, 4400  # over twice as many found no more masses
_FIRST_STEPS, _BOX_STEPS, _SNUG_STEPS = 2400, 5000, 1200
_POINT_STEPS, _SCALE_STEPS, _MARGIN_STEPS = 9000, 3000, 1600


def rebuild_lesions(data: str, folder: Path, effort: float = 1.0) -> None:
    """Train on the collections in ``data``, and write six files into ``folder``. ``effort`` scales the steps."""
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn"), use_one_thread) as pool:
        for job in [pool.submit(part, data, folder, effort) for part in (_search, _outlines_and_margin)]:
            job.result()


def _search(data: str, folder: Path, effort: float) -> None:
    mammograms = read_mammograms(data)
    first = _stored(folder, SEARCH, train_search(mammograms, round(effort * _SEARCH_STEPS), seed=0))
    _stored(folder, SEARCH, train_search(mammograms, round(effort * _WIDE_STEPS), seed=2, start=first.weights))


def _outlines_and_margin(data: str, folder: Path, effort: float) -> None:
    mammograms = read_mammograms(data)
    # Four masses in five have only a box, so a first network outlines those for the others to learn from.
    first = Network(SNUG, train_snug(mammograms, round(effort * _FIRST_STEPS), seed=0))
    from_box = _stored(folder, FROM_BOX, train_from_box(mammograms, first, round(effort * _BOX_STEPS), seed=1))
    snug = _stored(folder, SNUG, train_snug(mammograms, round(effort * _SNUG_STEPS), seed=2, start=from_box.weights))
    _stored(folder, FROM_POINT, train_from_point(mammograms, snug, round(effort * _POINT_STEPS), seed=0))
    _stored(folder, TO_SCALE, train_to_scale(mammograms, snug, round(effort * _SCALE_STEPS), seed=0))
    _stored(folder, MARGIN, train_margin(mammograms, round(effort * _MARGIN_STEPS), seed=0))


def _stored(folder: Path, design: Design, weights: Arrays) -> Network:
    """Write the weights, and give them back as the file has rounded them."""
    path = folder / design.file_name
    write_whole(str(path), weights_bytes([weights], is_coarse=True))
    return read_networks(design, path)[0]
