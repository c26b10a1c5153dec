"""Where dense tissue is placed, and how the muscle ends, on drawn planes."""

import numpy as np
import pytest

from fuzzyseg.mammography.designs import GLAND_GRID
from fuzzyseg.mammography.gland import Evidence, membership_for
from fuzzyseg.mammography.outlines import muscle_wedge
from fuzzyseg.mammography.planes import depth_below_skin
from fuzzyseg.mammography.tissue_grid import Tissue
from tests.reference import dice

ROWS, COLUMNS = np.indices(GLAND_GRID)
BREAST = np.hypot(ROWS - 95.5, COLUMNS) < 95
DEPTH = depth_below_skin(BREAST)


def dense_part(level, share):
    """For a digital image, whose fat is equally bright at every depth."""
    grain = np.random.default_rng(0).normal(0, 0.01, GLAND_GRID)
    tissue = Tissue.of((level + grain).astype(np.float32), BREAST, DEPTH)
    return (membership_for(Evidence.of(tissue), share) > 0.5) & BREAST


def share_of(region):
    return region.sum() / BREAST.sum()


@pytest.mark.parametrize("thickness", [3, 7])
def test_bright_skin_is_not_dense_even_when_too_much_is_asked_for(thickness):
    gland, skin = np.hypot(ROWS - 96, COLUMNS - 45) < 28, thickness > DEPTH
    dense = dense_part(0.2 + 0.3 * gland + 0.8 * skin, 1.5 * share_of(gland))
    assert not dense[DEPTH < 12].any() and dense[gland].all()


def test_gland_that_reaches_the_nipple_is_dense_nearly_up_to_it():
    gland = (np.abs(ROWS - 96) < 20) & (COLUMNS > 30) & BREAST
    dense = dense_part(0.2 + 0.3 * gland, share_of(gland))
    assert dense[96, 35:89].all()


def test_bright_skin_behind_a_dark_rim_is_not_taken_for_the_brightness_of_fat():
    gland = np.hypot(ROWS - 96, COLUMNS - 45) < 28
    level = np.select([DEPTH < 3, DEPTH < 8, gland], [0.0, 0.9, 0.5], 0.2)
    assert dice(dense_part(level, share_of(gland)), gland) > 0.9


def test_a_core_with_no_fat_in_it_is_dense_though_its_front_is_brighter():
    gland = (DEPTH > 16) & BREAST
    dense = dense_part(0.1 + gland * (0.3 + 0.3 * (DEPTH < 40) * (np.abs(ROWS - 96) < 40)), share_of(gland))
    assert dense[gland & (COLUMNS > 15)].mean() > 0.95


def test_a_muscle_whose_tip_is_hidden_still_tapers_to_the_chest_wall():
    rows, columns = np.indices((96, 48))
    seen = (columns < 30 - rows / 4) & (rows < 40)
    widths = (muscle_wedge(np.where(seen, 6, -6).astype(np.float32), 0.7) > 0).sum(axis=1)
    assert widths[-1] == 0 and np.diff(widths).min() >= -2 and abs(widths[80] - 4 * 25) <= 4


def test_a_doubtful_band_does_not_cut_a_muscle_in_two():
    rows, columns = np.indices((96, 48))
    odds = np.where(columns < 30 - rows / 3, 6, -6).astype(np.float32)
    banded = np.where((rows > 35) & (rows < 44), np.minimum(odds, -1), odds)
    assert dice(muscle_wedge(banded, 0.7)[170:] > 0, muscle_wedge(odds, 0.7)[170:] > 0) > 0.98
