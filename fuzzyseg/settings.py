"""Defaults, ranges and help for every setting. The command line builds its options from these."""

from dataclasses import dataclass
from typing import Any

from fuzzyseg.rules import Choice, Flag, Number, Point, Settings, Several, Shard, Text, like, setting

MAX_PIXELS = 250_000_000
MAX_CLUSTERS = 255

DISTANCES = ("euclidean", "mahalanobis", "gustafson-kessel", "gath-geva")
INITIALISERS = ("kmeans++", "random", "firefly", "genetic", "bbo", "cooperative")
SHRINKAGE = {"euclidean": 0.0, "mahalanobis": 0.9, "gustafson-kessel": 0.25, "gath-geva": 0.5}
NOISE_LEVELS = {"salt-pepper": 0.05, "gaussian": 0.01, "uniform": 1.0}


class NoiseSpec:
    """``KIND`` or ``KIND:LEVEL``, made into the second form."""

    def check(self, name: str, value: Any) -> str:
        kind, colon, level = str(value).partition(":")
        kind = Choice(tuple(NOISE_LEVELS)).check(name, kind)
        allowed = Number(0, 1 if kind == "salt-pepper" else 100)
        return f"{kind}:{allowed.check(f'the {kind} level', level) if colon else NOISE_LEVELS[kind]}"

    def __str__(self) -> str:
        return "salt-pepper[:DENSITY]|gaussian[:VARIANCE]|uniform[:BOUND]"


SEED = Number(0, 2**32 - 1, whole=True)
_RATE = Number(0, 1)


@dataclass(frozen=True)
class FitSettings(Settings):
    """One fuzzy c-means fit, with the search that starts it."""

    clusters: Any = setting(3, Number(1, MAX_CLUSTERS, whole=True), "Number of clusters.")
    fuzziness: float = setting(2.0, Number(1, above=True), "The exponent m, above 1.", "-m")
    distance: str = setting(DISTANCES[0], Choice(DISTANCES), "Distance to a cluster.")
    shrinkage: float | None = setting(
        None, _RATE, "Share of the pooled covariance in each cluster's. Each distance has its own default."
    )
    init: str = setting(INITIALISERS[0], Choice(INITIALISERS), "How the first centres are chosen.")
    seed: int = setting(0, SEED, "Seed of every random draw.")
    max_iter: int = setting(1000, Number(1, 10**7, whole=True), "Most iterations of the fit.")
    tol: float = setting(
        1e-4, Number(0), "Stop when centres are this near their limit, in standard deviations of the data."
    )
    population: int = setting(30, Number(2, 10_000, whole=True), "Searches: candidates a generation.")
    generations: int = setting(30, Number(0, 10**6, whole=True), "Searches: number of generations.")
    first_generation: str = setting(
        "kmeans++", Choice(("kmeans++", "uniform")), "Searches: how the first candidates are drawn."
    )
    alpha: float = setting(0.1, Number(0, 100), "Firefly: size of the random step.")
    beta: float = setting(1.0, Number(0, 100), "Firefly: attractiveness at distance 0.")
    gamma: float = setting(1.5, Number(0, 10**6), "Firefly: light absorption.")
    mutation_rate: float = setting(0.15, _RATE, "Genetic, BBO: chance that a coordinate mutates.")
    mutation_strength: float = setting(
        0.1, Number(0, 100), "Genetic, BBO: deviation of a mutation, as a share of the value range."
    )
    immigration: float = setting(1.0, _RATE, "BBO: highest immigration rate.")
    emigration: float = setting(1.0, _RATE, "BBO: highest emigration rate.")
    cooperation: str = setting("relay", Choice(("relay", "islands")), "Cooperative: how searches combine.")

    @property
    def blend(self) -> float:
        """The shrinkage in force."""
        return SHRINKAGE[self.distance] if self.shrinkage is None else self.shrinkage


