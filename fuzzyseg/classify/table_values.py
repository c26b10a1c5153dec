"""From a column's text to numbers or categories."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.classify.table_files import MISSING, key
from fuzzyseg.errors import FuzzysegError

_NO_NUMBER = MISSING | {"-", "--", "\u2013", "\u2014", ".", "none", "missing"}  # each could be a category
_DECORATION = str.maketrans("\u2212", "-", "$\u20ac\u00a3\u00a5%")


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} '\u2019]\d{{3}})+"
    return re.compile(rf"[+-]?(?:(?:{grouped}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[+-]?\d+)?", re.ASCII)


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def _bare(cell: str) -> str:
    text = key(key(cell).translate(_DECORATION)).removeprefix("'")
    return f"-{text[1:-1]}" if text.startswith("(") and text.endswith(")") else text


def as_number(cell: str, decimal: str) -> float | None:
    text = _bare(cell)
    if not _NUMBER[decimal].fullmatch(text):
        return None
    return float(re.sub(rf"[^\d{decimal}e+-]", "", text).replace(",", "."))


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that these cells prove, if they prove just one. ``1,234`` proves neither."""
    marks = set()
    for cell in cells:
        fits = [mark for mark in _NUMBER if ("." in cell or "," in cell) and _NUMBER[mark].fullmatch(_bare(cell))]
        if len(fits) == 1:
            marks.add(fits[0])
    return marks.pop() if len(marks) == 1 else None


def numbers(
    name: str, cells: Sequence[str], lines: Sequence[int], decimal: str | None, required: bool
) -> NDArray | None:
    """A column as floats, with NaN for empty cells; None for a text column, unless numbers are ``required``.

    ``decimal`` is the table's mark, for a column that does not show its own.
    """
    values = _plain_numbers(cells) if decimal == "." else None
    if values is None:
        distinct = {cell: count for cell, count in Counter(cells).items() if key(cell) not in _NO_NUMBER}
        mark = decimal_mark(distinct) or decimal
        read = {cell: as_number(cell, mark or ".") for cell in distinct}
        odd = [cell for cell, value in read.items() if value is None]
        texts = [cell for cell in odd if as_number(cell, "," if mark != "," else ".") is None]
        if not required and 5 * sum(distinct[cell] for cell in texts) > sum(distinct.values()):
            return None
        if odd:
            raise FuzzysegError(
                f"line {lines[cells.index(odd[0])]}: {odd[0]!r} in column {name!r} is not a number like the others; "
                "correct it or leave the cell empty"
            )
        for cell in () if mark else distinct:
            if read[cell] != as_number(cell, ","):
                raise FuzzysegError(
                    f"line {lines[cells.index(cell)]}: {cell!r} in column {name!r} could have a decimal or a "
                    "thousands mark; say which is the decimal mark with --decimal"
                )
        values = np.array([read.get(cell, np.nan) for cell in cells], np.float64)
    if (huge := np.flatnonzero(np.abs(values) > 1e100)).size:
        raise FuzzysegError(f"line {lines[huge[0]]}: column {name!r} has an infinite value; leave the cell empty")
    return values


def _plain_numbers(cells: Sequence[str]) -> NDArray | None:
    try:
        # Python reads 1_2 as twelve.
        return None if "_" in "".join(cells) else np.array([float(cell or "nan") for cell in cells])
    except ValueError:
        return None


def categories(cells: Sequence[str]) -> NDArray:
    """A column as the keys of its categories, with "" for every way of leaving a cell empty."""
    keys = {cell: "" if key(cell) in MISSING else key(cell) for cell in set(cells)}
    return np.array([keys[cell] for cell in cells], object)


def class_names(cells: Sequence[str], decimal: str) -> tuple[list[str], NDArray[np.intp]]:
    """The classes in order, each in its commonest spelling, and each cell's index among them."""
    spellings = [cell for cell, _ in Counter(cells).most_common()]
    values = (
        [as_number(cell, decimal_mark(spellings) or decimal) for cell in spellings]
        if len(spellings) < 10**3
        else [None]
    )
    numeric = None not in values
    identity: dict[str, Any] = dict(zip(spellings, values if numeric else map(key, spellings), strict=True))
    shown = {identity[cell]: f"{identity[cell]:.15g}" if numeric else cell.strip() for cell in reversed(spellings)}
    order = {name: index for index, name in enumerate(sorted(shown))}
    return [shown[name] for name in order], np.array([order[identity[cell]] for cell in cells], np.intp)
