"""Accuracy of `density` and `masses`: python -m tests.benchmarks.mammography DATA [--part tuning]

DATA holds mias/ (with truth.csv) and tissue/ (images/ and truth/). A third of the women are held out.
"""

import argparse
import csv
import warnings
import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import ndimage, stats

import fuzzyseg
from tests.planting import plant_mass
from tests.reference import dice


def part_of(name):
    """By woman: MIAS numbers come in pairs."""
    woman = str((int(name[3:6]) + 1) // 2) if name.startswith("mdb") else name.split(".")[0]
    return "held out" if zlib.crc32(woman.encode()) % 3 == 0 else "tuning"


def percent(pixels):
    result = fuzzyseg.density(pixels)
    return result.doubtful_percent_density if result.warnings else result.percent_density


def tissue_scores(data, part):
    scores = defaultdict(list)
    for path in sorted((data / "tissue" / "images").iterdir()):
        if part_of(path.name) == part:
            truth, image = (
                fuzzyseg.read_image(data / "tissue" / "truth" / path.name).pixels,
                fuzzyseg.read_image(path),
            )
            labels = fuzzyseg.density(image).labels
            scores["breast Dice"].append(dice(labels > 0, truth > 64))
            scores["pectoral Dice"].append(dice(labels == 3, truth == 255))
            scores["dense Dice"].append(dice(labels == 2, truth == 192))
            scores["pairs"].append((percent(image), (truth == 192).sum() / np.isin(truth, (128, 192)).sum()))
    pairs = scores.pop("pairs")
    yield from ((name, np.mean(values), len(values)) for name, values in scores.items())
    yield "percent density, Pearson", stats.pearsonr(*np.transpose(pairs))[0], len(pairs)


def altered(pixels):
    labelled = pixels.copy()
    room = ndimage.distance_transform_edt(np.pad(fuzzyseg.find_breast(pixels) == 0, 1))[1:-1, 1:-1]
    row, column = np.unravel_index(room.argmax(), room.shape)
    labelled[row - 25 : row + 25, column - 45 : column + 45] = 255
    framed = np.pad(pixels[12:-12, 12:-12], 12, constant_values=255)
    half = np.rint(pixels.reshape(512, 2, 512, 2).mean(axis=(1, 3))).astype(np.uint8)
    return {
        "mirrored": pixels[:, ::-1],
        "half size": half,
        "16 bits": pixels * np.uint16(257),
        "label": labelled,
        "border": framed,
    }


def mias_scores(data, part):
    films = defaultdict(list)
    with open(data / "mias" / "truth.csv") as file:
        for row in csv.DictReader(file):
            if part_of(row["file"]) == part:
                films[row["file"]].append(row)
    rng, classes, flagged = np.random.default_rng(1), [], []
    ranks, planted, changes = [], defaultdict(list), defaultdict(list)
    for name, rows in films.items():
        pixels = fuzzyseg.read_image(data / "mias" / name).pixels
        classes.append((percent(pixels), "FGD".index(rows[0]["density"])))
        flagged.append(bool(fuzzyseg.density(pixels).warnings))
        for change, other in altered(pixels).items():
            changes[change].append(abs(percent(other) - classes[-1][0]))
        for row in (row for row in rows if row["finding"] in ("CIRC", "SPIC", "MISC") and row["radius"]):
            gaps = [
                np.hypot(m.row - float(row["row"]), m.col - float(row["col"])) for m in fuzzyseg.masses(pixels).masses
            ]
            ranks.append(next((rank for rank, gap in enumerate(gaps, 1) if gap <= float(row["radius"])), 99))
        for shape in ("plateau", "dome") if rows[0]["finding"] == "NORM" else ():
            room, radius = fuzzyseg.find_breast(pixels) == 1, rng.uniform(4, 15) / 0.2
            picture, truth, point = plant_mass(pixels, room, radius, rng.uniform(15, 40), rng, shape == "dome")
            for distance in ("euclidean", "mahalanobis"):
                planted[shape, distance].append(
                    dice(fuzzyseg.masses(picture, at=point, distance=distance).labels > 0, truth)
                )
    yield "percent density against F/G/D, Spearman", stats.spearmanr(*np.transpose(classes))[0], len(classes)
    yield "films flagged", sum(flagged), len(flagged)
    for top in (1, 3):
        yield f"masses in the top {top}", np.mean(np.array(ranks) <= top), len(ranks)
    for (shape, distance), values in planted.items():
        yield f"--at Dice, {shape}, {distance}", np.mean(values), len(values)
    for change, values in changes.items():
        yield f"{change}: mean change in points", np.mean(values), len(values)
        yield f"{change}: largest change", max(values), len(values)
        yield f"{change}: films over 2 points", sum(value > 2 for value in values), len(values)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=["tuning", "held out"])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", fuzzyseg.FuzzysegWarning)
    for part in [arguments.part] if arguments.part else ["tuning", "held out"]:
        print(f"\n{part}")
        for name, value, count in (*tissue_scores(arguments.data, part), *mias_scores(arguments.data, part)):
            print(f"  {name:45} {value:7.3f}  n={count}")
