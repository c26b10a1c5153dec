"""The learned map of where a mass lies, from a box or from a point."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.image.image import Image
from fuzzyseg.image.resampling import resampled
from fuzzyseg.mammography.lesions import designs
from fuzzyseg.mammography.lesions.pictures import box_channels, point_channels
from fuzzyseg.mammography.lesions.windows import Window
from fuzzyseg.mammography.network import Design, chance
from fuzzyseg.mammography.parts import numbered_parts
from fuzzyseg.mammography.planes import Plane
from fuzzyseg.mammography.weights_file import read_networks
from fuzzyseg.settings.lesions import Box

_TIGHT = 0.06  # of a box's sides: how far a mass may be from one of them, or go beyond it
_LOOKS = 2  # that are averaged for a point. The second is scaled to the mass that the first saw
_TURNS = (0, 2, 1, 3)  # quarter turns of each look in order, so that their errors differ
_CROWDED = 0.55  # of a look's side. A larger mass may go on beyond it, so that look only sets the next one's size
_ROOM = 2.6  # the next look's side over the mass's
_PULL = 0.5  # how far the next look moves from the point to the mass's centroid
_MOST_ODDS = 6.0  # so that no one map outvotes the others
_UNSURE, _SURER = 0.89, 0.02  # a sureness below which a wider field is tried, and by how much that must beat it
_FILLED = 0.7  # of the usual field. Less of it is no reason to prefer the wider one, which runs on into the gland


@dataclass(frozen=True, eq=False)
class MassMap:
    """The log-odds of lying in the mass, on a square grid over a window."""

    window: Window
    odds: Plane

    def on(self, window: Window) -> Plane:
        """The odds on as many cells over another window."""
        return self.window.enlarged(self.odds, (window.rows, window.columns), (len(self.odds), len(self.odds)))

    def sureness(self) -> float:
        """The Dice that the map expects of its own outline."""
        chances, inside = chance(self.odds), self.odds > 0
        return float(2 * chances[inside].sum() / (chances.sum() + inside.sum()))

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
    """The map of the mass that about fills a box. If a first look finds the box tight, a second relies on that."""
    first, last = np.array(box[:2]), np.array(box[2:]) + 1
    middle, sides = (first + last) / 2, last - first
    look = _look_in_box(designs.FROM_BOX, image, middle, sides, _TURNS[0])
    _, own_middle, own_sides = look.extent()
    farthest_side = (np.abs(own_middle - middle) + np.abs(own_sides - sides) / 2) / sides
    design = designs.SNUG if farthest_side.max() < _TIGHT else designs.FROM_BOX
    return MassMap(look.window, (look.odds + _look_in_box(design, image, middle, sides, _TURNS[1]).odds) / 2)


def map_at_point(image: Image, point: tuple[int, int], pixel_sides: NDArray) -> MassMap:
    """The map of the mass at a pixel. ``pixel_sides`` are in mm."""
    field, given = designs.POINT_FIELD_MM / pixel_sides, np.array(point) + 0.5
    usual = _map_in_field(image, given, field)
    if usual.sureness() >= _UNSURE:
        return usual
    # A mass that fills the field shows no edge there, and some speck inside it is taken for the mass.
    wider = _map_in_field(image, given, 2 * field)
    fills_field = np.sqrt((wider.extent()[2] / field).prod()) > _FILLED
    return wider if fills_field and wider.sureness() > usual.sureness() + _SURER else usual


def _map_in_field(image: Image, given: NDArray, field: NDArray) -> MassMap:
    """Looks that zoom can follow a mass of any size, but also run on into the gland. Looks to scale hold them back."""
    to_scale = _map_to_scale(image, given, field)
    looks = [_held_back(look, to_scale) for look in _zooming_looks(image, given, field)]
    _, box_middle, box_sides = _mean(looks).extent()
    return _mean([*looks, _look_in_box(designs.FROM_BOX, image, box_middle, box_sides, _TURNS[-1])])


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


def _look_in_box(design: Design, image: Image, middle: NDArray, sides: NDArray, turns: int) -> MassMap:
    window = _window(image, middle, designs.BOX_FIELD * sides)
    return MassMap(window, _odds(design, box_channels(window.plane(image, designs.BOX_GRID)), turns))


def _window(image: Image, middle: NDArray, sides: NDArray) -> Window:
    """One that has its middle in the image, and is not many times as large."""
    shape = np.array(image.shape[:2])
    return Window.around(middle.clip(0.5, shape - 0.5), np.minimum(sides, 8 * shape.max()))


def _odds(design: Design, picture: NDArray[np.float32], turns: int) -> Plane:
    """What a network makes of the picture after some quarter turns, turned back."""
    (network,) = read_networks(design)
    maps, _ = network(np.rot90(picture, turns, (1, 2)))
    return np.ascontiguousarray(np.rot90(maps[0], -turns))
