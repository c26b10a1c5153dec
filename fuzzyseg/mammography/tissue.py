"""Dense tissue and percent density."""

import os
from bisect import bisect
from dataclasses import dataclass, fields

from numpy.typing import ArrayLike

from fuzzyseg.image.image import Image
from fuzzyseg.image.lookup import count_codes
from fuzzyseg.io.sources import ImageSource, MaskSource, as_image, as_mask
from fuzzyseg.mammography.anatomy import Anatomy, analyse
from fuzzyseg.mammography.designs import GLAND
from fuzzyseg.mammography.gland import dense_membership
from fuzzyseg.mammography.pixel_size import doubts_about_size
from fuzzyseg.mammography.planes import Plane
from fuzzyseg.mammography.tissue_labels import DENSE, FAT, MUSCLE
from fuzzyseg.mammography.weights_file import read_networks
from fuzzyseg.results.files import Record
from fuzzyseg.results.result import Result
from fuzzyseg.settings.errors import FuzzysegError, warn_of
from fuzzyseg.settings.mammography import USUAL_THRESHOLD, DensitySettings
from fuzzyseg.settings.reading import ReadSettings
from fuzzyseg.timing import stage

# The percent density at which grades 2, 3 and 4 begin. These give each grade its share of the training images.
GRADE_LIMITS = (14.0, 33.0, 54.0)


@dataclass(frozen=True, eq=False, kw_only=True)
class Density(Result):
    """What `density` returns. ``labels`` is 0 for background, 1 for fat, 2 for dense tissue and 3 for muscle.

    The breast is the fat and dense tissue, without the muscle. Areas in cm2 are None if the pixel size is unknown.
    """

    command = "density"
    is_outlined = True
    tinted = DENSE

    percent_density: float | None  # None if the image is in doubt
    doubtful_percent_density: float | None  # what it would be then
    grade: int | None  # an estimate of the radiologist's, from 1 (fatty) to 4
    breast_area_pixels: int
    breast_area_cm2: float | None
    dense_area_pixels: int
    dense_area_cm2: float | None
    fat_area_pixels: int
    fat_area_cm2: float | None
    muscle_area_pixels: int
    muscle_area_cm2: float | None
    chest_wall: str  # left, right, top or bottom, in the image
    side: str | None  # L or R, where it is known
    view: str | None  # CC, MLO and so on, where it is known

    def legend(self) -> dict[int, str]:
        percent = "doubtful" if self.percent_density is None else f"{self.percent_density:.1f}%"
        return {FAT: "fat", DENSE: f"dense ({percent})", MUSCLE: "pectoral muscle"}

    def summary(self) -> Record:
        own_fields = fields(self)[len(fields(Result)) :]
        return {each.name: getattr(self, each.name) for each in own_fields}


def density(
    image: ImageSource,
    *,
    mask: "MaskSource | None" = None,
    muscle: str = DensitySettings.muscle,
    dense_threshold: float | None = DensitySettings.dense_threshold,
    frame: int | None = ReadSettings.frame,
    window: str = ReadSettings.window,
    pixel_size: float | None = ReadSettings.pixel_size,
    model: str | os.PathLike[str] | None = None,
) -> Density:
    """Divide a mammogram into fat, dense tissue and muscle.

    Parameters
    ----------
    image : path, pydicom Dataset, Image, or array of shape (rows, columns)
        A whole mammogram, film or digital, in which brighter is denser.
    mask : path, or array of shape (rows, columns), optional
        A corrected breast mask, or a corrected tissue mask. One that has dense tissue is measured as it is.
    muscle : {"auto", "none"}
        Look for the pectoral muscle, or assume that there is none.
    dense_threshold : float, optional
        The membership, from 0 to 1, above which tissue is dense. By default, 0.5.
    frame : int, optional
        The frame of a multi-frame file, from 0.
    window : {"file", "none"}
        Apply a DICOM file's window or VOI table, or leave it out.
    pixel_size : float, optional
        In mm, in place of the image's own spacing. Without either, areas are in pixels only.
    model : path, optional
        A file from `train_density`, in place of the shipped weights.

    Returns
    -------
    Density
        The labels, percent density, grade and areas.

    Raises
    ------
    FuzzysegError
        If no breast is found. Doubts about one that is found are raised as `FuzzysegWarning`.

    Examples
    --------
    >>> result = density("sample_images/mammo.dcm")
    >>> result.percent_density == 100 * result.dense_area_pixels / result.breast_area_pixels
    True
    """
    settings = DensitySettings(muscle, dense_threshold)
    image = as_image(image, ReadSettings(frame, window, pixel_size))
    result = measure_density(image, settings, as_mask(mask, image), model)
    warn_of(result.warnings)
    return result


def measure_density(
    image: Image, settings: DensitySettings, mask: ArrayLike | None, model: str | os.PathLike[str] | None = None
) -> Density:
    """`density` for checked settings. Doubts are only listed in the result."""
    timings: dict[str, float] = {}
    anatomy, membership = find_tissue(image, settings, mask, model, timings)
    return density_of(image, settings, anatomy, membership, timings)


def find_tissue(
    image: Image,
    settings: DensitySettings,
    mask: ArrayLike | None,
    model: str | os.PathLike[str] | None,
    timings: dict[str, float],
) -> tuple[Anatomy, Plane | None]:
    """All that does not depend on the threshold. There is no membership where the mask has dense tissue."""
    with stage(timings, "anatomy"):
        anatomy = analyse(image, settings, mask)
    if anatomy.given and anatomy.given.has_dense:
        return anatomy, None
    with stage(timings, "cluster"):
        return anatomy, dense_membership(anatomy.outlines, read_networks(GLAND, model))


def density_of(
    image: Image, settings: DensitySettings, anatomy: Anatomy, membership: Plane | None, timings: dict[str, float]
) -> Density:
    """Cut what `find_tissue` gave at the threshold, and measure it."""
    threshold = USUAL_THRESHOLD if settings.dense_threshold is None else settings.dense_threshold
    with stage(timings, "label"):
        labels, view = anatomy.labels(), anatomy.outlines.view
        if membership is not None:
            view.paint(labels, membership - threshold, DENSE, over=FAT)
        fat, gland, wedge = count_codes(labels)[[FAT, DENSE, MUSCLE]].tolist()
    if not fat + gland:
        raise FuzzysegError("no breast tissue is left beside the muscle; correct the mask")
    percent = 100 * gland / (fat + gland)

    def in_cm2(pixels: int) -> float | None:
        return pixels * (image.spacing[0] * image.spacing[1] / 100) if image.spacing else None

    return Density(
        labels=labels,
        image=image,
        settings=settings,
        warnings=[*image.warnings, *anatomy.doubts, *doubts_about_size(image, anatomy.is_whole)],
        timings=timings,
        percent_density=None if anatomy.doubts else percent,
        doubtful_percent_density=percent if anatomy.doubts else None,
        grade=None if anatomy.doubts else 1 + bisect(GRADE_LIMITS, percent),
        breast_area_pixels=fat + gland,
        breast_area_cm2=in_cm2(fat + gland),
        dense_area_pixels=gland,
        dense_area_cm2=in_cm2(gland),
        fat_area_pixels=fat,
        fat_area_cm2=in_cm2(fat),
        muscle_area_pixels=wedge,
        muscle_area_cm2=in_cm2(wedge),
        chest_wall=view.wall,
        side=image.side,
        view=image.view,
    )
