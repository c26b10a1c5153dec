import numpy as np
import pytest
from scipy import ndimage

from fuzzyseg import FuzzysegError, FuzzysegWarning, find_breast, masses, read_image
from fuzzyseg.settings.clustering import DISTANCES
from tests.films import COLUMNS, FILMS, ROWS, phantom
from tests.planting import plant_mass
from tests.reference import dice


@pytest.mark.parametrize("distance", DISTANCES)
def test_a_planted_mass_is_outlined_from_a_readers_point(distance):
    pixels, rng = read_image(FILMS[1]).pixels, np.random.default_rng(0)
    room, scores = find_breast(pixels) == 1, []
    for radius in (20, 35, 50, 70):
        planted, truth, point = plant_mass(pixels, room, radius, 7000, rng)
        scores.append(dice(masses(planted, at=point, distance=distance, init="firefly").labels == 1, truth))
    assert np.mean(scores) > 0.85


def test_a_disc_is_ranked_first_and_measured():
    pixels, _ = phantom(0)
    disc = np.hypot(ROWS - 500, COLUMNS - 220) < 30
    result = masses(pixels + ndimage.gaussian_filter(disc * 600.0, 2), top=2, pixel_size=0.3)
    first, second = result.masses
    assert np.hypot(first.row - 500, first.col - 220) < 10 and first.score > second.score
    assert (first.diameter_mm, first.contrast, first.roundness) == pytest.approx((18, 600, 1), rel=0.08)
    assert [first.area_pixels, second.area_pixels] == np.bincount(result.labels.ravel())[1:].tolist()


def test_a_bad_point_is_refused_or_flagged():
    with pytest.raises(FuzzysegError, match="800 x 600"):
        masses(phantom()[0], at=(5, 700))
    with pytest.warns(FuzzysegWarning, match="nothing at this point"):
        masses(np.zeros((99, 99)), at=(50, 50))
