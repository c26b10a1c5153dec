"""Fuzzy c-means segmentation of mammograms. A research tool, not a diagnostic device."""

from importlib import import_module
from typing import Any

__version__ = "0.5.0"

# Names load on first use, so that `fuzzyseg --help` imports neither NumPy nor scikit-learn.
_HOMES = {
    "FCMClassifier": "classify.estimators",
    "GranularFCMClassifier": "classify.estimators",
    "Table": "classify.tables",
    "bench": "benchmarking.measuring",
    "compare": "api.comparing",
    "cross_validate": "classify.validation",
    "density": "mammography.tissue",
    "evaluate": "segmentation.scoring",
    "find_breast": "mammography.anatomy",
    "fit_model": "classify.saved_model",
    "fit_scribbles": "classify.scribbles",
    "label_image": "classify.scribbles",
    "load_model": "classify.saved_model",
    "masses": "mammography.lesions.analysis",
    "train_density": "training.own_images",
    "read_table": "classify.tables",
    "FuzzyCMeans": "clustering.estimator",
    "FuzzysegError": "settings.errors",
    "FuzzysegWarning": "settings.errors",
    "Image": "image.image",
    "Lesion": "settings.lesions",
    "Result": "results.result",
    "Study": "study.studies",
    "read_study": "study.studies",
    "run_study": "study.studies",
    "Segmentation": "segmentation.result",
    "add_noise": "api.noising",
    "read_image": "io.reading",
    "read_labels": "io.reading",
    "segment": "api.segmenting",
    "set_threads": "native.threads",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fuzzyseg' has no attribute {name!r}")
    return getattr(import_module(f"fuzzyseg.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
