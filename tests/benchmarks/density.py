"""Accuracy of `density`: python -m tests.benchmarks.density DATA [SHEETS]

DATA holds cbis/, cesm/, mias/, tissue/ and digital/. Of the first two, the women who are kept for testing
are used, and then the others out of fold. Contact sheets of a hundred results and of the worst twenty go into
the folder SHEETS, if it is given.
"""

import io
import sys
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage, stats

import fuzzyseg
from fuzzyseg.mammography.anatomy import analyse
from fuzzyseg.mammography.designs import GLAND
from fuzzyseg.mammography.gland import dense_membership
from fuzzyseg.mammography.weights_file import read_networks
from fuzzyseg.results.preview import preview_jpeg
from fuzzyseg.settings.mammography import DensitySettings
from fuzzyseg.training.cohorts import COLLECTIONS, Graded
from tests.alterations import HARMFUL, HARMLESS
from tests.benchmarks.masses import rows_of
from tests.reference import dice

RIGHT = 5  # points: a number this near to the unaltered image's counts as right


def show(name, value, count, more=""):
    print(f"  {name:52} {value:7.3f}  n={count}  {more}", flush=True)


def percent(result):
    return result.doubtful_percent_density if result.percent_density is None else result.percent_density


def percent_or_none(pixels):
    try:
        return fuzzyseg.density(pixels).percent_density
    except fuzzyseg.FuzzysegError:
        return None


