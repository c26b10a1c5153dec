"""Pairing a folder of masks with a folder of truth, by name."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from fuzzyseg.batch.inputs import find_inputs, stem_of
from fuzzyseg.imaging.formats import HEAD, is_own_output

_ENDING = re.compile(r"[_\-.](mask|tissue|masses|truth|gt|labels?|seg|pred|prediction)$")


class Pair(NamedTuple):
    """Two files to score; or one, with the reason that it has no partner."""

    path: str
    truth: str | None = None
    problem: str | None = None


def _masks(folder: str, kind: str | None) -> dict[str, list[str]]:
    """Masks by name. Of fuzzyseg's own results only label images count, and only those of ``kind`` if given."""
    found = defaultdict(list)
    endings = tuple(f"_{ending}" for ending in ([kind] if kind else ["mask", "tissue", "masses"]))
    for item in find_inputs([folder], results_too=True):
        name = stem_of(os.path.relpath(item.path, folder)).casefold()
        if item.skip or (not item.error and not name.endswith(endings) and _is_result(item.path)):
            continue
        found[name].append(item.path)
    return found


def _is_result(path: str) -> bool:
    with open(path, "rb") as file:
        return is_own_output(file.read(HEAD))


def pair_folders(predictions: str, truths: str, kind: str | None) -> Iterator[Pair]:
    """Names match as they are or, failing that, without an ending such as ``_mask`` or ``_truth``."""
    known, claims = _masks(truths, kind), defaultdict[tuple[str, ...], list[str]](list)
    shortened = defaultdict(list)
    for name in known:
        shortened[_ENDING.sub("", name)].append(name)
    for name, paths in _masks(predictions, kind).items():
        short = _ENDING.sub("", name)
        names = next(([one] for one in (name, short) if one in known), shortened.get(short, []))
        if names:
            claims[tuple(names)] += paths
        else:
            yield from (Pair(path, problem="unpaired: no truth has this name") for path in paths)
    for claimed, paths in claims.items():
        partners = [path for name in claimed for path in known[name]]
        for path in paths:
            if len(paths) == len(partners) == 1:
                yield Pair(path, partners[0])
            else:
                yield Pair(path, partners[0], f"{', '.join(paths + partners)} share a name; rename them or give --kind")
    for name in sorted(known.keys() - {name for names in claims for name in names}):
        yield from (Pair(path, problem="unpaired: no prediction has this name") for path in known[name])
