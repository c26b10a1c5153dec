"""An image as a file that keeps every value, and that later runs take as an input."""

import os
from collections.abc import Callable

from fuzzyseg.errors import SettingError
from fuzzyseg.imaging.image import Image
from fuzzyseg.output.png import picture_png


def _png(image: Image) -> bytes:
    return picture_png(image.codes, is_result=False)


def _tiff(image: Image) -> bytes:
    import imageio.v3 as imageio

    colour = "rgb" if image.is_colour else "minisblack"
    return imageio.imwrite("<bytes>", image.pixels, plugin="tifffile", extension=".tif", photometric=colour)


def _pnm(image: Image) -> bytes:
    codes = image.codes
    header = f"P{6 if image.is_colour else 5}\n{codes.shape[1]} {codes.shape[0]}\n{256**codes.itemsize - 1}\n"
    return header.encode() + codes.astype(codes.dtype.newbyteorder(">")).tobytes()


def lossless_encoder(path: str) -> Callable[[Image], bytes]:
    """The encoder for a file name. TIFF holds any values; the others hold them on a grid from 0 to white."""
    encoders = {".png": _png, ".tif": _tiff, ".tiff": _tiff, ".pgm": _pnm, ".ppm": _pnm}
    encoder = encoders.get(os.path.splitext(path)[1].lower())
    if encoder is None:
        raise SettingError(f"{path}: the output must keep every value; end its name in {', '.join(encoders)}")
    return encoder
