"""From a CSV, TSV or xlsx file to named columns of text."""

import csv
import io
import os
import re
import unicodedata
import warnings
import zipfile
from collections import Counter
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Any

from fuzzyseg.errors import FuzzysegError, SettingError

MAX_BYTES = 1_000_000_000
MAX_CELLS = 100_000_000
_SEPARATORS = "\t;|,"  # on a tie the first wins, since decimal commas can pass for separators
_TOTALS = ("total", "totals", "grand total", "sum", "average")
_STARTS_A_NUMBER = re.compile(r"[\s+\-.,$\u20ac\u00a3\u2212]*\d")
MISSING = frozenset({"", "na", "n/a", "n.a.", "nan", "null", "?", "#n/a", "<na>", "\\n"})
Row = tuple[int, list[str]]  # its line in the file, and its cells


def key(text: str) -> str:
    """What names, categories and classes are matched by."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold()


@dataclass(frozen=True, eq=False)
class Cells:
    """The table under the header."""

    columns: dict[str, tuple[str, ...]]
    lines: list[int]
    separator: str | None
    warnings: list[str]

    def find(self, name: str) -> str:
        """The column with that name, whatever its letter case and spacing."""
        if name in self.columns:
            return name
        matches = [own for own in self.columns if key(own.replace("_", " ")) == key(name.replace("_", " "))]
        if len(matches) != 1:
            names = ", ".join(map(repr, islice(self.columns, 12))) + ", ..." * (len(self.columns) > 12)
            raise FuzzysegError(f"there is no column {name!r}; the table has {names}")
        return matches[0]


def read_cells(path: str, sheet: str | None, encoding: str) -> Cells:
    """Titles above the header, notes below the table, and empty rows and columns are passed over."""
    _check_size(os.path.getsize(path), MAX_BYTES, "bytes")
    with open(path, "rb") as file:
        data = file.read()
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise FuzzysegError("this is an old or encrypted Excel file; save it as xlsx or CSV")
    separator, rows = (None, _sheet_rows(data, sheet)) if data.startswith(b"PK\x03\x04") else _text_rows(data, encoding)
    rows = [(line, cells) for line, cells in rows if "".join(cells).strip()]
    if not rows:
        raise FuzzysegError("the table is empty")
    _check_size(len(rows) * max(len(cells) for _, cells in rows), MAX_CELLS, "cells")
    return _under_header(rows, separator)


def _check_size(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise FuzzysegError(f"too large: the table has over {limit:,} {unit}; take a sample of its rows")


def _text_rows(data: bytes, encoding: str) -> tuple[str, list[Row]]:
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise SettingError(f"{encoding!r} is not a text encoding") from None
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise FuzzysegError(
            f"the file is not {encoding} text; save it as CSV UTF-8, or give --encoding, such as cp1252 or utf-16"
        )

    def reader(source: str, separator: str) -> Any:
        return csv.reader(io.StringIO(source, newline=None), delimiter=separator, skipinitialspace=True)

    def agreement(separator: str) -> int:
        widths = Counter(len(cells) for cells in islice(reader(text[:100_000], separator), 200) if len(cells) > 1)
        return max(widths.values(), default=0)

    separator = max(_SEPARATORS, key=agreement)
    lines = reader(text, separator)
    try:
        rows = [(lines.line_num, cells) for cells in lines]
    except csv.Error:
        rows = []
    # An unclosed quote swallows the rest of the file into one cell.
    if text.strip() and (not rows or (text.count('"') % 2 and "".join(rows[-1][1][-1:]).count("\n"))):
        raise FuzzysegError("a quotation mark is never closed; repair or export the table again")
    return separator, rows


def _sheet_rows(data: bytes, sheet: str | None) -> list[Row]:
    import openpyxl

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            _check_size(
                sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()), MAX_BYTES, "bytes"
            )
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            found: dict[str, list[Row]] = {}
            for page in book.worksheets:
                if key(page.title) == key(sheet) if sheet else page.sheet_state == "visible":
                    page.reset_dimensions()  # other programs often state the size wrongly
                    rows = found[page.title] = []
                    for line, values in enumerate(page.iter_rows(values_only=True), start=1):
                        _check_size(line * max(len(values), 50), MAX_CELLS, "cells")
                        rows.append((line, ["" if value is None else str(value) for value in values]))
    except FuzzysegError:
        raise
    except Exception as error:
        raise FuzzysegError("the file is damaged, or is not an xlsx workbook; save it as xlsx or CSV") from error
    if not found:
        raise FuzzysegError(f"there is no sheet {sheet!r}; the workbook has {', '.join(map(repr, book.sheetnames))}")
    tables = [name for name, rows in found.items() if sum(_filled(cells) > 1 for _, cells in rows[:200]) > 1]
    if len(tables) > 1:
        raise FuzzysegError(f"the sheets {', '.join(map(repr, tables))} all hold tables; choose one with --sheet")
    return found[tables[0]] if tables else max(found.values(), key=len)


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _is_footer(cells: list[str], above: list[Row], width: int) -> bool:
    place, first = next((place, cell) for place, cell in enumerate(cells) if cell.strip())
    if any(first in earlier[place : place + 1] for _, earlier in above):
        return False
    is_note = width > 2 and _filled(cells) == 1 and not _STARTS_A_NUMBER.match(first)
    return is_note or key(first).rstrip(":") in _TOTALS


def _are_numbers(cells: list[str]) -> bool:
    filled = [cell for cell in cells if key(cell) not in MISSING]
    return bool(filled) and all(map(_STARTS_A_NUMBER.match, filled))


def _is_units(cells: list[str], below: list[list[str]]) -> bool:
    """Whether a row has no number, and something like a unit, wherever the rows below have numbers."""
    columns = zip(cells, *below, strict=False)
    over_numbers = [cell for cell, *rest in columns if _are_numbers(rest)]
    # With a single number column, a word may be just a bad cell; then the rest of the row must be empty.
    has_unit = any(key(cell) not in MISSING for cell in over_numbers) and (len(over_numbers) > 1 or _filled(cells) == 1)
    return has_unit and not any(map(_STARTS_A_NUMBER.match, over_numbers))


def _under_header(rows: list[Row], separator: str | None) -> Cells:
    # A title fills fewer cells than the table's rows do. The header may leave one out: that of an index.
    counts = [_filled(cells) for _, cells in rows[:200]]
    width = sorted(counts)[len(counts) * 3 // 4]
    start = next(index for index, count in enumerate(counts) if count >= width - (width > 2))
    header, body, notes = [cell.strip() for cell in rows[start][1]], rows[start + 1 :], []
    body = [(line, cells) for line, cells in body if cells != rows[start][1]]
    while body and _is_footer(body[-1][1], body[:-1][-20:], width):
        notes.append(f"line {body.pop()[0]} is taken for a note or a total, and left out")
    if len(body) > 2 and _is_units(body[0][1], [cells for _, cells in body[1:20]]):
        notes.append(f"line {body.pop(0)[0]} is taken for the columns' units, and left out")
    if not body:
        raise FuzzysegError("the table has a header but no rows")
    if all(len(cells) == len(header) + 1 and cells[-1].strip() for _, cells in body):
        header.insert(0, "")  # R writes row names with no heading at all
    columns: dict[str, tuple[str, ...]] = {}
    everything = zip_longest(*(cells for _, cells in body), fillvalue="")
    for position, (name, cells) in enumerate(zip_longest(header, everything)):
        cells = cells or ("",) * len(body)
        if name and name != "Unnamed: 0":
            if name in columns:
                raise FuzzysegError(f"two columns are named {name!r}; give the table a header row of distinct names")
            columns[name] = cells
        elif (filled := next((index for index, cell in enumerate(cells) if cell.strip()), None)) is not None:
            if columns:
                raise FuzzysegError(
                    f"line {body[filled][0]} has a value in column {position + 1}, which has no name; "
                    "name the column, or put quotes around cells that hold the separator"
                )
            notes.append("the first column has no name and is taken for row numbers")
    if separator:
        _check_short_rows(body, len(header), max(i for i, name in enumerate(header) if name) + 1)
    return Cells(columns, [line for line, _ in body], separator, notes)


def _check_short_rows(body: list[Row], width: int, named: int) -> None:
    """A lost separator shifts every later cell, and nothing says which it was."""
    for line, cells in body:
        if len(cells) < named:
            raise FuzzysegError(f"line {line} has {len(cells)} cells but the header has {width}; repair the line")
