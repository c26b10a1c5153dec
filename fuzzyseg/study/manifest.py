"""A manifest: a table with a row for each image, or for each lesion."""

import os
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from fuzzyseg.io.formats import stem_of
from fuzzyseg.io.tables.layout import Cells, NoRowsError
from fuzzyseg.io.tables.reading import read_cells
from fuzzyseg.settings.errors import FuzzysegError, SettingError, describe
from fuzzyseg.settings.lesions import BOX, MAX_LESIONS, POINT, Lesion
from fuzzyseg.study.case import Details, frame_part
from fuzzyseg.study.manifest_cells import ManifestRow, check_places, manifest_rows

_OF_THE_IMAGE = ("subject", "exam", "side", "view", "mask", "pixel_size", "frame", "accepted")


@dataclass(frozen=True, slots=True)
class Listed:
    """One image of a manifest."""

    line: int  # the first that names it
    path: str  # from the working directory
    written: str  # as the manifest has it
    part: str  # such as "_frame2", where the manifest lists several frames of the file
    details: Details


@dataclass(frozen=True)
class Manifest:
    """The images in the order of their first rows, and what the reader had to assume."""

    images: list[Listed]
    warnings: list[str]


class _NamesAFile:
    """Tells the table reader that a last row with one filled cell is an image, and no note or total."""

    def __contains__(self, text: object) -> bool:
        text = str(text)
        return stem_of(text) != text or (" " not in text and text not in ("total", "totals", "sum"))


def read_manifest(
    path: str, with_lesions: bool, sheet: str | None = None, encoding: str | None = None, are_corrections: bool = False
) -> Manifest:
    """Read and check the whole table. Without ``with_lesions``, an image's rows count as one.

    An image whose lesions are all excluded is excluded too, unless the rows ``are_corrections``: those need not
    name all of its lesions.

    Raises `SettingError` with the line and column of the first fault.
    """
    try:
        cells = manifest_cells(path, sheet, encoding)
        if with_lesions and not are_corrections:
            check_places(cells.columns)
        images = list(listed_images(manifest_rows(cells, os.path.dirname(path)), with_lesions, are_corrections))
    except NoRowsError:
        return Manifest([], [])
    except (FuzzysegError, OSError) as error:
        raise SettingError(f"{path}: {describe(error, path)}") from error
    return Manifest(images, [f"{path}: {warning}" for warning in cells.warnings])


def manifest_cells(path: str, sheet: str | None = None, encoding: str | None = None) -> Cells:
    """The table's text, unchecked."""
    return read_cells(path, sheet, encoding, _NamesAFile(), header_has="image")


def listed_images(all_rows: Iterable[ManifestRow], with_lesions: bool, are_corrections: bool) -> Iterator[Listed]:
    """What the rows say of each image."""
    by_file: dict[str, list[ManifestRow]] = {}
    for row in all_rows:
        by_file.setdefault(os.path.abspath(row.values["image"]), []).append(row)
    for file in list(by_file):
        by_frame: dict[int | None, list[ManifestRow]] = {}
        for row in by_file.pop(file):
            by_frame.setdefault(row.values.get("frame"), []).append(row)
        has_several = len(by_frame.keys() - {None}) > 1
        if has_several and None in by_frame:
            raise by_frame[None][0].fault("frame", "it is empty, but other rows of this image name several frames")
        if not has_several:
            by_frame = {None: sorted((row for rows in by_frame.values() for row in rows), key=lambda row: row.line)}
        for frame, rows in by_frame.items():
            part = "" if frame is None else frame_part(frame)
            details = _details(rows, with_lesions, are_corrections)
            yield Listed(rows[0].line, rows[0].values["image"], rows[0].written, part, details)


def _details(rows: list[ManifestRow], with_lesions: bool, are_corrections: bool) -> Details:
    """What an image's rows say together. A row that marks a lesion excludes only that lesion."""
    said = {name: _agreed(rows, name) for name in _OF_THE_IMAGE}
    of_lesions = [row for row in rows if is_of_a_lesion(row.values, with_lesions)]
    of_image = [row for row in rows if not is_of_a_lesion(row.values, with_lesions)]
    notes = dict.fromkeys(row.values["note"] for row in rows if "note" in row.values)
    details = Details(
        **said,
        truth=_agreed(of_image, "truth"),
        exclude=_agreed(of_image, "exclude"),
        note="; ".join(notes) or None,
        settings=_settings(rows) or None,
        carried=_carried(rows, of_image) or None,
    )
    kept = [row for row in of_lesions if not row.values.get("exclude")]
    if of_lesions and not kept and are_corrections:
        struck = tuple(row.values["lesion"] for row in of_lesions if "lesion" in row.values)
        return replace(details, struck=struck) if with_lesions else details
    if of_lesions and not kept and details.exclude is None:
        return replace(details, exclude=True)
    return replace(details, lesions=_lesions(kept)) if of_lesions and with_lesions else details


def _settings(rows: list[ManifestRow]) -> dict[str, object]:
    """The image's own `DensitySettings`."""
    settings: dict[str, object] = {}
    if (threshold := _agreed(rows, "dense_threshold")) is not None:
        settings["dense_threshold"] = threshold
    if (finds_muscle := _agreed(rows, "find_muscle")) is not None:
        settings["muscle"] = "auto" if finds_muscle else "none"
    return settings


def is_of_a_lesion(filled: Container[str], with_lesions: bool) -> bool:
    """Whether a row in which these columns are filled is about one lesion, and not about its whole image."""
    marks = ("lesion", "outline", POINT[0], BOX[0])
    return any(name in filled for name in marks) or (with_lesions and "truth" in filled)


def _agreed(rows: list[ManifestRow], name: str) -> Any:
    """The one value that the rows have in a column, if any has one."""
    filled = [row for row in rows if name in row.values]
    for row in filled[1:]:
        if row.values[name] != filled[0].values[name]:
            raise row.fault(name, f"it differs from line {filled[0].line}, which names the same image")
    return filled[0].values[name] if filled else None


def _carried(rows: list[ManifestRow], of_image: list[ManifestRow]) -> dict[str, str]:
    """The user's own columns. One that differs between lesions is empty for the image."""
    if len(rows) == 1:
        return rows[0].carried
    carried = {}
    for name in rows[0].carried:
        filled = [row for row in of_image if row.carried[name]]
        if differing := [row for row in filled if row.carried[name] != filled[0].carried[name]]:
            raise differing[0].fault(name, f"it differs from line {filled[0].line}, which names the same image")
        texts = {row.carried[name] for row in filled or rows} - {""}
        carried[name] = texts.pop() if len(texts) == 1 else ""
    return carried


def _lesions(rows: list[ManifestRow]) -> tuple[Lesion, ...]:
    if len(rows) > MAX_LESIONS:
        raise rows[MAX_LESIONS].fault("image", f"one image can have at most {MAX_LESIONS} lesions")
    lesions, lines = [], dict[str, int]()
    for row in rows:
        values, name = row.values, row.values.get("lesion", "")
        if name and lines.setdefault(name, row.line) != row.line:
            raise row.fault("lesion", f"line {lines[name]} has the same image and lesion; give each its own name")
        at = (values["row"], values["col"]) if "row" in values else None
        box = (values["top"], values["left"], values["bottom"], values["right"]) if "top" in values else None
        lesions.append(Lesion(name, at, box, values.get("outline"), values.get("truth"), row.carried))
    return tuple(lesions)