@dataclass(frozen=True)
class SegmentSettings(FitSettings):
    """A fit, and what happens to the image before it."""

    clusters: Any = setting(
        FitSettings.clusters, Number(2, MAX_CLUSTERS, whole=True, word="auto"), "Number of clusters, or auto.", "-c"
    )
    max_clusters: int = setting(10, Number(2, MAX_CLUSTERS, whole=True), "Most clusters that auto tries.")
    noise: str | None = setting(None, NoiseSpec(), "Add noise first, by default at the paper's level.")
    spatial: bool = setting(False, Flag(), "Use neighbouring pixels to resist noise.")
    region: str = setting("image", Choice(("image", "breast")), "Which pixels are clustered.")


@dataclass(frozen=True)
class DensitySettings(Settings):
    """Breast and muscle."""

    muscle: str = setting("auto", Choice(("auto", "none")), "Look for the pectoral muscle, or assume none.")


@dataclass(frozen=True)
class MassSettings(DensitySettings):
    """Finding and outlining masses."""

    top: int = setting(3, Number(1, 100, whole=True), "Number of candidates.")
    at: tuple[int, int] | None = setting(None, Point(), "Outline the mass at this pixel instead of searching.")
    distance: str = like(FitSettings, "distance")
    init: str = like(FitSettings, "init")
    fuzziness: float = like(FitSettings, "fuzziness")
    shrinkage: float | None = like(FitSettings, "shrinkage")
    seed: int = like(FitSettings, "seed")


class _NoiseOrNone(NoiseSpec):
    def check(self, name: str, value: Any) -> str:
        return "none" if str(value).strip().lower() in ("none", "clean") else super().check(name, value)

    def __str__(self) -> str:
        return "none|NOISE"


@dataclass(frozen=True)
class CompareSettings(Settings):
    """What `compare` varies. The defaults are the first paper's, and k-means++."""

    distances: tuple[str, ...] = setting(DISTANCES[:2], Several(Choice(DISTANCES)), "Distances.", "--distance")
    inits: tuple[str, ...] = setting(INITIALISERS[:5], Several(Choice(INITIALISERS)), "Initialisers.", "--init")
    noises: tuple[str, ...] = setting(
        ("none", *NOISE_LEVELS), Several(_NoiseOrNone()), "Noises, each as for segment.", "--noise"
    )
    seeds: int = setting(5, Number(1, 10_000, whole=True), "Number of seeds, counting up from --seed.")


@dataclass(frozen=True)
class BenchSettings(Settings):
    """What `bench` times on an image."""

    distances: tuple[str, ...] = setting(DISTANCES, Several(Choice(DISTANCES)), "Distances.", "--distance")
    inits: tuple[str, ...] = setting(INITIALISERS, Several(Choice(INITIALISERS)), "Initialisers.", "--init")
    clusters: Any = like(SegmentSettings, "clusters")
    fuzziness: float = like(SegmentSettings, "fuzziness")
    spatial: bool = like(SegmentSettings, "spatial")
    threads: tuple[int, ...] | None = setting(
        None, Several(Number(1, 4096, whole=True)), "Thread counts. By default, all that may be used."
    )
    warmup: int = setting(1, Number(0, 1000, whole=True), "Untimed runs of each case.")
    repeats: int = setting(5, Number(1, 10_000, whole=True), "Timed runs of each case.")


class _Size:
    def check(self, name: str, value: Any) -> str:
        rows, _, columns = str(value).lower().partition("x")
        side = Number(16, MAX_PIXELS, whole=True)
        height, width = (side.check(f"each side in {name}", part) for part in (rows, columns or rows))
        Number(1, MAX_PIXELS, whole=True).check(f"the pixel count in {name}", height * width)
        return f"{height}x{width}"

    def __str__(self) -> str:
        return "ROWSxCOLUMNS"


