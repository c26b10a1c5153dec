"""From a table file to features and classes: which column is what."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.classify import identifiers
from fuzzyseg.classify.column_kinds import are_measurements
from fuzzyseg.classify.encoding import Column
from fuzzyseg.classify.groups import find_subjects
from fuzzyseg.classify.lesion_tables import notes_on_lesions, unmeasured_columns
from fuzzyseg.classify.table_data import FEW_CLASSES, Table
from fuzzyseg.classify.table_values import categories, class_names, is_empty, numbers, plain_numbers
from fuzzyseg.io.tables.cell_text import (
    MISSING,
    NO_NUMBER,
    as_number,
    decimal_mark,
    is_number,
    key,
    split_unit,
    words_of,
)
from fuzzyseg.io.tables.layout import Cells
from fuzzyseg.io.tables.reading import read_cells
from fuzzyseg.settings.classifier import TableSettings
from fuzzyseg.settings.errors import FuzzysegError, warn_of

_FIRST_CELLS, _SURELY_MEASURED = 1000, 100  # more distinct numbers than this in so many cells are measurements
_SURELY_CLASSES = 3  # so few values are classes, whatever the column is called
_CELLS_FOR_THE_MARK = 200  # of each column, to find the decimal mark


def read_table(
    path: str | os.PathLike[str],
    *,
    target: str | None = None,
    group: str | None = None,
    ignore: Sequence[str] | None = None,
    keep: Sequence[str] | None = None,
    categorical: Sequence[str] | None = None,
    missing: Sequence[str] | None = None,
    sheet: str | None = None,
    encoding: str = TableSettings.encoding,
    decimal: str | None = None,
) -> Table:
    """Read a table to learn from. Identifiers, names, dates and paths do not become features.

    Parameters
    ----------
    path : str or path
        A CSV, TSV or xlsx file with a header row.
    target : str, optional
        The class column. By default, the last that is neither the group nor ignored. A table of lesions needs it.
    group : str, optional
        The column whose equal values stay in one fold. By default, one that names subjects, if they repeat.
    ignore : sequence of str, optional
        Columns to leave out.
    keep : sequence of str, optional
        Columns to use although they look like identifiers.
    categorical : sequence of str, optional
        Columns to read as categories although they contain numbers.
    missing : sequence of str, optional
        Words that mean an empty cell, such as "not done".
    sheet : str, optional
        The sheet of a workbook that has several tables.
    encoding : str, default "utf-8"
        The encoding of a text file.
    decimal : {"point", "comma"}, optional
        The decimal mark, where the table does not show it.

    Returns
    -------
    table : Table
        For `cross_validate` and `fit_model`.

    Raises
    ------
    FuzzysegError
        If the table cannot be read in just one way. The message gives the column and the line.

    Warns
    -----
    FuzzysegWarning
        For each column, and for any rows, that are left out.

    Examples
    --------
    >>> import fuzzyseg
    >>> table = fuzzyseg.read_table("sample_images/shapes.csv", target="shape", ignore=["blue"])
    >>> list(table.features), len(table.labels)
    (['red', 'green'], 210)
    """
    settings = TableSettings(
        target=target,
        group=group,
        ignore=ignore,
        keep=keep,
        categorical=categorical,
        missing=missing,
        sheet=sheet,
        encoding=encoding,
        decimal=decimal,
    )
    table = training_table(path, settings)
    warn_of(table.warnings)
    return table


def training_table(path: str | os.PathLike[str], settings: TableSettings) -> Table:
    """`read_table`, with the warnings only listed in the table."""
    cells = _blanked(read_cells(os.fspath(path), settings.sheet, settings.encoding), settings)
    unused = _found(cells, settings.ignore) | _found(cells, [settings.group] if settings.group else None)
    usable = [name for name in cells.columns if name not in unused]
    if not settings.target and unmeasured_columns(cells.columns):
        # Its last column is whichever a manifest or a correction happened to add last.
        raise FuzzysegError("this is a table of lesions; name the class column with --target")
    target = cells.find(settings.target) if settings.target else (usable or list(cells.columns))[-1]
    if not set(usable) - {target}:
        raise FuzzysegError("the table has no column besides the class; separate columns by commas, semicolons or tabs")
    _check_header(cells, target)
    cells = _with_class(cells, target)
    mark = _decimal_mark(cells, settings)
    classes, labels = class_names(cells.columns[target], mark or ".")
    table = Table({}, cells.lines, target, classes, labels, row_numbers=cells.row_numbers).checked()
    _check_target(cells, table, settings)

    asked_for = _found(cells, settings.keep) | _found(cells, settings.categorical)
    unmeasured = unmeasured_columns(cells.columns) - asked_for
    names = [name for name in usable if name != target and name not in unmeasured]
    features, units, reasons = _features(cells, names, mark, settings)
    notes = [f"column {name!r} {reason}, so it is left out; --keep uses it" for name, reason in reasons.items()]
    if unmeasured:
        notes += notes_on_lesions(cells.columns)
    if not features:
        raise FuzzysegError(f"no feature is left: {notes[0]}")
    others = _as_written(cells, [name for name in cells.columns if name not in features and name != target])
    table = replace(table, features=features, units=units, others=others, warnings=cells.warnings + notes)
    return table.grouped_by(settings.group) if settings.group else _grouped_by_subject(table, cells, unused)


def _features(
    cells: Cells, names: list[str], mark: str | None, settings: TableSettings
) -> tuple[dict[str, NDArray], dict[str, str], dict[str, str]]:
    """The features, the units of those that are numbers, and the reason why each other column is an identifier."""
    as_text = _found(cells, settings.categorical)
    wanted = _found(cells, settings.keep) | as_text
    features, units, reasons = {}, {}, {}
    for name in names:
        texts = cells.columns[name]
        reason = identifiers.by_name_or_form(name, texts)
        if reason and name not in wanted:
            reasons[name] = reason
            continue
        # Dates and codes that the user keeps are categories, though they begin with a digit.
        is_code = reason and not all(is_number(cell) or key(cell) in NO_NUMBER for cell in set(texts))
        if name not in as_text and not is_code and _are_numbers(texts):
            values, units[name] = numbers(name, texts, cells.lines, mark)
            reason = identifiers.by_numbering(name, values)
        else:
            values = categories(texts)
            reason = identifiers.by_variety(texts, values)
        if reason and name not in wanted:
            reasons[name] = reason
        else:
            features[name] = values
    return features, units, reasons


def _are_numbers(texts: Sequence[str]) -> bool:
    # Most columns show within their first cells that they are measurements, and need no closer look.
    first = plain_numbers(texts[:_FIRST_CELLS])
    if first is not None and len(np.unique(first)) > _SURELY_MEASURED:
        return True
    return are_measurements(set(texts))


def _grouped_by_subject(table: Table, cells: Cells, ignored: set[str]) -> Table:
    """Without groups, a patient's other rows would be in the training folds, and every score would flatter."""
    subjects = find_subjects({name: cells.columns[name] for name in table.others if name not in ignored})
    if subjects:
        note = f"rows with the same {subjects.column!r} are kept in one fold; --group chooses another column"
        return replace(table, groups=subjects, warnings=[*table.warnings, note])
    if subjects := find_subjects({name: cells.columns[name] for name in table.others}):
        note = f"the ignored column {subjects.column!r} repeats, so one subject may span folds; give it to --group"
        return replace(table, warnings=[*table.warnings, note])
    return table


