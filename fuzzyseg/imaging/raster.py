"""PNG, TIFF, JPEG, PGM and BMP, each through the decoder that keeps all of its bits."""

import io
import logging
import re
import struct
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.errors import FuzzysegError
from fuzzyseg.imaging.image import Image, check_size
from fuzzyseg.imaging.streams import choose_frame, cut_short, jpeg_header
from fuzzyseg.native.threads import thread_count

_ORIENTATION = 274
_PNG_PALETTE = 3
_GAP = rb"(?:\s|#[^\r\n]*+)++"
_PNM_HEADER = re.compile(rb"P(\d)%b(\d+)%b(\d+)%b(\d+)\s" % (_GAP, _GAP, _GAP))


def read_raster(file: BinaryIO, kind: str, frame: int | None, indices: bool) -> Image:
    """With ``indices``, a palette picture gives its indices in place of its colours."""
    if kind == "tiff":
        return _tiff(file, frame, indices)
    choose_frame(frame, 1)
    data = file.read()
    if kind == "png":
        return _png(data, indices)
    if kind == "jpeg":
        return _jpeg(data)
    return _pnm(data) if kind == "pnm" else _through_pillow(data, "Bmp", indices)


def _upright(pixels: NDArray, orientation: Any) -> NDArray:
    """Apply a TIFF or EXIF orientation."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    return pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def _through_pillow(data: bytes, plugin: str, indices: bool) -> Image:
    from importlib import import_module

    # The plugin's class is named outright: `open` would apply a size limit below fuzzyseg's own.
    opener = getattr(import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")
    with opener(io.BytesIO(data)) as picture:
        check_size(picture.height, picture.width)
        as_stored = picture.mode in ("1", "L", "RGB", "RGBA") or (indices and picture.mode == "P")
        pixels = np.asarray(picture if as_stored else picture.convert("RGB"))
        return Image.from_array(_upright(pixels, picture.getexif().get(_ORIENTATION)))


def _png(data: bytes, indices: bool) -> Image:
    import imagecodecs

    columns, rows, _, colour_type = struct.unpack_from(">IIBB", data, 16)
    check_size(rows, columns)
    if data.rfind(b"IEND") < 0:
        raise cut_short()
    if indices and colour_type == _PNG_PALETTE:
        return _through_pillow(data, "Png", indices)
    logging.getLogger("imagecodecs").setLevel(logging.ERROR)
    pixels = imagecodecs.png_decode(data)
    if exif := _png_chunk(data, b"eXIf"):
        from PIL.Image import Exif

        tags = Exif()
        tags.load(exif)
        pixels = _upright(pixels, tags.get(_ORIENTATION))
    return Image.from_array(pixels)


def _png_chunk(data: bytes, name: bytes) -> bytes | None:
    position = 8
    while position + 8 <= len(data):
        length, found = struct.unpack_from(">I4s", data, position)
        if found == name:
            return data[position + 8 : position + 8 + length]
        position += 12 + length
    return None


def _jpeg(data: bytes) -> Image:
    bits, rows, columns, lossless = jpeg_header(data)
    check_size(rows, columns)
    if bits == 8 and not lossless:
        return _through_pillow(data, "Jpeg", False)
    import imagecodecs

    return Image.from_array(imagecodecs.jpeg_decode(data))


def _pnm(data: bytes) -> Image:
    # Pillow rescales any depth but 8 and 16 bits, one pixel at a time in Python.
    header = _PNM_HEADER.match(data)
    if header is None:
        raise FuzzysegError("the PGM or PPM header is damaged; copy or export the file again")
    magic, columns, rows, top = map(int, header.groups())
    check_size(rows, columns)
    channels, dtype = 3 if magic in (3, 6) else 1, np.dtype(">u2" if top > 255 else "u1")
    count, start = rows * columns * channels, header.end()
    if magic in (2, 3):
        values = np.fromstring(re.sub(rb"#[^\r\n]*", b"", data[start:]), np.uint16, sep=" ").astype(dtype)
    else:
        # A header that was written with Windows line ends has one more byte.
        start += data[start - 1 : start + 1] == b"\r\n" and len(data) - start == count * dtype.itemsize + 1
        values = np.frombuffer(data, dtype, (len(data) - start) // dtype.itemsize, start)
    if values.size < count:
        raise cut_short()
    return Image.from_array(values[:count].reshape(rows, columns, channels))


def _tiff(file: BinaryIO, frame: int | None, indices: bool) -> Image:
    import tifffile
    from tifffile import PHOTOMETRIC

    logging.getLogger("tifffile").setLevel(logging.CRITICAL)
    with tifffile.TiffFile(file) as tiff:
        pages = [page.aspage() for page in tiff.pages]
        # Smaller pages are thumbnails; several of the largest size are a stack.
        largest = max(pages, key=lambda page: page.imagelength * page.imagewidth)
        stack = [page for page in pages if page.shape == largest.shape]
        page = stack[choose_frame(frame, len(stack))]
        check_size(page.imagelength * page.imagedepth, page.imagewidth)
        check_size(page.tilelength or 1, page.tilewidth or 1)
        if page.samplesperpixel > 5:
            raise FuzzysegError(f"the image has {page.samplesperpixel} channels; save it as grey or RGB")
        ends = [start + size for start, size in zip(page.dataoffsets, page.databytecounts, strict=True)]
        if max(ends) > tiff.filehandle.size or len(ends) < np.prod(page.chunked):
            raise cut_short()
        pixels = page.asarray(maxworkers=thread_count())
        if "S" in page.axes:
            pixels = np.moveaxis(pixels, page.axes.index("S"), -1)
        if len(page.extrasamples) == 1 and page.extrasamples[0] != tifffile.EXTRASAMPLE.UNASSALPHA:
            pixels = pixels[..., :-1]
        pixels, top = _upright(pixels, page.tags.valueof(_ORIENTATION)), 2**page.bitspersample - 1
        if page.photometric == PHOTOMETRIC.PALETTE and not indices and page.colormap is not None:
            return Image.from_palette(pixels, page.colormap.T)
        if page.photometric == PHOTOMETRIC.SEPARATED:
            light = top - pixels[..., :4].astype(np.uint32)
            pixels = (light[..., :3] * light[..., 3:] // top).astype(pixels.dtype)
        elif page.photometric not in (0, 1, 2, 3) and page.compression not in (6, 7):
            raise FuzzysegError("this TIFF colour space is not supported; save it as grey or RGB")
        image = Image.from_array(pixels)
        if page.photometric == PHOTOMETRIC.MINISWHITE:
            return image.inverted(top if pixels.dtype.kind in "bu" else image.full_scale()[1])
        return image
