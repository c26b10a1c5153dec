"""A model's answers for a table, in a form that can be joined back to its rows."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Predictions:
    """One entry for each row. A row in which all the model's columns are empty has no class."""

    row_numbers: NDArray[np.intp]  # how far under the header the row is, counting empty rows too
    classes: list[str]
    predicted: list[str | None]
    is_core: NDArray[np.bool_]
    memberships: NDArray[np.float64]  # (rows, classes)
    others: dict[str, NDArray] = field(repr=False)  # the table's other columns, as written
    warnings: list[str]

    def columns(self) -> dict[str, list[Any]]:
        """The columns of ``classify predict`` by name, which ``pandas.DataFrame`` takes as they are."""
        answers = {"prediction": list(self.predicted), "part": np.where(self.is_core, "core", "contour").tolist()}
        for name, shares in zip(self.classes, self.memberships.round(6).T, strict=True):
            answers[f"membership_{name}"] = shares.tolist()
        unanswered = [row for row, name in enumerate(self.predicted) if name is None]
        for values in answers.values():
            for row in unanswered:
                values[row] = None
        columns = {"row": self.row_numbers.tolist(), **answers}
        for name, cells in self.others.items():
            heading = name
            while heading in columns:
                heading = f"input_{heading}"
            columns[heading] = cells.tolist()
        return columns
