import csv
import json
from dataclasses import replace
from pathlib import Path

import imageio.v3 as imageio
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import ndimage

from fuzzyseg import FuzzysegError, FuzzysegWarning, density, find_breast, masses, read_image, read_labels, segment
from fuzzyseg.image.image import Image
from fuzzyseg.image.palette import PALETTE
from fuzzyseg.mammography.anatomy import analyse
from fuzzyseg.mammography.designs import GLAND
from fuzzyseg.mammography.gland import dense_membership
from fuzzyseg.mammography.weights_file import read_networks
from fuzzyseg.results.preview import thumbnail
from fuzzyseg.settings.mammography import DensitySettings
from fuzzyseg.study.catalogue import Entry
from tests.alterations import HARMFUL, HARMLESS, middle_third
from tests.files import ROOT, dicom_bytes
from tests.films import COLUMNS, FILMS, ROWS, phantom
from tests.reference import dice

each_film = pytest.mark.parametrize("path", FILMS, ids=lambda path: path.name)


# These are the shipped weights' own results, whose masks have been looked at. Training again may move them.
@pytest.mark.parametrize(
    ("path", "percent", "grade", "breast", "muscle", "wall"),
    [
        (FILMS[0], 57.0, 4, 219629, 43737, "left"),
        (FILMS[1], 13.15, 1, 226448, 55154, "right"),
        (FILMS[2], 40.36, 3, 192989, 0, "left"),
    ],
    ids=[path.name for path in FILMS],
)
def test_the_sample_films_keep_their_numbers(path, percent, grade, breast, muscle, wall):
    result = density(read_image(path))
    assert result.percent_density == pytest.approx(percent, abs=0.2)
    assert [result.breast_area_pixels, result.muscle_area_pixels] == pytest.approx([breast, muscle], rel=0.003)
    assert (result.grade, result.chest_wall) == (grade, wall)


@pytest.mark.parametrize("muscle", [0.3, 0.08, 0])
def test_known_tissues_are_found_with_a_strong_a_faint_or_no_muscle(muscle):
    pixels, truth = phantom(muscle=muscle)
    result = density(pixels, pixel_size=0.25)
    assert dice(result.labels > 0, truth > 0) > 0.98
    assert dice(result.labels == 3, truth == 3) > 0.9
    assert dice(result.labels == 2, truth == 2) > 0.9
    dense, tissue = np.count_nonzero(result.labels == 2), np.count_nonzero(np.isin(result.labels, (1, 2)))
    assert result.percent_density == pytest.approx(100 * dense / tissue)
    assert result.dense_area_cm2 == pytest.approx(dense * 0.025**2)


def test_a_fatty_breast_is_near_zero_and_more_gland_is_denser():
    none, some, much = (density(phantom(gland)[0]).percent_density for gland in (0, 80, 150))
    assert none < 5 < some < much - 10


@each_film
def test_a_higher_cut_of_the_membership_leaves_steadily_less_dense_tissue(path):
    outlines = analyse(read_image(path), DensitySettings()).outlines
    membership = dense_membership(outlines, read_networks(GLAND))[outlines.tissue]
    steps = -np.diff([100 * np.mean(membership > cut) for cut in np.linspace(0.1, 0.9, 9)])
    assert steps.min() > 0.5 and steps.max() < 12 and steps.sum() > 25


