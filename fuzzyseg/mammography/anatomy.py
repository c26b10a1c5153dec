"""The breast and its muscle, with reasons to doubt them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fuzzyseg.image.image import Image
from fuzzyseg.io.sources import ImageSource, as_image
from fuzzyseg.mammography.designs import LOCATOR, OUTLINER
from fuzzyseg.mammography.doubts import doubts_about
from fuzzyseg.mammography.locating import Location, locate, locate_mask
from fuzzyseg.mammography.outlines import GRID, NOWHERE, Outlines, find_outlines
from fuzzyseg.mammography.tissue_labels import BACKGROUND, FAT, MUSCLE, GivenMask
from fuzzyseg.mammography.weights_file import read_networks
from fuzzyseg.settings.errors import FuzzysegError, warn_of
from fuzzyseg.settings.mammography import BreastSettings, DensitySettings

_LEAST_SIDE = 16  # pixels
_LEAST_SHARE = 0.02  # of the view


@dataclass(frozen=True, eq=False)
class Anatomy:
    """What `density`, `masses` and ``--region breast`` share."""

    image: Image  # turned back, if it came as a negative
    location: Location
    outlines: Outlines
    doubts: list[str]
    given: GivenMask | None = None

    @property
    def is_whole(self) -> bool:
        """Whether all of a breast was seen. A user's mask may as well be that of a patch."""
        return not self.given and self.location.extent == "whole"

    def labels(self) -> NDArray[np.uint8]:
        """Tissue labels on the image's grid. Dense tissue is among them only if the user's mask has it."""
        view = self.outlines.view
        if self.given:
            labels = self.given.labels.copy()
        else:
            labels = np.zeros(self.image.shape[:2], np.uint8)
            view.paint(labels, self.outlines.breast, FAT, over=BACKGROUND)
        if self.outlines.muscle.max() > 0 and not (self.given and self.given.has_muscle):
            view.paint(labels, self.outlines.muscle, MUSCLE, over=FAT)
        if self.image.valid is not None:
            labels *= self.image.valid
        return labels


def analyse(image: Image, settings: BreastSettings, mask: ArrayLike | None = None) -> Anatomy:
    """A ``mask`` replaces the outline. If it is a tissue mask, it replaces the muscle too."""
    image.check_flat("finding the breast")
    given = None if mask is None else GivenMask.of(mask, image.shape)
    remedy = "the mask holds too little of it" if given else "check that it is a mammogram, or give a mask"
    no_breast = FuzzysegError(f"no breast was found in the image; {remedy}")
    (locator,), (outliner,) = read_networks(LOCATOR), read_networks(OUTLINER)
    location = locate_mask(image, given.breast, locator) if given else locate(image, locator)
    if min(len(location.view.along), len(location.view.away)) < _LEAST_SIDE:
        raise no_breast
    if "inverted" in location.faults:
        image = image.inverted(float(image.levels.max()))
    outlines = find_outlines(image, location.view, outliner)
    if given:
        outlines = replace(outlines, breast=outlines.view.plane(given.breast, GRID) - 0.5)
        if given.has_muscle:
            outlines = replace(outlines, muscle=outlines.view.plane(given.labels == MUSCLE, GRID) - 0.5)
    elif location.extent == "patch":
        # There is no skin to follow, so all that is in view is searched and measured.
        outlines = replace(outlines, breast=-NOWHERE, muscle=NOWHERE)
    if settings.muscle == "none":
        outlines = replace(outlines, muscle=NOWHERE)
        if given:
            given = replace(given, labels=np.where(given.labels == MUSCLE, np.uint8(FAT), given.labels))
    if outlines.tissue.mean() < _LEAST_SHARE or not outlines.level.any():
        raise no_breast
    return Anatomy(image, location, outlines, doubts_about(location, None if given else outlines.breast > 0), given)


def find_breast(image: ImageSource, *, muscle: str = DensitySettings.muscle) -> NDArray[np.uint8]:
    """Outline the breast and its pectoral muscle.

    Parameters
    ----------
    image : path, pydicom Dataset, Image, or array of shape (rows, columns)
        A mammogram in which brighter is denser.
    muscle : {"auto", "none"}
        Look for the muscle, or assume that there is none.

    Returns
    -------
    ndarray of uint8
        On the image's grid: 0 for air, labels and borders, 1 for breast tissue and 3 for muscle.

    Raises
    ------
    FuzzysegError
        If no breast is found. Doubts about one that is found are raised as `FuzzysegWarning`.

    Examples
    --------
    >>> np.unique(find_breast("sample_images/mammo.dcm")).tolist()
    [0, 1, 3]
    """
    anatomy = analyse(as_image(image), DensitySettings(muscle))
    warn_of([*anatomy.image.warnings, *anatomy.doubts])
    return anatomy.labels()


def breast_region(image: Image) -> tuple[NDArray[np.bool_], list[str]]:
    """The breast without its muscle, and the doubts about it."""
    anatomy = analyse(image, DensitySettings())
    return anatomy.labels() == FAT, anatomy.doubts
