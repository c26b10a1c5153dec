import numpy as np
import pytest

from fuzzyseg import FuzzysegWarning, read_image, segment
from tests.files import SAMPLES

PIXELS = read_image(SAMPLES / "cbis_P_00173_LEFT_CC_8bit.png").pixels


def objectives_from(centers, fuzziness, steps=300):
    """Plain FCM in double precision, from a hair beside the centres."""
    values, counts = np.unique(PIXELS, return_counts=True)
    centers, objectives = centers.ravel() + 1e-7, []
    for _ in range(steps):
        squared = (values - centers[:, None]) ** 2 + 1e-300
        shares = (squared / squared.min(axis=0)) ** (-1 / (fuzziness - 1))
        pulls = counts * (shares / shares.sum(axis=0)) ** fuzziness
        objectives.append((pulls * squared).sum())
        centers = pulls @ values / pulls.sum(axis=1)
    return objectives


@pytest.mark.parametrize(("clusters", "fuzziness"), [(8, 10), (3, 20), (8, 20), (16, 7), (3, 50), (60, 2)])
def test_a_converged_fit_cannot_be_improved_by_iterating_on(clusters, fuzziness):
    result = segment(PIXELS, clusters, fuzziness=fuzziness)
    objectives = objectives_from(result.centers, fuzziness)
    assert result.converged
    assert result.objective == pytest.approx(objectives[0], rel=1e-3, abs=0)
    assert result.objective < 1.01 * objectives[-1]


@pytest.mark.parametrize("options", [{"fuzziness": 10, "max_iter": 2}, {"fuzziness": 60}], ids=str)
def test_a_fit_that_is_out_of_iterations_or_precision_says_so(options):
    with pytest.warns(FuzzysegWarning, match="not converged"):
        assert not segment(PIXELS, 8, **options).converged
