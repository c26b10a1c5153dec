"""Defaults, ranges and help for every setting. The command line builds its options from these."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any, Self

from fuzzyseg.errors import SettingError

MAX_PIXELS = 250_000_000
MAX_CLUSTERS = 255

DISTANCES = ("euclidean", "mahalanobis", "gustafson-kessel", "gath-geva")
INITIALISERS = ("kmeans++", "random", "firefly", "genetic", "bbo", "cooperative")
SHRINKAGE = {"euclidean": 0.0, "mahalanobis": 0.9, "gustafson-kessel": 0.25, "gath-geva": 0.5}
NOISE_LEVELS = {"salt-pepper": 0.05, "gaussian": 0.01, "uniform": 1.0}
_SHORT_NAMES = {
    "eu": "euclidean",
    "m": "mahalanobis",
    "gk": "gustafson-kessel",
    "gg": "gath-geva",
    "k-means++": "kmeans++",
    "f": "firefly",
    "fa": "firefly",
    "ga": "genetic",
    "b": "bbo",
    "salt-and-pepper": "salt-pepper",
}


@dataclass(frozen=True)
class Choice:
    """One of some names, in any letter case, or the papers' short form of one."""

    names: tuple[str, ...]

    def check(self, name: str, value: Any) -> str:
        word = str(value).strip().lower().replace("_", "-")
        word = word if word in self.names else _SHORT_NAMES.get(word, word)
        if word not in self.names:
            raise SettingError(f"{name} must be one of {', '.join(self.names)}; got {value!r}")
        return word

    def __str__(self) -> str:
        return "|".join(self.names)


@dataclass(frozen=True)
class Number:
    """A finite number from ``low`` to ``high``, or ``word`` if there is one."""

    low: float
    high: float = math.inf
    whole: bool = False
    above: bool = False  # `low` itself is not allowed
    word: str | None = None

    def check(self, name: str, value: Any) -> Any:
        if self.word and isinstance(value, str) and value.strip().lower() == self.word:
            return self.word
        try:
            number = float(value) if isinstance(value, str | Real) else math.nan
        except (ValueError, OverflowError):
            number = math.nan
        fits = self.low < number <= self.high or (number == self.low and not self.above)
        if not (fits and math.isfinite(number)) or (self.whole and not number.is_integer()):
            raise SettingError(f"{name} must be {self._wanted()}; got {value!r}")
        return int(number) if self.whole else number

    def _wanted(self) -> str:
        text = "a whole number" if self.whole else "a number"
        text += f" above {self.low}" if self.above else f" from {self.low}"
        if self.high < math.inf:
            text += f" up to {self.high}"
        return f"{text}, or {self.word}" if self.word else text

    def __str__(self) -> str:
        return ("N" if self.whole else "X") + (f"|{self.word}" if self.word else "")


class Flag:
    """On or off."""

    def check(self, name: str, value: Any) -> bool:
        return bool(value)


class NoiseSpec:
    """``KIND`` or ``KIND:LEVEL``, made into the second form."""

    def check(self, name: str, value: Any) -> str:
        kind, colon, level = str(value).partition(":")
        kind = Choice(tuple(NOISE_LEVELS)).check(name, kind)
        allowed = Number(0, 1 if kind == "salt-pepper" else 100)
        return f"{kind}:{allowed.check(f'the {kind} level', level) if colon else NOISE_LEVELS[kind]}"

    def __str__(self) -> str:
        return "salt-pepper[:DENSITY]|gaussian[:VARIANCE]|uniform[:BOUND]"


def setting(default: Any, rule: Any, help: str, short: str | None = None) -> Any:
    """A dataclass field with the rule that checks it. A default of None makes None allowed."""
    return field(default=default, metadata={"rule": rule, "help": help, "short": short})


@dataclass(frozen=True)
class Settings:
    """Fields that are checked and put in their standard spelling on construction."""

    def __post_init__(self) -> None:
        for item in fields(self):
            value = getattr(self, item.name)
            if value is not None or item.default is not None:
                object.__setattr__(self, item.name, item.metadata["rule"].check(item.name, value))

    @classmethod
    def pick(cls, values: Mapping[str, Any]) -> Self:
        """Build from those of ``values`` that name a field."""
        return cls(**{item.name: values[item.name] for item in fields(cls) if item.name in values})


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
        FitSettings.clusters,
        Number(2, MAX_CLUSTERS, whole=True, word="auto"),
        "Number of clusters, or auto.",
        "-c",
    )
    max_clusters: int = setting(10, Number(2, MAX_CLUSTERS, whole=True), "Most clusters that auto tries.")
    noise: str | None = setting(None, NoiseSpec(), "Add noise first, by default at the paper's level.")
    spatial: bool = setting(False, Flag(), "Use neighbouring pixels to resist noise.")
    region: str = setting("image", Choice(("image", "breast")), "Which pixels are clustered.")


@dataclass(frozen=True)
class ReadSettings(Settings):
    """How a file becomes an image."""

    frame: int | None = setting(None, Number(0, 10**6, whole=True), "Frame of a multi-frame file, from 0.")
    window: str = setting("file", Choice(("file", "none")), "Apply the DICOM file's window or VOI table.")
    pixel_size: float | None = setting(
        None, Number(0.0001, 1000), "Pixel size in mm, in place of the file's own."
    )


DEFAULT = SegmentSettings()
