"""The passes over the samples: the sums of an iteration, the labels and indices of a model, the cost of a search."""

import numpy as np
from numpy import ndarray as Array

from fuzzyseg.clustering.blocks import (
    BLOCK,
    FACTOR,
    NEAREST,
    SAMPLE_COST,
    SAMPLE_SPREAD,
    TOTAL,
    Block,
    Chunks,
    Clusters,
    F,
    Scratch,
)
from fuzzyseg.clustering.memberships import is_exponential, normalise_block, share_strip
from fuzzyseg.clustering.moments import COST, add_first_moments, add_members, add_second_moments
from fuzzyseg.clustering.plain_colour import is_plain_colour, share_colour_block
from fuzzyseg.clustering.samples import to_unit_columns
from fuzzyseg.clustering.scores import TINY, euclidean_scores, saturated_scores, score_strip
from fuzzyseg.native.fastmath import LN_2, log2
from fuzzyseg.native.kernel import kernel
from fuzzyseg.native.lanes import MOST_LANES, Lanes, filled, lane_count, load, prefetch, store, where_less

# Columns of `survey`'s sums.
OBJECTIVE, SQUARES, ENTROPY, COMPACTNESS, SURVEY_SUMS = range(5)


def sweep(first: int, last: int, chunks: Chunks, clusters: Clusters, scratch: Scratch, sums: Array) -> None:
    """One iteration's sums over chunks ``first`` to ``last``. In: ``chunks``, ``clusters``. Out: ``sums``.

    ``sums`` is (chunks, clusters, columns), with the columns that `moments` describes.
    """
    for chunk in range(first, last):
        sums[chunk] = 0
        stop = min(len(chunks.weights), (chunk + 1) * chunks.length)
        for start in range(chunk * chunks.length, stop, BLOCK):
            block = Block(chunks.values, start, min(BLOCK, stop - start))
            _sweep_block(block, chunks.weights[start:], clusters, scratch, sums[chunk])


def _sweep_block(block: Block, weights: Array, clusters: Clusters, scratch: Scratch, sums: Array) -> None:
    if is_plain_colour(clusters):
        scale = 1.0
        sums[0, COST] += share_colour_block(block, weights, clusters.centers, scratch)
    else:
        scale = _share_block(block, weights, clusters, scratch, sums)
    add_first_moments(block, clusters.centers, scale, scratch, sums)
    if clusters.whiten.size:
        add_second_moments(block, clusters.centers, scale, scratch, sums)


def _share_block(block: Block, weights: Array, clusters: Clusters, scratch: Scratch, sums: Array) -> float:
    """Apply the membership rule, and add the block's cost and members to ``sums``. Returns the scale."""
    needs_members = is_exponential(clusters)
    for j in range(0, block.size, lane_count()):
        least = score_strip(block.values, block.start + j, clusters, scratch.scores)
        if clusters.sharpness > 0:
            least = saturated_scores(clusters.sharpness, scratch.scores)
        share_strip(j, least, clusters, needs_members, scratch)
        prefetch(weights, j)
        if clusters.sharpness > 0:
            _apply_gaussian_kernel(j, scratch)
    scale = normalise_block(weights, block.size, clusters.fuzziness, scratch)
    sums[0, COST] += scale * _dot(scratch.rows[SAMPLE_COST], scratch.rows[FACTOR], block.size)
    if needs_members:
        add_members(weights, block.size, scratch, sums)
    return scale


def _apply_gaussian_kernel(j: int, scratch: Scratch) -> None:
    """In Gaussian-kernel FCM, a sample pulls on a centre in proportion to ``K = 1 - score`` as well."""
    for k in range(len(scratch.scores)):
        store(scratch.powers, k, j, load(scratch.powers, k, j) * (F(1) - load(scratch.scores, k, 0)))


@kernel
def survey(
    first: int,
    last: int,
    chunks: Chunks,  # in
    clusters: Clusters,  # in
    scratch: Scratch,
    sums: Array,  # in and out: (chunks, SURVEY_SUMS), what the validity indices need
    labels: Array,  # out: (n_samples,)
    memberships: Array,  # out: (n_clusters, n_samples), or empty if they are not wanted
) -> None:
    """Label the samples of chunks ``first`` to ``last``."""
    nearest = scratch.rows[NEAREST]
    for chunk in range(first, last):
        stop = min(len(chunks.weights), (chunk + 1) * chunks.length)
        for start in range(chunk * chunks.length, stop, BLOCK):
            block = Block(chunks.values, start, min(BLOCK, stop - start))
            _survey_block(block, chunks.weights[start:], clusters, scratch, sums[chunk])
            block_labels = labels[start:]
            for j in range(block.size):
                block_labels[j] = np.int32(nearest[j])
            for k in range(len(memberships)):
                share, row = scratch.shares[k], memberships[k, start:]
                for j in range(block.size):
                    row[j] = share[j]


