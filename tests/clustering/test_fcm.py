import warnings

import numpy as np
import pytest
import skfuzzy
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

from fuzzyseg import FuzzyCMeans, read_image, segment
from fuzzyseg.clustering.fitting import fit
from fuzzyseg.clustering.model import Model
from fuzzyseg.clustering.samples import Samples
from fuzzyseg.settings.clustering import DISTANCES, SHRINKAGE, FitSettings
from tests import reference
from tests.files import SAMPLES

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def blobs(features, count=1300, seed=0):
    return make_blobs(count, features, centers=3, cluster_std=[1, 2, 3], random_state=seed)[0]


@pytest.mark.parametrize(
    ("centers", "fuzziness", "expected"),
    [
        pytest.param([1.0, -2.0], 2.0, [0.8, 0.2], id="inverse-square"),
        pytest.param([1.0, -2.0], 3.0, [2 / 3, 1 / 3], id="inverse-distance"),
        pytest.param([0.0, 3.0], 2.0, [1.0, 0.0], id="on-a-center"),
        pytest.param([1.0, -1.1], 1.001, [1.0, 0.0], id="nearly-crisp"),
    ],
)
def test_memberships_follow_equation_3(centers, fuzziness, expected):
    model = Model.euclidean(np.array(centers)[:, None], fuzziness)
    assert_allclose(model.memberships(np.zeros((1, 1)))[:, 0], expected, atol=1e-6)


@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize("features", [1, 2, 3, 4, 7])
@pytest.mark.parametrize("fuzziness", [1.5, 2.0, 2.7])
def test_steps_of_each_distance_equal_the_equations(distance, features, fuzziness):
    X = blobs(features)
    start = X[:3] + 0.1
    model = FuzzyCMeans(3, fuzziness=fuzziness, distance=distance, init=start, max_iter=3, tol=0).fit(X)
    centers, covariances = reference.fcm_steps(X, start, fuzziness, 3, distance, SHRINKAGE[distance])
    assert_allclose(model.cluster_centers_, centers, atol=2e-4)
    if distance != "euclidean":
        assert_allclose(model.covariances_, covariances, atol=2e-3)


@given(
    st.integers(20, 1200),
    st.integers(1, 14),
    st.integers(1, 10),
    st.sampled_from([1.6, 2.0]),
    st.sampled_from(DISTANCES),
)
def test_a_table_of_any_shape_takes_the_step_of_the_equations(count, features, clusters, fuzziness, distance):
    """The kernels take rows, features and clusters in groups, and each may have some left over."""
    X = blobs(features, count, seed=count)
    start = X[:clusters] + 0.5
    samples = Samples.from_rows(X)
    settings = FitSettings(clusters=clusters, fuzziness=fuzziness, distance=distance, max_iter=1, tol=0)
    result = fit(samples, settings, samples.frame.to_unit(start), warm_up=False)
    centers, covariances = reference.fcm_steps(X, start, fuzziness, 1, distance, SHRINKAGE[distance])
    order = centers.sum(axis=1).argsort()
    assert_allclose(result.model.centers, centers[order], atol=1e-4)
    if distance != "euclidean":
        assert_allclose(result.model.metric.covariances * samples.frame.scale**2, covariances[order], atol=1e-3)
    else:
        squared = ((X - start[:, None]) ** 2).sum(axis=2)
        objective = (reference.memberships(squared, fuzziness) ** fuzziness * squared).sum()
        assert result.objectives[0] == pytest.approx(objective, rel=1e-5)


def test_tight_clusters_far_from_the_middle_keep_their_precision(request):
    rng = np.random.default_rng(0)
    places = np.repeat([[0.0], [0.0], [0.0], [1000.0], [1001.0]], 400, axis=0)
    X = places + 0.1 * rng.standard_normal((len(places), 12))
    start = X[[0, 1200, 1600]] + 0.05
    model = FuzzyCMeans(3, init=start, max_iter=5, tol=0).fit(X)
    # A block's sums are in float32, which the plain loader adds up one by one.
    tolerance = 5e-3 if request.config.getoption("--bounds") else 3e-4
    assert_allclose(model.cluster_centers_, reference.fcm_steps(X, start, 2, 5)[0], atol=tolerance)
    squared = ((X - model.cluster_centers_[:, None]) ** 2).sum(axis=2)
    assert_allclose(model.predict_proba(X), reference.memberships(squared, 2).T, atol=1e-4)


