"""DICOM: from stored pixels to values in which brighter is denser (PS3.3 C.11)."""

import math
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, dcmread
from pydicom.multival import MultiValue
from pydicom.pixels import apply_color_lut

from fuzzyseg.errors import FuzzysegError, NoPixelsError
from fuzzyseg.imaging.dicom_pixels import stored_pixels
from fuzzyseg.imaging.dicom_view import side_of, view_of, word
from fuzzyseg.imaging.image import Image, check_size
from fuzzyseg.imaging.lookup import count_codes
from fuzzyseg.imaging.streams import choose_frame, cut_short
from fuzzyseg.settings.reading import ReadSettings


def read_dicom(file: BinaryIO, settings: ReadSettings) -> Image:
    """Needs no tag beyond those that describe the pixels."""
    dataset = dcmread(file, force=True, defer_size=1 << 20)
    if not any(name in dataset for name in ("PixelData", "FloatPixelData", "DoubleFloatPixelData")):
        if "Rows" in dataset or "Image Storage" in _class_name(dataset) or not (dataset or _class_name(dataset)):
            raise cut_short()
        raise NoPixelsError("this DICOM file has no pixels (it is a report or a directory); give an image")
    check_size(int(dataset.Rows), int(dataset.Columns))
    frame = choose_frame(settings.frame, int(_first(dataset, "NumberOfFrames") or 1))
    pixels = stored_pixels(dataset, file, frame)
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        indices = np.arange(int(pixels.max()) + 1, dtype=pixels.dtype)
        image = Image.from_palette(pixels, apply_color_lut(indices, dataset)[:, :3])
    elif pixels.ndim == 3:
        image = Image.from_array(pixels)
    else:
        image = _grey(dataset, frame, pixels, settings.window == "file")
    side = side_of(dataset, _group(dataset, frame, "FrameAnatomySequence"))
    return replace(image, spacing=_spacing(dataset, frame), side=side, view=view_of(dataset))


def _class_name(dataset: Dataset) -> str:
    return getattr(dataset.get("SOPClassUID") or dataset.file_meta.get("MediaStorageSOPClassUID"), "name", "")


def _numbers(dataset: Dataset, keyword: str) -> list[float]:
    """An optional tag's values; none if it is missing, empty or not numeric."""
    try:
        value = dataset.get(keyword)
        numbers = [float(item) for item in (value if isinstance(value, MultiValue | list) else [value])]
    except (TypeError, ValueError):
        return []
    return numbers if all(map(math.isfinite, numbers)) else []


def _first(dataset: Dataset, keyword: str) -> float | None:
    return next(iter(_numbers(dataset, keyword)), None)


def _group(dataset: Dataset, frame: int, keyword: str) -> Dataset:
    """The frame's functional group of that name, else the shared one, else the data set itself."""
    own = list(dataset.get("PerFrameFunctionalGroupsSequence") or [])[frame : frame + 1]
    for groups in (*own, *(dataset.get("SharedFunctionalGroupsSequence") or [])):
        if groups.get(keyword):
            return groups.get(keyword)[0]
    return dataset


def _spacing(dataset: Dataset, frame: int) -> tuple[float, float] | None:
    for source, keyword in (
        (_group(dataset, frame, "PixelMeasuresSequence"), "PixelSpacing"),
        (_group(dataset, frame, "FramePixelDataPropertiesSequence"), "ImagerPixelSpacing"),
        (dataset, "ImagerPixelSpacing"),
        (dataset, "NominalScannedPixelSpacing"),
    ):
        if (values := _numbers(source, keyword)) and min(values) > 0:
            return values[0], values[-1]
    return None


def _grey(dataset: Dataset, frame: int, pixels: NDArray, use_window: bool) -> Image:
    """Each stage works on the table of stored values, never on the pixels."""
    image = _stored(dataset, pixels)
    values = _modality(_group(dataset, frame, "PixelValueTransformationSequence"), image.levels)
    intent = word(dataset, "PresentationIntentType") or _class_name(dataset).upper()
    if "FOR PROCESSING" in intent and word(dataset, "PixelIntensityRelationship") == "LIN":
        values = _attenuation(values, _first(dataset, "PixelIntensityRelationshipSign") == -1)
    else:
        if use_window:
            values = _windowed(_group(dataset, frame, "FrameVOILUTSequence"), values)
        if dataset.PhotometricInterpretation == "MONOCHROME1" or word(dataset, "PresentationLUTShape") == "INVERSE":
            values = values.min() + values.max() - values
    padding = _padding(dataset, image.levels)
    if padding.any():
        picture = values[(count_codes(image.codes) > 0) & ~padding]
        values = np.where(padding, picture.min() if picture.size else 0, values)
    if not np.abs(values).max() < 1e38:
        raise FuzzysegError("the DICOM rescale or window gives values that are not finite")
    return image if np.array_equal(values, image.levels) else Image(image.codes, values)


