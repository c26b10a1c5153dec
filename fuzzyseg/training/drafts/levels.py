"""The main grey levels of a picture."""

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.clustering.fitting import fit
from fuzzyseg.clustering.samples import Samples
from fuzzyseg.settings.clustering import FitSettings


def level_centers(values: NDArray, clusters: int) -> NDArray[np.float64]:
    """The FCM centres of some values, in rising order."""
    counts, edges = np.histogram(values, 512)
    used = counts > 0
    samples = Samples.from_rows(((edges[1:] + edges[:-1]) / 2)[used, None], counts[used])
    # Evenly spread starts keep the result free of any seed.
    start = np.linspace(samples.frame.low, samples.frame.high, 2 * clusters + 1)[1::2]
    return fit(samples, FitSettings(clusters), start).model.centers[:, 0]
