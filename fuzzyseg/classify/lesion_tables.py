"""Recognising the table of lesions that `masses` writes, in which only what was measured is a feature.

Its other columns are positions, scores against a truth, settings, and whatever the manifest carried. A radiologist's
description or assessment among those would predict the pathology, and the score would then say nothing of the images.
"""

from collections.abc import Mapping, Sequence

from fuzzyseg.settings.lesions import FEATURES, MEASURES

_SAME_IN_MM = {"area_pixels": "area_mm2", "diameter_pixels": "diameter_mm"}
_TELLING = ("radial_gradient_index", "learned_spiculated", "radial_variation", "margin_variation", "relative_contrast")


def unmeasured_columns(columns: Mapping[str, Sequence[str]]) -> set[str]:
    """Of a table of lesions, the columns that are no features. Of any other table, none."""
    # Two names are enough, since people delete columns.
    if sum(name in columns for name in _TELLING) < 2:
        return set()
    # A size in pixels repeats that in mm, or else it tells the scanners apart.
    repeats = {name for name, in_mm in _SAME_IN_MM.items() if _is_mostly_filled(columns.get(in_mm, ()))}
    return set(columns) - {*MEASURES, *FEATURES} | repeats


def notes_on_lesions(columns: Mapping[str, Sequence[str]]) -> list[str]:
    """What a user should know before trusting a score on a table of lesions."""
    notes = ["this is a table of lesions, so only their measurements are features; --keep adds other columns"]
    in_mm, sources = columns.get("area_mm2", ()), columns.get("source", ())
    measured = sum(map(bool, columns.get("area_pixels", ())))
    if any(in_mm) and (unsized := measured - sum(map(bool, in_mm))) > 0:
        notes.append(f"{unsized} of {measured} lesions have no size in mm; give their images a pixel_size")
    overlaps = columns.get("dice", [""] * len(sources))
    if guesses := sum(source == "search" and not dice for source, dice in zip(sources, overlaps, strict=True)):
        notes.append(f"{guesses} rows are candidates from the search, which need not be the masses that have the class")
    return notes


def _is_mostly_filled(texts: Sequence[str]) -> bool:
    return 2 * sum(map(bool, texts)) > len(texts)