def mias_rows(data):
    """MIAS numbers come in pairs, one for each of a woman's breasts. Its three classes count as grades 1 to 3."""
    classes = {row["file"]: row["density"] for row in rows_of(data / "mias" / "truth.csv")}
    return [
        Graded(0, str(data / "mias" / name), str((int(name[3:6]) + 1) // 2), "", "MLO", "FGD".index(letter) + 1)
        for name, letter in classes.items()
    ]


def spearman(rows, values):
    """With its 95% interval, from resampling women."""
    women = defaultdict(list)
    for row, value in zip(rows, values, strict=True):
        if row.grade:
            women[row.subject].append((value, row.grade))
    groups, rng = list(women.values()), np.random.default_rng(0)
    draws = [range(len(groups)), *rng.integers(len(groups), size=(1000, len(groups)))]
    whole, *others = (stats.spearmanr([pair for index in draw for pair in groups[index]])[0] for draw in draws)
    return whole, sum(map(len, groups)), "{:.2f} to {:.2f}".format(*np.percentile(others, [2.5, 97.5]))


def unlearned_percent(image, result):
    """Plain two-cluster FCM inside the same outline."""
    labels = fuzzyseg.segment(image, 2, mask=np.isin(result.labels, (1, 2))).labels
    return 100 * np.count_nonzero(labels == 2) / np.count_nonzero(labels)


def ranking(rows, values):
    show("Spearman with the grade", *spearman(rows, values))
    pairs = defaultdict(list)
    for row, value in zip(rows, values, strict=True):
        pairs[row.subject, row.side].append(value)
    pairs = [pair for pair in pairs.values() if len(pair) == 2]
    show("Pearson between a pair of views", stats.pearsonr(*np.transpose(pairs))[0], len(pairs))
    for grade in sorted({row.grade for row in rows if row.grade}):
        own = values[[row.grade == grade for row in rows]]
        show(f"median for grade {grade}", np.median(own), len(own))


def agreement(rows, images, results):
    ranking(rows, np.array([percent(result) for result in results]))
    show("Spearman of plain FCM in the same outline", *spearman(rows, list(map(unlearned_percent, images, results))))
    gaps = np.array(
        [abs(row.grade - got.grade) for row, got in zip(rows, results, strict=True) if row.grade and got.grade]
    )
    show("same grade", np.mean(gaps == 0), len(gaps), f"within one: {np.mean(gaps <= 1):.3f}")
    show("given a number", np.mean([result.percent_density is not None for result in results]), len(results))


def out_of_fold(rows):
    """Each training image is measured by the one network and regression that left its woman out."""
    members, values = read_networks(GLAND), []
    for row in rows:
        outlines = analyse(fuzzyseg.read_image(row.path), DensitySettings()).outlines
        values.append(100 * np.mean(dense_membership(outlines, [members[row.fold]])[outlines.tissue] > 0.5))
    return values


def steadiness(images, results):
    usable = [(i.pixels, r.percent_density) for i, r in zip(images, results, strict=True) if r.grade][:100]
    for name, alter in (HARMLESS | HARMFUL).items():
        found = [(percent_or_none(alter(pixels)), before) for pixels, before in usable]
        changes = np.array([np.nan if after is None else abs(after - before) for after, before in found])
        lost = f"no number: {np.isnan(changes).sum()}"
        if name in HARMLESS:
            show(
                f"{name}: 90th percentile of the change",
                np.percentile(np.nan_to_num(changes, nan=100), 90),
                len(found),
                lost,
            )
        else:
            show(f"{name}: right or flagged", np.mean(~(changes > RIGHT)), len(found), lost)


def crops(images, results):
    """Cropping to the breast should keep the number, and cropping around the nipple should lose it."""
    kept, lost = [], []
    for image, result in [(i, r) for i, r in zip(images, results, strict=True) if r.grade][:100]:
        rows, columns = np.nonzero(result.labels)
        tight = image.pixels[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
        kept.append(abs((percent_or_none(tight) or np.nan) - result.percent_density) <= RIGHT)
        nipple, reach = columns.argmax() if result.chest_wall == "left" else columns.argmin(), np.ptp(rows) // 5
        around = tuple(slice(max(0, at - reach), at + reach) for at in (rows[nipple], columns[nipple]))
        lost.append(percent_or_none(image.pixels[around]) is None)
    show("cropped to the breast: right", np.mean(kept), len(kept))
    show("a patch around the nipple: flagged", np.mean(lost), len(lost))


def digital_outlines(rows, images, results):
    """Air is black in these images, and the chest wall is on the side of the breast."""
    covered = []
    for image, result in zip(images, results, strict=True):
        parts, _ = ndimage.label(ndimage.binary_opening(image.pixels > 5))
        body = ndimage.binary_fill_holes(parts == 1 + np.bincount(parts[parts > 0])[1:].argmax())
        covered.append(dice(result.labels > 0, body))
    show("outline has Dice 0.95 with the non-black region", np.mean(np.array(covered) >= 0.95), len(covered))
    walls = [result.chest_wall[0].upper() == row.side for row, result in zip(rows, results, strict=True)]
    show("right chest wall", np.mean(walls), len(walls))


def drawn_masks(data):
    scores, pairs, images, results = defaultdict(list), [], [], []
    for path in sorted((data / "tissue" / "images").iterdir()):
        truth = fuzzyseg.read_image(data / "tissue" / "truth" / path.name).pixels
        images.append(fuzzyseg.read_image(path))
        results.append(fuzzyseg.density(images[-1]))
        labels = results[-1].labels
        scores["breast Dice"].append(dice(labels > 0, truth > 64))
        scores["muscle Dice"].append(dice(labels == 3, truth == 255))
        scores["dense Dice"].append(dice(labels == 2, truth == 192))
        pairs.append((percent(results[-1]), 100 * (truth == 192).sum() / np.isin(truth, (128, 192)).sum()))
    for name, values in scores.items():
        show(name, np.mean(values), len(values))
    show("percent density, Pearson", stats.pearsonr(*np.transpose(pairs))[0], len(pairs))
    show("percent density, mean difference", np.subtract(*np.transpose(pairs)).mean(), len(pairs))
    return images, results, [f"drawn {drawn:.0f}%" for _, drawn in pairs]


def sheet(path, images, results, captions):
    across, width, height = min(15, max(4, len(images) // 2)), 130, 190
    page = Image.new("RGB", (across * width, -(-len(images) // across) * height))
    for place, (image, result, caption) in enumerate(zip(images, results, captions, strict=True)):
        preview = Image.open(io.BytesIO(preview_jpeg(image, result.labels, {}, outlines=True, tinted=2)))
        half = preview.crop((preview.width // 2, 0, preview.width, preview.height - 45))
        half = half.crop(half.convert("L").point(lambda value: value > 30).getbbox())
        half.thumbnail((width - 2, height - 14))
        left, top = place % across * width, place // across * height
        page.paste(half, (left, top))
        text = f"{percent(result):.0f}%{' flagged' * bool(result.warnings)}, {caption}"
        ImageDraw.Draw(page).text((left, top + height - 14), text)
    page.save(path)


def sheets(folder, name, rows, images, results):
    graded = [place for place, row in enumerate(rows) if row.grade]
    ranks = stats.rankdata([(percent(results[place]), rows[place].grade) for place in graded], axis=0)
    worst = np.array(graded)[np.argsort(-np.abs(ranks[:, 0] - ranks[:, 1]))[:20]]
    for kind, places in (("hundred", range(len(rows))[:100]), ("worst", worst)):
        chosen = [(images[place], results[place], f"grade {rows[place].grade}") for place in places]
        sheet(Path(folder) / f"{name}_{kind}.png", *zip(*chosen, strict=True))


def main(data, folder=None):
    collections = {collection.folder: collection for collection in COLLECTIONS}
    cohorts = {name: collection.rows(data, for_testing=True) for name, collection in collections.items()}
    for name, rows in (cohorts | {"mias": mias_rows(data)}).items():
        print(name)
        images = [fuzzyseg.read_image(row.path) for row in rows]
        results = [fuzzyseg.density(image) for image in images]
        agreement(rows, images, results)
        if name == "cesm":
            digital_outlines(rows, images, results)
        steadiness(images, results)
        crops(images, results)
        if name in collections:
            trained = collections[name].rows(data)
            values = out_of_fold(trained)
            print(f"{name}, the training women out of fold")
            ranking(trained, np.array(values))
            print(f"{name}, all women")
            ranking(trained + rows, np.array(values + [percent(result) for result in results]))
        if folder:
            sheets(folder, name, rows, images, results)
    print("tissue")
    drawn, digital = drawn_masks(data), []
    print("digital")
    for path in sorted((data / "digital").iterdir()):
        for window in ("file", "none") if path.suffix == ".dcm" else ("file",):
            image = fuzzyseg.read_image(path, window=window)
            digital.append((image, fuzzyseg.density(image), window))
            show(f"{path.name}, window {window}", percent(digital[-1][1]), 1, digital[-1][1].warnings or "")
    if folder:
        sheet(Path(folder) / "tissue.png", *drawn)
        sheet(Path(folder) / "digital.png", *zip(*digital, strict=True))


if __name__ == "__main__":
    warnings.simplefilter("ignore", fuzzyseg.FuzzysegWarning)
    main(Path(sys.argv[1]), *sys.argv[2:3])
