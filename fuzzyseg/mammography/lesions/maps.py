"""The learned map of where a mass lies, from a box or from a point."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.image.image import Image
from fuzzyseg.image.resampling import resampled
from fuzzyseg.mammography.lesions import designs
from fuzzyseg.mammography.lesions.pictures import box_channels, point_channels
from fuzzyseg.mammography.lesions.windows import Window
from fuzzyseg.mammography.network import Design
from fuzzyseg.mammography.parts import numbered_parts
from fuzzyseg.mammography.planes import Plane
from fuzzyseg.mammography.weights_file import read_networks
from fuzzyseg.settings.lesions import Box

_LOOKS = 2  # that are averaged. For a point, the second is scaled to the mass that the first saw
_TURNS = (0, 2, 1, 3)  # quarter turns of each look in order, so that their errors differ
_CROWDED = 0.55  # of a look's side. A larger mass may go on beyond it, so that look only sets the next one's size
_ROOM = 2.6  # the next look's side over the mass's
_PULL = 0.5  # how far the next look moves from the point to the mass's centroid
_MOST_ODDS = 6.0  # so that no one map outvotes the others


@dataclass(frozen=True, eq=False)
class MassMap:
    """The log-odds of lying in the mass, on a square grid over a window."""

    window: Window
    odds: Plane

    def on(self, window: Window) -> Plane:
        """The odds on as many cells over another window."""
        return self.window.enlarged(self.odds, (window.rows, window.columns), (len(self.odds), len(self.odds)))

    def extent(self) -> tuple[NDArray, NDArray, NDArray]:
        """The centroid of the mass in the window's middle, and its box's middle and sides, in pixels."""
        size = 2 * len(self.odds)
        odds = resampled(self.odds, (size, size))
        middle = slice(size * 7 // 16, size * 9 // 16)
        # Where the network sees no mass, the likeliest cells near the middle stand in for one.
        limit = min(0.0, float(odds[middle, middle].max()) - 1)
        parts, _ = numbered_parts(odds > limit)
        own = 1 + np.bincount(parts[middle, middle].ravel())[1:].argmax()
        cells, cell = np.argwhere(parts == own), self.window.sides / size
        first, last = cells.min(axis=0), cells.max(axis=0) + 1
        corner = self.window.corner
        return corner + (cells.mean(axis=0) + 0.5) * cell, corner + (first + last) / 2 * cell, (last - first) * cell


def map_in_box(image: Image, box: Box) -> MassMap:
    """The map of the mass that about fills a box."""
    first, last = np.array(box[:2]), np.array(box[2:]) + 1
    return _in_box(image, (first + last) / 2, last - first, _TURNS[:_LOOKS])


def map_at_point(image: Image, point: tuple[int, int], pixel_sides: NDArray) -> MassMap:
    """The map of the mass at a pixel. ``pixel_sides`` are in mm.

    Looks that zoom can follow a mass of any size, but also run on into the gland. Looks to scale hold them back.
    """
    field, given = designs.POINT_FIELD_MM / pixel_sides, np.array(point) + 0.5
    to_scale = _map_to_scale(image, given, field)
    looks = [_held_back(look, to_scale) for look in _zooming_looks(image, given, field)]
    _, box_middle, box_sides = _mean(looks).extent()
    return _mean([*looks, _in_box(image, box_middle, box_sides, _TURNS[-1:])])


def _map_to_scale(image: Image, given: NDArray, field: NDArray) -> MassMap:
    """The second look is nearer to the mass's middle, so the exact point matters less."""
    first = _look(designs.TO_SCALE, image, given, field, _TURNS[-2])
    centroid, _, _ = first.extent()
    return _mean([first, _look(designs.TO_SCALE, image, given + _PULL * (centroid - given), field, _TURNS[-1])])


def _held_back(look: MassMap, other: MassMap) -> MassMap:
    """The mean of two maps wherever the other is the less sure of a mass, and elsewhere the look's own."""
    odds = look.odds.clip(-_MOST_ODDS, _MOST_ODDS)
    return MassMap(look.window, np.minimum(odds, (odds + other.on(look.window)) / 2))


def _zooming_looks(image: Image, given: NDArray, field: NDArray) -> list[MassMap]:
    middle, zoom, looks = given, 1.0, list[MassMap]()
    for turns in _TURNS:
        looks.append(_look(designs.FROM_POINT, image, middle, zoom * field, turns))
        if turns == _TURNS[-1]:
            break
        centroid, _, box_sides = looks[-1].extent()
        size = float(np.sqrt((box_sides / field).prod()))
        if size > _CROWDED * zoom:
            looks.clear()
        if len(looks) == _LOOKS:
            break
        middle, zoom = given + _PULL * (centroid - given), _zoom_for(size)
    return looks


def map_of_candidate(image: Image, point: tuple[int, int], pixel_sides: NDArray, radius_mm: float) -> MassMap:
    """The search knows a mass's middle and size already, so one look is enough."""
    side = designs.POINT_FIELD_MM * _zoom_for(2 * radius_mm / designs.POINT_FIELD_MM)
    look = _look(designs.FROM_POINT, image, np.array(point) + 0.5, side / pixel_sides, 0)
    _, box_middle, box_sides = look.extent()
    window = _window(image, box_middle, designs.BOX_FIELD * box_sides)
    return MassMap(window, look.on(window))


def _look(design: Design, image: Image, middle: NDArray, sides: NDArray, turns: int) -> MassMap:
    window = _window(image, middle, sides)
    return MassMap(window, _odds(design, point_channels(window.plane(image, designs.POINT_GRID)), turns))


def _zoom_for(size: float) -> float:
    """The side of a look at a mass of this size, both over the usual side. A small mass keeps more surroundings."""
    return max(_ROOM * size, (_ROOM * size) ** 0.5)


def _mean(maps: list[MassMap]) -> MassMap:
    """On the last one's window."""
    window = maps[-1].window
    return MassMap(window, np.clip([each.on(window) for each in maps], -_MOST_ODDS, _MOST_ODDS).mean(axis=0))


def _in_box(image: Image, middle: NDArray, sides: NDArray, turns: tuple[int, ...]) -> MassMap:
    window = _window(image, middle, designs.BOX_FIELD * sides)
    picture = box_channels(window.plane(image, designs.BOX_GRID))
    return MassMap(window, np.mean([_odds(designs.FROM_BOX, picture, each) for each in turns], axis=0))


def _window(image: Image, middle: NDArray, sides: NDArray) -> Window:
    """One that has its middle in the image, and is not many times as large."""
    shape = np.array(image.shape[:2])
    return Window.around(middle.clip(0.5, shape - 0.5), np.minimum(sides, 8 * shape.max()))


def _odds(design: Design, picture: NDArray[np.float32], turns: int) -> Plane:
    """What a network makes of the picture after some quarter turns, turned back."""
    (network,) = read_networks(design)
    maps, _ = network(np.rot90(picture, turns, (1, 2)))
    return np.ascontiguousarray(np.rot90(maps[0], -turns))
