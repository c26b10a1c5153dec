import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from fuzzyseg.mammography.parts import filled, numbered_parts
from fuzzyseg.mammography.planes import best_path, distance_to, sample
from fuzzyseg.mammography.view import WALLS, View


def test_distances_and_paths():
    mask = np.random.default_rng(0).random((70, 90)) < 0.002
    assert_allclose(distance_to(mask), ndimage.distance_transform_edt(~mask), rtol=0.02)
    gains = np.eye(4)[[3, 2, 2, 0, 2, 1]]
    assert best_path(gains, 0.1).tolist()[:3] == [3, 2, 2] and best_path(gains, 5).tolist() == [2] * 6


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=12), fill=st.nothing()))
def test_parts_and_holes_are_scipys(mask):
    numbers, sizes = numbered_parts(mask)
    assert_array_equal(numbers, ndimage.label(mask)[0])
    assert_array_equal(sizes[1:], np.bincount(numbers.ravel())[1:])
    assert_array_equal(filled(mask), ndimage.binary_fill_holes(mask))


def test_values_between_cells_are_scipys():
    rng = np.random.default_rng(0)
    plane, places = rng.random((7, 9)), rng.uniform(-2, 11, (2, 200))
    assert_allclose(sample(plane, *places), ndimage.map_coordinates(plane, places, order=1, mode="nearest"))


@given(st.sampled_from(WALLS), st.booleans())
def test_a_view_puts_its_wall_on_the_left_and_paints_back_where_it_looked(wall, is_upside_down):
    pixels = np.random.default_rng(0).random((9, 14), np.float32)
    view, part = View(range(1, 8), range(3, 12)).facing(wall), pixels[1:8, 3:12]
    expected = {"left": part, "right": part[:, ::-1], "top": part.T, "bottom": part[::-1].T}[wall]
    if is_upside_down:
        view, expected = view.upside_down(), expected[::-1]
    assert view.wall == wall
    assert_array_equal(view.plane(pixels, expected.shape), expected)
    assert pixels[view.pixel(2, 5, expected.shape)] == expected[2, 5]
    labels = np.zeros(pixels.shape, np.uint8)
    view.paint(labels, expected - 0.5, 1, over=0)
    assert_array_equal(labels, np.pad(part > 0.5, ((1, 1), (3, 2))))
