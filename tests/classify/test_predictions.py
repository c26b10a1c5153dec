"""Predictions can be joined back to their rows."""

import csv
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from fuzzyseg import FuzzysegError, FuzzysegWarning, fit_model, load_model, read_table
from tests.classify.making import DATA, FAULTS, read_rows, write_table


@pytest.fixture(scope="module")
def model():
    return fit_model(read_table(FAULTS / "table.csv"), clusters=2, fuzziness=1.5)


def predicted(model, tmp_path, text):
    (tmp_path / "new.csv").write_text(text)
    return model.predictions(model.read(tmp_path / "new.csv")).columns()


def test_rows_keep_their_numbers_and_their_identifiers(fuzzy, model):
    model.save("model.json")
    (record,) = fuzzy("classify", "predict", "model.json", FAULTS / "table_gap.csv", "-o", "out.csv", "--json").records
    rows = [(row["row"], row["case"], row["prediction"]) for row in read_rows("out.csv")]
    assert rows == [("1", "a", "benign"), ("2", "b", "malignant"), ("4", "d", "malignant")]
    assert record["row_numbers"] == [1, 2, 4]


def test_row_numbers_are_those_of_pandas(model, tmp_path):
    text = 'Export\ncase,marker\n"two\nlines",2\n\n,\nc,15\ncase,marker\nd,3\n'
    columns = predicted(model, tmp_path, text)
    frame = pd.read_csv(tmp_path / "new.csv", skiprows=1, skip_blank_lines=False)
    assert [frame["case"][row - 1] for row in columns["row"]] == columns["case"] == ["two\nlines", "c", "d"]


def test_a_workbooks_empty_rows_count(model, tmp_path):
    book = openpyxl.Workbook()
    for row in ([], ["case", "marker"], ["a", 2], [], [], ["d", 15]):
        book.active.append(row)
    book.save(tmp_path / "new.xlsx")
    assert model.read(tmp_path / "new.xlsx").row_numbers.tolist() == [1, 4]


def test_other_columns_come_back_as_written_and_as_text(fuzzy, model):
    model.save("model.json")
    Path("new.csv").write_text(",id,row,marker\nfirst,007,40,2\nsecond,=1+1,41,15\n")
    first, second = csv.DictReader(fuzzy("classify", "predict", "model.json", "new.csv").stdout.splitlines())
    assert (first["row"], first["row_name"], first["id"], first["input_row"]) == ("1", "first", "007", "40")
    assert second["id"] == "'=1+1"


def test_a_row_with_no_value_gets_no_class(model, tmp_path):
    columns = predicted(model, tmp_path, "case,marker\na,2\nb,NA\nc,15\n")
    assert columns["prediction"] == ["benign", None, "malignant"] and columns["membership_benign"][1] is None


@pytest.mark.parametrize("cell", ["", "NA", "-"])
def test_a_wholly_empty_column_is_an_error(model, tmp_path, cell):
    with pytest.raises(FuzzysegError, match="column 'marker' is empty in every row"):
        predicted(model, tmp_path, f"case,site,marker\na,x,{cell}\nb,y,{cell}\n")


@pytest.mark.parametrize(
    ("last", "is_kept"),
    [
        ("average,14", True),
        ("Total,14", True),
        ("Average,7.3", False),
        ("TOTAL:,22", False),
        ("Sum,22\nMean,7.33", False),
    ],
)
def test_a_last_row_is_a_total_only_if_it_adds_up(model, tmp_path, last, is_kept):
    columns = predicted(model, tmp_path, f"build,marker\nslim,2\nheavy,15\nslim,5\n{last}\n")
    assert columns["row"] == [1, 2, 3, 4][: 3 + is_kept]


@pytest.mark.parametrize("classes", ["xyxy", "0101"])
def test_a_last_row_with_a_class_is_data(tmp_path, classes):
    columns = {"build": ["slim", "heavy", "slim", "average"], "marker": [1, 3, 2, 2], "class": classes}
    assert len(read_table(write_table(tmp_path / "table.csv", columns)).labels) == 4


def test_a_total_under_numbered_classes_is_left_out(tmp_path):
    columns = {"build": ["slim", "heavy", "slim", "Total"], "marker": [1, 3, 2, 6], "class": [1, 0, 1, 2]}
    with pytest.warns(FuzzysegWarning, match="line 5"):
        assert read_table(write_table(tmp_path / "table.csv", columns)).classes == ["0", "1"]


def test_a_stored_model_of_the_second_format_knows_its_categories_and_unit(tmp_path):
    stored = load_model(DATA / "model_schema_2.json")
    # The last row is the mean of the others, yet it begins with one of the model's categories.
    columns = predicted(stored, tmp_path, "build,size\nslim.,2 mm\nheavy,22 mm\naverage,12 mm\n")
    assert columns["prediction"] == ["benign", "malignant", "malignant"]
    assert not stored.unseen(stored.read(tmp_path / "new.csv"))
    with pytest.raises(FuzzysegError, match="'mm'"):
        predicted(stored, tmp_path, "build,size\nslim,2 cm\n")
