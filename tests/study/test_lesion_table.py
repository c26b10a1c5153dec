"""From a manifest of lesions to their table, and from that to a classifier."""

from pathlib import Path

import imageio.v3 as imageio
import numpy as np
import pandas as pd
import pytest
from scipy import ndimage

from fuzzyseg import read_labels, read_study
from fuzzyseg.settings.lesions import FEATURES, MEASURES
from tests.films import COLUMNS, ROWS, phantom
from tests.reference import dice

DISCS = {"big": np.hypot(ROWS - 500, COLUMNS - 220) < 30, "small": np.hypot(ROWS - 300, COLUMNS - 280) < 20}
BOXES = """image,subject,pixel_size,lesion,top,left,bottom,right,truth,pathology,age
a.png,p1,0.3,big,471,191,529,249,big.png,malignant,61
a.png,p1,0.3,small,281,261,319,299,,,61
"""


@pytest.fixture
def run(fuzzy):
    """Runs a manifest over an image with two discs, and gives the table by lesion."""
    pixels = phantom(0)[0] + ndimage.gaussian_filter((DISCS["big"] | DISCS["small"]) * 600.0, 2)
    imageio.imwrite("a.png", pixels.astype(np.uint16))
    for name, mask in (DISCS | {"unseen": np.hypot(ROWS - 790, COLUMNS - 590) < 8}).items():
        imageio.imwrite(f"{name}.png", mask.astype(np.uint8))

    def table(manifest, *options):
        Path("list.csv").write_text(manifest)
        result = fuzzy("masses", "--manifest", "list.csv", "-o", "out", "-j", 1, *options)
        assert result.exit_code == 0, result.output
        found = pd.read_csv("out/masses_lesions.csv", dtype={"lesion": str}, index_col="lesion")
        return found.astype(object).fillna("")

    return table


def test_each_lesion_has_a_row_with_its_own_cells_and_dice(run):
    table = run(BOXES)
    assert table[["subject", "rank", "source", "top", "pathology", "age"]].values.tolist() == [
        ["p1", 1, "box", 471, "malignant", 61],
        ["p1", 2, "box", 281, "", 61],
    ]
    assert table.dice.tolist() == [pytest.approx(dice(read_labels("out/a_masses.png") == 1, DISCS["big"])), ""]
    assert table.diameter_mm.tolist() == pytest.approx([18, 12], rel=0.06)
    assert (table[[*MEASURES, *FEATURES]] != "").all(axis=None)
    assert [row["lesion"] for row in read_study("out").lesions] == ["big", "small"]


def test_the_summary_has_only_the_short_list_of_measures(run):
    run(BOXES)
    columns = [name.removesuffix("_1") for name in pd.read_csv("out/masses_summary.csv") if name.endswith("_1")]
    sizes = ["area_pixels", "area_mm2", "diameter_pixels", "diameter_mm"]
    assert columns == ["row", "col", "score", *sizes, "contrast", "roundness"]


def test_truths_alone_score_the_search_and_a_false_mark_takes_no_pathology(run):
    table = run("image,lesion,truth,pathology\na.png,x,small.png,benign\na.png,y,unseen.png,benign\n", "--top", 2)
    assert table.loc["x", "source"] == "search" and table.loc["x", "dice"] > 0.9
    assert table.loc["y", ["source", "dice", "pathology"]].tolist() == ["missed", 0, "benign"]
    assert table.drop(["x", "y"])[["dice", "pathology"]].values.tolist() == [["", ""]]


def test_a_corrected_lesion_keeps_its_cells_and_an_unlisted_one_goes(run):
    run(BOXES)
    Path("out/corrections.csv").write_text("image,lesion,row,col\n../a.png,big,500,220\n../a.png,new,300,280\n")
    table = run(BOXES, "--resume")
    assert table[["source", "pathology", "corrected"]].to_dict("split")["data"] == [
        ["point", "malignant", True],
        ["point", "", True],
    ]
    assert table.index.tolist() == ["big", "new"] and table.loc["big", "dice"] > 0.9
    Path("out/corrections.csv").write_text("image,lesion\n../a.png,small\n")
    assert run(BOXES, "--resume")[["source", "top"]].values.tolist() == [["box", 281]]


def test_an_image_whose_lesions_are_all_struck_out_is_not_searched(run):
    run(BOXES)
    Path("out/corrections.csv").write_text("image,lesion,exclude\n../a.png,big,yes\n../a.png,small,yes\n")
    assert run(BOXES, "--resume").empty and not read_labels("out/a_masses.png").any()


