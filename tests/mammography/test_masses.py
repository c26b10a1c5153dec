"""Outlining and searching, from Python and on the command line."""

from pathlib import Path

import highdicom
import imageio.v3 as imageio
import numpy as np
import pydicom
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import ndimage

from fuzzyseg import FuzzysegError, FuzzysegWarning, Image, Lesion, find_breast, masses, read_image, read_labels
from fuzzyseg.mammography.lesions.scale import pixel_sides
from fuzzyseg.mammography.weights_file import SHIPPED
from fuzzyseg.results.preview import preview_jpeg
from fuzzyseg.settings.clustering import DISTANCES, INITIALISERS
from tests.files import validation_errors
from tests.films import COLUMNS, FILMS, ROWS, phantom
from tests.planting import plant_mass
from tests.reference import dice

POINT, BOX = (823, 51), (795, 22, 852, 80)  # the first sample's mass
DISCS = [np.hypot(ROWS - row, COLUMNS - column) < radius for row, column, radius in ((500, 220, 30), (300, 280, 20))]
TWO_DISCS = np.rint(phantom(0)[0] + ndimage.gaussian_filter((DISCS[0] | DISCS[1]) * 600.0, 2)).astype(np.uint16)


def box_of(mask):
    places = np.argwhere(mask)
    return (*places.min(axis=0).tolist(), *places.max(axis=0).tolist())


@pytest.fixture(scope="module")
def planted():
    pixels, rng = read_image(FILMS[1]).pixels, np.random.default_rng(0)
    room = find_breast(pixels) == 1
    return [plant_mass(pixels, room, radius, 7000, rng) for radius in (20, 35, 50, 70, 110)]


@pytest.mark.parametrize("distance", DISTANCES)
def test_planted_masses_are_outlined_from_a_point_and_from_a_box(planted, distance):
    for pixels, truth, point in planted:
        assert dice(masses(pixels, at=point, distance=distance).labels == 1, truth) > 0.8
        assert dice(masses(pixels, box=box_of(truth), distance=distance).labels == 1, truth) > 0.9


def test_the_distance_changes_an_outline_a_little_and_every_start_leads_to_the_same():
    usual, other = (masses(FILMS[0], box=BOX, distance=name).labels > 0 for name in DISTANCES[:2])
    assert 0.9 < dice(usual, other) < 1
    assert all(dice(masses(FILMS[0], box=BOX, init=init).labels > 0, usual) > 0.999 for init in INITIALISERS)


@pytest.mark.parametrize("spare", [2, 20, 60])
def test_a_cropped_patch_needs_no_pixel_size(planted, spare):
    pixels, truth, point = planted[2]
    top, left, bottom, right = box_of(truth)
    patch = np.s_[top - spare : bottom + spare + 1, left - spare : right + spare + 1]
    assert dice(masses(pixels[patch], box=box_of(truth[patch])).labels == 1, truth[patch]) > 0.9
    at = point[0] - top + spare, point[1] - left + spare
    assert dice(masses(pixels[patch], at=at).labels == 1, truth[patch]) > 0.8


def test_a_patch_with_some_skin_in_it_is_not_taken_for_a_whole_breast():
    pixels = read_image(FILMS[1]).pixels
    row = len(pixels) // 2
    skin = np.flatnonzero(find_breast(pixels)[row])[0]
    patch = pixels[row - 180 : row + 180, skin - 50 : skin + 310]
    # The film's pixels are 0.2 mm. As a whole breast, this patch would have pixels of 0.7 mm.
    assert pixel_sides(Image.from_array(patch)) == pytest.approx([0.2, 0.2], abs=0.1)
    assert pixel_sides(Image.from_array(pixels)) == pytest.approx([0.2, 0.2], abs=0.05)


@pytest.mark.filterwarnings("ignore:.*cut off")
def test_the_search_takes_a_crop_with_no_pixel_size_at_about_its_real_scale():
    crop = read_image(FILMS[2]).pixels[480:760, 150:450]
    guessed, known = (masses(crop, pixel_size=size).masses[0] for size in (None, 0.2))
    assert (guessed.row, guessed.col) == pytest.approx((known.row, known.col), abs=15)
    assert guessed.area_pixels == pytest.approx(known.area_pixels, rel=0.4)


