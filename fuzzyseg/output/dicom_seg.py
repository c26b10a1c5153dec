"""Labels as a DICOM Segmentation object."""

import io
import re
import warnings
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from fuzzyseg import __version__
from fuzzyseg.errors import FuzzysegError
from fuzzyseg.imaging.formats import OWN_MARK
from fuzzyseg.imaging.lookup import look_up

# A SEG must have these, but they may be empty. Research files often lack them.
_MAY_BE_EMPTY = (
    "PatientID", "PatientName", "PatientBirthDate", "PatientSex", "StudyID", "StudyDate", "StudyTime",
    "AccessionNumber", "ReferringPhysicianName",
)  # fmt: skip
_ORIENTATION = re.compile(r"[LRAPHF]{1,3}\\[LRAPHF]{1,3}")
_REFERENCES = ("SOPClassUID", "SOPInstanceUID")


def seg_bytes(source_path: str, frame: int | None, labels: NDArray[np.uint8], names: Mapping[int, str]) -> bytes:
    """A binary SEG in the source's study, with segments 1, 2 and so on for the labels in ``names``."""
    # The libraries' warnings and errors can quote the patient's tags.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return _build(source_path, frame or 0, labels, names)
        except (FuzzysegError, MemoryError):
            raise
        except Exception as error:
            raise FuzzysegError("the DICOM header does not allow a valid SEG; leave seg out of --save") from error


def _build(source_path: str, frame: int, labels: NDArray, names: Mapping[int, str]) -> bytes:
    import highdicom
    from pydicom import dcmread
    from pydicom.multival import MultiValue
    from pydicom.uid import ExplicitVRLittleEndian, generate_uid

    source = dcmread(source_path, stop_before_pixels=True, force=True)
    for keyword in _REFERENCES:
        setattr(source, keyword, source.get(keyword) or source.file_meta.get(f"MediaStorage{keyword}"))
        if not source.get(keyword):
            raise FuzzysegError(f"a SEG must refer to its source, which has no {keyword}; leave seg out of --save")
    for keyword in ("StudyInstanceUID", "SeriesInstanceUID"):
        setattr(source, keyword, source.get(keyword) or generate_uid(entropy_srcs=[source.SOPInstanceUID, keyword]))
    source.Modality = source.get("Modality") or "OT"
    for keyword in _MAY_BE_EMPTY:
        setattr(source, keyword, source.get(keyword) or "")
    if not ("ImagePositionPatient" in source and "SliceThickness" in source and "FrameOfReferenceUID" in source):
        # A projection has no slice geometry, and highdicom would demand all of it on seeing a part.
        for keyword in ("PixelSpacing", "FrameOfReferenceUID", "ImagePositionPatient", "ImageOrientationPatient"):
            if "NumberOfFrames" not in source or keyword == "PixelSpacing":
                source.pop(keyword, None)
    source.file_meta.TransferSyntaxUID = source.file_meta.get("TransferSyntaxUID") or ExplicitVRLittleEndian
    frames = np.zeros((int(source.get("NumberOfFrames") or 1), *labels.shape), np.uint8)
    numbers = np.zeros(256, np.uint8)
    numbers[list(names)] = range(1, len(names) + 1)
    frames[frame] = look_up(labels, numbers)

    tissue = highdicom.sr.CodedConcept("85756007", "SCT", "Tissue")
    family = highdicom.sr.CodedConcept("123107", "DCM", "Cluster Analysis")
    algorithm = highdicom.AlgorithmIdentificationSequence("fuzzyseg", family, __version__)
    seg = highdicom.seg.Segmentation(
        source_images=[source],
        pixel_array=frames,
        segmentation_type="BINARY",
        segment_descriptions=[
            highdicom.seg.SegmentDescription(number, name[:64], tissue, tissue, "AUTOMATIC", algorithm)
            for number, name in enumerate(names.values(), start=1)
        ],
        series_instance_uid=highdicom.UID(),
        series_number=900,
        sop_instance_uid=highdicom.UID(),
        instance_number=1,
        manufacturer="fuzzyseg",
        manufacturer_model_name="fuzzyseg",
        software_versions=__version__,
        device_serial_number="none",
        series_description="fuzzyseg: research use only, not for diagnosis",
        omit_empty_frames=len(frames) > 1,
    )
    if "FrameOfReferenceUID" not in seg:
        # Some collections keep the view's name in this tag, which would make the SEG invalid.
        given = source.get("PatientOrientation")
        directions = "\\".join(given) if isinstance(given, MultiValue) else ""
        seg.PatientOrientation = directions if _ORIENTATION.fullmatch(directions) else ""
    seg.file_meta.ImplementationVersionName = OWN_MARK
    file = io.BytesIO()
    seg.save_as(file)
    return file.getvalue()
