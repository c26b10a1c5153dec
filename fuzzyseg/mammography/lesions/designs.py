"""The six learned parts for masses: the shape of each, what it looks at, and what its outputs mean."""

from dataclasses import replace

from fuzzyseg.mammography.network import Design

# Maps: the log-odds that a mass has its middle here, and the logarithm of its radius in cells of the maps.
SEARCH = Design(
    "mass_search", channels=4, fold=2, widths=(16, 32, 64, 96), map_level=2, maps=2, numbers=0, is_local=True
)
SEARCH_CELL_MM = 0.5
SEARCH_STRIDE = 8  # cells of the picture along one cell of the maps

# Map: the log-odds of lying in the mass that fills the box. The window is stretched, so the box is always square.
FROM_BOX = Design("mass_from_box", channels=4, fold=2, widths=(16, 24, 32, 48), map_level=0, maps=1, numbers=1)
# The same map. This network has only seen tight boxes, so it takes the mass to touch all four sides.
SNUG = replace(FROM_BOX, name="mass_snug")
BOX_GRID = 80
BOX_FIELD = 1.6  # the window's sides over the box's

# Map: the log-odds of lying in the mass at the middle of a square window.
FROM_POINT = Design("mass_from_point", channels=4, fold=2, widths=(16, 24, 32, 48), map_level=0, maps=1, numbers=1)
POINT_GRID = 80
POINT_FIELD_MM = 64.0
# The same map. This network has only seen windows of that side, so it knows how large masses usually are.
TO_SCALE = Design("mass_to_scale", channels=4, fold=2, widths=(16, 24, 32, 32), map_level=0, maps=1, numbers=1)

# Numbers: the log-odds that a radiologist would use each of these words. The map is not used.
DESCRIPTORS = ("spiculated", "circumscribed", "ill_defined", "irregular")
MARGIN = Design("mass_margin", channels=4, fold=2, widths=(16, 24, 32, 40), map_level=3, maps=1, numbers=4)
MARGIN_GRID = 96
MARGIN_FIELD = 2.0  # the square window's side over the mean of the box's
