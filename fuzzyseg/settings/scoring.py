"""Settings of `evaluate`."""

from dataclasses import dataclass

from fuzzyseg.rules import Choice, Number, Settings, setting
from fuzzyseg.settings.reading import PIXEL_SIZE


@dataclass(frozen=True)
class ScoreSettings(Settings):
    """How a mask is scored."""

    match: str = setting(
        "optimal", Choice(("optimal", "none")), "Pair clusters with classes, or take labels as they are."
    )
    ignore: int | None = setting(None, Number(-(2**31), 2**32, whole=True), "Leave out this label of the truth.")
    pixel_size: float | None = setting(None, PIXEL_SIZE, "Pixel size in mm, for boundary distances.")