def test_striking_out_one_lesion_leaves_the_others_and_the_images_other_results(run, fuzzy):
    run(BOXES)
    Path("out/corrections.csv").write_text("image,lesion,exclude\n../a.png,big,yes\n")
    table = run(BOXES, "--resume")
    assert table.index.tolist() == ["small"] and table.corrected.tolist() == [True]
    (record,) = fuzzy("segment", "a.png", "-o", "out", "--json").records
    assert (record["status"], record["corrected"]) == ("ok", False)

    Path("out/corrections.csv").write_text("image,lesion,exclude\n../a.png,bgi,yes\n")
    assert "line 2, column 'lesion': the image has no lesion of" in fuzzy("masses", "a.png", "-o", "out").stderr


def test_a_point_given_by_hand_takes_the_place_of_the_listed_boxes(run, fuzzy):
    run(BOXES)
    assert fuzzy("masses", "a.png", "--at", "500,220", "-o", "out").exit_code == 0
    alone = pd.read_csv("out/masses_lesions.csv")
    assert alone.source.tolist() == ["point"]
    assert run(BOXES, "--resume")[["source", "pathology"]].values.tolist() == [["point", "malignant"]]


def test_a_lesion_without_a_mark_is_not_replaced_by_candidates(run):
    table = run(BOXES + "big.png,p2,0.3,lost,,,,,,benign,50\n")
    assert list(table.index) == ["big", "small"]
    assert "'lost' has no point, box or outline" in Path("out/masses_summary.csv").read_text()


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ("image,XMin,YMin,XMax,YMax\na.png,191,471,249,529", "'XMin' seems to place a mass"),
        ("image,center x,center y\na.png,220,500", "'center x' seems to place a mass"),
        ("image,top,left,bottom,right\na.png,0.59,0.32,0.66,0.42", "give pixels, not shares"),
    ],
)
def test_marks_in_another_programs_form_are_refused(run, fuzzy, manifest, message):
    Path("list.csv").write_text(manifest)
    assert message in fuzzy("masses", "--manifest", "list.csv", "-o", "out").errors[0]


def test_a_box_that_starts_before_the_image_is_cut_there(run):
    assert run("image,lesion,top,left,bottom,right,x\na.png,wide,471,-3,529,249,1").loc["wide", "left"] == 0


def test_the_table_goes_into_the_classifier_with_only_its_measurements(fuzzy):
    rng, lines = np.random.default_rng(0), ["image,subject,side,pixel_size,top,left,bottom,right,pathology,birads"]
    rows, columns = np.mgrid[-50:50, -50:50]
    for number in range(24):
        is_star, radius = number % 2, int(rng.integers(18, 28))
        shape = np.hypot(rows, columns) < radius * (0.8 + 0.2 * np.cos(7 * is_star * np.arctan2(rows, columns)))
        pixels = 60 + 100 * ndimage.gaussian_filter(shape * 1.0, 1) + rng.normal(0, 5, shape.shape)
        imageio.imwrite(f"{number}.png", pixels.astype(np.uint8))
        box = ",".join(map(str, (50 - radius, 50 - radius, 50 + radius, 50 + radius)))
        lines.append(f"{number}.png,w{number // 2},{'LR'[is_star]},0.2,{box},{'bm'[is_star]},{2 + 3 * is_star}")
    Path("list.csv").write_text("\n".join(lines))
    assert fuzzy("masses", "--manifest", "list.csv", "-o", "out", "-j", 1).exit_code == 0

    command = ["classify", "cv", "out/masses_lesions.csv", "--target", "pathology", "--group", "subject", "-c", 2]
    (record,) = fuzzy(*command, "--json").records
    assert set(record["features"]) == {*MEASURES, *FEATURES} - {"area_pixels", "diameter_pixels"}
    assert record["auc"]["granular"] > 0.95 and len(record["warnings"]) == 1
    assert "birads" in fuzzy(*command, "--keep", "birads").stdout
    assert "name the class column with --target" in fuzzy(*command[:3]).errors[0]
    assert fuzzy("classify", "fit", *command[2:], "-o", "model.json").exit_code == 0
    assert len(fuzzy("classify", "predict", "model.json", command[2], "--json").records[0]["predictions"]) == 24

    mixed = pd.read_csv(command[2])
    mixed.loc[4:, ["area_mm2", "diameter_mm"]] = None
    mixed.loc[:2, "source"] = "search"
    mixed.to_csv("mixed.csv", index=False)
    (record,) = fuzzy(*command[:2], "mixed.csv", *command[3:], "--json").records
    assert "area_pixels" in record["features"]
    assert "20 of 24 lesions have no size in mm" in record["warnings"][1]
    assert "3 rows are candidates" in record["warnings"][2]
