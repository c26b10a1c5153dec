from pathlib import Path

import imageio.v3 as imageio
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from fuzzyseg import FuzzysegError, FuzzysegWarning, density, find_breast, masses, read_image, read_labels, segment
from fuzzyseg.mammography.planes import best_path, distance_to
from fuzzyseg.settings.clustering import DISTANCES
from tests.files import SAMPLES, dicom_bytes
from tests.planting import plant_mass
from tests.reference import dice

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


def test_distances_and_paths():
    mask = np.random.default_rng(0).random((70, 90)) < 0.002
    assert_allclose(distance_to(mask), ndimage.distance_transform_edt(~mask), rtol=0.02)
    gains = np.eye(4)[[3, 2, 2, 0, 2, 1]]
    assert best_path(gains, 0.1).tolist()[:3] == [3, 2, 2] and best_path(gains, 5).tolist() == [2] * 6


@pytest.mark.parametrize("muscle", [0.3, 0.08, 0])
def test_known_tissues_are_found_with_a_strong_a_faint_or_no_muscle(muscle):
    pixels, truth = phantom(muscle=muscle)
    result = density(pixels, pixel_size=0.25)
    assert dice(result.labels > 0, truth > 0) > 0.98
    assert dice(result.labels == 3, truth == 3) > 0.93
    assert dice(result.labels == 2, truth == 2) > 0.85
    assert result.percent_density == pytest.approx(
        100 * (result.labels == 2).sum() / np.isin(result.labels, (1, 2)).sum()
    )
    assert result.areas_cm2["dense"] == pytest.approx((result.labels == 2).sum() * 0.025**2)


def test_the_muscle_is_found_in_a_film_stored_upside_down():
    pixels = read_image(FILMS[0]).pixels
    upright, turned = density(pixels), density(pixels[::-1, ::-1])
    assert dice(turned.labels[::-1, ::-1] == 3, upright.labels == 3) > 0.95
    assert turned.percent_density == pytest.approx(upright.percent_density, abs=2)


def test_a_fatty_breast_is_near_zero_and_more_gland_is_denser():
    none, some, much = (density(phantom(gland)[0]).percent_density for gland in (0, 80, 150))
    assert none < 3 < some < much - 10


@pytest.mark.parametrize("path", FILMS, ids=lambda path: path.name)
def test_density_barely_moves_with_side_size_depth_label_or_border(path):
    pixels = read_image(path).pixels
    result = density(pixels)
    assert (result.areas_pixels["muscle"] > 0.05 * result.areas_pixels["breast"]) == ("CC" not in path.name)
    assert_array_equal(density(pixels[:, ::-1]).labels[:, ::-1], result.labels)
    labelled, air = pixels.copy(), ndimage.distance_transform_edt(np.pad(result.labels == 0, 1)).argmax()
    row, column = divmod(air, pixels.shape[1] + 2)
    labelled[row - 30 : row + 30, column - 50 : column + 50] = pixels.max()
    half = pixels.reshape(len(pixels) // 2, 2, -1, 2).mean(axis=(1, 3))
    shallow, bordered = (
        np.rint(pixels * (255 / pixels.max())).astype("u1"),
        np.pad(labelled, 10, constant_values=pixels.max()),
    )
    for other in (labelled, half, shallow, bordered):
        assert density(other).percent_density == pytest.approx(result.percent_density, abs=2)


def test_region_breast_clusters_only_breast_tissue():
    pixels, _ = phantom()
    assert_array_equal(segment(pixels, 2, region="breast").labels > 0, find_breast(pixels) == 1)


def test_a_users_mask_is_kept_exactly():
    pixels, truth = phantom()
    breast = (truth > 0) & (ROWS < 700)
    assert_array_equal(density(pixels, mask=breast).labels > 0, breast)
    corrected = np.where((truth == 3) & (ROWS > 200), 1, truth)
    assert_array_equal(density(pixels, mask=corrected).labels == 3, corrected == 3)
    assert not (density(pixels, muscle="none").labels == 3).any()


def test_an_unchanged_mask_keeps_the_density_where_the_breast_runs_off_the_film():
    pixels = read_image(FILMS[2]).pixels[:, :324]
    result = density(pixels)
    assert density(pixels, mask=result.labels).percent_density == pytest.approx(result.percent_density, abs=0.5)


def doubtful_images():
    pixels, _ = phantom(0)
    return {
        "implant": np.where(np.hypot(ROWS - 430, COLUMNS - 60) < 190, 4000, pixels),
        "paddle": np.where(np.abs(np.hypot(ROWS - 400, COLUMNS - 380) - 170) < 9, 4095, pixels),
        "no skin line": read_image(FILMS[0]).pixels[500:800, 20:280],
        "inverted": 65535 - read_image(FILMS[1]).pixels,
    }


@pytest.mark.parametrize("doubt", ["implant", "paddle", "no skin line", "inverted"])
def test_a_doubtful_result_is_flagged_and_gives_no_plain_number(doubt):
    with pytest.warns(FuzzysegWarning) as caught:
        result = density(doubtful_images()[doubt])
    assert any(doubt.replace("inverted", "no skin line") in str(warning.message) for warning in caught)
    assert result.percent_density is None and 0 <= result.doubtful_percent_density <= 100


@pytest.mark.filterwarnings("ignore::fuzzyseg.FuzzysegWarning")
@pytest.mark.parametrize(
    "pixels",
    [
        np.zeros((99, 99)),
        np.eye(300),
        np.eye(2),
        np.arange(900)[None],
        np.arange(900)[:, None],
        np.random.default_rng(0).random((300, 200)),
    ],
    ids=["blank", "line", "tiny", "row", "column", "noise"],
)
def test_what_is_no_breast_is_refused_or_flagged(pixels):
    for measure in (density, masses):
        try:
            assert measure(pixels).warnings
        except FuzzysegError as error:
            assert "no breast" in str(error)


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


def test_all_commands_share_a_folder_and_need_only_pixel_tags(fuzzy):
    Path("in").mkdir()
    Path("in/bare").write_bytes(dicom_bytes(phantom()[0]))
    imageio.imwrite("in/implant.png", doubtful_images()["implant"].astype(np.uint16))
    records = {name: fuzzy(name, "in", "-j", 1, "--json").records for name in ("segment", "density", "masses")}
    paths = [path for both in records.values() for record in both for path in record["outputs"].values()]
    assert len(set(paths)) == len(paths) == 18 and all(Path(path).exists() for path in paths)
    bare, implant = records["density"]
    assert 5 < bare["percent_density"] < 30 and bare["breast_area_cm2"] is None and implant["percent_density"] is None
    assert set(np.unique(read_labels("fuzzyseg_out/bare_tissue.png"))) == {0, 1, 2, 3}
    assert read_labels("fuzzyseg_out/bare_masses.png").max() == len(records["masses"][0]["masses"])
    assert len(list(Path("fuzzyseg_out").glob("*summary.csv"))) == 3