def test_a_mask_does_not_make_a_small_patch_a_whole_breast_of_an_impossible_size():
    patch = np.s_[400:600, 120:320]
    result = masses(TWO_DISCS[patch], mask=np.ones((200, 200)), pixel_size=0.2)
    assert not result.warnings and dice(result.labels == 1, DISCS[0][patch]) > 0.8


def test_a_mass_that_fills_the_usual_field_is_outlined_whole_from_a_point(planted):
    pixels, truth, point = planted[-1]
    # At this size the mass is 77 mm across.
    assert dice(masses(pixels, at=point, pixel_size=0.35).labels == 1, truth) > 0.8


def test_a_mass_that_the_chest_wall_cuts_is_found():
    pixels = read_image(FILMS[1]).pixels
    rows, columns = np.ogrid[: len(pixels), : pixels.shape[1]]
    mass = np.hypot(rows - 760, columns - pixels.shape[1] + 25) < 40
    found = masses(pixels + ndimage.gaussian_filter(mass * 9000.0, 3), pixel_size=0.2).masses[0]
    assert mass[found.row, found.col]


def test_an_outline_depends_little_on_the_pixels_size_and_is_drawn_on_them():
    pixels = read_image(FILMS[0]).pixels
    coarse = masses(pixels, at=POINT, pixel_size=0.2).labels.repeat(3, axis=0).repeat(3, axis=1)
    enlarged = ndimage.zoom(pixels // 16, 3, order=1, grid_mode=True, mode="nearest")
    fine = masses(enlarged, at=3 * np.array(POINT) + 1, pixel_size=0.2 / 3).labels
    assert dice(fine > 0, coarse > 0) > 0.96
    assert not np.array_equal(fine[::3, ::3], fine[1::3, 1::3])


def test_an_outline_is_steady_when_the_point_moves_a_millimetre():
    first, *moved = (
        masses(FILMS[0], at=np.add(POINT, step), pixel_size=0.2).labels > 0
        for step in ((0, 0), (5, 0), (-5, 0), (0, 5), (0, -5))
    )
    assert min(dice(first, other) for other in moved) > 0.9


def test_a_disc_is_found_and_measured():
    result = masses(TWO_DISCS, top=3, pixel_size=0.3)
    large, small = sorted(result.masses[:2], key=lambda mass: -mass.area_pixels)
    assert DISCS[0][large.row, large.col] and DISCS[1][small.row, small.col]
    assert (large.diameter_mm, large.contrast, large.roundness) == pytest.approx((18, 600, 1), rel=0.08)
    assert [mass.area_pixels for mass in result.masses] == np.bincount(result.labels.ravel())[1:].tolist()
    assert 1 >= result.masses[0].score >= result.masses[1].score > 0.5 > result.masses[2].score >= 0


def test_a_threshold_leaves_a_breast_without_a_mass_unmarked(fuzzy):
    imageio.imwrite("normal.png", phantom(0)[0])
    imageio.imwrite("two.png", TWO_DISCS)
    normal, two = fuzzy("masses", "normal.png", "two.png", "--min-score", 0.5, "-j", 1, "--json").records
    assert (len(normal["masses"]), len(two["masses"])) == (0, 2)
    assert not read_labels(normal["outputs"]["mask"]).any()
    assert "no candidate" in fuzzy("masses", "normal.png", "--min-score", 0.5).stdout


def test_a_mass_over_the_muscle_is_found():
    pixels = read_image(FILMS[1]).pixels
    muscle = find_breast(pixels) == 3
    with_mass, truth, _ = plant_mass(pixels, muscle, 32, 7000, np.random.default_rng(1))
    assert muscle[truth].mean() > 0.9
    assert any(truth[mass.row, mass.col] for mass in masses(with_mass).masses)


def test_a_mirrored_or_turned_image_has_the_same_best_candidate():
    pixels = read_image(FILMS[0]).pixels
    upright = masses(pixels, top=1)
    for change in (np.fliplr, np.transpose):
        changed = masses(change(pixels), top=1)
        assert changed.masses[0].score == pytest.approx(upright.masses[0].score, abs=0.08)
        assert dice(change(changed.labels) > 0, upright.labels > 0) > 0.75


def test_marks_are_numbered_in_the_order_typed(fuzzy):
    imageio.imwrite("a.png", TWO_DISCS)
    point, box = ("--at", "500,220"), ("--box", "281,261,319,299")
    for options, order in (((*point, *box), (0, 1)), ((*box, *point), (1, 0)), ((*point, "--at", "300,280"), (0, 1))):
        (record,) = fuzzy("masses", "a.png", *options, "--json").records
        labels = read_labels(record["outputs"]["mask"])
        assert [dice(labels == rank, DISCS[disc]) > 0.9 for rank, disc in enumerate(order, 1)] == [True, True]
    assert fuzzy("masses", "a.png", *point, "--json").records[0]["settings"]["at"] == [500, 220]


def test_python_takes_one_mark_or_many_and_any_source():
    expected = masses(FILMS[0], box=BOX).labels
    for source, box in ((pydicom.dcmread(FILMS[0]), [BOX]), (read_image(FILMS[0]).pixels, np.array([BOX], float))):
        assert_array_equal(masses(source, box=box).labels, expected)
    found = masses(TWO_DISCS, box=[box_of(disc) for disc in DISCS]).masses
    assert [(mass.rank, mass.name, mass.source, mass.score) for mass in found] == [
        (1, "1", "box", None),
        (2, "2", "box", None),
    ]
    assert [mass.box for mass in found] == [box_of(disc) for disc in DISCS]


def test_a_readers_outline_is_measured_as_it_is_and_scored():
    wider = ndimage.binary_dilation(DISCS[0], iterations=5)
    result = masses(TWO_DISCS, lesions=[Lesion("a", outline=wider, truth=DISCS[0])])
    assert_array_equal(result.labels, wider)
    assert result.masses[0].dice == pytest.approx(dice(wider, DISCS[0]))


def test_overlapping_masses_are_measured_whole_and_both_shown():
    wider = ndimage.binary_dilation(DISCS[0], iterations=5)
    with pytest.warns(FuzzysegWarning, match="masses 1 and 2 overlap"):
        result = masses(TWO_DISCS, lesions=[Lesion(outline=DISCS[0]), Lesion(outline=wider)])
    assert [mass.area_pixels for mass in result.masses] == [DISCS[0].sum(), wider.sum()]
    assert_array_equal(result.labels, 2 * wider - DISCS[0])


def test_a_mask_confines_the_search_and_the_outlines():
    below = (ROWS > 490) & (phantom(0)[1] > 0)
    for options in ({}, {"at": (500, 220)}, {"box": box_of(DISCS[0])}):
        labels = masses(TWO_DISCS, mask=below, **options).labels
        assert labels[505, 220] == 1 and not labels[~below].any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"at": (5, 700)}, "outside the 800 x 600"),
        ({"box": (700, 10, 1200, 50)}, "outside the 800 x 600"),
        ({"box": (50, 50, 20, 80)}, "TOP up to BOTTOM"),
        ({"box": (1, 2, 3)}, "TOP,LEFT,BOTTOM,RIGHT"),
        ({"box": (-40, 2, 30, 40)}, "outside the 800 x 600"),
        ({"at": (-4, 2)}, "from 0"),
        ({"at": []}, "at least one"),
        ({"at": 5}, "ROW,COL"),
        ({"at": [(1, 2), (3,)]}, "ROW,COL"),
        ({"min_score": 2}, "min_score"),
        ({"lesions": [(1, 2)]}, "list of fuzzyseg.Lesion"),
        ({"lesions": [Lesion(outline=np.ones((9, 9)))]}, "outline is 9 x 9"),
        ({"lesions": [Lesion(at=(500, 220), truth=ROWS < 0)]}, "truth is empty"),
        ({"box": (10, 10, 40, 40), "mask": ROWS > 400}, "outside the mask"),
        ({"at": [(1, column) for column in range(256)]}, "at most 255"),
    ],
)
def test_a_bad_mark_is_refused(options, message):
    with pytest.raises(FuzzysegError, match=message):
        masses(TWO_DISCS, **options)


