"""From a path to an image or a label mask."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.errors import FuzzysegError
from fuzzyseg.imaging.formats import HEAD, identify
from fuzzyseg.imaging.image import Image
from fuzzyseg.settings.reading import ReadSettings

Path = str | os.PathLike[str]


def read_image(
    path: Path,
    *,
    frame: int | None = ReadSettings.frame,
    window: str = ReadSettings.window,
    pixel_size: float | None = ReadSettings.pixel_size,
) -> Image:
    """Read a DICOM, PNG, TIFF, JPEG, PGM, PPM or BMP file at its full depth, with brighter as denser.

    ``frame`` chooses from a multi-frame file, from 0. ``window="none"`` leaves out a DICOM file's window
    or VOI table. ``pixel_size`` in mm replaces the file's spacing.
    """
    settings = ReadSettings(frame, window, pixel_size)
    with _opened(path) as (file, kind):
        image = _decode(file, kind, settings, indices=False)
    return image.with_pixel_size(pixel_size)


def read_labels(path: Path, *, role: str | None = None) -> NDArray:
    """Read a mask as it is stored: a palette gives its indices, and colours keep their three channels.

    JPEG blurs labels, so it is taken only for two of them, split half way. Errors name the ``role``, if any.
    """
    try:
        with _opened(path) as (file, kind):
            image = _decode(file, kind, ReadSettings(window="none"), indices=True)
        labels = image.codes if image.is_plain else image.levels[image.codes]
        return _two_labels(labels) if kind == "jpeg" else labels
    except FuzzysegError as error:
        raise FuzzysegError(f"{role} {os.fspath(path)}: {error}" if role else str(error)) from error


def _two_labels(blurred: NDArray) -> NDArray:
    grey = blurred.max(axis=2) if blurred.ndim == 3 else blurred
    top = grey.max()
    if 4 * np.count_nonzero((grey > 0.2 * top) & (grey < 0.8 * top)) > np.count_nonzero(grey >= 0.8 * top):
        raise FuzzysegError("JPEG has blurred this mask's labels; save it as PNG")
    return (grey > top / 2) * top


@contextmanager
def _opened(path: Path) -> Iterator[tuple[BinaryIO, str]]:
    with open(path, "rb") as file:
        head = file.read(HEAD)
        if not head:
            raise FuzzysegError("empty file (0 bytes); copy or export it again")
        kind = identify(head)
        if kind is None:
            raise FuzzysegError("not an image; give a DICOM, PNG, TIFF, JPEG, PGM, PPM or BMP file")
        file.seek(0)
        yield file, kind


def _decode(file: BinaryIO, kind: str, settings: ReadSettings, indices: bool) -> Image:
    # The decoders' own messages and warnings can quote a header, so none of them is passed on.
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        try:
            if kind == "dicom":
                from fuzzyseg.imaging.dicom import read_dicom

                return read_dicom(file, settings)
            from fuzzyseg.imaging.raster import read_raster

            return read_raster(file, kind, settings.frame, indices)
        except (FuzzysegError, ImportError):
            raise
        except Exception as error:
            raise FuzzysegError(f"the {kind.upper()} file is damaged or cut short; copy or export it again") from error
