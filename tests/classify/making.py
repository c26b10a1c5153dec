"""Making the tables that the classifier's tests read."""

import csv
from pathlib import Path

import numpy as np

DATA = Path(__file__).parent.parent / "data"
FAULTS = DATA / "faults"
ROWS = 120
QUICK = ("-c", 4, "-m", 1.5, "--max-iter", 30)


def write_table(path, columns):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return path


def table_with(folder, name, cells):
    """A file with this column, a column of noise, and classes in two blocks."""
    noise = np.random.default_rng(0).normal(size=len(cells)).round(3)
    result = ["benign" if row < len(cells) / 2 else "malignant" for row in range(len(cells))]
    return write_table(folder / "table.csv", {name: cells, "noise": noise, "result": result})


def read_rows(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))
