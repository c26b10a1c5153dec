"""The one fuzzy c-means loop."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.clustering.distances import EUCLIDEAN, Metric
from fuzzyseg.clustering.initialisers import initial_centers, sketch_size
from fuzzyseg.clustering.iteration import iterate
from fuzzyseg.clustering.kernels import MOMENTS
from fuzzyseg.clustering.model import Model
from fuzzyseg.clustering.passes import chunk_sums, scratch
from fuzzyseg.clustering.samples import Samples
from fuzzyseg.native.threads import in_parallel, worth_threads
from fuzzyseg.progress import steps
from fuzzyseg.settings.clustering import DISTANCES, FitSettings
from fuzzyseg.timing import stage

_PLAIN_STEPS = 10  # before momentum, so that the fit settles into the same optimum as plain FCM
_CHEAP_PASS = 200_000  # values times clusters; any grey image with 3 clusters is below it


@dataclass(frozen=True, eq=False)
class Fit:
    """A model, with clusters ordered by the sum of their centre's features, and how it was reached."""

    model: Model
    converged: bool
    objectives: NDArray[np.float64]  # before each iteration over all samples
    sketch_objectives: NDArray[np.float64]  # before each earlier one, with the same distance, on a sketch
    warmup_iterations: int  # those on the sketch, and the Euclidean ones that start another distance
    warnings: list[str]

    @property
    def iterations(self) -> int:
        return len(self.objectives)


def fit(
    samples: Samples,
    settings: FitSettings,
    start: NDArray | None = None,
    timings: dict[str, float] | None = None,
    warm_up: bool = True,
    kernel_variance: float | None = None,
) -> Fit:
    """Fit from the initialiser's centres, or from ``start`` (c, d) in unit coordinates.

    The warm-up runs Euclidean iterations, then the chosen distance's, on a sketch of the samples. It
    gives covariances a sound partition to start from, and leaves few iterations for the full table.
    ``kernel_variance``, in the data's units, makes a Euclidean fit Gaussian-kernel FCM.
    """
    timings = {} if timings is None else timings
    with stage(timings, "initialise"):
        size = max(sketch_size(settings.clusters), len(samples) // 64)
        is_costly = len(samples) > 4 * size and samples.values.size * settings.clusters > _CHEAP_PASS
        sketch = samples.sketch(size) if warm_up and is_costly else samples
        start = initial_centers(samples, settings, sketch) if start is None else start
    with stage(timings, "fit"):
        centers = np.array(start, np.float32, order="C")
        metric = Metric.round(len(centers), samples.features, DISTANCES.index(settings.distance))
        if kernel_variance:
            metric = replace(metric, sharpness=samples.frame.scale**2 / kernel_variance)
        warmup, early = 0, np.empty(0)
        if warm_up and metric.kind != EUCLIDEAN:
            warmup += len(_converge(sketch, centers, Metric.round(len(centers)), settings)[0])
        if sketch is not samples:
            early, _ = _converge(sketch, centers, metric, settings)
        objectives, converged = _converge(samples, centers, metric, settings)
        # The slight tilt settles ties, as between pure red and pure blue, the same way every time.
        order = np.argsort(centers @ (1 + 1e-5 * np.arange(samples.features)), kind="stable")
        model = Model(centers[order], metric.reordered(order), settings.fuzziness, samples.frame)
        doubts = _doubts(model, samples, converged, settings)
    scale = model.objective_scale
    return Fit(model, converged, objectives * scale, early * scale, warmup + len(early), doubts)


def _converge(samples: Samples, centers: NDArray, metric: Metric, settings: FitSettings) -> tuple[NDArray, bool]:
    """Iterate, changing ``centers`` and ``metric`` in place. Returns the objectives, and convergence."""
    (clusters, features), side = centers.shape, metric.whiten.shape[1]
    chunk, sums = chunk_sums(len(samples), clusters, MOMENTS + features + side * (side + 1) // 2)
    history = np.empty((settings.max_iter, 2))
    span = samples.frame.high - samples.frame.low
    # The least variance is that of rounding a feature's range to 8 bits.
    floor = (np.where(span > 0, np.maximum(span, 1e-12), 1) / 255) ** 2 / 12
    data: tuple[Any, ...] = (chunk, samples.values, samples.weights, centers, metric.whiten, metric.offsets)
    data += (settings.fuzziness, metric.sharpness)
    update = (metric.kind, metric.covariances, settings.blend, floor, np.zeros((side, side)), np.empty(clusters))
    # A tolerance of 0 asks for a fixed number of the paper's own steps.
    momentum = (_PLAIN_STEPS if settings.tol else settings.max_iter, centers.copy(), np.zeros(2, np.int64))
    rest = (sums, *update, settings.tol * samples.spread, *momentum, history)
    own = scratch(clusters)

    work = len(samples) * sums[0].size // 4
    shared = worth_threads(work)
    stride = 1 if shared else 256  # short enough for Ctrl-C and the progress bar
    done = 0
    for _ in steps(-(-settings.max_iter // stride), "fitting"):
        if shared:
            in_parallel(
                lambda a, b: iterate(a, b, 0, 0, *data, *(scratch(clusters) if a else own), *rest), len(sums), work
            )
        until = min(done + stride, settings.max_iter)
        done = int(iterate(0, 0 if shared else len(sums), done, until, *data, *own, *rest))
        if done < 0:
            break
    return history[: abs(done), 0], done < 0


def _doubts(model: Model, samples: Samples, converged: bool, settings: FitSettings) -> list[str]:
    doubts = []
    if not converged:
        doubts.append(f"the fit has not converged after {settings.max_iter} iterations; raise max_iter")
    first, second, gap = model.closest_pair
    # A tenth of the room that each cluster would have if they shared the data's spread evenly.
    if gap < 0.1 * samples.spread / len(model.unit_centers) ** (1 / samples.features):
        doubts.append(
            f"the centres of clusters {first + 1} and {second + 1} coincide; "
            "try fewer clusters, a lower fuzziness or a higher shrinkage"
        )
    return doubts
