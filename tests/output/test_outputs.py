import io
import json
import shutil
import subprocess
from pathlib import Path

import highdicom
import imagecodecs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import fuzzyseg
from fuzzyseg import read_image, read_labels
from fuzzyseg.imaging.phantoms import breast
from fuzzyseg.output.palette import PALETTE
from fuzzyseg.output.png import mask_png, picture_png
from tests.files import ROOT, SAMPLES, dicom_bytes


@given(st.integers(0, 999), st.sampled_from([1, 7, 1500]), st.integers(1, 900), st.sampled_from([1, 3, 4, 15, 16, 255]))
def test_pngs_read_back_in_other_decoders(seed, rows, columns, highest):
    labels = np.random.default_rng(seed).integers(0, highest + 1, (rows, columns), np.uint8)
    data = mask_png(labels, highest)
    assert_array_equal(Image.open(io.BytesIO(data)), labels)
    assert_array_equal(imagecodecs.png_decode(data), PALETTE[labels])
    for pixels in (labels * np.uint16(251), PALETTE[labels]):
        assert_array_equal(imagecodecs.png_decode(picture_png(pixels)), pixels)


def test_every_label_has_its_own_colour():
    assert len(np.unique(PALETTE, axis=0)) == 256


def test_every_output_shows_the_result_and_the_report_is_the_record(fuzzy):
    (record,) = fuzzy("segment", SAMPLES / "mammo.dcm", "--save", "overlay,memberships,clusters,plot", "--json").records
    outputs, expected = record["outputs"], fuzzyseg.segment(read_image(SAMPLES / "mammo.dcm"))
    assert json.loads(Path("fuzzyseg_out/mammo_report.json").read_text()) == record
    assert record["centers"] == expected.centers.tolist() and record["timings"]["total"] >= record["timings"]["fit"] > 0
    assert_array_equal(read_labels("fuzzyseg_out/mammo_mask.png"), expected.labels)
    pictures = {kind: np.asarray(Image.open(path)) for kind, path in outputs.items() if kind != "report"}
    grey = expected.image.pixels / 257
    assert_allclose(pictures["overlay"], 0.65 * grey[..., None] + 0.35 * PALETTE[expected.labels], atol=2)
    assert_allclose(pictures["membership_2"], 255 * expected.memberships()[1], atol=0.51)
    assert_allclose(pictures["cluster_3"], grey * (expected.labels == 3), atol=0.51)
    assert pictures["plot"].std() > 10 and max(pictures["preview"].shape) < 700
    for colour in PALETTE[1:4].astype(int):
        assert (np.abs(pictures["preview"] - colour).max(axis=2) < 12).mean() > 0.03


SOURCES = {
    "film": SAMPLES / "mammo.dcm",
    **{
        name: ROOT / "tests/data/variants/same" / name
        for name in ("mg_three_windows.dcm", "mg_no_preamble.dcm", "tomo_3_frames.dcm")
    },
    "stripped": Path("stripped.dcm"),
}


@pytest.mark.parametrize("name", SOURCES)
def test_a_seg_refers_to_its_source_reads_back_equal_and_is_valid(fuzzy, name):
    Path("stripped.dcm").write_bytes(dicom_bytes(breast(61, 47)))
    frame = int("tomo" in name)
    (record,) = fuzzy("segment", SOURCES[name], "--frame", frame, "--save", "seg", "--json").records
    seg = highdicom.seg.segread(record["outputs"]["seg"])
    ((_, _, source),) = seg.get_source_image_uids()
    assert source.encode() in SOURCES[name].read_bytes()
    options = {"combine_segments": True, "ignore_spatial_locations": True}
    labels = (
        seg.get_pixels_by_source_frame(source, [2], **options)
        if frame
        else seg.get_pixels_by_source_instance([source], **options)
    )
    assert_array_equal(labels[0], read_labels(record["outputs"]["mask"]))
    if not shutil.which("dciodvfy"):
        pytest.skip("dicom3tools is not installed")
    checked = subprocess.run(["dciodvfy", record["outputs"]["seg"]], capture_output=True, text=True).stderr
    assert "Segmentation" in checked and "Error" not in checked


@pytest.mark.parametrize("command", ["density", "masses"])
def test_findings_export_as_seg(fuzzy, command):
    (record,) = fuzzy(command, SAMPLES / "mammo.dcm", "--save", "seg,overlay", "--json").records
    planes = highdicom.seg.segread(record["outputs"]["seg"]).pixel_array
    assert_array_equal(np.tensordot([1, 2, 3], planes, 1), read_labels(record["outputs"]["mask"]))


def test_seg_is_refused_before_any_work_without_a_dicom_or_the_extra(fuzzy, monkeypatch):
    result = fuzzy("segment", SAMPLES / "shapes.png", "--save", "seg")
    assert result.exit_code == 1 and "needs a DICOM source" in result.errors[0]
    monkeypatch.setattr("fuzzyseg.batch.runner.find_spec", lambda name: None)
    (line,) = fuzzy("segment", SAMPLES / "mammo.dcm", "--save", "seg").errors
    assert "[seg]" in line and not list(Path().iterdir())


def test_a_patients_name_reaches_no_output_and_no_socket_is_opened(fuzzy, monkeypatch):
    monkeypatch.setattr("socket.socket.__init__", lambda *_, **__: pytest.fail("a socket was opened"))
    data = dicom_bytes(breast(300, 200), PatientName="Sentinel^Name", PatientID="Sentinel-7")
    Path("in").mkdir()
    Path("in/whole.dcm").write_bytes(data)
    Path("in/cut.dcm").write_bytes(data[: data.index(b"Sentinel") + 11])
    printed = "".join(fuzzy(name, "in", "-j", 1, "--json").output for name in ("segment", "density", "masses"))
    written = b"".join(path.read_bytes() for path in Path("fuzzyseg_out").rglob("*") if path.is_file())
    assert "cut short" in printed and "Sentinel" not in printed
    assert b"whole.dcm" in written and b"Sentinel" not in written
