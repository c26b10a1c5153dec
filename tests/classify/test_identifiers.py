"""Identifiers are never features, and features are never taken for identifiers."""

import itertools
import uuid
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import datasets

from fuzzyseg import FuzzysegError, FuzzysegWarning, read_table
from fuzzyseg.classify.identifiers import by_numbering
from tests.classify.making import FAULTS, QUICK, ROWS, table_with, write_table

rng = np.random.default_rng(2)
EACH = np.arange(ROWS)
DAYS = [date(2021, 1, 1) + timedelta(int(row) // 20 * 17) for row in EACH]
WORDS = ["".join(letters).title() for letters in itertools.product("bdklmr", "aeiou", ["na", "ti"])]
DATE_FORMS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y-%m-%dT10:30:00Z", "%b-%y"]

# Under a name that says nothing, so that only the cells can tell.
BY_CONTENT = {
    "counter": EACH + 1,
    "counter as floats": EACH + 1.0,
    "falling": 5000 - EACH,
    "with gaps": 1000 + np.cumsum(rng.integers(1, 90, ROWS)),
    "shuffled": rng.permutation(ROWS),
    "a block for each class": np.concatenate([1000 + rng.permutation(60), 2000 + rng.permutation(60)]),
    "two rows each": EACH // 2,
    "four rows each, shuffled": rng.permutation(EACH // 4 + 500),
    "uneven rows each": np.repeat(np.arange(1, 61), rng.integers(1, 4, 60)),
    "record numbers": rng.integers(10**7, 10**8, ROWS),
    "leading zeros": [f"{number:06}" for number in rng.integers(1, 9999, ROWS)],
    "prefixed": [f"P{row // 6:03}" for row in EACH],
    "with a side": [f"{1000 + row // 2}_{'LR'[row % 2]}" for row in EACH],
    "with a letter": [f"{1000 + row // 2}{'LR'[row % 2]}" for row in EACH],
    "year and number": [f"2019-{row * 7:04}" for row in EACH],
    "uuids": [str(uuid.UUID(bytes=rng.bytes(16))) for _ in EACH],
    "digests": [rng.bytes(4).hex() for _ in EACH],
    "uids": [f"1.2.840.113619.2.{row // 30}" for row in EACH],
    "full names": [f"{WORDS[row // 12]} {WORDS[-row // 12]}" for row in EACH],
    "family names": [WORDS[row // 2] for row in EACH],
    "dicom names": [f"{WORDS[row // 30]}^{WORDS[0]}" for row in EACH],
    "titles": [f"Dr. {WORDS[row // 40]}" for row in EACH],
    "mail": [f"{WORDS[row // 40]}@example.org" for row in EACH],
    "files": [f"{row // 40}.dcm" for row in EACH],
    "folders": [f"/data/{WORDS[row // 40]}" for row in EACH],
    "relative folders": [f"scans/{WORDS[row // 40]}/1" for row in EACH],
    "windows folders": [f"D:\\scans\\{WORDS[row // 40]}" for row in EACH],
    "dicom dates": [day.strftime("%Y%m%d") for day in DAYS],
    **{form: [day.strftime(form) for day in DAYS] for form in DATE_FORMS},
}
NAMES = ["ID", "PatientID", "patient_no", "Subject", "MRN", "case", "Accession Number", "id_lesion", "StudyDate", "DOB"]
FEATURES = {
    "age": np.sort(rng.integers(30, 80, ROWS)),
    "glucose": np.sort(rng.normal(120, 30, ROWS).round()),
    "area_px": np.sort(rng.integers(10**6, 10**7, ROWS)),
    "platelets": rng.integers(150, 450, ROWS) * 1000,
    "year": np.sort(rng.integers(2005, 2020, ROWS)),
    "patient_age": rng.integers(30, 80, ROWS),
    "number of lesions": rng.integers(1, 5, ROWS),
    "body mass index": rng.integers(18, 40, ROWS),
    "original_glcm_Id": rng.random(ROWS).round(4),
    "age at index date": rng.integers(30, 80, ROWS),
    "thyroid": rng.integers(0, 3, ROWS),
    "case": rng.integers(0, 2, ROWS),
    "lesion": rng.choice(["mass", "calcification"], ROWS),
    "path": rng.choice(["ductal", "lobular"], ROWS),
    "drug name": rng.choice(["tamoxifen", "letrozole"], ROWS),
    "histology": rng.choice(["Ductal Carcinoma", "Lobular Carcinoma", "Fat Necrosis"], ROWS),
    "month": rng.choice(["May", "June", "March"], ROWS),
    "country": [WORDS[row // 4] for row in EACH],
}


def left_out(path, name):
    with pytest.warns(FuzzysegWarning) as caught:
        table = read_table(path)
    return list(table.features) == ["noise"] and f"column {name!r}" in str(caught[0].message)


@pytest.mark.parametrize("kind", BY_CONTENT)
def test_an_identifier_is_known_by_its_cells(tmp_path, kind):
    assert left_out(table_with(tmp_path, "v1", BY_CONTENT[kind]), "v1")


@pytest.mark.parametrize("name", NAMES)
def test_an_identifier_is_known_by_its_name(tmp_path, name):
    assert left_out(table_with(tmp_path, name, EACH // 30 * 7 + 3), name)


@pytest.mark.parametrize("name", FEATURES)
def test_a_feature_that_resembles_one_is_kept(tmp_path, name):
    assert name in read_table(table_with(tmp_path, name, FEATURES[name])).features


@pytest.mark.parametrize("load", [datasets.load_wine, datasets.load_breast_cancer, datasets.load_digits])
def test_real_tables_keep_every_column(tmp_path, load):
    data = load()
    columns = dict(zip(data.feature_names, data.data.T, strict=True))
    table = read_table(write_table(tmp_path / "table.csv", columns | {"class": data.target}))
    assert list(table.features) == list(columns)


@given(st.integers(0, 9999), st.integers(10, 2000), st.sampled_from([3, 30, 300, 3000, 30000]))
def test_whole_measurements_are_not_taken_for_serial_numbers(seed, count, deviation):
    values = np.random.default_rng(seed).normal(5 * deviation, deviation, count).round()
    assert by_numbering("v1", values) is None


def test_sorted_ids_score_at_chance_unless_they_are_kept(fuzzy):
    command = ["classify", "cv", FAULTS / "table_sorted_ids.csv", *QUICK, "--json"]
    (record,), (kept,) = fuzzy(*command).records, fuzzy(*command, "--keep", "id").records
    assert record["features"] == ["noise"] and "'id'" in record["warnings"][0]
    assert record["accuracy"]["granular"] == pytest.approx(0.5, abs=0.1) and kept["accuracy"]["granular"] > 0.9


def test_dates_that_are_kept_are_categories(tmp_path):
    table = read_table(table_with(tmp_path, "day", BY_CONTENT["%d/%m/%Y"]), keep=["day"])
    assert table.features["day"].tolist() == BY_CONTENT["%d/%m/%Y"]


def test_names_reach_no_model_report_or_log(fuzzy):
    results = [fuzzy("classify", step, FAULTS / "table_people.csv", *QUICK, "--json") for step in ("fit", "cv")]
    assert [result.exit_code for result in results] == [0, 0]
    assert not any("person" in result.output.lower() for result in results)
    assert not any(b"person" in path.read_bytes().lower() for path in Path().rglob("*.*"))


def test_a_last_column_of_names_does_not_become_the_classes(tmp_path):
    path = write_table(tmp_path / "table.csv", {"size": EACH / 7, "patient": [WORDS[row // 12] for row in EACH]})
    with pytest.raises(FuzzysegError, match=r"'patient'.*--target"):
        read_table(path)


def test_a_last_column_called_name_may_hold_a_few_classes(tmp_path):
    path = write_table(tmp_path / "table.csv", {"size": EACH / 7, "Name": ["setosa", "virginica"] * 60})
    assert read_table(path).classes == ["setosa", "virginica"]