def test_a_doubtful_mark_is_flagged():
    with pytest.warns(FuzzysegWarning, match="nothing at this point"):
        masses(np.zeros((99, 99)), at=(50, 50))
    with pytest.warns(FuzzysegWarning, match="runs over"):
        assert masses(TWO_DISCS[:525], box=(470, 190, 530, 250)).masses[0].box == (470, 190, 524, 250)
    with pytest.warns(FuzzysegWarning, match="runs over"):
        assert masses(TWO_DISCS[473:], box=(-3, 190, 57, 250)).masses[0].box == (0, 190, 57, 250)
    for pixels, lesion in ((4095 - TWO_DISCS, Lesion(box=box_of(DISCS[0]))), (TWO_DISCS, Lesion(outline=~DISCS[0]))):
        with pytest.warns(FuzzysegWarning, match="no brighter than its surroundings"):
            masses(pixels, lesions=[lesion])
    with pytest.warns(FuzzysegWarning, match="check the pixel size"):
        assert dice(masses(TWO_DISCS, at=(500, 220), pixel_size=70).labels == 1, DISCS[0]) > 0.9


@pytest.mark.filterwarnings("ignore::fuzzyseg.FuzzysegWarning", "error::RuntimeWarning")
@settings(max_examples=60)
@given(st.integers(1, 130), st.integers(1, 130), st.sampled_from([None, 0.01, 0.2, 5]), st.booleans(), st.data())
def test_any_mark_in_any_image_gives_one_piece(rows, columns, pixel_size, is_flat, data):
    pixels = np.random.default_rng(rows).integers(0, 1 if is_flat else 4096, (rows, columns))
    (top, bottom), (left, right) = (sorted(data.draw(st.tuples(*[st.integers(0, n - 1)] * 2))) for n in pixels.shape)
    for mark in ({"at": (top, right)}, {"box": (top, left, bottom, right)}):
        result = masses(pixels, pixel_size=pixel_size, **mark)
        assert ndimage.label(result.labels)[1] == 1 and result.labels.sum() == result.masses[0].area_pixels
        assert all(value is None or np.isfinite(value) for value in result.features[0].values())


