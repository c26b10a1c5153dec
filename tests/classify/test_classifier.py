import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris, load_wine, make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from fuzzyseg import FCMClassifier, FuzzysegError, GranularFCMClassifier, Table, cross_validate
from fuzzyseg.classify import validation
from fuzzyseg.classify.training_error import training_error
from tests.reference import memberships

HARD = make_classification(300, 9, n_informative=3, n_redundant=3, random_state=4)


@parametrize_with_checks([GranularFCMClassifier(), FCMClassifier(), FCMClassifier(kernel_variance=10)])
def test_scikit_learns_estimator_checks(estimator, check):
    check(estimator)


@given(st.integers(0, 999), st.integers(1, 9), st.sampled_from([5, 1024, 2500]))
def test_the_swarms_cost_is_the_number_of_errors(seed, features, count):
    rng = np.random.default_rng(seed)
    X, y, classes = rng.normal(50, 1, (count, features)), rng.integers(0, 3, count), np.array([0, 1, 2, 1])
    members = rng.normal(50, 1, (3, 4, features))
    errors = (classes[((X - members[:, :, None]) ** 2).sum(axis=3).argmin(axis=1)] != y).sum(axis=1)
    assert_allclose(np.floor(training_error(X, y, classes)(members)), errors, atol=count // 1000)


def test_the_swarm_moves_stays_inside_the_granules_and_cuts_the_training_error():
    model = GranularFCMClassifier().fit(*HARD)
    assert (model.prototypes_ >= model.granules_[:, 0] - 1e-9).all()
    assert (model.prototypes_ <= model.granules_[:, 1] + 1e-9).all()
    assert 1 - model.score(*HARD) == pytest.approx(model.training_errors_[-1])
    assert model.score(*HARD) > FCMClassifier().fit(*HARD).score(*HARD) + 0.05


def test_cores_follow_equation_5_and_are_never_empty():
    X, y = load_iris(return_X_y=True)
    model = GranularFCMClassifier(3, fuzziness=2, core_share=0, standardize=False).fit(X, y)
    u = memberships(((X - model.fcm_prototypes_[:, None]) ** 2).sum(axis=2), 2)
    assert_array_equal(model.core_mask_, u.max(axis=0) >= 0.9)
    assert_array_equal(model.is_core(X), model.core_mask_)
    assert_allclose(model.granules_[0], [X[u[0] >= 0.9].min(axis=0), X[u[0] >= 0.9].max(axis=0)])
    assert not GranularFCMClassifier(fuzziness=2, core_share=0).fit(*HARD).core_mask_.any()
    assert 0.89 < GranularFCMClassifier(fuzziness=2).fit(*HARD).core_mask_.mean() < 0.92


def test_it_works_in_a_pipeline_and_a_grid_search():
    pipeline = make_pipeline(StandardScaler(), GranularFCMClassifier(max_iter=60))
    grid = GridSearchCV(pipeline, {"granularfcmclassifier__n_clusters": [3, 5]}, cv=3).fit(*load_wine(return_X_y=True))
    assert grid.best_score_ > 0.88


def test_with_shuffled_labels_accuracy_is_at_chance():
    X, y = HARD
    real = cross_validate(Table.from_arrays(X, y), max_iter=100).accuracy
    shuffled = cross_validate(Table.from_arrays(X, np.random.default_rng(0).permutation(y)), max_iter=100).accuracy
    assert real["granular"] > max(0.75, real["fcm"])
    assert shuffled == pytest.approx(dict.fromkeys(real, 0.5), abs=0.08)


def test_nothing_of_a_test_fold_reaches_its_training(monkeypatch):
    X, y = load_iris(return_X_y=True)
    X[::7, 1] = np.nan
    seen, fit_plain = [], validation.fit_plain
    monkeypatch.setattr(
        validation, "fit_plain", lambda rows, *rest: seen.append(rows.tobytes()) or fit_plain(rows, *rest)
    )

    def first_folds_training(data):
        seen.clear()
        cross_validate(Table.from_arrays(data, y), folds=2, max_iter=5, clusters=4, fuzziness=2)
        return seen[: len(seen) // 2]

    in_test = validation.fold_numbers(y, 2, 0)[:, None] == 0
    assert first_folds_training(X) == first_folds_training(np.where(in_test, 100 * X, X))
    assert first_folds_training(X) != first_folds_training(np.where(in_test, X, X**2))


def test_the_papers_grid_and_stratified_folds():
    grid = validation.candidates(["kernel"], 2, validation.ValidationSettings(grid="paper"))
    assert len(grid) == 11 * 6 * 10 and grid[0][1:] == (2, 1.1, 10) and grid[-1][1:] == (7, 3.1, 100)
    labels = np.repeat([0, 1], [10, 40])
    assert np.bincount(validation.fold_numbers(labels, 5, 0) * 2 + labels).tolist() == [2, 8] * 5
    with pytest.raises(FuzzysegError, match="class '0' has 10 rows"):
        cross_validate(Table.from_arrays(np.eye(50), labels), folds=11)
