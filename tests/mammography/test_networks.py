from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal

from fuzzyseg import FuzzysegError, density, read_image
from fuzzyseg.mammography.designs import GLAND, LOCATOR, OUTLINER
from fuzzyseg.mammography.network import Network
from fuzzyseg.mammography.weights_file import SHIPPED, read_networks, weights_bytes
from tests.files import run
from tests.films import FILMS


@given(st.integers(1, 12), st.integers(1, 9), st.integers(1, 20), st.integers(1, 20))
def test_a_convolution_is_scipys_correlation(inputs, outputs, rows, columns):
    rng = np.random.default_rng(0)
    shapes = (inputs, rows, columns), (outputs, inputs, 3, 3), outputs
    features, taps, bias = (rng.standard_normal(shape, np.float32) for shape in shapes)
    padded = np.pad(features, ((0, 0), (1, 1), (1, 1)))
    expected = np.array([signal.correlate(padded, own, "valid")[0] for own in taps]) + bias[:, None, None]
    features, expected = np.moveaxis(features, 0, -1), np.moveaxis(expected, 0, -1)
    network = Network(GLAND, {"layer": taps, "layer_bias": bias})
    assert_allclose(network.convolved("layer", features, rectified=False), expected, atol=1e-4)
    assert_allclose(network.convolved("layer", features), expected.clip(0), atol=1e-4)


def test_the_shipped_weights_are_small_plain_arrays():
    files = sorted(SHIPPED.glob("*.npz"))
    assert sum(file.stat().st_size for file in files) < 3_000_000
    assert sum((SHIPPED / design.file_name).stat().st_size for design in (LOCATOR, OUTLINER, GLAND)) < 2_000_000
    for file in files:
        with np.load(file, allow_pickle=False) as stored:
            assert {stored[name].dtype.kind for name in stored} == {"f", "i"}


def test_weights_in_bytes_are_within_half_a_step_of_each_filters_own(tmp_path):
    rng = np.random.default_rng(0)
    weights = {name: rng.normal(size=shape).astype(np.float32) for name, shape in GLAND.shapes().items()}
    weights["down0"][0] *= 1000
    weights["down0"][1] = 0
    (tmp_path / "coarse.npz").write_bytes(weights_bytes([weights], is_coarse=True))
    (network,) = read_networks(GLAND, tmp_path / "coarse.npz")
    for stored, given_filter in zip(network.weights["down0"], weights["down0"], strict=True):
        assert_allclose(stored, given_filter, atol=np.abs(given_filter).max() / 253)
    assert (tmp_path / "coarse.npz").stat().st_size < 0.65 * len(weights_bytes([weights]))


def test_the_command_needs_neither_torch_nor_scipy(tmp_path):
    run("density", FILMS[0], "-o", tmp_path)  # compiling does import SciPy
    result = run("density", FILMS[0], "-o", tmp_path, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert result.returncode == 0 and "numpy" in imported and not imported & {"torch", "scipy", "numba"}


def with_higher_scores(shift):
    members = [network.weights for network in read_networks(GLAND)]
    return weights_bytes([own | {"trait_bias": own["trait_bias"] + shift} for own in members])


def test_a_model_file_replaces_the_shipped_weights_and_a_changed_one_is_not_resumed(fuzzy):
    def measured():
        return fuzzy("density", FILMS[1], "--model", "own.npz", "--resume", "--json").records[0]["percent_density"]

    Path("own.npz").write_bytes(with_higher_scores(0))
    shipped = density(read_image(FILMS[1]))
    assert measured() == shipped.percent_density
    Path("own.npz").write_bytes(with_higher_scores(0.5))
    own = density(read_image(FILMS[1]), model=Path("own.npz"))
    assert measured() == own.percent_density > shipped.percent_density + 5
    assert_array_equal(own.labels == 3, shipped.labels == 3)


@pytest.mark.parametrize("fault", ["text", "cut short", "another network", "pickle", "not finite"])
def test_a_file_that_is_no_model_is_refused(tmp_path, fault):
    path, sound = tmp_path / "model.npz", with_higher_scores(0)
    contents = {"cut short": sound[:5000], "another network": (SHIPPED / "locator.npz").read_bytes()}
    path.write_bytes(with_higher_scores(np.nan) if fault == "not finite" else contents.get(fault, b"{}"))
    if fault == "pickle":
        np.savez(path, schema=np.array([{}], object))
    with pytest.raises(FuzzysegError, match=r"model\.npz is no density model"):
        density(read_image(FILMS[1]), model=path)