def test_a_seg_codes_masses_and_says_how_each_was_drawn(fuzzy):
    imageio.imwrite("drawn.png", np.pad(np.ones((30, 30), np.uint8), ((300, 840), (300, 314))))
    Path("list.csv").write_text(f"image,lesion,row,col,outline\n{FILMS[0]},\u00e9\\,823,51,\n{FILMS[0]},b,,,drawn.png")
    runs = {("AUTOMATIC",) * 3: [FILMS[0]], ("SEMIAUTOMATIC", "MANUAL"): ["--manifest", "list.csv", "-o", "listed"]}
    for origins, arguments in runs.items():
        path = fuzzy("masses", *arguments, "--save", "seg", "--json").records[0]["outputs"]["seg"]
        segments = highdicom.seg.segread(path).SegmentSequence
        assert tuple(segment.SegmentAlgorithmType for segment in segments) == origins
        assert {segment.segmented_property_type for segment in segments} == {pydicom.sr.codes.SCT.Mass}
        assert not validation_errors(path)


def test_a_preview_has_each_number_beside_its_mass():
    result = masses(TWO_DISCS, box=[box_of(disc) for disc in DISCS])
    arguments = result.image, result.labels, result.legend(), True, None
    plain, numbered = (imageio.imread(preview_jpeg(*arguments, own)).astype(int) for own in ({}, result.captions()))
    places = np.argwhere(np.abs(numbered - plain).max(axis=2) > 60)
    # The labels are drawn on the second of two pictures of 512 x 384.
    in_image = (places - (6, 396)) * 800 / 512
    near = np.array([np.hypot(*(in_image - corner).T) < 40 for corner in ((470, 250), (280, 300))])
    assert near.any(axis=0).all() and near.any(axis=1).all()


def test_the_samples_keep_their_numbers():
    """These move when the weights or their inputs do. The mass is the one that the collection marks on this film."""
    boxed = masses(FILMS[2], box=(577, 234, 641, 309), pixel_size=0.2)
    pointed, found = masses(FILMS[2], at=(609, 271), pixel_size=0.2), masses(FILMS[2], pixel_size=0.2).masses[0]
    assert (boxed.masses[0].area_pixels, pointed.masses[0].area_pixels) == pytest.approx((2808, 1980), rel=0.01)
    assert (found.row, found.col) == pytest.approx((603, 288), abs=6) and found.score == pytest.approx(0.48, abs=0.1)
    names = ("margin_sharpness", "spiculation", "learned_spiculated", "learned_circumscribed", "glcm_contrast")
    assert [boxed.features[0][name] for name in names] == pytest.approx([5.61, 0.478, 0.103, -2.2, 1.89], abs=0.02)


def test_the_weights_are_small():
    assert sum(path.stat().st_size for path in SHIPPED.glob("mass_*.npz")) < 1_130_000
