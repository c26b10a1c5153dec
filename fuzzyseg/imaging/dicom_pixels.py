"""Decoding one DICOM frame. Compressed ones go to imagecodecs, whatever else is installed."""

import io
import os
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.encaps import get_frame
from pydicom.pixels import as_pixel_options, convert_color_space, get_decoder

from fuzzyseg.errors import FuzzysegError
from fuzzyseg.imaging.streams import cut_short, jpeg2000_size, jpeg_header
from fuzzyseg.native.threads import thread_count

_PLAIN_SYNTAXES = {
    (True, True): uid.ImplicitVRLittleEndian,
    (False, True): uid.ExplicitVRLittleEndian,
    (False, False): uid.ExplicitVRBigEndian,
}


def stored_pixels(dataset: Dataset, file: BinaryIO, frame: int) -> NDArray:
    """The frame's stored values; colour comes as RGB. Fills in the pixel tags that stripped files lack."""
    if not dataset.file_meta.get("TransferSyntaxUID"):
        encoding: Any = dataset.original_encoding
        dataset.file_meta.TransferSyntaxUID = _PLAIN_SYNTAXES[encoding]
    for keyword, default in (
        ("SamplesPerPixel", 1),
        ("PhotometricInterpretation", "RGB" if dataset.get("SamplesPerPixel") == 3 else "MONOCHROME2"),
        ("PlanarConfiguration", 0),
        ("BitsStored", dataset.BitsAllocated),
        ("PixelRepresentation", 0),
    ):
        if dataset.get(keyword) in (None, ""):
            setattr(dataset, keyword, default)
    if dataset.SamplesPerPixel not in (1, 3):
        raise FuzzysegError("only grey and three-channel DICOM images are supported")
    syntax = dataset.file_meta.TransferSyntaxUID
    if not syntax.is_transfer_syntax:
        raise FuzzysegError("the file has a private transfer syntax; export it uncompressed")
    return _decompress(dataset, frame) if syntax.is_compressed else _uncompressed(dataset, file, frame)


def _uncompressed(dataset: Dataset, file: BinaryIO, frame: int) -> NDArray:
    keyword = next(name for name in ("PixelData", "FloatPixelData", "DoubleFloatPixelData") if name in dataset)
    element: Any = dataset.get_item(keyword, keep_deferred=True)
    syntax = dataset.file_meta.TransferSyntaxUID
    frames = frame + 1 if dataset.BitsAllocated % 8 or not syntax.is_little_endian else 1
    samples = 2 if dataset.PhotometricInterpretation == "YBR_FULL_422" else dataset.SamplesPerPixel
    size = -(-frames * dataset.Rows * dataset.Columns * samples * dataset.BitsAllocated // 8)
    start = (frame + 1 - frames) * size
    if element.value is None and not syntax.is_deflated:
        if start + size > min(element.length, os.fstat(file.fileno()).st_size - element.value_tell):
            raise cut_short()
        # One frame of a large stack, read straight into the array that will hold it.
        file.seek(element.value_tell + start)
        data: Any = np.fromfile(file, np.uint8, size + size % 2).data
    else:
        data = memoryview(dataset[keyword].value or b"")[start : start + size + size % 2]
        if len(data) < size:
            raise cut_short()
    dataset.NumberOfFrames = frames
    options = as_pixel_options(dataset, pixel_keyword=keyword, pixel_vr=element.VR or "OW")
    options |= {"view_only": True, "correct_unused_bits": False}  # the table of levels drops those bits
    decoder = get_decoder(syntax)
    return decoder.as_array(data, index=frames - 1, **options)[0]


def _decompress(dataset: Dataset, frame: int) -> NDArray:
    import imagecodecs

    syntax, colour = dataset.file_meta.TransferSyntaxUID, dataset.SamplesPerPixel == 3
    shape = (dataset.Rows, dataset.Columns)
    options = as_pixel_options(dataset)
    stream = get_frame(
        io.BytesIO(dataset.PixelData),
        frame,
        number_of_frames=options["number_of_frames"],
        extended_offsets=options.get("extended_offsets"),
    )
    is_ybr = colour and dataset.PhotometricInterpretation in ("YBR_FULL", "YBR_FULL_422")
    if syntax == uid.RLELossless:
        dtype = np.dtype(f"<u{dataset.BitsAllocated // 8}")
        planes = np.frombuffer(imagecodecs.dicomrle_decode(stream, dtype), dtype)
        if planes.size < shape[0] * shape[1] * dataset.SamplesPerPixel:
            raise cut_short()
        pixels = np.moveaxis(planes.reshape(3, *shape), 0, -1) if colour else planes.reshape(shape)
    elif syntax in uid.JPEG2000TransferSyntaxes:
        _check_stream_size(jpeg2000_size(stream), shape)
        # This decoder reads HTJ2K too, and some files better than `htj2k_decode` does.
        pixels = imagecodecs.jpeg2k_decode(stream, numthreads=thread_count())
    elif syntax in uid.JPEGLSTransferSyntaxes:
        _check_stream_size(jpeg_header(stream)[1:3], shape)
        pixels = imagecodecs.jpegls_decode(stream)
    elif syntax in uid.JPEGTransferSyntaxes:
        _check_stream_size(jpeg_header(stream)[1:3], shape)
        # Equal spaces stop the decoder from guessing at a conversion. A JFIF marker means YBR.
        spaces: dict[str, Any] = {"colorspace": "RGB", "outcolorspace": "RGB"} if colour else {}
        is_ybr |= colour and stream[6:10] == b"JFIF" and not jpeg_header(stream)[3]
        pixels = imagecodecs.jpeg_decode(stream, **spaces)
    else:
        raise FuzzysegError(f"the transfer syntax {syntax.name} is not supported; export the file uncompressed")
    if colour and pixels.shape != (*shape, 3):  # JPEG-LS without interleaving
        pixels = np.moveaxis(pixels, 0, -1)
    return convert_color_space(pixels, "YBR_FULL", "RGB") if is_ybr else pixels


def _check_stream_size(found: tuple[int, ...], expected: tuple[int, int]) -> None:
    if found != expected:
        raise FuzzysegError(
            f"the compressed picture is {found[0]} x {found[1]}, but the header says {expected[0]} x {expected[1]}"
        )
