"""A table's features and classes."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import compress, pairwise

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.classify.table_files import MISSING, Cells, key, read_cells
from fuzzyseg.classify.table_values import as_number, categories, class_names, decimal_mark, numbers
from fuzzyseg.errors import FuzzysegError
from fuzzyseg.settings.classifier import TableSettings
from fuzzyseg.settings.clustering import MAX_CLUSTERS


@dataclass(frozen=True, eq=False)
class Table:
    """Number columns are floats, with NaN for empty cells; text columns are arrays of objects."""

    features: dict[str, NDArray]
    lines: NDArray[np.intp]  # each row's line in the file
    target: str | None = None
    classes: list[str] = field(default_factory=list)
    labels: NDArray[np.intp] = field(default_factory=lambda: np.empty(0, np.intp))  # indices into `classes`
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def from_arrays(cls, X: NDArray, y: NDArray) -> "Table":
        """From numbers (n_samples, n_features), which may hold NaN, and their classes."""
        rows = np.asarray(X, np.float64)
        classes, labels = np.unique(y, return_inverse=True)
        if rows.ndim != 2 or labels.shape != rows.shape[:1] or np.isinf(rows).any():
            raise FuzzysegError("X must be rows of finite numbers or NaN, with a class in y for each")
        features = {f"x{index}": column for index, column in enumerate(rows.T)}
        return cls(features, np.arange(len(rows)), "y", [str(name) for name in classes], labels)._checked()

    def take(self, rows: NDArray) -> "Table":
        features = {name: column[rows] for name, column in self.features.items()}
        return replace(self, features=features, lines=self.lines[rows], labels=self.labels[rows])

    def _checked(self) -> "Table":
        if len(self.classes) < 2:
            found = f"only one class, {self.classes[0]!r}" if self.classes else "no classes"
            raise FuzzysegError(f"column {self.target!r} has {found}; at least two are needed, so check --target")
        is_measurement = any((as_number(name, ".") or 0) % 1 for name in self.classes[:MAX_CLUSTERS])
        if len(self.classes) > (12 if is_measurement else min(MAX_CLUSTERS, max(12, len(self.labels) // 2))):
            raise FuzzysegError(
                f"column {self.target!r} has {len(self.classes)} different values, too many for classes; "
                "name the class column with --target"
            )
        return self


def read_table(
    path: str | os.PathLike[str],
    *,
    target: str | None = None,
    ignore: tuple[str, ...] | None = None,
    sheet: str | None = None,
    encoding: str = TableSettings.encoding,
    decimal: str | None = None,
) -> Table:
    """Read a CSV, TSV or xlsx table to learn from. The class is in ``target``, by default the last column."""
    settings = TableSettings.pick(locals())
    cells = read_cells(os.fspath(path), settings.sheet, settings.encoding)
    name = cells.find(settings.target) if settings.target else list(cells.columns)[-1]
    unused = {name, *map(cells.find, settings.ignore or ())}
    if unused >= cells.columns.keys():
        raise FuzzysegError("the table has no column besides the class; separate columns by commas, semicolons or tabs")
    _check_header(cells, name)
    cells = _with_class(cells, name)
    mark = _decimal_mark(cells, settings)
    features = {}
    for column, texts in cells.columns.items():
        if column not in unused:
            values = numbers(column, texts, cells.lines, mark, required=False)
            features[column] = categories(texts) if values is None else values
    classes, labels = class_names(cells.columns[name], mark or ".")
    return Table(features, np.array(cells.lines), name, classes, labels, cells.warnings)._checked()


def read_features(path: str | os.PathLike[str], is_number: Mapping[str, bool], settings: TableSettings) -> Table:
    """Read the columns that a model needs, by name. Any others are passed over."""
    cells = read_cells(os.fspath(path), settings.sheet, settings.encoding)
    mark, features = _decimal_mark(cells, settings), {}
    for name, numeric in is_number.items():
        texts = cells.columns[cells.find(name)]
        values = numbers(name, texts, cells.lines, mark, required=True) if numeric else None
        features[name] = categories(texts) if values is None else values
    return Table(features, np.array(cells.lines), warnings=cells.warnings)


def _check_header(cells: Cells, target: str) -> None:
    """Names that are numbers in rising order, such as wavelengths, are a header; other numbers are data."""
    values = [value for name in cells.columns if (value := as_number(name, ",") or as_number(name, ".")) is not None]
    is_class = key(target) in set(map(key, set(cells.columns[target])))
    is_jumbled = any(first >= second for first, second in pairwise(values))
    if values and (is_class or (is_jumbled and len(values) == len(cells.columns))):
        raise FuzzysegError("the first row holds data, not names; add a header row")


def _with_class(cells: Cells, target: str) -> Cells:
    empty = {cell for cell in set(cells.columns[target]) if key(cell) in MISSING}
    if not empty:
        return cells
    keep = [cell not in empty for cell in cells.columns[target]]
    note = (
        f"{keep.count(False)} rows have no class and are left out; the first is line {cells.lines[keep.index(False)]}"
    )
    columns = {name: tuple(compress(texts, keep)) for name, texts in cells.columns.items()}
    return Cells(columns, list(compress(cells.lines, keep)), cells.separator, [*cells.warnings, note])


def _decimal_mark(cells: Cells, settings: TableSettings) -> str | None:
    """None where the table does not tell, which matters only if a cell such as 1,234 turns up."""
    if settings.decimal:
        return "," if settings.decimal == "comma" else "."
    some = {cell for texts in cells.columns.values() for cell in texts[:: len(texts) // 200 + 1]}
    if cells.separator != ";" and not any("," in cell and as_number(cell, ",") for cell in some):
        return "."
    return decimal_mark(some)
