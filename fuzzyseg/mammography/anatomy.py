"""The breast and its muscle, with reasons to doubt them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fuzzyseg.errors import FuzzysegError, warn_of
from fuzzyseg.imaging.filters import gaussian
from fuzzyseg.imaging.image import Image
from fuzzyseg.imaging.labels import as_region
from fuzzyseg.mammography.doubts import doubts_about
from fuzzyseg.mammography.muscle import find_muscle
from fuzzyseg.mammography.planes import Mask, distance_to
from fuzzyseg.mammography.skin import Skin, find_skin, skin_from_mask
from fuzzyseg.mammography.view import View
from fuzzyseg.settings.mammography import DensitySettings

BACKGROUND, FAT, DENSE, MUSCLE = range(4)
_LEAST_CELLS = 400


@dataclass(frozen=True, eq=False)
class Anatomy:
    """Masks on the working plane, and the user's own on the image's grid if there are any."""

    view: View
    skin: Skin
    muscle: Mask
    doubts: list[str]
    given_breast: Mask | None = None
    given_muscle: Mask | None = None

    @property
    def interior(self) -> Mask:
        """The tissue clear of the muscle's blurred edge."""
        clear = self.skin.breast & (distance_to(self.muscle) > 3)
        return clear if np.count_nonzero(clear) > _LEAST_CELLS // 4 else self.skin.breast

    def labels(self) -> NDArray[np.uint8]:
        """On the image's grid: 0 outside, 1 for breast tissue and 3 for muscle."""
        breast, muscle = self.given_breast, self.given_muscle
        labels = (self.view.to_image(gaussian(self.skin.breast, 1)) if breast is None else breast).astype(np.uint8)
        if muscle is not None or self.muscle.any():
            muscle = self.view.to_image(gaussian(self.muscle, 1)) if muscle is None else muscle
            labels += (muscle.view(np.uint8) & labels) * np.uint8(MUSCLE - FAT)
        return labels


def analyse(image: Image, settings: DensitySettings, mask: ArrayLike | None = None) -> Anatomy:
    """A ``mask`` replaces the outline. If it is a corrected tissue mask, its label 3 replaces the muscle."""
    low, high = image.value_range()
    view = View.of(image) if low < high else None
    skin = find_skin(view.plane) if view else None
    breast = muscle = None
    if view and mask is not None:
        given = np.asarray(mask)
        breast = as_region(given, image.shape)
        skin = skin_from_mask(view.plane, view.from_image(breast), skin)
        if given.ndim == 2 and given.max() in (DENSE, MUSCLE) and (given == FAT).any():
            muscle = np.ascontiguousarray(given == MUSCLE)
    if not (view and skin) or np.count_nonzero(skin.breast) < _LEAST_CELLS:
        remedy = "check that it is a mammogram, or give a mask" if mask is None else "the mask holds too little of it"
        raise FuzzysegError(f"no breast was found in the image; {remedy}")
    if settings.muscle == "none":
        wedge, muscle = np.zeros_like(skin.breast), None
    else:
        wedge = find_muscle(skin) if muscle is None else view.from_image(muscle)
    return Anatomy(view, skin, wedge, doubts_about(skin, wedge, outlined=mask is None), breast, muscle)


def find_breast(image: Image | ArrayLike, *, muscle: str = DensitySettings.muscle) -> NDArray[np.uint8]:
    """A mask on the image's grid: 0 for air, labels and borders, 1 for breast tissue and 3 for muscle."""
    anatomy = analyse(Image.from_array(image), DensitySettings(muscle))
    warn_of(anatomy.doubts)
    return anatomy.labels()


def breast_region(image: Image) -> tuple[Mask, list[str]]:
    """The breast without its muscle, and the doubts about it."""
    anatomy = analyse(image, DensitySettings())
    return anatomy.labels() == FAT, anatomy.doubts
