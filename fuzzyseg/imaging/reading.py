"""From a path to an image or a label mask."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.errors import FuzzysegError
from fuzzyseg.imaging.formats import HEAD, identify
from fuzzyseg.imaging.image import Image
from fuzzyseg.settings import ReadSettings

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
    return replace(image, spacing=(settings.pixel_size,) * 2) if settings.pixel_size else image


def read_labels(path: Path) -> NDArray:
    """Read a mask as it is stored: a palette gives its indices, and colours keep their three channels."""
    with _opened(path) as (file, kind):
        image = _decode(file, kind, ReadSettings(window="none"), indices=True)
    return image.codes if image.is_plain else image.levels[image.codes]


def read_mask(path: Path) -> NDArray[np.bool_]:
    """Read a region: every pixel that is not 0 or, where JPEG has blurred it, is in the brighter half."""
    try:
        with _opened(path) as (_, kind):
            labels = read_labels(path)
    except FuzzysegError as error:
        raise FuzzysegError(f"mask {os.fspath(path)}: {error}") from error
    return as_region(labels > labels.max() / 2 if kind == "jpeg" else labels)


def as_region(mask: NDArray, shape: tuple[int, ...] | None = None) -> NDArray[np.bool_]:
    """The pixels of ``mask`` that are not 0, checked against an image's ``shape`` if one is given."""
    region = np.asarray(mask) != 0
    region = np.ascontiguousarray(region.any(axis=2) if region.ndim == 3 else region)
    if shape and region.shape != shape[:2]:
        sizes = [" x ".join(map(str, size)) for size in (region.shape, shape[:2])]
        raise FuzzysegError(f"the mask is {sizes[0]} but the image is {sizes[1]}; give a mask of the same size")
    if not region.any():
        raise FuzzysegError("the mask is empty: all of its pixels are 0")
    return region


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
            raise FuzzysegError(
                f"the {kind.upper()} file is damaged or cut short; copy or export it again"
            ) from error