def _stored(dataset: Dataset, pixels: NDArray) -> Image:
    """The image of stored values, without the bits that lie outside BitsStored."""
    width = 8 * pixels.itemsize
    if pixels.dtype.kind == "f":
        return Image.from_array(pixels)
    bits = min(width, int(dataset.BitsStored))
    above = width - 1 - int(_first(dataset, "HighBit") or 0)
    # Compressed pixels come out right-aligned, whatever HighBit says.
    if not 0 <= above <= width - bits or dataset.file_meta.TransferSyntaxUID.is_compressed:
        above = width - bits
    if dataset.PixelRepresentation or width > 16:
        typed = pixels.astype(f"{'i' if dataset.PixelRepresentation else 'u'}{pixels.itemsize}", copy=False)
        image = Image.from_array(typed if bits == width else typed << above >> (width - bits))
        return replace(image, levels=np.minimum(image.levels, 2 ** (bits - dataset.PixelRepresentation) - 1))
    image = Image.from_array(pixels.astype(f"u{pixels.itemsize}", copy=False))
    codes = np.arange(2**width, dtype=image.codes.dtype)
    return replace(image, levels=(codes << above >> (width - bits)).astype(np.float64))


def _through_table(item: Dataset, values: NDArray) -> NDArray:
    """Apply a modality or VOI table. Values outside it take its end entries."""
    entries, first, bits = (int(number) for number in item.LUTDescriptor)
    entries, data = entries % 65536 or 65536, item.LUTData
    if isinstance(data, bytes):
        packed = bits <= 8 and len(data) < 2 * entries
        data = np.frombuffer(data, "u1" if packed else ">u2" if item.original_encoding[1] is False else "<u2")
    table = np.array(data, np.float64, ndmin=1)[:entries]
    if first >= 32768 and values.min() < 0:  # a signed value that was written as unsigned
        first -= 65536
    return table[np.clip(np.rint(values) - first, 0, len(table) - 1).astype(np.intp)]


def _modality(source: Dataset, stored: NDArray) -> NDArray:
    if tables := source.get("ModalityLUTSequence"):
        return _through_table(tables[0], stored)
    return stored * (_first(source, "RescaleSlope") or 1.0) + (_first(source, "RescaleIntercept") or 0.0)


def _attenuation(values: NDArray, reversed_sign: bool) -> NDArray:
    """The negative logarithm of linear X-ray intensity, on the same range as before."""
    top = max(values.max(), 2.0)
    intensity = np.maximum(top - values if reversed_sign else values, 1.0)
    return top * (1 - np.log(intensity) / np.log(top))


def _windowed(source: Dataset, values: NDArray) -> NDArray:
    """The VOI table, else the first window. A window keeps the values' own unit."""
    if (tables := source.get("VOILUTSequence")) and tables[0].get("LUTData") is not None:
        return _through_table(tables[0], values)
    center, width = _first(source, "WindowCenter"), _first(source, "WindowWidth")
    function = word(source, "VOILUTFunction")
    if center is None or width is None or width <= (0 if function in ("SIGMOID", "LINEAR_EXACT") else 1):
        return values
    if function == "SIGMOID":
        return center + width / 2 * np.tanh(2 * (values - center) / width)
    return values.clip(center - width / 2, center + width / 2 - (function != "LINEAR_EXACT"))


def _padding(dataset: Dataset, stored: NDArray) -> NDArray[np.bool_]:
    ends: list[Any] = _numbers(dataset, "PixelPaddingValue")[:1]
    if not ends:
        return np.zeros(len(stored), bool)
    ends += _numbers(dataset, "PixelPaddingRangeLimit")[:1]
    if dataset.get("PixelRepresentation"):
        ends = [end - 65536 if end >= 32768 else end for end in ends]
    return (stored >= min(ends)) & (stored <= max(ends))
