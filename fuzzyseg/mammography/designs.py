"""The three learned parts: the shape of each, the grid that it looks at, and what its outputs mean."""

from fuzzyseg.mammography.network import Design
from fuzzyseg.mammography.view import WALLS

# What an image can show. Only the first has a percent density.
EXTENTS = ("whole", "cut off", "patch", "tilted", "pair")

# What else can be wrong with an image, each apart from the others.
FAULTS = ("inverted", "implant", "paddle")

# Maps: breast and muscle. Numbers: a score for each wall and for each extent, the odds of each fault, and a size.
LOCATOR = Design("locator", channels=6, fold=2, widths=(16, 24, 32, 48, 64), map_level=1, maps=2, numbers=13)
LOCATOR_GRID = (96, 96)
WALL_SCORES = slice(0, len(WALLS))
EXTENT_SCORES = slice(WALL_SCORES.stop, WALL_SCORES.stop + len(EXTENTS))
FAULT_ODDS = slice(EXTENT_SCORES.stop, EXTENT_SCORES.stop + len(FAULTS))
LOG_SIZE = -1  # the side of a square of the picture's area, over the longer side of the whole film that it is from

# Maps: breast and muscle. Numbers: the odds that the view is oblique, and that it is upside down.
OUTLINER = Design("outliner", channels=4, fold=2, widths=(16, 24, 32, 48, 64), map_level=0, maps=2, numbers=2)
OUTLINER_GRID = (192, 96)

TRAITS = 140  # the numbers that `traits` gives


class _WithRegression(Design):
    """A network that is stored with a linear regression on a breast's traits."""

    def shapes(self) -> dict[str, tuple[int, ...]]:
        regression = dict.fromkeys(("trait_means", "trait_scales", "trait_slopes"), (TRAITS,))
        return super().shapes() | regression | {"trait_bias": (1,)}


# Map: the odds that a region is dense. Several of these are averaged.
GLAND = _WithRegression("gland", channels=5, fold=4, widths=(24, 32, 40), map_level=1, maps=1, numbers=0)
GLAND_GRID = (192, 96)
