"""From what a user marked, a point, a box or a mask, to the mass's pixels."""

from dataclasses import replace

from numpy.typing import NDArray

from fuzzyseg.image.image import Image
from fuzzyseg.image.labels import check_same_size, class_codes
from fuzzyseg.io.sources import MaskSource, as_mask
from fuzzyseg.mammography.lesions.maps import map_at_point, map_in_box
from fuzzyseg.mammography.lesions.outlining import Outline, outline_mass
from fuzzyseg.mammography.lesions.regions import Region
from fuzzyseg.mammography.planes import Mask
from fuzzyseg.settings.clustering import FitSettings
from fuzzyseg.settings.errors import FuzzysegError
from fuzzyseg.settings.lesions import Lesion


def fitted(lesion: Lesion, shape: tuple[int, ...], allowed: Mask | None) -> Lesion:
    """The lesion with its box cut to the image. A mark that is mostly outside is refused."""
    rows, columns = shape[:2]
    if lesion.at:
        row, column = lesion.at
        if row >= rows or column >= columns or (allowed is not None and not allowed[row, column]):
            raise FuzzysegError(
                f"the point {lesion.at} is outside the {rows} x {columns} image or its mask; give ROW,COL"
            )
    if lesion.box:
        top, left, bottom, right = lesion.box
        if not (0 <= top + bottom < 2 * rows - 1 and 0 <= left + right < 2 * columns - 1):
            raise FuzzysegError(
                f"the box {lesion.box} is outside the {rows} x {columns} image; give TOP,LEFT,BOTTOM,RIGHT"
            )
        return replace(lesion, box=(max(top, 0), max(left, 0), min(bottom, rows - 1), min(right, columns - 1)))
    return lesion


def doubts_about_marks(lesions: list[Lesion], shape: tuple[int, ...]) -> list[str]:
    """What is cut or left out of an image's marks."""
    doubts = []
    for lesion in lesions:
        if lesion.box and (min(lesion.box) < 0 or lesion.box[2] >= shape[0] or lesion.box[3] >= shape[1]):
            doubts.append(f"the box {lesion.box} runs over the image's edge, and is cut there")
        if not lesion.source and lesion.truth is None:
            doubts.append(f"lesion {lesion.name!r} has no point, box or outline, so it is left out")
    return doubts


def outline_marked(
    image: Image, lesion: Lesion, sides: NDArray, allowed: Mask | None, settings: FitSettings
) -> Outline:
    """A reader's outline as it is, or the mass at a point or in a box. ``sides`` are a pixel's, in mm."""
    if lesion.outline is not None:
        return Outline(read_region(lesion.outline, image, "outline"), converged=True)
    if lesion.box:
        mass_map = map_in_box(image, lesion.box)
    else:
        assert lesion.at
        mass_map = map_at_point(image, lesion.at, sides)
    outline = outline_mass(image, mass_map, settings)
    region = outline.region if allowed is None else outline.region.within(allowed)
    if region is None:
        raise FuzzysegError(f"the mass at {lesion.box or lesion.at} lies outside the mask; correct one of them")
    return replace(outline, region=region)


def read_region(source: MaskSource, image: Image, role: str) -> Region:
    """All that is not 0 in a reader's mask."""
    mask = as_mask(source, image, role)
    assert mask is not None
    codes = class_codes(mask)
    check_same_size(role, codes.shape, "image", image.shape)
    region = Region.of(codes != 0)
    if region is None:
        raise FuzzysegError(f"the {role} is empty: all of its pixels are 0")
    return region
