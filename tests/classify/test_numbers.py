"""A column of measurements gives its numbers or an error, and never categories."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from fuzzyseg import FuzzysegError, fit_model, read_table
from tests.classify.making import FAULTS, QUICK, ROWS, table_with, write_table

VALUES = np.random.default_rng(1).uniform(1, 90, ROWS).round(2)
UNITS = [
    " mm",
    "mm",
    " cm²",
    " mm^3",
    " ng/mL",
    " µg/l",
    "%",
    " %",
    " °C",
    " years",
    " kg/m2",
    " x10^9/L",
    " HU",
    " мм",
]
ODD_CELLS = [
    "not done",
    "pending",
    "n.d.",
    "x",
    "#DIV/0!",
    "<2.1",
    "> 100",
    "≤5",
    "~12",
    "3-4",
    "12x8",
    "4.2*",
    "1.2 cm",
]


def test_the_table_with_units_scores_as_the_clean_one(fuzzy):
    clean, units = (
        fuzzy("classify", "cv", FAULTS / name, *QUICK, "--json").records[0] for name in ("table.csv", "table_units.csv")
    )
    assert units["by_fold"] == clean["by_fold"] and units["accuracy"]["granular"] > 0.9


def test_a_placeholder_is_an_error_until_it_is_named():
    with pytest.raises(FuzzysegError, match=r"line 2: .*'marker'.*--missing"):
        read_table(FAULTS / "table_not_done.csv")
    marker = read_table(FAULTS / "table_not_done.csv", missing=["Not Done"]).features["marker"]
    done = ~np.isnan(marker)
    assert done.sum() == 150
    assert_array_equal(marker[done], read_table(FAULTS / "table.csv").features["marker"][done])


@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize("mark", ".,")
def test_a_unit_in_every_cell_is_passed_over(tmp_path, unit, mark):
    cells = [f"{value}".replace(".", mark) + unit for value in VALUES]
    assert_array_equal(read_table(table_with(tmp_path, "marker", cells)).features["marker"], VALUES)


def test_plurals_zeros_and_empty_cells_do_not_count_as_other_units(tmp_path):
    table = read_table(table_with(tmp_path, "wait", ["1 month", "14 Months", "0", "", "-3 months", "NA"]))
    assert_array_equal(table.features["wait"], [1, 14, 0, np.nan, -3, np.nan])


@given(st.sampled_from(ODD_CELLS), st.integers(1, ROWS - 3), st.sampled_from(["{}", "{} mm", "{:.0f}"]))
def test_odd_cells_give_the_column_and_line_whatever_their_share(tmp_path_factory, odd, count, form):
    cells = [form.format(value) for value in VALUES[: ROWS - count]] + [odd] * count
    with pytest.raises(FuzzysegError, match=rf"line {ROWS - count + 2}: .*'marker'"):
        read_table(table_with(tmp_path_factory.mktemp("odd"), "marker", cells))


@pytest.mark.parametrize("form", ["<{}", "approx. {}", "pH {}", "[{}]", "{0} ± {0}", "{0:.0f}/{0:.0f}", "USD {:.0f}"])
def test_numbers_wrapped_in_other_text_are_an_error(tmp_path, form):
    with pytest.raises(FuzzysegError, match=r"line 2: .*'marker'"):
        read_table(table_with(tmp_path, "marker", [form.format(value) for value in VALUES]))


def test_percentages_among_fractions_are_an_error(tmp_path):
    with pytest.raises(FuzzysegError, match=r"line 4: .*not in the unit of line 2"):
        read_table(table_with(tmp_path, "share", ["0.12", "0.4", "35%", "0.2"]))


def test_a_first_row_of_placeholders_is_not_taken_for_units(tmp_path):
    with pytest.raises(FuzzysegError, match="line 2"):
        read_table(write_table(tmp_path / "t.csv", {"a": ["nd", 1.5, 2, 3], "b": ["nd", 4, 5, 6], "c": "xyxy"}))


@pytest.mark.parametrize(
    "levels",
    [
        ["2", "3", "4a", "4b", "4c", "5"],
        ["0", "1+", "2+", "3+"],
        ["<50", "50-59", "60-69", "70+"],
        ["0", "1-3", ">3"],
        ["<=2 cm", ">2 cm"],
        ["1 - fatty", "2 - scattered", "3 - dense"],
        ["1st", "2nd", "3rd", "4th", "5th"],
        ["T1", "T2", "T3", "Tis"],
        ["C50.1", "C50.9", "D05.1"],
        ["3+3", "3+4", "4+3"],
        ["2D", "3D"],
        ["left", "right", "9"],
        ["ER+/PR+/HER2-", "ER-/PR-/HER2-", "ER+/PR-/HER2+"],
    ],
    ids=" ".join,
)
def test_grades_bands_and_codes_stay_categories(tmp_path, levels):
    table = read_table(table_with(tmp_path, "finding", levels * 10))
    assert table.features["finding"].tolist() == [level.lower() for level in levels] * 10


def test_numbers_can_be_declared_categories(tmp_path):
    table = read_table(table_with(tmp_path, "grade", ["1", "2", "3", "unknown"] * 5), categorical=["Grade"])
    assert set(table.features["grade"]) == {"1", "2", "3", "unknown"}


def test_a_model_refuses_another_unit_than_it_learnt(tmp_path):
    def read(model, *cells):
        return model.read(write_table(tmp_path / "new.csv", {"marker": cells})).features["marker"].tolist()

    in_mm, plain = (fit_model(read_table(FAULTS / name), clusters=2) for name in ("table_units.csv", "table.csv"))
    assert read(in_mm, "2 mm", "14.5mm") == read(in_mm, "2", "14.5") == [2, 14.5]
    for model, cell in [(in_mm, "1.4 cm"), (plain, "1.4 cm"), (plain, "14%")]:
        with pytest.raises(FuzzysegError, match="line 2: column 'marker' is not in the model's unit"):
            read(model, cell)


def test_an_error_does_not_repeat_a_name(tmp_path):
    with pytest.raises(FuzzysegError, match="line 122") as error:
        read_table(table_with(tmp_path, "marker", [*VALUES, "ask Subject Q"]))
    assert "Subject" not in str(error.value)
