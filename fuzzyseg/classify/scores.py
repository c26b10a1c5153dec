"""Scores that stay honest when one class is rare. They are written here since importing scikit-learn's is slow."""

import numpy as np
from numpy.typing import NDArray


def recall_by_class(labels: NDArray, predicted: NDArray, classes: list[str]) -> dict[str, float]:
    """The share of each class's rows that were given that class."""
    sizes = np.bincount(labels, minlength=len(classes))
    found = np.bincount(labels[labels == predicted], minlength=len(classes))
    return {name: float(right / size) for name, right, size in zip(classes, found, sizes, strict=True) if size}


def majority_share(labels: NDArray) -> float:
    """The accuracy of always answering with the commonest class."""
    return float(np.bincount(labels).max() / len(labels))


def area_under_roc(is_positive: NDArray, scores: NDArray) -> float:
    """The chance that a positive row scores above a negative one, with a tie counting half."""
    positives, negatives = scores[is_positive], np.sort(scores[~is_positive])
    below, not_above = negatives.searchsorted(positives, "left"), negatives.searchsorted(positives, "right")
    return float((below + not_above).mean() / (2 * len(negatives)))


def mean_auc(labels: NDArray, memberships: NDArray, folds: NDArray) -> float | None:
    """Each class against the rest, averaged over the folds and then over the classes.

    Each fold's model has memberships on a scale of its own, so rows are compared only within a fold. A fold
    that lacks either side does not count; the result is None if that leaves a class with no fold.
    """
    by_class: list[list[float]] = [[] for _ in memberships.T]
    for fold in range(folds.max() + 1):
        rows = np.flatnonzero(folds == fold)
        for label, areas in enumerate(by_class):
            is_positive = labels[rows] == label
            if is_positive.any() and not is_positive.all():
                areas.append(area_under_roc(is_positive, memberships[rows, label]))
    return float(np.mean([np.mean(areas) for areas in by_class])) if all(by_class) else None


def missed_classes(recall: dict[str, float]) -> list[str]:
    """A warning for each class that the classifier never gets right, which a high accuracy can hide."""
    return [f"the granular classifier finds no row of class {name!r}" for name, share in recall.items() if not share]
