"""Changes to a mammogram that should leave its density alone, and some that should be noticed."""

import numpy as np
from PIL import Image
from scipy import ndimage


def resized(pixels, rows, columns):
    return np.asarray(Image.fromarray(pixels.astype(np.float32)).resize((columns, rows), Image.Resampling.BILINEAR))


def with_offset(pixels):
    """A constant added to the tissue but not to the air, as in an export without its window."""
    tissue = ndimage.binary_fill_holes(pixels > 0.01 * pixels.max())
    return np.where(tissue, pixels + 0.5 * pixels.max(), pixels)


def windowed(pixels):
    """Through a sigmoid, as a digital unit's window is."""
    return 1 / (1 + np.exp(-5 * (pixels / pixels.max() - 0.55)))


def with_canvas(pixels):
    rows, columns = pixels.shape
    return np.pad(pixels, ((rows // 4, rows // 3), (columns // 5, columns // 2)))


def middle_third(pixels, *axes):
    return pixels[
        tuple(slice(n // 3, 2 * n // 3) if axis in axes else slice(None) for axis, n in enumerate(pixels.shape))
    ]


HARMLESS = {
    "added canvas": with_canvas,
    "mirrored": np.fliplr,
    "half size": lambda pixels: resized(pixels, len(pixels) // 2, pixels.shape[1] // 2),
    "offset": with_offset,
    "white frame": lambda pixels: np.pad(pixels, len(pixels) // 40, constant_values=pixels.max()),
    "upside down": np.flipud,
    "on its side": np.rot90,
    "gamma 1.4": lambda pixels: (pixels / pixels.max()) ** 1.4,
    "square resize": lambda pixels: resized(pixels, 512, 512),
    "window": windowed,
}
HARMFUL = {
    "middle third of the rows": lambda pixels: middle_third(pixels, 0),
    "middle third of the columns": lambda pixels: middle_third(pixels, 1),
    "middle third of both": lambda pixels: middle_third(pixels, 0, 1),
    "turned by 15 degrees": lambda pixels: ndimage.rotate(pixels, 15, order=0),
    "turned by 45 degrees": lambda pixels: ndimage.rotate(pixels, 45, order=0),
    "inverted": lambda pixels: pixels.max() - pixels,
}