def table_to_predict(path: str | os.PathLike[str], columns: Sequence[Column], settings: TableSettings) -> Table:
    """Read the ``columns`` of a model, by name. The rest are kept as written, to tell the rows apart."""
    known = {text for column in columns for text in column.categories or ()}
    written = read_cells(os.fspath(path), settings.sheet, settings.encoding, known)
    cells = _blanked(written, settings)
    mark, features, used = _decimal_mark(cells, settings), {}, set()
    for column in columns:
        name = cells.find(column.name)
        texts = cells.columns[name]
        if column.categories is None:
            values, unit = numbers(name, texts, cells.lines, mark)
            _check_unit(column, unit, values, cells.lines)
        else:
            values = categories(texts)
        if is_empty(values).all():
            raise FuzzysegError(
                f"column {name!r} is empty in every row, and the model needs it; "
                "fill it in, or fit a model with --ignore for it"
            )
        features[column.name] = values
        if not identifiers.by_name_or_form(name, texts):
            used.add(name)
    others = _as_written(written, [name for name in cells.columns if name not in used])
    if cells.row_names:
        others = {"row_name": np.array(cells.row_names, object)} | others
    return Table(features, cells.lines, warnings=cells.warnings, row_numbers=cells.row_numbers, others=others)


def _check_unit(column: Column, unit: str, values: NDArray, lines: NDArray) -> None:
    """Plain numbers are taken to be in the model's unit, except that 0.12 may be 12%."""
    if unit:
        is_in_name = not column.unit and unit in words_of(column.name)
        fits = unit == column.unit or is_in_name or (unit == "%" and column.unit is None)
    else:
        fits = column.unit != "%"
    if not fits and (filled := np.flatnonzero(np.nan_to_num(values))).size:
        learnt = f"in {column.unit!r}" if column.unit else "as plain numbers"
        raise FuzzysegError(
            f"line {lines[filled[0]]}: column {column.name!r} is not in the model's unit; write it {learnt}, "
            "as in the table that the model was fitted on"
        )


