"""Accuracy of `masses`: python -m tests.benchmarks.masses DATA

DATA holds cbis/ and mias/. Of CBIS-DDSM, only the women who are kept for testing are used.
"""

import csv
import sys
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np

import fuzzyseg
from fuzzyseg.training.cohorts import COLLECTIONS
from tests.reference import dice


def rows_of(path):
    with open(path) as file:
        return list(csv.DictReader(file))


def rank_of(path, is_hit):
    hits = [mass.rank for mass in fuzzyseg.masses(fuzzyseg.read_image(path)).masses if is_hit(mass.row, mass.col)]
    return min(hits, default=99)


def cbis_scores(data):
    scores, tested = defaultdict(list), {row.subject for row in COLLECTIONS[0].rows(data, for_testing=True)}
    for row in (row for row in rows_of(data / "cbis" / "masses.csv") if row["subject"] in tested):
        path = data / "cbis" / row["image"]
        top, left, bottom, right = (int(row[edge]) for edge in ("top", "left", "bottom", "right"))
        rank = rank_of(path, lambda r, c: top <= r <= bottom and left <= c <= right)  # noqa: B023
        scores["CBIS-DDSM, in the top 1"].append(rank <= 1)
        scores["CBIS-DDSM, in the top 3"].append(rank <= 3)
        if row["truth"]:
            truth = fuzzyseg.read_labels(data / "cbis" / row["truth"]) > 0
            found = fuzzyseg.masses(
                fuzzyseg.read_image(path), at=np.argwhere(truth).mean(axis=0), pixel_size=row["pixel_size"]
            )
            scores["CBIS-DDSM, Dice from the centroid"].append(dice(found.labels > 0, truth))
    return scores


def mias_scores(data):
    ranks = []
    for row in rows_of(data / "mias" / "truth.csv"):
        if row["finding"] in ("CIRC", "SPIC", "MISC") and row["radius"]:
            down, across, radius = (float(row[name]) for name in ("row", "col", "radius"))
            ranks.append(rank_of(data / "mias" / row["file"], lambda r, c: np.hypot(r - down, c - across) <= radius))  # noqa: B023
    return {f"mini-MIAS, in the top {top}": np.array(ranks) <= top for top in (1, 3)}


if __name__ == "__main__":
    warnings.simplefilter("ignore", fuzzyseg.FuzzysegWarning)
    folder = Path(sys.argv[1])
    for name, values in (cbis_scores(folder) | mias_scores(folder)).items():
        print(f"{name:45} {np.mean(values):7.3f}  n={len(values)}")
