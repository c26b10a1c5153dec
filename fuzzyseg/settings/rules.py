"""Rules that check a setting and put it in its standard spelling."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any, Protocol, Self

from fuzzyseg.settings.errors import SettingError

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


class Rule(Protocol):
    """Its text is what ``--help`` shows for the value."""

    def check(self, name: str, value: object) -> object:
        """The value in its standard spelling. ``name`` is for the `SettingError` if it is not allowed."""


@dataclass(frozen=True)
class Choice:
    """One of some names, in any letter case, or the papers' short form of one."""

    names: tuple[str, ...]

    def check(self, name: str, value: object) -> str:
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

    def check(self, name: str, value: object) -> Any:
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

    def check(self, name: str, value: object) -> bool:
        if not isinstance(value, str):
            return bool(value)
        # Any text but the empty one is true to Python, "false" included.
        return Choice(("true", "false")).check(name, value) == "true"


class Shard:
    """``I/N``. Arrays count from 1 or from 0, so shard 0 is shard N."""

    def check(self, name: str, value: object) -> str:
        index, _, count = str(value).partition("/")
        total = Number(1, 10**9, whole=True).check(f"the N of {name} I/N", count)
        return f"{Number(0, total, whole=True).check(f'the I of {name} I/N', index)}/{total}"

    def __str__(self) -> str:
        return "I/N"


def _pixels(name: str, value: object, form: str, least: int = 0) -> list[int]:
    """The rows and columns in a text with commas, or in a sequence, as many as ``form`` names."""
    parts = value.strip("()[] ").split(",") if isinstance(value, str) else value
    if not isinstance(parts, Iterable) or len(parts := list(parts)) != len(form.split(",")):
        raise SettingError(f"{name} must be {form}; got {value!r}")
    return [round(Number(least, 10**9).check(f"each part of {name}", part)) for part in parts]


class Point:
    """``ROW,COL``, or a pair."""

    def check(self, name: str, value: object) -> tuple[int, int]:
        row, column = _pixels(name, value, str(self))
        return row, column

    def __str__(self) -> str:
        return "ROW,COL"


class Rectangle:
    """``TOP,LEFT,BOTTOM,RIGHT``, or four numbers. The last row and column are inside. It may hang over an edge."""

    def check(self, name: str, value: object) -> tuple[int, int, int, int]:
        top, left, bottom, right = _pixels(name, value, str(self), least=-(10**9))
        if bottom < top or right < left:
            raise SettingError(f"{name} must be {self}, with TOP up to BOTTOM and LEFT up to RIGHT; got {value!r}")
        return top, left, bottom, right

    def __str__(self) -> str:
        return "TOP,LEFT,BOTTOM,RIGHT"


@dataclass(frozen=True)
class Repeatable:
    """A point or a rectangle, or a list of them. A list of one becomes that one."""

    rule: Point | Rectangle

    def check(self, name: str, value: object) -> tuple[Any, ...]:
        items = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        if not items:
            raise SettingError(f"{name} must list at least one {self}; leave it out to search")
        is_one = isinstance(items[0], Real) or (len(items) > 1 and isinstance(items[0], str) and "," not in items[0])
        checked = tuple(self.rule.check(name, item) for item in ([items] if is_one else items))
        return checked[0] if len(checked) == 1 else checked

    def __str__(self) -> str:
        return str(self.rule)


@dataclass(frozen=True)
class Text:
    """Any text."""

    meaning: str

    def check(self, name: str, value: object) -> str:
        return str(value)

    def __str__(self) -> str:
        return self.meaning


@dataclass(frozen=True)
class Several:
    """A list, or text with commas, of values that each pass a rule. Repeats are dropped."""

    rule: Rule

    def check(self, name: str, value: object) -> tuple[object, ...]:
        items = [item for item in value.split(",") if item.strip()] if isinstance(value, str) else value
        if not isinstance(items, Iterable) or not (items := list(items)):
            raise SettingError(f"{name} must list at least one value; got {value!r}")
        return tuple(dict.fromkeys(self.rule.check(name, item) for item in items))

    def __str__(self) -> str:
        return f"{self.rule},..."


def setting(default: object, rule: Rule, help: str, short: str | None = None) -> Any:
    """A dataclass field with the rule that checks it. A default of None makes None allowed."""
    return field(default=default, metadata={"rule": rule, "help": help, "short": short})


def like(other: type["Settings"], name: str) -> Any:
    """A field with the default, rule and help of another settings class's."""
    original = other.__dataclass_fields__[name]
    return field(default=original.default, metadata=original.metadata)


@dataclass(frozen=True)
class Settings:
    """Fields that are checked and put in their standard spelling on construction."""

    def __post_init__(self) -> None:
        for item in fields(self):
            value = getattr(self, item.name)
            if value is not item.default or isinstance(value, tuple):
                object.__setattr__(self, item.name, item.metadata["rule"].check(item.name, value))

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, object]) -> Self:
        """Build from a public function's ``**options``, each of which must name a field."""
        names = [item.name for item in fields(cls)]
        for keyword in keywords:
            if keyword not in names:
                raise SettingError(f"there is no option {keyword!r}; {_suggestion(keyword, names)}")
        return cls(**keywords)

    @classmethod
    def pick(cls, values: Mapping[str, object]) -> Self:
        """Build from this class's part of a command's options. The rest is dropped, so click must have checked them."""
        return cls(**{item.name: values[item.name] for item in fields(cls) if item.name in values})


def _suggestion(keyword: str, names: list[str]) -> str:
    from difflib import get_close_matches

    if similar := get_close_matches(keyword, names, 1):
        return f"did you mean {similar[0]!r}?"
    return f"the options include {', '.join(names)}"
