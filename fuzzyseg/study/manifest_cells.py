"""What each cell of a manifest says, checked."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from fuzzyseg.io.tables.cell_text import MISSING, NO_NUMBER, as_number, decimal_mark, key, split_unit, without_full_stop
from fuzzyseg.io.tables.layout import Cells
from fuzzyseg.io.tables.writing import unescaped
from fuzzyseg.results.kinds import MASK_NAMES
from fuzzyseg.settings.errors import FuzzysegError
from fuzzyseg.settings.lesions import BOX, POINT
from fuzzyseg.settings.mammography import DENSE_THRESHOLD
from fuzzyseg.settings.reading import MAX_PIXELS, PIXEL_SIZE
from fuzzyseg.settings.rules import Number

_PATHS = ("image", "mask", "outline", "truth")
_NUMBERS = {"pixel_size": PIXEL_SIZE, "frame": Number(0, 10**6, whole=True), "dense_threshold": DENSE_THRESHOLD}
_NUMBERS |= dict.fromkeys(POINT, Number(0, MAX_PIXELS)) | dict.fromkeys(BOX, Number(-MAX_PIXELS, MAX_PIXELS))
_WORDS = ("subject", "exam", "side", "view", "exclude", "accepted", "find_muscle", "note", "lesion")
_COLUMNS = (*_PATHS, *_NUMBERS, *_WORDS)
# As other programs head the places of masses: x, ymin, min_x, x1, center_x, bbox.
_OTHER_PLACES = re.compile(r"(b?box|roi)?(min|max|c|cent(er|re|roid))?[xy](min|max|[012]|cent(er|re))?|b?box")
_SIDES = {"l": "L", "left": "L", "r": "R", "right": "R"}
_YES_OR_NO = dict.fromkeys(("yes", "y", "true", "t", "1", "1.0", "x", "exclude", "excluded"), True)
_YES_OR_NO |= dict.fromkeys(("no", "n", "false", "f", "0", "0.0"), False)


@dataclass(frozen=True, slots=True)
class ManifestRow:
    """One row."""

    line: int
    written: str  # the image's path, as the cell has it
    values: dict[str, Any]  # of the filled cells in the columns that fuzzyseg knows
    carried: dict[str, str]  # every other cell

    def fault(self, column: str, cause: str) -> FuzzysegError:
        return _fault(self.line, column, cause)


def _fault(line: int, column: str, cause: str) -> FuzzysegError:
    return FuzzysegError(f"line {line}, column {column!r}: {cause}")


def standard_name(heading: str) -> str | None:
    """The known column that a heading stands for, whatever its letter case and spacing."""
    letters = _letters(heading)
    return next((name for name in _COLUMNS if name.replace("_", "") == letters), None)


def _letters(heading: str) -> str:
    return re.sub(r"[\s_-]", "", key(heading))


def check_places(headings: Collection[str]) -> None:
    """Refuse a table whose masses are marked only in unknown columns, as a search would pass for their outlines."""
    unknown = [heading for heading in headings if _OTHER_PLACES.fullmatch(_letters(heading))]
    if unknown and not {*POINT, *BOX, "outline", "truth"} & set(map(standard_name, headings)):
        raise FuzzysegError(
            f"the column {unknown[0]!r} seems to place a mass, but is not read; head a box {', '.join(BOX)}, "
            f"or a point {', '.join(POINT)}; to search the images, rename it"
        )


def manifest_rows(cells: Cells, folder: str) -> Iterator[ManifestRow]:
    """Each row, with its paths counted from ``folder``."""
    headings: dict[str, str] = {}
    for heading in cells.columns:
        if (name := standard_name(heading)) and headings.setdefault(name, heading) != heading:
            raise FuzzysegError(f"the columns {headings[name]!r} and {heading!r} both mean {name}; keep one")
    known = [(name, cells.columns[heading]) for name, heading in headings.items()]
    readers = {name: _reader(name, texts, folder, cells.separator) for name, texts in known}
    others = [(heading, texts) for heading, texts in cells.columns.items() if heading not in headings.values()]
    spellings: dict[tuple[str, ...], tuple[int, str]] = {}

    @cache  # a woman's views share one copy
    def carried_cells(*texts: str) -> dict[str, str]:
        return {heading: text for (heading, _), text in zip(others, texts, strict=True)}

    for index, line in enumerate(cells.lines.tolist()):
        values = {}
        for name, texts in known:
            text = texts[index].strip()
            try:
                if text and key(text) not in (NO_NUMBER if name in _NUMBERS else MISSING):
                    values[name] = readers[name](text)
            except FuzzysegError as error:
                raise _fault(line, headings[name], str(error)) from None
        carried = carried_cells(*(texts[index].strip() for _, texts in others))
        row = ManifestRow(line, _path_text(cells.columns[headings["image"]][index].strip()), values, carried)
        _check_together(row)
        _check_spelling(row, spellings)
        yield row


def _reader(name: str, texts: Sequence[str], folder: str, separator: str | None) -> Callable[[str], object]:
    """The function from a filled cell of that column to its value."""
    if name in _PATHS:
        return lambda text: _path(text, folder)
    if name in _NUMBERS:
        mark = column_mark(texts, separator)
        return cache(lambda text: _number(name, text, mark))
    if name == "side":
        return lambda text: _one_of(_SIDES, text, "L or R")
    if name in ("exclude", "find_muscle"):
        return lambda text: _one_of(_YES_OR_NO, text, "yes or no")
    if name == "accepted":
        return _commands
    return cache(_view) if name == "view" else unescaped


def _view(text: str) -> str:
    """The abbreviation in capitals. LCC and R-MLO, as films are marked, are CC and MLO."""
    return re.sub(r"^[LR][ _-]?(?=(CC|MLO)$)", "", without_full_stop(key(text)).upper())


def column_mark(texts: Sequence[str], separator: str | None) -> str:
    """The decimal mark by which a column of numbers is read."""
    return decimal_mark({split_unit(text)[0] for text in set(texts)}) or ("," if separator == ";" else ".")


def _commands(text: str) -> str:
    """Commands share one table of corrections, so a cell names those that it accepts. Yes stands for all."""
    names = without_full_stop(key(text))
    if set(names.split()) <= MASK_NAMES.keys():
        return names
    return " ".join(MASK_NAMES) if _one_of(_YES_OR_NO, text, "yes, no or names of commands") else ""


def _path_text(text: str) -> str:
    return unescaped(text).replace("\\", "/")


def _path(text: str, folder: str) -> str:
    if "\0" in text:
        raise FuzzysegError("a path cannot have a null character")
    path = os.path.join(folder, unescaped(text))
    # A table made on Windows has backslashes, which elsewhere are letters of a name.
    if "\\" in text and not os.path.lexists(path):
        path = os.path.join(folder, _path_text(text))
    shorter = os.path.normpath(path)
    # After a link, ".." leads somewhere other than the text suggests.
    return shorter if ".." not in path or os.path.realpath(shorter) == os.path.realpath(path) else path


def _number(name: str, text: str, mark: str) -> float:
    digits, unit = split_unit(text)
    number = as_number(digits, mark) if unit in ("", "mm" if name == "pixel_size" else "px") else None
    if number is None:
        raise FuzzysegError(f"it must be a number{' of mm' if name == 'pixel_size' else ''}; got {text[:20]!r}")
    value = _NUMBERS[name].check("it", number)
    return value if name in ("pixel_size", "dense_threshold") else round(value)


def _one_of(meanings: Mapping[str, object], text: str, wanted: str) -> object:
    word = without_full_stop(key(text))
    if word not in meanings:
        raise FuzzysegError(f"it must be {wanted}, or empty; got {text[:20]!r}")
    return meanings[word]


def _check_together(row: ManifestRow) -> None:
    values = row.values
    if "image" not in values:
        raise row.fault("image", "it is empty; give the image's path, or delete the row")
    for names, shape in ((POINT, "a point"), (BOX, "a box")):
        missing = [name for name in names if name not in values]
        if 0 < len(missing) < len(names):
            raise row.fault(missing[0], f"it is empty, but {shape} needs {', '.join(names)}")
    marks = [name for name in (POINT[0], BOX[0], "outline") if name in values]
    if len(marks) > 1:
        raise row.fault(marks[1], f"{marks[0]} is filled too; a row has one point, one box or one outline")
    for first, last in (("top", "bottom"), ("left", "right")):
        if first in values and values[last] < values[first]:
            raise row.fault(last, f"{values[last]} is less than {first}, which is {values[first]}")
    if all(values.get(name) in (0, 1) for name in BOX):
        raise row.fault(BOX[0], "the box is in the image's corner; give pixels, not shares of its height and width")


def _check_spelling(row: ManifestRow, first_seen: dict[tuple[str, ...], tuple[int, str]]) -> None:
    """p01 beside P01 may be a slip, which would split a woman in two, or another woman's code."""
    known_as: tuple[str, ...] = ()
    for name in ("subject", "exam"):
        text = row.values.get(name, "")
        known_as += (key(text),)
        line, spelling = first_seen.setdefault(known_as, (row.line, text))
        if text != spelling:
            raise row.fault(name, f"it differs from line {line} only in letter case or spacing; spell them alike")