def test_a_whole_breast_whose_side_runs_over_the_edge_gets_its_number():
    pixels = read_image(FILMS[2]).pixels
    rows = np.flatnonzero(find_breast(pixels).any(axis=1))
    result = density(pixels[: rows[-1] - len(rows) // 6])
    assert result.percent_density == pytest.approx(density(pixels).percent_density, abs=5)


def test_the_outline_follows_the_skin_of_a_digital_image_whose_fat_is_nearly_black():
    _, truth = phantom()
    skin_line = (truth > 0) & ~ndimage.binary_erosion(truth > 0, iterations=3, border_value=1)
    strands = ndimage.gaussian_filter(np.random.default_rng(0).normal(0, 4, truth.shape), (2, 5))
    pixels = np.array([0, 250, 2000, 1500])[truth] * (1 + strands).clip(0.3) + 1200 * skin_line
    found = find_breast(pixels) > 0
    off_by = ndimage.distance_transform_edt(~skin_line)[found != (truth > 0)]
    assert dice(found, truth > 0) > 0.99 and np.percentile(off_by, 50) < 3


@each_film
@pytest.mark.parametrize("change", HARMLESS)
def test_density_barely_moves_with_canvas_pose_size_or_window(path, change):
    pixels = read_image(path).pixels
    before, after = density(pixels), density(HARMLESS[change](pixels))
    is_curve = change in ("gamma 1.4", "window")
    # In these cases the curve hides a wide faint edge, 9% of the outline. So the percentage moves more than the area.
    loses_its_edge = path == FILMS[2] or (path, change) == (FILMS[0], "window")
    under_a_curve, of_breast = 8 if loses_its_edge else 5, 0.04
    if (path, change) == (FILMS[2], "window"):
        under_a_curve, of_breast = 8.5, 0.045  # this dark film lies wholly in the window's toe
    assert after.percent_density == pytest.approx(before.percent_density, abs=under_a_curve if is_curve else 3)
    if is_curve:
        assert abs(after.dense_area_pixels - before.dense_area_pixels) <= of_breast * before.breast_area_pixels


@settings(max_examples=10)
@given(st.lists(st.integers(0, 700), min_size=4, max_size=4), st.floats(0.01, 100), st.floats(-1000, 1000))
def test_any_canvas_unit_and_zero_give_the_same_density(margins, unit, zero):
    pixels = read_image(FILMS[0]).pixels[::2, ::2]
    moved = np.pad(pixels, np.reshape(margins, (2, 2))) * unit + zero
    assert density(moved).percent_density == pytest.approx(density(pixels).percent_density, abs=3)


@each_film
def test_a_mirrored_or_turned_image_gives_the_mirrored_or_turned_mask(path):
    pixels = read_image(path).pixels
    result, turned = density(pixels), density(np.rot90(pixels))
    assert_array_equal(density(pixels[:, ::-1]).labels[:, ::-1], result.labels)
    assert turned.chest_wall == {"left": "bottom", "right": "top"}[result.chest_wall]
    assert np.mean(np.rot90(turned.labels, -1) == result.labels) > 0.98
    assert np.mean(density(pixels[::-1]).labels[::-1] == result.labels) > 0.97


@each_film
def test_a_label_in_the_air_is_no_breast(path):
    pixels = read_image(path).pixels
    result, labelled = density(pixels), pixels.copy()
    room = ndimage.distance_transform_edt(np.pad(result.labels == 0, 1))
    row, column = np.unravel_index(room.argmax(), room.shape)
    label = np.s_[row - 30 : row + 30, column - 50 : column + 50]
    labelled[label] = pixels.max()
    after = density(labelled)
    assert not after.labels[label].any() and after.percent_density == pytest.approx(result.percent_density, abs=2)


def test_the_other_breast_at_the_edge_of_a_view_is_left_out():
    pixels = np.pad(read_image(FILMS[2]).pixels, ((0, 60), (0, 0)))
    rows, columns = np.ogrid[: len(pixels), : pixels.shape[1]]
    other = 1 - ((rows - len(pixels)) / 120) ** 2 - (columns / 130) ** 2
    found = find_breast(np.maximum(pixels, 130 * np.sqrt((3 * other).clip(0, 1))))
    assert np.mean(found[other > 0] > 0) < 0.1


def test_the_files_view_settles_the_muscle_but_a_wrong_side_does_not_turn_the_breast():
    image = read_image(FILMS[0])
    result = density(image)
    assert (result.side, result.view) == ("L", "MLO") and result.muscle_area_pixels
    assert not density(replace(image, view="CC")).muscle_area_pixels
    assert_array_equal(density(replace(image, side="R")).labels, result.labels)
    bare = density(image.pixels)
    assert (bare.side, bare.view, bare.percent_density) == (None, None, result.percent_density)


@pytest.mark.parametrize("name", ["raw_log.dcm", "projections.dcm"])
def test_raw_data_gives_the_density_of_the_processed_image(name):
    faults = ROOT / "tests" / "data" / "faults"
    expected = density(read_image(faults / "image.dcm")).percent_density
    assert density(read_image(faults / name, frame=0)).percent_density == pytest.approx(expected, abs=3)


def test_region_breast_clusters_only_breast_tissue():
    pixels, _ = phantom()
    assert_array_equal(segment(pixels, 2, region="breast").labels > 0, find_breast(pixels) == 1)


def test_a_users_breast_and_muscle_are_kept_exactly():
    pixels, truth = phantom()
    breast = (truth > 0) & (ROWS < 700)
    assert_array_equal(density(pixels, mask=breast).labels > 0, breast)
    corrected = np.where((truth == 2) | ((truth == 3) & (ROWS > 200)), 1, truth)
    result = density(pixels, mask=corrected)
    assert_array_equal(result.labels == 3, corrected == 3)
    assert dice(result.labels == 2, truth == 2) > 0.8
    assert not (density(pixels, muscle="none").labels == 3).any()


@pytest.mark.parametrize("saved_as", ["labels", "floats", "colours"])
def test_a_corrected_tissue_mask_is_taken_whole(saved_as):
    pixels, truth = phantom()
    repainted = np.where((truth == 1) & (ROWS > 600), 2, np.where((truth == 2) & (COLUMNS < 200), 1, truth))
    mask = {"labels": repainted, "floats": repainted.astype(float), "colours": PALETTE[repainted]}[saved_as]
    result = density(pixels, mask=mask)
    assert_array_equal(result.labels, repainted)
    assert result.percent_density == pytest.approx(100 * np.sum(repainted == 2) / np.isin(repainted, (1, 2)).sum())


def test_a_tissue_mask_with_a_foreign_colour_is_refused():
    pixels, truth = phantom()
    mask = PALETTE[truth]
    mask[400:410, 100:110] = (255, 0, 0)
    with pytest.raises(FuzzysegError, match="100 pixels of the tissue mask"):
        density(pixels, mask=mask)


@each_film
def test_giving_back_the_outline_barely_moves_the_density(path):
    pixels = read_image(path).pixels
    outline, expected = find_breast(pixels), density(pixels).percent_density
    for mask in (outline, outline > 0, outline == 1):
        assert density(pixels, mask=mask).percent_density == pytest.approx(expected, abs=1.5)


def test_what_a_masked_array_hides_is_not_measured():
    pixels, truth = phantom()
    hidden = (ROWS > 740) & (truth > 0)
    assert not density(np.ma.array(pixels, mask=hidden)).labels[hidden].any()


@each_film
@pytest.mark.parametrize("brightness", [1, 16])
def test_a_label_in_the_far_corner_of_a_large_detector_changes_nothing(path, brightness):
    pixels = read_image(path).pixels.astype(np.float32)
    pixels *= ndimage.binary_dilation(find_breast(pixels), iterations=5)
    plain = density(pixels)
    pixels = pixels if plain.chest_wall == "left" else pixels[:, ::-1]
    detector = np.pad(pixels, ((600, 600), (0, 1200)))
    detector[60:120, -260:-60] = brightness * pixels.max()
    assert density(detector).percent_density == pytest.approx(plain.percent_density, abs=2)
    shown = thumbnail(Image.from_array(detector))
    assert np.percentile(shown[shown > 0], 50) > 60


@each_film
def test_no_patch_passes_for_a_whole_breast(path):
    pixels = read_image(path).pixels
    result = density(pixels)
    pixels, labels = (each if result.chest_wall == "left" else each[:, ::-1] for each in (pixels, result.labels))
    places = np.argwhere(labels > 0)
    row, column = places[places[:, 1].argmax()]
    at_nipple = [pixels[row - reach : row + reach, column - reach : column + reach // 2] for reach in (60, 100, 140)]
    disc = np.hypot(*np.ogrid[-70:70, -70:70]) < 58
    filled_by_a_mass = pixels[row - 70 : row + 70, column - 200 : column - 60] + pixels.max() / 3 * disc
    for patch in (*at_nipple, filled_by_a_mass):
        with pytest.warns(FuzzysegWarning, match="cropped"):
            assert density(patch).percent_density is None


@pytest.mark.parametrize("pixel_size", [0.02, 1])
def test_a_pixel_size_that_no_whole_breast_has_is_flagged(pixel_size):
    with pytest.warns(FuzzysegWarning, match="check the pixel size"):
        assert density(FILMS[1], pixel_size=pixel_size).percent_density == density(FILMS[1]).percent_density


def doubtful_image(reason):
    drawn, film = phantom(0)[0], read_image(FILMS[0]).pixels
    return {
        "implant": lambda: np.where(np.hypot(ROWS - 430, COLUMNS - 60) < 190, 4000, drawn),
        "paddle": lambda: np.where(np.abs(np.hypot(ROWS - 400, COLUMNS - 380) - 170) < 9, 4095, drawn),
        "patch": lambda: film[500:750, 40:280],
        "cut off": lambda: middle_third(film, 0),
        "inverted": lambda: HARMFUL["inverted"](film),
        "odd angle": lambda: HARMFUL["turned by 45 degrees"](film),
        "two breasts": lambda: np.hstack([film[:, ::-1], film]),
    }[reason]()


@pytest.mark.parametrize("reason", ["implant", "paddle", "patch", "cut off", "inverted", "odd angle", "two breasts"])
def test_a_doubtful_image_gets_its_real_reason_and_no_plain_number(reason):
    with pytest.warns(FuzzysegWarning, match=reason):
        result = density(doubtful_image(reason))
    assert len(result.warnings) == 1 and result.percent_density is result.grade is None
    assert 0 <= result.doubtful_percent_density <= 100


def test_a_negative_is_measured_as_its_positive_and_a_mask_settles_a_pair_or_an_implant():
    film = read_image(FILMS[0]).pixels
    result = density(film)
    with pytest.warns(FuzzysegWarning):
        negative = density(doubtful_image("inverted"))
    assert negative.doubtful_percent_density == pytest.approx(result.percent_density, abs=0.5)
    one = np.hstack([np.zeros_like(film, bool), result.labels > 0])
    assert density(doubtful_image("two breasts"), mask=one).percent_density == pytest.approx(
        result.percent_density, abs=3
    )
    breast, implant = phantom()[1] > 0, np.hypot(ROWS - 430, COLUMNS - 60) < 195
    assert density(doubtful_image("implant"), mask=breast & ~implant).percent_density is not None
    with pytest.warns(FuzzysegWarning, match="implant"):
        density(doubtful_image("implant"), mask=breast)


@pytest.mark.filterwarnings("ignore::fuzzyseg.FuzzysegWarning")
@pytest.mark.parametrize(
    "pixels",
    [
        pytest.param(np.zeros((99, 99)), id="blank"),
        pytest.param(np.eye(300), id="line"),
        pytest.param(np.eye(2), id="tiny"),
        pytest.param(np.arange(900)[None], id="row"),
        pytest.param(np.arange(900)[:, None], id="column"),
        pytest.param(np.random.default_rng(0).random((300, 200)), id="noise"),
        pytest.param(read_image(FILMS[0].with_name("shapes.png")).pixels, id="shapes"),
    ],
)
def test_what_is_no_breast_is_refused_or_flagged(pixels):
    for measure in (density, masses):
        try:
            assert measure(pixels).warnings
        except FuzzysegError as error:
            assert "no breast" in str(error)


def test_all_commands_share_a_folder_and_need_only_pixel_tags(fuzzy):
    Path("in").mkdir()
    Path("in/bare").write_bytes(dicom_bytes(phantom(80)[0]))
    imageio.imwrite("in/implant.png", doubtful_image("implant").astype(np.uint16))
    records = {name: fuzzy(name, "in", "-j", 1, "--json").records for name in ("segment", "density", "masses")}
    paths = [path for both in records.values() for record in both for path in record["outputs"].values()]
    assert len(set(paths)) == len(paths) == 18 and all(Path(path).exists() for path in paths)
    bare, implant = records["density"]
    assert 5 < bare["percent_density"] < 30 and bare["breast_area_cm2"] is None and implant["percent_density"] is None
    assert (bare["side"], bare["view"], bare["grade"], implant["grade"]) == (None, None, 1, None)
    assert set(np.unique(read_labels("fuzzyseg_out/bare_tissue.png"))) == {0, 1, 2, 3}
    assert read_labels("fuzzyseg_out/bare_masses.png").max() == len(records["masses"][0]["masses"])
    assert len(list(Path("fuzzyseg_out").glob("*summary.csv"))) == 3


def test_the_preview_tints_dense_tissue_but_not_a_hole_in_it(fuzzy):
    pixels, truth = phantom()
    imageio.imwrite("drawn.png", pixels)
    imageio.imwrite("ring.png", np.where(np.hypot(ROWS - 430, COLUMNS - 200) < 50, 1, truth).astype(np.uint8))
    preview = imageio.imread(
        fuzzy("density", "drawn.png", "--mask", "ring.png", "--json").records[0]["outputs"]["preview"]
    )
    scale = 512 / len(pixels)
    hole, ring = (preview[6 + round(430 * scale), 12 + round((600 + column) * scale)] for column in (200, 280))
    assert np.ptp(hole) < 6 and int(ring[1]) - int(ring[0]) > 30


def test_numbers_of_two_versions_never_share_a_summary(fuzzy, picture, monkeypatch):
    def summary():
        with open("fuzzyseg_out/density_summary.csv", encoding="utf-8-sig") as file:
            return [(row["status"], bool(row["percent_density"])) for row in csv.DictReader(file)]

    paths = [picture(f"{name}.png", size=(200, 150)) for name in "abc"]
    with monkeypatch.context() as earlier:
        for module in ("results.files", "study.job", "study.rows", "study.tables"):
            earlier.setattr(f"fuzzyseg.{module}.__version__", "0.1.0")
        earlier.setattr("fuzzyseg.study.catalogue._CACHE_HEAD", ("0.1.0", *Entry._fields))
        fuzzy("density", *paths, "-j", 1)
    records = fuzzy("density", *paths[:2], "-j", 1, "--resume", "--json").records
    assert not any(record.get("resumed") for record in records)
    assert summary() == [("ok", True), ("ok", True), ("outdated", False)]
    assert json.loads(Path("fuzzyseg_out/c_density_report.json").read_text())["percent_density"] is not None
    fuzzy("density", *paths, "-j", 1, "--resume")
    assert summary() == [("ok", True)] * 3
