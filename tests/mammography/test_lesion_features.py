"""Features against shapes with known values, and against scikit-image and SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, stats
from skimage import feature, measure

from fuzzyseg import Image, Lesion, masses
from fuzzyseg.mammography.lesions.regions import Region
from fuzzyseg.mammography.lesions.shape import perimeter, shape_features
from fuzzyseg.mammography.lesions.texture import BINS, intensity_features, texture_features
from fuzzyseg.settings.lesions import FEATURES

ROWS, COLUMNS = np.mgrid[-150:151, -150:151]
RADII, ANGLES = np.hypot(ROWS, COLUMNS), np.arctan2(ROWS, COLUMNS)
DISC = RADII <= 50
STAR = 50 + 22 * np.cos(7 * ANGLES) >= RADII
GRAIN = ndimage.gaussian_filter(np.random.default_rng(0).normal(0, 40, RADII.shape), 1.5)


def picture(mask, blur=1.0):
    return 1000 + 500 * ndimage.gaussian_filter(mask * 1.0, blur) + GRAIN


def measure_as_it_is(pixels, mask, **options):
    (row,) = masses(pixels, lesions=[Lesion(outline=mask)], **options).summary()["masses"]
    return row


def blob(seed):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(70, 90)), 5)
    parts = measure.label(field > np.percentile(field, 55))
    return parts == 1 + np.bincount(parts.ravel())[1:].argmax()


def test_a_disc_has_its_known_measures():
    row = measure_as_it_is(picture(DISC), DISC, pixel_size=0.2)
    lengths = [row[f"{name}_mm"] for name in ("diameter", "maximum_diameter", "major_axis_length", "minor_axis_length")]
    assert lengths == pytest.approx([20] * 4, rel=0.015)
    assert (row["area_mm2"], row["perimeter_mm"], row["contrast"]) == pytest.approx((314.2, 62.83, 500), rel=0.015)
    ratios = [row[name] for name in ("roundness", "elongation", "solidity", "convexity", "radial_gradient_index")]
    assert ratios == pytest.approx([1] * 5, abs=0.04) and row["radial_variation"] < 0.01


def test_a_tilted_ellipse_has_its_axes():
    along, across = 0.8 * ROWS + 0.6 * COLUMNS, 0.6 * ROWS - 0.8 * COLUMNS
    found = shape_features(np.hypot(along / 80, across / 40) <= 1, (0.1, 0.1))
    names = ("major_axis_length_mm", "minor_axis_length_mm", "maximum_diameter_mm", "elongation", "perimeter_mm")
    assert [found[name] for name in names] == pytest.approx([16, 8, 16, 0.5, 38.75], rel=0.015)


def test_a_disc_on_oblong_pixels_is_round():
    mask = DISC[::2]
    image = Image(Image.from_array(mask).codes, Image.from_array(mask).levels, spacing=(0.4, 0.2))
    row = measure_as_it_is(image, mask)
    found = [row[name] for name in ("diameter_mm", "perimeter_mm", "roundness", "elongation")]
    assert found == pytest.approx([20, 62.83, 1, 1], rel=0.025)


def test_a_star_is_not_round():
    disc, star = (measure_as_it_is(picture(mask), mask) for mask in (DISC, STAR))
    turn = np.linspace(0, 2 * np.pi, 10_000, endpoint=False)
    length = 2 * np.pi * np.hypot(50 + 22 * np.cos(7 * turn), 7 * 22 * np.sin(7 * turn)).mean()
    assert star["roundness"] == pytest.approx(4 * np.pi**2 * (50**2 + 22**2 / 2) / length**2, rel=0.05)
    assert star["roundness"] < 0.25 and star["solidity"] < 0.65 and star["convexity"] < 0.65
    assert star["spiculation"] > 0.5 > 0.2 > disc["spiculation"]


def test_spicules_outside_a_round_outline_are_seen():
    rays = (np.cos(16 * ANGLES) > 0.85) & (RADII < 90)
    plain, rayed = (measure_as_it_is(picture(mask), DISC) for mask in (DISC, DISC | rays))
    assert rayed["spiculation"] > 2 * plain["spiculation"] and rayed["roundness"] == plain["roundness"]


def test_sharpness_falls_as_the_edge_is_blurred():
    sharpness = [measure_as_it_is(picture(DISC, blur), DISC)["margin_sharpness"] for blur in (1, 3, 6, 12)]
    assert (np.diff(sharpness) < 0).all() and sharpness[0] > 3 * sharpness[-1]


def test_only_intensities_depend_on_the_unit_of_the_values():
    pixels = np.rint(picture(STAR)).astype(np.uint16)
    first, second = (measure_as_it_is(values, STAR, pixel_size=0.1) for values in (pixels, 4 * pixels + 300))
    changed = {name for name in FEATURES if second[name] != pytest.approx(first[name], rel=1e-3, abs=1e-3)}
    assert changed == {"intensity_mean", "intensity_variance", "intensity_interquartile_range"}


def test_lengths_are_empty_without_a_pixel_size():
    row = measure_as_it_is(picture(DISC), DISC)
    assert {name for name in FEATURES if row[name] is None} == {name for name in FEATURES if name.endswith("_mm")}


@pytest.mark.filterwarnings("error", "ignore:.*no brighter than its surroundings")
@pytest.mark.parametrize(
    "mask", [RADII == 0, ROWS == -150, RADII >= 0, (RADII > 200)], ids=["pixel", "line", "everything", "corners"]
)
@pytest.mark.parametrize("pixels", [picture(DISC), 0 * GRAIN], ids=["disc", "flat"])
def test_any_mask_gives_finite_numbers_or_none(pixels, mask):
    row = measure_as_it_is(pixels, mask, pixel_size=0.1)
    assert all(row[name] is None or np.isfinite(row[name]) for name in (*FEATURES, "contrast", "roundness"))


@given(st.integers(0, 10**6))
def test_shapes_measure_as_in_scikit_image(seed):
    mask = blob(seed)
    (expected,), found = measure.regionprops(mask.astype(int)), shape_features(mask, (1.0, 1.0))
    assert perimeter(mask, (1.0, 1.0)) == pytest.approx(expected.perimeter_crofton)
    assert found["major_axis_length_mm"] == pytest.approx(expected.axis_major_length)
    assert found["minor_axis_length_mm"] == pytest.approx(expected.axis_minor_length)
    # scikit-image takes these two from the hull's pixels, not from its polygon.
    assert found["solidity"] == pytest.approx(expected.solidity, abs=0.025)
    assert found["maximum_diameter_mm"] == pytest.approx(expected.feret_diameter_max, abs=1)


@given(st.integers(0, 10**6))
def test_texture_and_intensity_measure_as_in_scikit_image_and_scipy(seed):
    mask, rng = blob(seed), np.random.default_rng(seed)
    values = ndimage.gaussian_filter(rng.gamma(2, size=mask.shape), 1)
    bins = np.where(mask, np.digitize(values, np.histogram_bin_edges(values[mask], BINS)[1:-1]), BINS)
    matrices = feature.graycomatrix(bins, [1], np.arange(4) * np.pi / 4, BINS + 1, symmetric=True)
    merged = matrices[:BINS, :BINS].sum(axis=3, keepdims=True)
    expected = [
        feature.graycoprops(merged, name).item() for name in ("contrast", "correlation", "entropy", "homogeneity")
    ]
    expected[2] /= np.log(2)
    assert list(texture_features(values, mask).values()) == pytest.approx(expected)
    inside = values[mask]
    expected = [inside.mean(), inside.var(), stats.skew(inside), stats.kurtosis(inside), stats.iqr(inside)]
    assert list(intensity_features(inside).values()) == pytest.approx([*expected, measure.shannon_entropy(bins[mask])])


@given(st.integers(0, 10**6), st.integers(0, 100), st.integers(0, 100))
def test_regions_overlap_as_whole_masks_do(seed, down, across):
    first, second = np.pad(blob(seed), 50), np.pad(blob(seed + 1), ((down, 100 - down), (across, 100 - across)))
    own, other = Region.of(first), Region.of(second)
    assert own.dice(other) == 2 * (first & second).sum() / (first.sum() + second.sum())
    assert own.centroid == pytest.approx(ndimage.center_of_mass(first))
    assert np.array_equal(own.without([other]).over(*map(range, first.shape)), first & ~second)