@pytest.mark.parametrize("case", ["on a sample", "far centres", "outlier"])
def test_colours_take_the_step_of_the_equations_at_extreme_distances(case):
    X = blobs(3)
    start = X[:3] + {"on a sample": 0, "far centres": 1e7, "outlier": 0.1}[case]
    if case == "outlier":
        X[-1] = start[-1] = 1e9
    samples = Samples.from_rows(X)
    result = fit(samples, FitSettings(max_iter=1, tol=0), samples.frame.to_unit(start), warm_up=False)
    centers, _ = reference.fcm_steps(X, start + 1e-9, 2, 1)
    # A step is added to its start, so float32 rounds it as coarsely as that.
    assert_allclose(
        result.model.centers,
        centers[centers.sum(axis=1).argsort()],
        rtol=1e-6,
        atol=5 if case == "far centres" else 1e-3,
    )


@pytest.mark.parametrize("distance", ["euclidean", "mahalanobis"])
@pytest.mark.parametrize("unit", [1e-60, 1e20, 1e60])
def test_the_unit_of_the_weights_changes_only_the_objective(unit, distance):
    X, weights = blobs(3), np.random.default_rng(0).random(1300)
    plain, scaled = (FuzzyCMeans(3, distance=distance).fit(X, sample_weight=u * weights) for u in (1, unit))
    assert_allclose(scaled.cluster_centers_, plain.cluster_centers_, atol=1e-4)
    assert scaled.objective_ / unit == pytest.approx(plain.objective_, rel=1e-4)
    assert scaled.score(X, sample_weight=unit * weights) / unit == pytest.approx(-plain.objective_, rel=1e-4)


def test_kernel_fcm_equals_its_equations():
    X = blobs(4)
    samples, start = Samples.from_rows(X), X[:3] + 0.1
    result = fit(samples, FitSettings(max_iter=3, tol=0), samples.frame.to_unit(start), kernel_variance=30)
    assert_allclose(result.model.centers, reference.fcm_steps(X, start, 2, 3, kernel_variance=30)[0], atol=2e-4)


def test_a_huge_fuzziness_does_not_underflow():
    X = blobs(2)
    model = FuzzyCMeans(3, fuzziness=150, init=X[:3] + 0.1, max_iter=1, tol=0).fit(X)
    assert_allclose(model.cluster_centers_, reference.fcm_steps(X, X[:3] + 0.1, 150, 1)[0], atol=5e-3)


def test_objective_and_validity_equal_their_definitions():
    X = blobs(3)
    model = FuzzyCMeans(3, fuzziness=1.7).fit(X)
    centers = model.cluster_centers_
    squared = ((X - centers[:, None]) ** 2).sum(axis=2)
    u = reference.memberships(squared, 1.7)
    objective, gap = (u**1.7 * squared).sum(), min(((centers[k] - centers[k - 1]) ** 2).sum() for k in range(3))
    assert_allclose(model.predict_proba(X), u.T, atol=1e-5)
    assert model.objective_ == pytest.approx(objective, rel=1e-5) == -model.score(X)
    assert model.validity_ == pytest.approx(
        {
            "xie_beni": objective / len(X) / gap,
            "partition_coefficient": (u**2).sum() / len(X),
            "partition_entropy": -(u * np.log(u)).sum() / len(X),
        },
        rel=1e-3,
    )