def _survey_block(block: Block, weights: Array, clusters: Clusters, scratch: Scratch, sums: Array) -> None:
    """This leaves the labels in the row `NEAREST`, and the memberships in ``shares``."""
    rows = scratch.rows
    for j in range(0, block.size, lane_count()):
        least = score_strip(block.values, block.start + j, clusters, scratch.scores)
        store(rows, NEAREST, j, _first_with(least, scratch.scores))
        share_strip(j, least, clusters, True, scratch)
        if clusters.whiten.size:  # the Xie-Beni index takes Euclidean distances
            euclidean_scores(block.values, block.start + j, clusters.centers, scratch.scores)
        store(rows, SAMPLE_SPREAD, j, _powers_times_scores(j, scratch))
    scale = normalise_block(weights, block.size, clusters.fuzziness, scratch)
    sums[OBJECTIVE] += scale * _dot(rows[SAMPLE_COST], rows[FACTOR], block.size)
    sums[COMPACTNESS] += scale * _dot(rows[SAMPLE_SPREAD], rows[FACTOR], block.size)
    _add_fuzziness_indices(weights, block.size, scratch, sums)


@kernel
def label_rows(
    rows: Array,  # in: (n_samples, n_features)
    origin: Array,  # in: with `factor`, what takes them to unit coordinates
    factor: float,
    clusters: Clusters,  # in
    columns: Array,  # working space for `to_unit_columns`
    values: Array,  # working space: (n_features, MOST_LANES)
    scratch: Scratch,
    labels: Array,  # out: (n_samples,)
) -> None:
    """The labels alone, a few rows at a time, which spares a copy of the table."""
    nearest = scratch.rows[NEAREST]
    for start in range(0, len(rows), MOST_LANES):
        some, their_labels = rows[start : start + MOST_LANES], labels[start:]
        to_unit_columns(some, origin, factor, columns, values, 0)
        for j in range(0, len(some), lane_count()):
            least = score_strip(values, j, clusters, scratch.scores)
            store(scratch.rows, NEAREST, j, _first_with(least, scratch.scores))
        for j in range(len(some)):
            their_labels[j] = np.int32(nearest[j])


def _first_with(least: Lanes, scores: Array) -> Lanes:
    """The first cluster that has the least score."""
    nearest = filled(0)
    for k in range(len(scores) - 1, -1, -1):
        nearest = where_less(least, load(scores, k, 0), nearest, F(k))
    return nearest


def _powers_times_scores(j: int, scratch: Scratch) -> Lanes:
    total = filled(0)
    for k in range(len(scratch.scores)):
        total += load(scratch.powers, k, j) * load(scratch.scores, k, 0)
    return total


def _add_fuzziness_indices(weights: Array, size: int, scratch: Scratch, sums: Array) -> None:
    """The partition coefficient's and entropy's sums. This leaves the memberships themselves in ``shares``."""
    total = scratch.rows[TOTAL]
    for k in range(len(scratch.shares)):
        share, squares, entropy = scratch.shares[k], F(0), F(0)
        for j in range(size):
            share[j] *= total[j]
        for j in range(size):
            squares += weights[j] * share[j] * share[j]
            entropy += weights[j] * share[j] * log2(share[j] + TINY)
        sums[SQUARES] += squares
        sums[ENTROPY] -= entropy * LN_2


def _dot(first: Array, second: Array, size: int) -> F:
    total = F(0)
    for j in range(size):
        total += first[j] * second[j]
    return total


@kernel
def nearest_cost(
    values: Array,  # in: as in `Samples`
    weights: Array,  # in
    candidates: Array,  # in: (n_candidates, n_clusters, n_features)
    scratch: Scratch,
    costs: Array,  # out: (n_candidates,)
) -> None:
    """For each candidate set of centres, the weighted squared distance to the nearest of them."""
    rows = scratch.rows
    for member in range(len(candidates)):
        costs[member] = 0
        for start in range(0, len(weights), BLOCK):
            size = min(BLOCK, len(weights) - start)
            for j in range(0, size, lane_count()):
                store(rows, SAMPLE_COST, j, euclidean_scores(values, start + j, candidates[member], scratch.scores))
            costs[member] += _dot(rows[SAMPLE_COST], weights[start:], size)
