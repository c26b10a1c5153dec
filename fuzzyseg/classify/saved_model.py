"""A classifier with its encoding, and its versioned JSON file."""

import json
import os
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyseg import __version__
from fuzzyseg.classify.encoding import Column, encode, learn_columns
from fuzzyseg.classify.granules import Granules
from fuzzyseg.classify.prototypes import Prototypes
from fuzzyseg.classify.refinement import fit_granular
from fuzzyseg.classify.tables import Table, read_features
from fuzzyseg.classify.validation import candidates, inner_scores
from fuzzyseg.errors import FuzzysegError
from fuzzyseg.output.files import read_json, write_named
from fuzzyseg.settings.classifier import TableSettings, ValidationSettings
from fuzzyseg.settings.clustering import MAX_CLUSTERS, FitSettings

FORMAT, SCHEMA = "fuzzyseg-model", 1


@dataclass(frozen=True, eq=False)
class SavedModel:
    """Prototypes and granules are in the encoded, scaled space."""

    classes: list[str]
    columns: list[Column]
    prototypes: Prototypes
    granules: Granules
    training_accuracy: float
    full_scale: tuple[float, float] | None = None  # black and white, for a model of an image's pixels

    def probabilities(self, features: dict[str, NDArray]) -> NDArray[np.float64]:
        return self.prototypes.probabilities(encode(self.columns, features), len(self.classes))

    def read(self, path: str | os.PathLike[str], **options: Any) -> Table:
        """The columns of a table file that this model needs. ``options``: sheet, encoding, decimal."""
        if self.full_scale:
            raise FuzzysegError("this model was fitted on an image; apply it with segment --model")
        is_number = {column.name: column.categories is None for column in self.columns}
        return read_features(path, is_number, TableSettings(**options))

    def predict(self, table: Table) -> list[str]:
        return [self.classes[index] for index in self.probabilities(table.features).argmax(axis=1)]

    def is_core(self, table: Table) -> NDArray[np.bool_]:
        return self.granules.is_core(encode(self.columns, table.features))

    def unseen(self, table: Table) -> list[str]:
        """A warning for each text column with categories that the model has not learnt."""
        texts = ((column.name, {"", *column.categories}) for column in self.columns if column.categories)
        counts = {name: sum(text not in known for text in table.features[name]) for name, known in texts}
        return [
            f"{count} cells of {name!r} hold no known category and count as empty"
            for name, count in counts.items()
            if count
        ]

    def save(self, path: str | os.PathLike[str], overwrite: bool = False, inputs: tuple[str, ...] = ()) -> None:
        """Another file of that name is replaced only with ``overwrite``, and one of ``inputs`` never."""
        write_named(os.fspath(path), self.to_json().encode(), inputs, overwrite)

    def to_json(self) -> str:
        granules = self.granules
        content = {
            "format": FORMAT,
            "schema": SCHEMA,
            "version": __version__,
            "classes": self.classes,
            "columns": [asdict(column) for column in self.columns],
            "full_scale": self.full_scale,
            "training_accuracy": self.training_accuracy,
            "fuzziness": self.prototypes.fuzziness,
            "prototypes": self.prototypes.centers.tolist(),
            "prototype_classes": self.prototypes.classes.tolist(),
            "granules": {
                "prototypes": granules.fcm.centers.tolist(),
                "classes": granules.fcm.classes.tolist(),
                **{name: getattr(granules, name).tolist() for name in ("thresholds", "low", "high")},
            },
        }
        return json.dumps(content, indent=1, allow_nan=False) + "\n"


def fit_model(table: Table, **options: Any) -> SavedModel:
    """Fit on all rows. ``options`` are those of ``fuzzyseg classify fit``; the rest is chosen by cross-validation."""
    settings, columns = ValidationSettings(**options), learn_columns(table)
    rows, grid = encode(columns, table.features), candidates(["granular"], len(table.classes), settings)
    right = inner_scores(grid, rows, table.labels, settings) if len(grid) > 1 else {grid[0]: 0}
    best = max(right, key=right.__getitem__)
    refined = fit_granular(rows, table.labels, replace(settings, clusters=best.clusters, fuzziness=best.fuzziness))
    accuracy = float(np.mean(refined.prototypes.predict(rows) == table.labels))
    return SavedModel(table.classes, columns, refined.prototypes, refined.granules, accuracy)


def load_model(path: str | os.PathLike[str]) -> SavedModel:
    """Read a model file. It is plain data, so one from a stranger can do no harm."""
    os.stat(path)
    content, name = read_json(os.fspath(path)), f"model {os.fspath(path)}"
    if content.get("format") != FORMAT:
        raise FuzzysegError(f"{name}: not a whole fuzzyseg model; give a file from classify fit")
    if content.get("schema") != SCHEMA:
        raise FuzzysegError(f"{name}: its format version {content.get('schema')!r} is unknown here; upgrade fuzzyseg")
    try:
        return _from_content(content)
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise FuzzysegError(f"{name}: the file is damaged; fit the model again") from error


def _from_content(content: dict[str, Any]) -> SavedModel:
    classes, stored = [str(name) for name in content["classes"]], content["granules"]
    columns = [Column(**column) for column in content["columns"]]
    shape = (len(content["prototypes"]), sum(column.width for column in columns))
    fuzziness = FitSettings(clusters=shape[0], fuzziness=content["fuzziness"]).fuzziness

    def checked(values: Any, wanted: tuple[int, ...], low: float = -1e100, high: float = 1e100) -> NDArray:
        array = np.array(values, np.float64)
        if array.shape != wanted or not ((array >= low) & (array <= high)).all():
            raise ValueError("numbers of the wrong shape or range")
        return array

    def prototypes(centers: Any, owners: Any) -> Prototypes:
        return Prototypes(
            checked(centers, shape), checked(owners, shape[:1], 0, len(classes) - 1).astype(np.intp), fuzziness
        )

    checked([[column.fill + 0, column.mean + 0] for column in columns], (len(columns), 2))
    checked([column.scale + 0 for column in columns], (len(columns),), low=1e-200)
    if not all(isinstance(text, str) for column in columns for text in (column.name, *(column.categories or ()))):
        raise TypeError("names must be text")
    full_scale = content["full_scale"] and tuple(checked(content["full_scale"], (2,)))
    if full_scale:
        checked([int(name) for name in classes], (len(classes),), 1, MAX_CLUSTERS)
    boxes = (checked(stored["thresholds"], shape[:1]), checked(stored["low"], shape), checked(stored["high"], shape))
    granules = Granules(prototypes(stored["prototypes"], stored["classes"]), *boxes)
    refined = prototypes(content["prototypes"], content["prototype_classes"])
    return SavedModel(classes, columns, refined, granules, float(content["training_accuracy"]), full_scale)
