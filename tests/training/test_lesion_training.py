import imageio.v3 as imageio
import numpy as np
import pytest
from numpy.testing import assert_allclose

from fuzzyseg import read_image
from fuzzyseg.mammography.lesions import designs
from fuzzyseg.mammography.lesions.windows import Window
from fuzzyseg.mammography.network import Network
from fuzzyseg.training.cohorts import COLLECTIONS
from fuzzyseg.training.lesions.marked import is_for_validation, read_mammograms
from tests.films import FILMS

torch = pytest.importorskip("torch")


@pytest.fixture
def data(tmp_path):
    """Both collections, each with the first sample under the names of 40 women."""
    pixels = (read_image(FILMS[0]).pixels[::4, ::4] // 256).astype(np.uint8)
    for collection in COLLECTIONS:
        folder = tmp_path / collection.folder
        folder.mkdir()
        truth = np.zeros_like(pixels)
        truth[136:156, 52:72] = 1
        imageio.imwrite(folder / "truth.png", truth)
        images, marks = ["image,subject,density"], ["image,pixel_size,top,left,bottom,right,truth,margins"]
        for number in range(40):
            pixels[0, 0] = number
            imageio.imwrite(folder / f"{number}.png", pixels)
            images.append(f"{number}.png,W{number},2")
            marks.append(f"{number}.png,0.8,136,52,155,71,{'truth.png' if number % 4 else ''},spiculated")
        (folder / "images.csv").write_text("\n".join(images))
        (folder / "masses.csv").write_text("\n".join(marks))
    return str(tmp_path)


def test_no_woman_who_is_kept_for_testing_or_validation_is_trained_on(data):
    trained = {f"W{each.picture[0, 0]}" for each in read_mammograms(data) if each.is_film}
    tested = {row.subject for row in COLLECTIONS[0].rows(data, for_testing=True)}
    assert len(trained) > 20 and not trained & tested and not any(map(is_for_validation, trained))


def test_training_cuts_out_the_picture_that_is_seen_at_run_time():
    from fuzzyseg.training.lesions.frames import Frame

    rows, columns = np.mgrid[:200, :300].astype(np.float32)
    middle, sides = np.array([90.0, 140.0]), np.array([120, 160])
    trained = Frame(middle, np.diag(sides / 2)).cut(rows + 2 * columns, 40)
    assert_allclose(trained, Window.around(middle, sides).plane(rows + 2 * columns, 40), atol=0.3)


def test_the_search_network_runs_the_same_without_torch():
    from fuzzyseg.training.layers import Trainee

    torch.manual_seed(0)
    trainee, picture = Trainee(designs.SEARCH), np.random.default_rng(0).normal(size=(4, 48, 32)).astype(np.float32)
    maps, _ = Network(designs.SEARCH, trainee.weights())(picture)
    assert_allclose(maps, trainee(torch.from_numpy(picture)[None])[0][0].detach().numpy(), atol=1e-5)


def test_the_search_goes_on_learning_where_it_is_utterly_sure_that_there_is_no_mass(data, monkeypatch):
    from fuzzyseg.training.lesions import search

    monkeypatch.setattr(search, "_DRAWN_MASSES", 3)
    mammograms = read_mammograms(data)[::5]
    start = search.train_search(mammograms, 1, 0) | {"maps_bias": np.array([-200, 0], np.float32)}
    assert all(np.isfinite(array).all() for array in search.train_search(mammograms, 2, 0, start).values())


def test_each_network_is_trained_the_same_from_the_same_seed(data, monkeypatch):
    from fuzzyseg.training.lesions import margins, outlines, search

    for module in (outlines, search):
        monkeypatch.setattr(module, "_DRAWN_MASSES", 3)
    mammograms = read_mammograms(data)[::5]
    snug = Network(designs.SNUG, outlines.train_snug(mammograms, 2, 0))
    assert outlines.train_snug(mammograms, 2, 0, snug.weights).keys() == snug.weights.keys()
    start = search.train_search(mammograms, 2, 0)
    assert all(np.isfinite(array).all() for array in search.train_search(mammograms, 2, 0, start).values())
    for design, train in {
        designs.SEARCH: search.train_search,
        designs.MARGIN: margins.train_margin,
        designs.FROM_BOX: lambda own, steps, seed: outlines.train_from_box(own, snug, steps, seed),
        designs.FROM_POINT: lambda own, steps, seed: outlines.train_from_point(own, snug, steps, seed),
        designs.TO_SCALE: lambda own, steps, seed: outlines.train_to_scale(own, snug, steps, seed),
    }.items():
        first, second = (train(mammograms, 2, 0) for _ in range(2))
        assert {name: array.shape for name, array in first.items()} == design.shapes()
        assert all(np.isfinite(first[name]).all() and np.array_equal(first[name], second[name]) for name in first)