@pytest.mark.parametrize("name", ["mammo.dcm", "cbis_P_00173_LEFT_CC_8bit.png"])
@pytest.mark.parametrize("clusters", [3, 5])
def test_euclidean_centres_equal_scikit_fuzzys(name, clusters):
    pixels = read_image(SAMPLES / name).pixels[::6, ::6]
    theirs = skfuzzy.cmeans(pixels.reshape(1, -1).astype(float), clusters, 2, 1e-5, 2000, seed=0)[0]
    assert_allclose(segment(pixels, clusters).centers, np.sort(theirs, axis=0), atol=1e-3 * np.ptp(pixels))


def test_the_sketch_and_momentum_end_where_plain_steps_do():
    X = make_blobs(60_000, 3, centers=4, cluster_std=3, random_state=2)[0]
    quick = FuzzyCMeans(8).fit(X)
    plain = FuzzyCMeans(8, init=quick.cluster_centers_, max_iter=1500, tol=0).fit(X)
    assert quick.converged_
    assert_allclose(quick.cluster_centers_, plain.cluster_centers_, atol=2e-4 * np.ptp(X))


def test_mahalanobis_separates_stretched_blobs_that_euclidean_cuts_across():
    X, y = make_blobs(1500, random_state=170)
    X = X @ [[0.6, -0.63], [-0.41, 0.85]]
    scores = {name: reference.matched_accuracy(FuzzyCMeans(distance=name).fit_predict(X), y) for name in DISTANCES}
    assert scores.pop("euclidean") < 0.87
    assert min(scores.values()) >= 0.98


def test_many_blobs_in_eight_dimensions_give_distinct_centres_or_a_warning():
    for spread in (1, 6):
        X = make_blobs(2500, 8, centers=25, cluster_std=spread, random_state=0)[0]
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            centers = FuzzyCMeans(25).fit(X).cluster_centers_
        gap = np.sort(np.linalg.norm(centers[:, None] - centers, axis=2), axis=1)[:, 1].min()
        assert (gap < 0.01 * np.ptp(X)) == any("coincide" in str(warning.message) for warning in caught) == (spread > 1)


def test_an_unfinished_fit_is_reported():
    with pytest.warns(ConvergenceWarning, match="not converged"):
        assert not FuzzyCMeans(max_iter=2).fit(blobs(2)).converged_


@given(st.integers(0, 999), st.sampled_from(DISTANCES), st.floats(1e-6, 1e6), st.floats(-1e3, 1e3))
def test_scale_and_offset_change_nothing_but_the_centres(seed, distance, scale, offset):
    X = blobs(2, 90, seed)
    first, second = (FuzzyCMeans(distance=distance).fit(data) for data in (X, (X + offset) * scale))
    assert_allclose(second.cluster_centers_ / scale - offset, first.cluster_centers_, atol=0.02)


@given(st.integers(0, 999), st.integers(1, 9), st.integers(1, 12), st.floats(1.01, 6), st.sampled_from(DISTANCES))
def test_any_fit_is_finite_and_its_memberships_sum_to_one(seed, features, clusters, fuzziness, distance):
    X = np.random.default_rng(seed).standard_cauchy((40, features))
    X[:, 1::3] = 0
    model = FuzzyCMeans(clusters, fuzziness=fuzziness, distance=distance, max_iter=60).fit(X)
    shares = model.model_.memberships(X)
    assert np.isfinite(model.cluster_centers_).all()
    assert_allclose(shares.sum(axis=0), 1, atol=1e-5)
    assert_allclose(shares[model.labels_, range(40)], shares.max(axis=0))


def test_a_sketch_keeps_the_weight_the_mean_and_a_tiny_far_cluster():
    X = np.random.default_rng(0).normal(size=(200_000, 3))
    X[123_456:123_466] += 200
    samples = Samples.from_rows(X)
    sketch = samples.sketch(2048)
    assert sketch.total_weight == pytest.approx(len(X), rel=0.02)
    assert sketch.spread == pytest.approx(samples.spread, rel=0.02)
    assert sketch.values[0, : len(sketch)].max() > 0.9


@parametrize_with_checks([FuzzyCMeans(), FuzzyCMeans(distance="mahalanobis", init="bbo", generations=3)])
def test_scikit_learns_estimator_checks(estimator, check):
    check(estimator)
