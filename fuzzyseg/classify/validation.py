"""Cross-validation of the three classifiers, with settings chosen inside the training folds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzyseg.classify.encoding import encode, learn_columns
from fuzzyseg.classify.prototypes import Prototypes, fit_plain
from fuzzyseg.classify.refinement import fit_granular
from fuzzyseg.classify.tables import Table
from fuzzyseg.errors import FuzzysegError
from fuzzyseg.progress import steps
from fuzzyseg.settings.classifier import ValidationSettings
from fuzzyseg.settings.clustering import MAX_CLUSTERS

METHODS = ("fcm", "kernel", "granular")
_INNER_FOLDS = 3
_ROWS_TO_CHOOSE_ON = 3000
# Fuzziness, clusters beyond the number of classes, and kernel variance.
_GRIDS = {
    "quick": ((1.3, 1.7), (0, 2, 4), (10.0, 100.0)),
    "paper": (tuple(m / 10 for m in range(11, 32, 2)), tuple(range(6)), tuple(map(float, range(10, 101, 10)))),
}


class Candidate(NamedTuple):
    method: str
    clusters: int
    fuzziness: float
    kernel_variance: float | None


def fold_numbers(labels: NDArray, folds: int, seed: int) -> NDArray[np.intp]:
    """Each row's fold: every class is shuffled and dealt out in turn."""
    order = np.lexsort((np.random.default_rng(seed).random(len(labels)), labels))
    numbers = np.empty(len(labels), np.intp)
    numbers[order] = np.arange(len(labels)) % folds
    return numbers


def candidates(methods: Iterable[str], class_count: int, settings: ValidationSettings) -> list[Candidate]:
    """The grid, fewest clusters first. A setting that the user gave is not searched."""
    fuzziness, extras, variances = _GRIDS[settings.grid]
    counts = (
        [max(settings.clusters, class_count)]
        if settings.clusters
        else sorted({min(class_count + more, MAX_CLUSTERS) for more in extras})
    )
    return [
        Candidate(method, count, m, variance)
        for count, m, method in product(counts, [settings.fuzziness] if settings.fuzziness else fuzziness, methods)
        for variance in (variances if method == "kernel" else [None])
    ]


def _fitted(
    wanted: Iterable[Candidate], rows: NDArray, labels: NDArray, settings: ValidationSettings
) -> Iterator[Prototypes]:
    plain: dict[tuple[Any, ...], Prototypes] = {}
    for candidate in wanted:
        chosen = replace(settings, clusters=candidate.clusters, fuzziness=candidate.fuzziness)
        if candidate[1:] not in plain:
            plain[candidate[1:]] = fit_plain(rows, labels, chosen, candidate.kernel_variance)
        fcm = plain[candidate[1:]]
        yield fit_granular(rows, labels, chosen, fcm).prototypes if candidate.method == "granular" else fcm


def inner_scores(
    grid: list[Candidate], rows: NDArray, labels: NDArray, settings: ValidationSettings
) -> dict[Candidate, int]:
    """How many rows each candidate gets right in a cross-validation within these rows."""
    some = fold_numbers(labels, -(-len(labels) // _ROWS_TO_CHOOSE_ON), settings.seed) == 0
    rows, labels = rows[some], labels[some]
    numbers, right = fold_numbers(labels, _INNER_FOLDS, settings.seed), dict.fromkeys(grid, 0)
    for test in (numbers == fold for fold in range(numbers.max() + 1)):
        models = _fitted(grid, rows[~test], labels[~test], settings)
        for _, candidate, model in zip(steps(len(grid), "choosing settings"), grid, models, strict=True):
            right[candidate] += int((model.predict(rows[test]) == labels[test]).sum())
    return right


@dataclass(frozen=True)
class CrossValidation:
    """Test accuracies by method: ``fcm``, ``kernel`` and ``granular``."""

    by_fold: dict[str, list[float]]
    chosen: dict[str, list[dict[str, Any]]]  # the settings of each fold
    by_fuzziness: dict[str, dict[float, float]]  # the mean with m fixed and the rest chosen

    @property
    def accuracy(self) -> dict[str, float]:
        return {method: float(np.mean(scores)) for method, scores in self.by_fold.items()}

    @property
    def spread(self) -> dict[str, float]:
        """The standard deviation over the folds."""
        return {method: float(np.std(scores, ddof=1)) for method, scores in self.by_fold.items()}


def cross_validate(table: Table, **options: Any) -> CrossValidation:
    """Stratified cross-validation. ``options`` are those of ``fuzzyseg classify cv``, such as ``grid="paper"``.

    Encoding, scaling, imputation and the choice of settings all see only the training folds.
    """
    settings, sizes = ValidationSettings(**options), np.bincount(table.labels)
    if sizes.min() < settings.folds:
        raise FuzzysegError(
            f"class {table.classes[sizes.argmin()]!r} has {sizes.min()} rows, fewer than the {settings.folds} folds; "
            "lower --folds, or merge or drop the class"
        )
    grid, numbers = (
        candidates(METHODS, len(sizes), settings),
        fold_numbers(table.labels, settings.folds, settings.seed),
    )
    by_fold, chosen, curves = (defaultdict[Any, list](list) for _ in range(3))
    for fold in steps(settings.folds, "folds"):
        train, test = table.take(numbers != fold), table.take(numbers == fold)
        columns = learn_columns(train)
        rows, test_rows = encode(columns, train.features), encode(columns, test.features)
        right = inner_scores(grid, rows, train.labels, settings)
        best: dict[tuple[str, float], Candidate] = {}
        for candidate in sorted(grid, key=lambda candidate: -right[candidate]):
            best.setdefault((candidate.method, candidate.fuzziness), candidate)
        models = _fitted(best.values(), rows, train.labels, settings)
        for (method, m), candidate, model in zip(best, best.values(), models, strict=True):
            curves[method, m].append(float(np.mean(model.predict(test_rows) == test.labels)))
            if len(by_fold[method]) == fold:  # the method's first is its best
                by_fold[method].append(curves[method, m][-1])
                chosen[method].append({name: getattr(candidate, name) for name in Candidate._fields[1:]})
    return CrossValidation(
        {method: by_fold[method] for method in METHODS},
        {method: chosen[method] for method in METHODS},
        {
            method: {m: float(np.mean(curves[own, m])) for own, m in sorted(curves) if own == method}
            for method in METHODS
        },
    )
