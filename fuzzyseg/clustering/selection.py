"""Choosing the number of clusters by validity indices."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.clustering.fitting import fit
from fuzzyseg.clustering.initialisers import TooFewValuesError
from fuzzyseg.clustering.samples import Samples
from fuzzyseg.settings import FitSettings

_TRIAL_SAMPLES = 8192


def choose_count(
    samples: Samples, settings: FitSettings, starts: Mapping[int, NDArray]
) -> tuple[int, list[dict[str, Any]]]:
    """The count from 2 to ``settings.clusters`` with the least Xie-Beni index, and every count's scores.

    The partition coefficient and entropy are reported but do not vote: both drift with the count.
    """
    sketch, tried = samples.sketch(_TRIAL_SAMPLES), []
    for count in range(2, min(settings.clusters, max(2, len(sketch))) + 1):
        try:
            model = fit(sketch, replace(settings, clusters=count), starts.get(count)).model
        except TooFewValuesError:
            if not tried:
                raise
            break
        assignment = model.assign(samples)
        tried.append({"clusters": count, **assignment.validity, "objective": assignment.objective})
    return min(tried, key=lambda trial: trial["xie_beni"] or np.inf)["clusters"], tried
