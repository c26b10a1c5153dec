"""Making the files that tests and benchmarks read."""

import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import imagecodecs
import numpy as np
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset
from pydicom.encaps import encapsulate

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "sample_images"
FAULTS = ROOT / "tests" / "data" / "faults"
FUZZYSEG = [sys.executable, "-m", "fuzzyseg"]
ENCODERS = {
    uid.JPEGLosslessSV1: lambda pixels: imagecodecs.jpeg8_encode(pixels, lossless=True, predictor=1, bitspersample=16),
    uid.JPEGLSLossless: imagecodecs.jpegls_encode,
    uid.JPEG2000Lossless: lambda pixels: imagecodecs.jpeg2k_encode(pixels, codecformat="j2k", reversible=True),
    uid.HTJ2KLossless: lambda pixels: imagecodecs.htj2k_encode(pixels, reversible=True),
}


def dicom(pixels, syntax=uid.ExplicitVRLittleEndian, **tags):
    """A mammography data set around grey pixels. A tag given as None is left out."""
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian if syntax == uid.RLELossless else syntax
    bits = 8 * pixels.itemsize
    defaults = {
        "SOPClassUID": uid.DigitalMammographyXRayImageStorageForPresentation,
        "SOPInstanceUID": "1.2.826.0.1.3680043.8.498.1",
        "Rows": pixels.shape[-2],
        "Columns": pixels.shape[-1],
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": bits,
        "BitsStored": bits,
        "HighBit": (tags.get("BitsStored") or bits) - 1,
        "PixelRepresentation": int(pixels.dtype.kind == "i"),
    }
    for keyword, value in (defaults | tags).items():
        if value is not None:
            setattr(dataset, keyword, value)
    if syntax in ENCODERS:
        dataset.add_new("PixelData", "OB", encapsulate([bytes(ENCODERS[syntax](pixels))], fragments_per_frame=2))
    else:
        ordered = pixels.astype(pixels.dtype.newbyteorder("<" if syntax.is_little_endian else ">"))
        dataset.add_new("PixelData", "OW", ordered.tobytes())
    if syntax == uid.RLELossless:
        dataset.compress(syntax, encoding_plugin="pydicom", generate_instance_uid=False)
    return dataset


def dicom_bytes(pixels, syntax=uid.ExplicitVRLittleEndian, **tags):
    file = io.BytesIO()
    dicom(np.ascontiguousarray(pixels), syntax, **tags).save_as(file, enforce_file_format=True)
    return file.getvalue()


def item(**tags):
    """A sequence of one item with these tags."""
    dataset = Dataset()
    for keyword, value in tags.items():
        setattr(dataset, keyword, value)
    return [dataset]


def validation_errors(path):
    """What dciodvfy finds wrong with a SEG; None if it is not installed."""
    if not shutil.which("dciodvfy"):
        return None
    lines = subprocess.run(["dciodvfy", path], capture_output=True).stderr.decode(errors="replace").splitlines()
    assert "Segmentation" in lines
    return [line for line in lines if "Error" in line]


def run(*arguments, env=None, **options):
    """The real command, in a process of its own. ``records`` holds what --json printed."""
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | (env or {})
    command = [*FUZZYSEG, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=300, **options)
    result.records = [json.loads(line) for line in result.stdout.splitlines()] if "--json" in arguments else None
    return result