def _found(cells: Cells, names: Sequence[str] | None) -> set[str]:
    return set(map(cells.find, names or ()))


def _as_written(cells: Cells, names: list[str]) -> dict[str, NDArray]:
    return {name: np.array(cells.columns[name], object) for name in names}


def _blanked(cells: Cells, settings: TableSettings) -> Cells:
    """The cells, with the user's own words for "no value" made empty."""
    if not settings.missing:
        return cells
    words, columns = set(map(key, settings.missing)), {}
    for name, texts in cells.columns.items():
        empty = {cell for cell in set(texts) if key(cell) in words}
        columns[name] = tuple("" if cell in empty else cell for cell in texts)
    return replace(cells, columns=columns)


def _check_header(cells: Cells, target: str) -> None:
    """Names that are numbers in rising order, such as wavelengths, are a header; other numbers are data."""
    values = [value for name in cells.columns if (value := as_number(name, ",") or as_number(name, ".")) is not None]
    has_number = bool(values) or any(split_unit(name)[1] for name in cells.columns)
    is_class = key(target) in set(map(key, set(cells.columns[target])))
    is_jumbled = any(first >= second for first, second in pairwise(values))
    if has_number and (is_class or (is_jumbled and len(values) == len(cells.columns))):
        raise FuzzysegError("the first row contains data, not names; add a header row")


def _check_target(cells: Cells, table: Table, settings: TableSettings) -> None:
    """Classes go into reports and models, so a last column of names or dates must not become them unasked."""
    are_codes = len(table.classes) <= FEW_CLASSES and all(map(is_number, table.classes))  # as in "class_id"
    if settings.target or table.target is None or are_codes or len(table.classes) <= _SURELY_CLASSES:
        return
    texts = cells.columns[table.target]
    reason = identifiers.by_name_or_form(table.target, texts)
    if not reason and len(table.classes) > FEW_CLASSES:
        reason = identifiers.by_variety(texts, categories(texts))
    if reason:
        raise FuzzysegError(f"the last column, {table.target!r}, {reason}; name the class column with --target")


def _with_class(cells: Cells, target: str) -> Cells:
    empty = {cell for cell in set(cells.columns[target]) if key(cell) in MISSING}
    if not empty:
        return cells
    keep = [cell not in empty for cell in cells.columns[target]]
    note = (
        f"{keep.count(False)} rows have no class and are left out; the first is line {cells.lines[keep.index(False)]}"
    )
    return replace(cells.take(keep), warnings=[*cells.warnings, note])


def _decimal_mark(cells: Cells, settings: TableSettings) -> str | None:
    """None where the table does not tell, which matters only if a cell such as 1,234 turns up."""
    if settings.decimal:
        return "," if settings.decimal == "comma" else "."
    some = {cell for texts in cells.columns.values() for cell in texts[:: len(texts) // _CELLS_FOR_THE_MARK + 1]}
    if cells.separator != ";" and not any("," in cell and as_number(split_unit(cell)[0], ",") for cell in some):
        return "."
    return decimal_mark(split_unit(cell)[0] for cell in some)
