"""Starting centres for noisy data: cluster finely, then merge."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.clustering.fitting import fit
from fuzzyseg.clustering.initialisers import TooFewValuesError, sketch_size
from fuzzyseg.clustering.samples import Samples
from fuzzyseg.settings import MAX_CLUSTERS, FitSettings


def merged_starts(samples: Samples, settings: FitSettings, noise: float) -> dict[int, NDArray]:
    """Centres in unit coordinates for each count up to ``settings.clusters``, where there are enough values.

    FCM likes clusters of equal size, so it would split a large noisy background and join two small
    shapes. Ward's rule does too, unless the distance that ``noise`` explains is left out of its cost.
    """
    count = min(MAX_CLUSTERS, max(24, 2 * settings.clusters))
    fine = replace(settings, clusters=count, distance="euclidean", fuzziness=2.0, max_iter=30)
    sketch = samples.sketch(4 * sketch_size(count))
    try:
        model = fit(sketch, fine).model
    except TooFewValuesError:
        return {}
    centers = model.unit_centers.astype(np.float64)
    sizes = np.bincount(model.assign(sketch).labels, sketch.weights, count) + 1e-9
    starts = {count: centers}
    while len(centers) > 2:
        gaps = np.sqrt(((centers[:, None] - centers) ** 2).sum(axis=2))
        costs = np.maximum(gaps - 3 * noise / samples.frame.scale, 0.05 * gaps) ** 2
        costs *= sizes[:, None] * sizes / (sizes[:, None] + sizes)
        np.fill_diagonal(costs, np.inf)
        pair = list(divmod(int(costs.argmin()), len(costs)))
        centers = np.vstack([np.delete(centers, pair, axis=0), sizes[pair] @ centers[pair] / sizes[pair].sum()])
        sizes = np.append(np.delete(sizes, pair), sizes[pair].sum())
        starts[len(centers)] = centers
    return starts
