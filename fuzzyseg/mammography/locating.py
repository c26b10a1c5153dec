"""Where the breast lies in an image, which way it faces, and whether all of it is there."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.image.image import Image
from fuzzyseg.image.resampling import resampled, whole
from fuzzyseg.mammography.designs import EXTENT_SCORES, EXTENTS, FAULT_ODDS, FAULTS, LOCATOR_GRID, LOG_SIZE, WALL_SCORES
from fuzzyseg.mammography.network import Network, run_all
from fuzzyseg.mammography.parts import largest_part
from fuzzyseg.mammography.pictures import scene_channels, with_proportions
from fuzzyseg.mammography.planes import Mask, Plane
from fuzzyseg.mammography.view import WALLS, View

_CANVAS_GRID = (256, 256)
_GLANCE = 4  # rows of pixels read for each row of cells
_FLAT = 0.01  # of the range of values: a line that varies less than this is empty canvas
_MOST_CANVASES = 3
_SHORT_LINE = 16  # cells
_MARGIN, _WIDE_MARGIN = 0.09, 0.3  # around the breast, as a share of its size
_SMALL = 0.45  # of the picture; a breast that takes up less with the wide margin gets a closer look
_INVERTED = FAULT_ODDS.start + FAULTS.index("inverted")
_USUAL_WALL = {"L": "left", "R": "right"}
_SIDE_WEIGHT = 1.0  # enough to settle a close call, but a mirrored image with its old tags is still read right
_ORDINARY_WEIGHT = 1.5  # far more of users' images are ordinary than of the training pictures


@dataclass(frozen=True)
class Location:
    """``view`` has the breast with a margin, or all of the picture if none was seen."""

    view: View
    extent: str  # one of EXTENTS
    faults: tuple[str, ...]  # some of FAULTS
    film_pixels: float  # a guess at the longer side of the whole film, even if this is a crop of it


def locate(image: Image, locator: Network, content: View | None = None) -> Location:
    """Look at ``content``, or at the image without its empty canvas. The file's side only breaks ties."""
    content = content or without_canvas(image)
    breast, numbers, is_inverted = _opinion(image, locator, content)
    if breast.any() and EXTENTS[numbers[EXTENT_SCORES].argmax()] != "pair":
        # A label in a far corner keeps all the air in the picture, and a small breast is then too coarse to judge.
        near = content.around(largest_part(breast), _WIDE_MARGIN)
        if _area(near) < _SMALL * _area(content):
            content = without_canvas(image, near)
            breast, numbers, is_inverted = _opinion(image, locator, content)
    walls, extents = numbers[WALL_SCORES], numbers[EXTENT_SCORES]
    if image.side in _USUAL_WALL:
        walls[WALLS.index(_USUAL_WALL[image.side])] += _SIDE_WEIGHT
    extents[EXTENTS.index("whole")] += _ORDINARY_WEIGHT
    extent = EXTENTS[extents.argmax()]
    view = content.around(largest_part(breast), _MARGIN) if breast.any() else content
    found = dict(zip(FAULTS, numbers[FAULT_ODDS] > _ORDINARY_WEIGHT, strict=True)) | {"inverted": is_inverted}
    # Without skin or air there is nothing to tell a fault by.
    faults = tuple(fault for fault in FAULTS if found[fault] and extent != "patch")
    film_pixels = float(np.sqrt(_area(content)) / np.exp(numbers[LOG_SIZE]))
    return Location(view.facing(WALLS[walls.argmax()]), extent, faults, film_pixels)


def locate_mask(image: Image, breast: Mask, locator: Network) -> Location:
    """The view around a user's outline of the breast, which is taken to be whole and clear of any paddle."""
    content = View(*whole(breast.shape)).around(breast, _MARGIN)
    location = locate(image, locator)
    if location.extent != "whole":
        location = locate(image, locator, content)
    faults = [fault for fault in location.faults if fault == "inverted"]
    if "implant" in location.faults and _has_implant(image, breast, locator):
        faults.append("implant")
    return Location(content.facing(location.view.wall), "whole", tuple(faults), location.film_pixels)


def _has_implant(image: Image, breast: Mask, locator: Network) -> bool:
    """Whether an implant is still seen once all that the mask leaves out is black."""
    darkest = image.codes.min() if image.levels[0] <= image.levels[-1] else image.codes.max()
    codes = np.where(breast[..., None] if image.is_colour else breast, image.codes, darkest)
    return "implant" in locate(replace(image, codes=codes), locator).faults


def _area(view: View) -> int:
    return len(view.along) * len(view.away)


def _opinion(image: Image, locator: Network, content: View) -> tuple[Mask, NDArray, bool]:
    """The breast and the numbers, after a negative is turned back; and whether it was one."""
    plane, mirrored = (view.plane(image, LOCATOR_GRID, _GLANCE) for view in (content, content.facing("right")))
    proportions = len(content.along) / len(content.away), image.shape[0] / image.shape[1]
    breast, numbers = _both_ways(locator, plane, mirrored, proportions)
    if numbers[_INVERTED] > -_ORDINARY_WEIGHT:
        other_breast, other_numbers = _both_ways(locator, -plane, -mirrored, proportions)
        # Just one of the two is a negative, so each also speaks for the other.
        if (numbers[_INVERTED] - other_numbers[_INVERTED]) / 2 > _ORDINARY_WEIGHT:
            return other_breast, other_numbers, True
    return breast, numbers, False


def _both_ways(
    locator: Network, plane: Plane, mirrored: Plane, proportions: tuple[float, float]
) -> tuple[Mask, NDArray]:
    """The mean opinion on a picture and its mirror image, so that mirroring an image only mirrors the result."""
    pictures = [with_proportions(scene_channels(each), proportions) for each in (plane, mirrored)]
    (maps, numbers), (other_maps, other_numbers) = run_all([locator, locator], pictures)
    other_numbers[[0, 1]] = other_numbers[[1, 0]]  # left and right
    # On the map's own few cells, the view would jump by a twentieth whenever one of them changed.
    return resampled(maps[0] + other_maps[0, :, ::-1], LOCATOR_GRID) > 0, (numbers + other_numbers) / 2


def without_canvas(source: Image | NDArray, within: View | None = None) -> View:
    """The part inside any lines of one value. Canvases of several colours can lie around each other."""
    everything = within or View(*whole(source.shape))
    shape = min(_CANVAS_GRID[0], len(everything.along)), min(_CANVAS_GRID[1], len(everything.away))
    plane = everything.plane(source, shape, _GLANCE)
    # A burnt-in label can be many times as bright as any tissue.
    dark, bright = np.sort(plane, axis=None)[[plane.size // 200, -1 - plane.size // 200]]
    flat, rows, columns = _FLAT * float(bright - dark), slice(0, shape[0]), slice(0, shape[1])
    for _ in range(_MOST_CANVASES):
        rows = _varied(plane[rows, columns], flat, rows)
        columns = _varied(plane[rows, columns].T, flat, columns)
    content = np.zeros(shape, bool)
    content[rows, columns] = True
    return everything.around(content)


def _varied(lines: Plane, flat: float, place: slice) -> slice:
    """``place`` without the flat lines at either end."""
    # The ends of a line may cross the last of a frame.
    middles = lines[:, 2:-2] if lines.shape[1] > _SHORT_LINE else lines
    found = np.flatnonzero(np.ptp(middles, axis=1) > flat)
    return slice(place.start + found[0], place.start + found[-1] + 1) if found.size else place
