"""`masses`: the masses of one image, found or marked, with their outlines and measurements."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fuzzyseg.image.image import Image
from fuzzyseg.image.labels import as_region
from fuzzyseg.io.sources import ImageSource, MaskSource, as_image, as_mask
from fuzzyseg.mammography.anatomy import analyse
from fuzzyseg.mammography.lesions.candidates import find_candidates
from fuzzyseg.mammography.lesions.findings import Findings, painted
from fuzzyseg.mammography.lesions.margin import Surroundings
from fuzzyseg.mammography.lesions.marks import doubts_about_marks, fitted, outline_marked
from fuzzyseg.mammography.lesions.mass import Mass, measured
from fuzzyseg.mammography.lesions.outlining import Outline
from fuzzyseg.mammography.lesions.scale import pixel_sides
from fuzzyseg.mammography.lesions.searching import outline_best
from fuzzyseg.mammography.lesions.truths import scored
from fuzzyseg.mammography.pixel_size import doubts_about_size
from fuzzyseg.settings.errors import FuzzysegError, SettingError, warn_of
from fuzzyseg.settings.lesions import MAX_LESIONS, Lesion
from fuzzyseg.settings.mammography import MassSettings
from fuzzyseg.settings.reading import ReadSettings
from fuzzyseg.timing import stage


def masses(
    image: ImageSource,
    *,
    top: int = MassSettings.top,
    min_score: float | None = MassSettings.min_score,
    at: ArrayLike | None = None,
    box: ArrayLike | None = None,
    lesions: Sequence[Lesion] | None = None,
    distance: str = MassSettings.distance,
    init: str = MassSettings.init,
    fuzziness: float = MassSettings.fuzziness,
    shrinkage: float | None = MassSettings.shrinkage,
    seed: int = MassSettings.seed,
    mask: "MaskSource | None" = None,
    muscle: str = MassSettings.muscle,
    frame: int | None = ReadSettings.frame,
    window: str = ReadSettings.window,
    pixel_size: float | None = ReadSettings.pixel_size,
) -> Findings:
    """Outline and measure the masses that you mark, or else search for the likeliest ones.

    Parameters
    ----------
    image : path, pydicom Dataset, Image, or array of shape (rows, columns)
        A mammogram in which brighter is denser, or a patch of one.
    top : int
        The most candidates that the search gives.
    min_score : float, optional
        From 0 to 1. The search leaves out candidates that score less, so a normal breast can have none.
    at : (row, column), or a list of them, optional
        A pixel near the middle of each mass.
    box : (top, left, bottom, right), or a list of them, optional
        A box around each mass, with its last row and column inside. Boxes are numbered after the points.
    lesions : list of Lesion, optional
        As rows of a manifest: each has a name, a point, a box or a reader's outline, and perhaps a truth.
        They are numbered after the boxes. The image is searched only if none has a mark and one has a truth.
    distance, init, fuzziness, shrinkage, seed
        Those of the clustering that draws each outline, as for `segment`.
    mask : path, or array of shape (rows, columns), optional
        Search and outline only where this is not 0.
    muscle : {"auto", "none"}
        As for `density`. The search covers the muscle either way.
    frame : int, optional
        The frame of a multi-frame file, from 0.
    window : {"file", "none"}
        Apply a DICOM file's window or VOI table, or leave it out.
    pixel_size : float, optional
        In mm, in place of the image's own spacing. Without either, sizes are in pixels only.

    Returns
    -------
    Findings
        The labels, the masses and their features.

    Raises
    ------
    FuzzysegError
        If a mark lies outside the image, or the search finds no breast. Doubts are raised as `FuzzysegWarning`.

    Examples
    --------
    >>> result = masses("sample_images/mammo.dcm", box=(795, 22, 852, 80), pixel_size=0.2)
    >>> round(result.masses[0].diameter_mm)
    10
    >>> 0.8 < result.features[0]["solidity"] <= 1
    True
    """
    marks: dict[str, Any] = {"at": at, "box": box}  # the settings put these in their standard form
    settings = MassSettings(
        muscle=muscle,
        top=top,
        min_score=min_score,
        distance=distance,
        init=init,
        fuzziness=fuzziness,
        shrinkage=shrinkage,
        seed=seed,
        **marks,
    )
    if lesions is not None and not (
        isinstance(lesions, Sequence) and all(isinstance(each, Lesion) for each in lesions)
    ):
        raise SettingError("lesions must be a list of fuzzyseg.Lesion")
    image = as_image(image, ReadSettings(frame, window, pixel_size))
    result = find_masses(image, settings, as_mask(mask, image), lesions)
    warn_of(result.warnings)
    return result


def find_masses(
    image: Image, settings: MassSettings, mask: ArrayLike | None, lesions: Sequence[Lesion] | None = None
) -> Findings:
    """`masses` for checked settings. Doubts are only listed in the result."""
    image.check_flat("outlining masses")
    timings, doubts, positive = dict[str, float](), list(image.warnings), image
    allowed = None if mask is None else as_region(mask, image.shape)
    if image.valid is not None:
        allowed = image.valid if allowed is None else allowed & image.valid
    marks = [lesion for lesion in (*settings.lesions(), *(lesions or ())) if lesion.source]
    if len(marks) > MAX_LESIONS:
        raise FuzzysegError(f"an image can have at most {MAX_LESIONS} masses; got {len(marks)}")

    scores: list[float | None]
    doubts += doubts_about_marks([*settings.lesions(), *(lesions or ())], image.shape)
    if marks or (lesions is not None and all(lesion.truth is None for lesion in lesions)):
        doubts += doubts_about_size(image)
        marks = [fitted(lesion, image.shape, allowed) for lesion in marks]
        with stage(timings, "outline"):
            sides = pixel_sides(image) if any(lesion.at for lesion in marks) else np.ones(2)
            outlines = [outline_marked(image, lesion, sides, allowed, settings.clustering()) for lesion in marks]
        scores = [None] * len(marks)
    else:
        with stage(timings, "anatomy"):
            anatomy = analyse(image, settings, mask)
            positive = anatomy.image
            # A mask's location says nothing of how much of a breast the image shows.
            sides = pixel_sides(positive, None if anatomy.given else anatomy.location)
        doubts += anatomy.doubts + doubts_about_size(image, anatomy.is_whole)
        with stage(timings, "search"):
            candidates = find_candidates(anatomy, sides)
        with stage(timings, "outline"):
            candidates, outlines = outline_best(positive, candidates, sides, allowed, settings)
        marks, scores = [Lesion(at=(each.row, each.col)) for each in candidates], [each.score for each in candidates]

    regions = [outline.region for outline in outlines]
    with stage(timings, "measure"):
        ranks = range(1, len(regions) + 1)
        found = [measured(*each, positive) for each in zip(ranks, marks, scores, regions, strict=True)]
        unmarked = [lesion for lesion in lesions or () if not lesion.source and lesion.truth is not None]
        found, marks, missed = scored(found, marks, regions, unmarked, image)
    return Findings(
        labels=painted(image.shape, regions),
        image=image,
        settings=settings,
        warnings=doubts + _doubts(found, outlines, positive),
        timings=timings,
        masses=found,
        missed=missed,
        lesions=marks,
        regions=regions,
        positive=positive,
    )


def _doubts(found: list[Mass], outlines: list[Outline], image: Image) -> list[str]:
    doubts = []
    for mass, outline in zip(found, outlines, strict=True):
        if not outline.converged:
            doubts.append(f"the clustering of mass {mass.rank} has not converged")
        if mass.source == "point" and not (mass.contrast > 0 and outline.region.holds(mass.row, mass.col)):
            doubts.append(f"nothing at this point is brighter than its surroundings; check ROW,COL of mass {mass.rank}")
        is_suspect = mass.source in ("box", "outline") and mass.contrast <= 0
        if is_suspect and Surroundings.of(image, outline.region, image.spacing or (1.0, 1.0)).is_dark():
            doubts.append(
                f"mass {mass.rank} is no brighter than its surroundings; "
                f"check its {mass.source}, and that dense tissue is bright in the image"
            )
    for (first, own), (second, other) in combinations(enumerate(outlines, 1), 2):
        if own.region.shared_with(other.region):
            doubts.append(
                f"masses {first} and {second} overlap; each is measured whole, and the smaller is drawn on top"
            )
    return doubts
