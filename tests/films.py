"""Mammograms for tests: the three samples, and a drawn one."""

import numpy as np
from scipy import ndimage

from tests.files import SAMPLES

FILMS = [SAMPLES / "mammo.dcm", *sorted(SAMPLES.glob("cbis*"), reverse=True)]
ROWS, COLUMNS = np.mgrid[:800, :600]


def phantom(gland=110, muscle=0.3):
    """An MLO view with known tissues: a half ellipse that thins at the skin, a gland and a muscle."""
    inside = 1 - ((ROWS - 360) / 400) ** 2 - (COLUMNS / 420) ** 2
    truth = np.where(inside > 0, 1, 0)
    truth[np.hypot(ROWS - 430, COLUMNS - 200) < gland] = 2
    truth[(COLUMNS < 150 - 0.45 * ROWS) & (inside > 0) & (muscle > 0)] = 3
    values = 0.45 * np.sqrt(np.clip(inside * 5, 0, 1)) + np.array([0, 0, 0.25, muscle])[truth]
    grain = np.random.default_rng(0).normal(0, 0.008, truth.shape)
    return ((ndimage.gaussian_filter(values, 2) + grain + 0.03).clip(0, 1) * 4095).astype(np.uint16), truth