@dataclass(frozen=True)
class BenchRunSettings(Settings):
    """The images that `bench` makes, and how it judges."""

    sizes: tuple[str, ...] = setting(("1000x750", "4000x3000"), Several(_Size()), "Sizes of generated images.")
    tolerance: float = setting(0.25, Number(0), "The slowdown that --baseline allows: 0.25 is 25%.")


_PIXEL_SIZE = Number(0.0001, 1000)


@dataclass(frozen=True)
class ScoreSettings(Settings):
    """How a mask is scored."""

    match: str = setting(
        "optimal", Choice(("optimal", "none")), "Pair clusters with classes, or take labels as they are."
    )
    ignore: int | None = setting(None, Number(-(2**31), 2**32, whole=True), "Leave out this label of the truth.")
    pixel_size: float | None = setting(None, _PIXEL_SIZE, "Pixel size in mm, for boundary distances.")


@dataclass(frozen=True)
class GranularSettings(Settings):
    """The granular-prototype classifier."""

    clusters: int | None = setting(
        None, Number(1, MAX_CLUSTERS, whole=True), "Number of prototypes; raised to one for each class.", "-c"
    )
    fuzziness: float | None = setting(None, Number(1, above=True), "The exponent m, above 1.", "-m")
    threshold: float = setting(0.9, _RATE, "Membership from which a sample is in a granule's core.")
    core_share: float = setting(0.9, _RATE, "Lower a cluster's threshold until its core has this share of its members.")
    particles: int = setting(30, Number(1, 10_000, whole=True), "Size of the swarm.")
    max_iter: int = setting(500, Number(0, 10**6, whole=True), "Most iterations of the swarm.")
    patience: int = setting(50, Number(1, 10**6, whole=True), "Stop after this many without a gain.")
    seed: int = like(FitSettings, "seed")


@dataclass(frozen=True)
class ValidationSettings(GranularSettings):
    """The classifier, with clusters and fuzziness chosen by cross-validation unless they are given."""

    grid: str = setting("quick", Choice(("quick", "paper")), "The settings to choose from.")
    folds: int = setting(5, Number(2, 1000, whole=True), "Number of folds.")


@dataclass(frozen=True)
class TableSettings(Settings):
    """How a file becomes a table."""

    target: str | None = setting(None, Text("COLUMN"), "The class column. By default, the last.")
    ignore: tuple[str, ...] | None = setting(None, Several(Text("COLUMN")), "Columns to leave out, such as IDs.")
    sheet: str | None = setting(None, Text("NAME"), "The sheet of a workbook that has several tables.")
    encoding: str = setting("utf-8", Text("NAME"), "The encoding of a text file.")
    decimal: str | None = setting(
        None, Choice(("point", "comma")), "The decimal mark, where the table does not show it."
    )


@dataclass(frozen=True)
class ReadSettings(Settings):
    """How a file becomes an image."""

    frame: int | None = setting(None, Number(0, 10**6, whole=True), "Frame of a multi-frame file, from 0.")
    window: str = setting("file", Choice(("file", "none")), "Apply the DICOM file's window or VOI table.")
    pixel_size: float | None = setting(None, _PIXEL_SIZE, "Pixel size in mm, in place of the file's own.")


@dataclass(frozen=True)
class RunSettings(Settings):
    """How many inputs are run. None of these changes a result."""

    jobs: int | None = setting(
        None, Number(1, 4096, whole=True), "Inputs at a time. By default, the cores that may be used.", "-j"
    )
    resume: bool = setting(False, Flag(), "Skip inputs that are finished with the same settings.")
    shard: str | None = setting(None, Shard(), "Run only part I of N, for job arrays.")
    scheduler: str | None = setting(None, Text("ADDRESS"), "Run on the Dask cluster at this address.")
    worker_wait: float = setting(600.0, Number(0), "Seconds to wait while the cluster has no worker.")
    overwrite: bool = setting(False, Flag(), "Replace files that are not this input's own results.")


DEFAULT = SegmentSettings()
