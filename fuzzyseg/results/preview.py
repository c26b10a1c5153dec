"""The small picture of an input beside its result."""

import io
from collections.abc import Mapping
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont, JpegImagePlugin  # noqa: F401  (registers JPEG without the other plugins)

from fuzzyseg.image.image import Image
from fuzzyseg.image.palette import PALETTE
from fuzzyseg.image.resampling import resampled, sampled
from fuzzyseg.io.formats import OWN_MARK
from fuzzyseg.results.pictures import as_rgb, overlay, to_bytes
from fuzzyseg.results.preview_layout import GAP, LEAST_WIDTH, LINE, LONGEST, fitted

LEGEND_ENTRIES = 24
NOTICE = "fuzzyseg: research use only, not for diagnosis"


def thumbnail(image: Image, longest: int = LONGEST) -> NDArray[np.uint8]:
    """The image as RGB, at most ``longest`` a side."""
    small = resampled(image, fitted(image.shape, longest), glance=2, in_colour=image.is_colour)
    if image.is_colour:
        return as_rgb(to_bytes(small, *image.full_scale()))
    return np.dstack([to_bytes(small, *_shown_range(small))] * 3)


def _shown_range(plane: NDArray) -> tuple[float, float]:
    """All of the values, unless a few are so bright, as a burnt-in label can be, that the rest would be black."""
    dark, brightest, some = float(plane.min()), float(plane.max()), np.sort(plane[::4, ::4], axis=None)
    usual = float(some[-1 - len(some) // 200]) - dark
    return dark, dark + 1.5 * usual if 0 < 4 * usual < brightest - dark else brightest


def labelled_picture(shown: NDArray, labels: NDArray[np.uint8], outlines: bool, tinted: int | None) -> NDArray:
    """The labels at a thumbnail's size: flat colours, or else lines on the thumbnail."""
    small = sampled(labels, shown.shape)
    if not outlines:
        return PALETTE.take(small, axis=0)
    picture = shown.copy() if tinted is None else overlay(shown, np.where(small == tinted, small, 0))
    lines = np.nonzero(outline_pixels(small, tinted))
    picture[lines] = PALETTE[small[lines]]
    return picture


def outline_pixels(labels: NDArray[np.uint8], tinted: int | None) -> NDArray[np.bool_]:
    """Where the lines around the regions are drawn."""
    edges = _edges(labels, 2)
    if tinted is None:
        return edges
    # With a thin line around it, the tint tells a hole from an island and leaves the tissue visible.
    return np.where(labels == tinted, _edges(labels, 1), edges)


def preview_jpeg(
    image: Image,
    labels: NDArray[np.uint8],
    legend: Mapping[int, str],
    outlines: bool = False,
    tinted: int | None = None,
    captions: Mapping[str, tuple[int, int, int, int]] | None = None,
) -> bytes:
    """``legend`` names the labels. With ``outlines``, regions are lines on the input, and one may be ``tinted``."""
    left = thumbnail(image)
    right = labelled_picture(left, labels, outlines, tinted)
    for text, box in (captions or {}).items():
        _caption(right, text, np.array(box) * len(right) / len(labels))
    height, width = left.shape[:2]
    total = max(2 * width + 3 * GAP, LEAST_WIDTH)
    entries = [(PALETTE[label], text) for label, text in legend.items()][:LEGEND_ENTRIES]
    places, x, y = [], GAP, height + 2 * GAP
    for _, text in entries:
        length = LINE + _lettering(text).shape[1] + 2 * GAP
        x, y = (GAP, y + LINE) if x + length > total and x > GAP else (x, y)
        places.append((x, y))
        x += length

    sheet = np.zeros((y + 2 * LINE + GAP, total, 3), np.uint8)
    sheet[GAP : GAP + height, GAP : GAP + width] = left
    sheet[GAP : GAP + height, 2 * GAP + width : 2 * GAP + 2 * width] = right
    for (colour, text), (x, y) in zip(entries, places, strict=True):
        sheet[y + 2 : y + 14, x : x + 12] = colour
        _write(sheet, x + LINE, y, text)
    _write(sheet, GAP, y + LINE, NOTICE)
    file = io.BytesIO()
    file.name = "preview.jpg"  # given a format instead of a name, Pillow imports the plugins of four others
    Pillow.fromarray(sheet).save(file, quality=85, subsampling=0 if outlines else 2, comment=OWN_MARK)
    return file.getvalue()


def _caption(picture: NDArray, text: str, box: NDArray) -> None:
    """Write to the right of a box, or to its left where there is no room."""
    top, left, _, right = box.astype(int).tolist()
    width = _lettering(text).shape[1]
    x = right + GAP // 2 if right + GAP + width <= picture.shape[1] else max(0, left - GAP // 2 - width)
    if len(picture) >= LINE:
        _write(picture, x, min(top, len(picture) - LINE), text)


def _edges(labels: NDArray, width: int) -> NDArray[np.bool_]:
    """The outermost pixels of each labelled region, where it meets a lower label."""
    padded, (rows, columns) = np.pad(labels, width, mode="edge"), labels.shape
    corners = width * np.array([(0, 1), (2, 1), (1, 0), (1, 2)])
    around = [padded[top : top + rows, left : left + columns] for top, left in corners]
    return np.min(around, axis=0) < labels


@cache
def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(12)


@cache
def _glyph(letter: str) -> NDArray[np.uint8]:
    # With Pillow rendering each legend entry whole, 300 small images with 8 clusters take 16% more CPU time.
    cell = Pillow.new("L", (max(1, round(_font().getlength(letter))), LINE))
    ImageDraw.Draw(cell).text((0, 0), letter, 235, _font())
    return np.asarray(cell)


def _lettering(text: str) -> NDArray[np.uint8]:
    return np.concatenate([_glyph(letter) for letter in text], axis=1)


def _write(sheet: NDArray, x: int, y: int, text: str) -> None:
    letters = _lettering(text)[:, : sheet.shape[1] - x]
    sheet[y : y + LINE, x : x + letters.shape[1]] = letters[..., None]
