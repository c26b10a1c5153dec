"""The classifiers on the tables in DATA/tables: python -m tests.benchmarks.tables DATA"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

import fuzzyseg
from fuzzyseg.classify.encoding import encode, learn_columns
from fuzzyseg.classify.folds import fold_numbers
from tests.benchmarks.speed import swarm_against_numpy
from tests.benchmarks.timing import COMMAND, command, seconds

SEEDS = range(3)


def logistic(table, seed):
    """On the same folds and encoding."""
    numbers, scores = fold_numbers(table.labels, 5, seed), []
    for fold in range(5):
        train, test = table.take(numbers != fold), table.take(numbers == fold)
        columns = learn_columns(train)
        model = LogisticRegression(max_iter=2000).fit(encode(columns, train.features), train.labels)
        scores.append(model.score(encode(columns, test.features), test.labels))
    return np.mean(scores)


if __name__ == "__main__":
    folder, rows = Path(sys.argv[1]) / "tables", []
    print(f"{'table':16}   fcm kernel granular logistic  seconds of classify cv")
    for path in sorted(folder.glob("*.csv")):
        table = fuzzyseg.read_table(path)
        runs = [[*fuzzyseg.cross_validate(table, seed=seed).accuracy.values(), logistic(table, seed)] for seed in SEEDS]
        rows.append(np.mean(runs, axis=0))
        with tempfile.TemporaryDirectory() as out:
            time = seconds(command(COMMAND, "classify", "cv", path, "-o", out), 1)
        print(f"{path.stem:16}", *(f"{value:.3f}" for value in rows[-1]), f"{time:.1f}", flush=True)
    print(f"{'mean':16}", *(f"{value:.3f}" for value in np.mean(rows, axis=0)))
    pima = fuzzyseg.read_table(folder / "pima.csv")
    swarm_against_numpy("pima", encode(learn_columns(pima), pima.features), pima.labels)
