"""Groups, and the scores of a cross-validation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn import metrics

from fuzzyseg import FuzzysegError, FuzzysegWarning, Table, cross_validate, fit_model, read_table
from fuzzyseg.classify import validation
from fuzzyseg.classify.folds import fold_numbers
from fuzzyseg.classify.scores import area_under_roc
from tests.classify.making import QUICK, read_rows, table_with, write_table

FAST = {"clusters": 4, "fuzziness": 1.5, "max_iter": 30}


def lesions(path, subject="subject"):
    """Eight nearly equal rows for each of 20 subjects, whose classes have nothing to do with the features."""
    rng, whose = np.random.default_rng(0), np.repeat(np.arange(20), 8)
    features = rng.normal(size=(20, 6))[whose] + rng.normal(0, 0.01, (160, 6))
    columns = {
        "image": [f"scans/{row // 2}.dcm" for row in range(160)],
        subject: [f"S{number}" for number in whose],
        "side": ["L", "R"] * 80,
        "lesion": [1, 2, 3, 4] * 40,
        "pathology": np.where(whose % 2, "malignant", "benign"),
        **{f"feature_{index}": column for index, column in enumerate(features.T)},
    }
    return write_table(path, columns), whose


@given(st.integers(0, 999), st.integers(2, 6), st.integers(6, 60))
def test_a_group_never_spans_two_folds_and_no_fold_is_empty(seed, folds, group_count):
    rng = np.random.default_rng(seed)
    groups = rng.permutation(np.repeat(np.arange(group_count) * 3, rng.integers(1, 9, group_count)))
    numbers = fold_numbers(rng.integers(0, 3, len(groups)), folds, seed, groups)
    assert len(set(zip(groups, numbers, strict=True))) == group_count and set(numbers) == set(range(folds))


@given(st.integers(0, 999))
def test_grouped_folds_share_out_a_rare_class(seed):
    groups = np.repeat(np.arange(100), np.random.default_rng(seed).integers(1, 5, 100))
    labels = (groups < 5).astype(int)
    numbers = fold_numbers(labels, 5, seed, groups)
    assert set(numbers[labels == 1]) == set(range(5)) and np.ptp(np.bincount(numbers)) <= 8


@pytest.mark.parametrize("options", [("--group", "Subject"), ()], ids=["asked", "by default"])
def test_a_subjects_rows_stay_together_and_stop_the_leak(fuzzy, tmp_path, options):
    path, whose = lesions(tmp_path / "lesions.csv")
    command = ["classify", "cv", path, "--target", "pathology", "-c", 20, "-m", 1.3, "--max-iter", 5, "--json"]
    (record,) = fuzzy(*command, *options).records
    folds = [row["fold"] for row in read_rows(record["outputs"]["predictions"])]
    assert len(set(zip(whose, folds, strict=True))) == record["groups"] == 20 and record["group"] == "subject"
    assert record["features"] == ["side", *(f"feature_{index}" for index in range(6))]
    (leaky,) = fuzzy(*command, "--ignore", "subject,image").records
    assert record["accuracy"]["granular"] < 0.6 < 0.75 < leaky["accuracy"]["granular"]
    assert "--group" in leaky["warnings"][-1]


@pytest.mark.filterwarnings("ignore::fuzzyseg.FuzzysegWarning")
def test_the_folds_that_choose_settings_keep_groups_too(tmp_path, monkeypatch):
    path, _ = lesions(tmp_path / "lesions.csv", subject="ward")
    sizes, fit_plain = set(), validation.fit_plain

    def spy(rows, *rest):
        sizes.update(np.unique((np.abs(rows[:, None] - rows).sum(axis=2) < 1.5).sum(axis=1)).tolist())
        return fit_plain(rows, *rest)

    monkeypatch.setattr(validation, "fit_plain", spy)
    table = read_table(path, target="pathology", ignore=["side"], keep=["ward"])
    model = fit_model(table, group="ward", max_iter=2)
    cross_validate(table, group="ward", folds=2, max_iter=2)
    assert min(sizes) == 8 and "ward" not in model.to_json()


def test_groups_are_matched_as_people_and_spreadsheets_write_them(tmp_path):
    table = read_table(table_with(tmp_path, "ward", ["007", "7", "7.0", "a b", "A  B ", "70"]), group="ward")
    assert table.groups.numbers.tolist() == [0, 0, 0, 1, 1, 2] and list(table.features) == ["noise"]


def test_another_name_for_the_groups_is_no_feature(tmp_path):
    columns = {"alias": "aabbcc", "size": [1.5, 2, 3, 4, 5, 6], "class": "xyxyxy", "ward": "ppqqrr"}
    with pytest.warns(FuzzysegWarning, match="'alias' is another name"):
        table = read_table(write_table(tmp_path / "table.csv", columns), group="ward")
    assert (list(table.features), table.target) == (["size"], "class")


@pytest.mark.parametrize(
    ("cells", "options", "cause"),
    [
        (["a", "a", "", "b"], {}, "line 4: the group column 'ward' is empty"),
        (list("aaabbbcccddd"), {}, "class 'benign' has 2 groups of 'ward', fewer than the 5 folds"),
        (list("abcd"), {"target": "ward"}, "both the class and the group"),
    ],
)
def test_groups_that_cannot_be_used_get_their_cause(tmp_path, cells, options, cause):
    with pytest.raises(FuzzysegError, match=cause):
        cross_validate(read_table(table_with(tmp_path, "ward", cells), group="ward", **options))


def test_arrays_take_groups_and_refuse_an_empty_class():
    rng, groups = np.random.default_rng(0), np.repeat(list("abcdefghijkl"), 5)
    X, y = rng.normal(size=(60, 2)), np.tile([0, 1], 30)
    result = cross_validate(Table.from_arrays(X + y[:, None], y, groups), **FAST)
    assert len(set(zip(groups, result.folds, strict=True))) == 12
    with pytest.raises(FuzzysegError, match="empty"):
        Table.from_arrays(X, np.where(y, np.nan, 0))


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5)), max_size=50))
def test_the_area_under_the_roc_curve_is_scikit_learns(pairs):
    truth, scores = map(np.array, zip((True, 2), (False, 3), *pairs, strict=True))
    assert area_under_roc(truth, scores) == pytest.approx(metrics.roc_auc_score(truth, scores))


@pytest.mark.parametrize("sizes", [(90, 20), (60, 30, 15)])
def test_the_reported_scores_are_scikit_learns_on_the_saved_predictions(fuzzy, tmp_path, sizes):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    names, marker = np.array(list("abc"))[labels], np.random.default_rng(0).normal(1.5 * labels)
    path = write_table(tmp_path / "table.csv", {"marker": marker, "class": names})
    (record,) = fuzzy("classify", "cv", path, *QUICK, "--json").records
    rows = read_rows(record["outputs"]["predictions"])
    assert [(int(row["row"]), row["class"]) for row in rows] == list(enumerate(names, start=1))
    for method in ("fcm", "kernel", "granular"):
        given = [row[method] for row in rows]
        assert record["balanced_accuracy"][method] == pytest.approx(metrics.balanced_accuracy_score(names, given))
        assert list(record["recall"][method].values()) == pytest.approx(
            metrics.recall_score(names, given, average=None)
        )
    shares = np.array([[float(row[f"membership_{name}"]) for name in record["classes"]] for row in rows])
    scores, folds = shares[:, 1] if len(sizes) == 2 else shares, np.array([row["fold"] for row in rows])
    areas = [metrics.roc_auc_score(names[folds == k], scores[folds == k], multi_class="ovr") for k in set(folds)]
    assert record["auc"]["granular"] == pytest.approx(np.mean(areas))
    assert record["majority_share"] == pytest.approx(sizes[0] / sum(sizes))
    assert float(read_rows(record["outputs"]["table"])[2]["auc"]) == record["auc"]["granular"]


def rare(seed, features, distance, count=500):
    """Two rows in a hundred are of class 1, which lies ``distance`` deviations away in the first feature."""
    y = (np.arange(count) % 50 == 0).astype(int)
    X = np.random.default_rng(seed).normal(size=(count, features))
    X[:, 0] += distance * y
    return Table.from_arrays(X, y)


@pytest.mark.parametrize("seed", range(5))
def test_a_rare_class_keeps_a_prototype_even_in_noise(seed):
    assert set(fit_model(rare(seed, 2, 0), **FAST).prototypes.classes) == {0, 1}


def test_every_class_has_a_prototype_when_rows_are_fewer_than_classes():
    model = fit_model(Table.from_arrays(np.arange(30)[:, None] % 2, np.arange(30) % 3), **FAST)
    assert set(model.prototypes.classes) == {0, 1, 2}


def test_a_rare_class_that_stands_apart_is_found_in_new_rows():
    new = rare(9, 30, 6, count=5000)
    given = np.array(fit_model(rare(0, 30, 6)).predict(new)).astype(int)
    assert metrics.recall_score(new.labels, given) > 0.85 and np.mean(given == new.labels) > 0.99


def test_a_class_that_is_never_found_shows_beside_a_high_accuracy():
    with pytest.warns(FuzzysegWarning, match="no row of class '1'"):
        result = cross_validate(rare(0, 2, 0), **FAST)
    assert result.accuracy["granular"] > 0.95 and result.majority_share == 0.98
    assert result.balanced_accuracy["granular"] == pytest.approx(0.5, abs=0.02)
    assert_array_equal(np.bincount(result.folds[result.labels == 1]), [2] * 5)
