"""Granules: the region that each prototype may move in (second paper, eq. 5)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.classify.prototypes import Prototypes


@dataclass(frozen=True, eq=False)
class Granules:
    """For each FCM cluster, the box around its prototype and its core."""

    fcm: Prototypes
    thresholds: NDArray[np.float64]  # the membership from which a sample is in the core
    low: NDArray[np.float64]  # (c, d)
    high: NDArray[np.float64]

    @classmethod
    def around(cls, fcm: Prototypes, rows: NDArray, threshold: float, core_share: float) -> "Granules":
        """In many dimensions no sample reaches the paper's 0.9, so each cluster's threshold can be lower."""
        memberships = fcm.partition.memberships(rows)
        nearest = memberships.argmax(axis=0)
        thresholds, low, high = np.full(len(memberships), threshold), fcm.centers.copy(), fcm.centers.copy()
        for cluster, shares in enumerate(memberships):
            members = np.sort(shares[nearest == cluster])
            if wanted := int(np.ceil(core_share * len(members))):
                thresholds[cluster] = min(threshold, float(members[-wanted]))
            core = np.vstack([rows[(nearest == cluster) & (shares >= thresholds[cluster])], low[cluster]])
            low[cluster], high[cluster] = core.min(axis=0), core.max(axis=0)
        return cls(fcm, thresholds, low, high)

    def is_core(self, rows: NDArray) -> NDArray[np.bool_]:
        """True for core samples, and False for the contour."""
        memberships = self.fcm.partition.memberships(rows)
        return memberships.max(axis=0) >= self.thresholds[memberships.argmax(axis=0)]
