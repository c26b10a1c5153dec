"""Signs that an image is not an ordinary whole mammogram, or that its outline is wrong."""

import numpy as np
from scipy import ndimage

from fuzzyseg.imaging.filters import gaussian
from fuzzyseg.mammography.planes import Mask, distance_to, opened
from fuzzyseg.mammography.skin import Skin

_UNEVEN_AIR = 0.07  # an interquartile range, as a share of the brightest tissue


def doubts_about(skin: Skin, muscle: Mask, outlined: bool) -> list[str]:
    """``outlined`` is False where the user gave the breast, which is then taken on trust."""
    doubts = _outline_doubts(skin, muscle) if outlined else []
    if _has_implant(skin, muscle):
        doubts.append("likely an implant: a large, bright, featureless region with a sharp edge")
    return doubts


def _outline_doubts(skin: Skin, muscle: Mask) -> list[str]:
    breast, doubts = skin.breast, []
    area, heights = np.count_nonzero(breast), np.count_nonzero(breast, axis=0)
    edge = breast & (distance_to(~breast) < 1.5)
    length = np.count_nonzero(edge)
    if length < 0.75 * np.sqrt(area) or heights[-1] > 0.3 * heights.max():
        doubts.append("no skin line along much of the breast: it is cut off, or this is a cropped view")
    elif heights[:3].max() < 0.6 * heights.max():
        doubts.append("the outline does not rest on a chest wall at the left or right; it may be no breast")
    elif area < 0.04 * breast.size:
        doubts.append("the breast is very small for the image; check its outline")
    beyond, widths = distance_to(breast), np.count_nonzero(breast, axis=1)
    near = skin.level[(beyond > 12) & (beyond < 30)]
    low, middle, high = np.percentile(near, [25, 50, 75]) if near.size else (0, 0, 0)
    is_hollow = widths[len(widths) // 4 : -len(widths) // 4].min() < 0.7 * min(widths[:20].max(), widths[-20:].max())
    if (is_hollow and widths[len(widths) // 2] < widths[-20:].max()) or middle > 0.25 or high - low > _UNEVEN_AIR:
        doubts.append("no skin line against even, dark air: the image may be inverted, or a crop")
    if _has_paddle(skin, muscle):
        doubts.append("likely a spot paddle or other hardware: a long bright edge crosses from air to tissue")
    if np.count_nonzero(muscle) > 0.5 * area:
        doubts.append("the muscle takes over half of the breast; check its outline")
    return doubts


def _has_implant(skin: Skin, muscle: Mask) -> bool:
    """Dense gland is bright too, but it has texture, and it fades out."""
    level = gaussian(skin.level[::2, ::2], 0.7)
    tissue = skin.breast[::2, ::2]
    region = opened((level > 0.9) & tissue, 15)
    if np.count_nonzero(region & ~muscle[::2, ::2]) < 0.06 * np.count_nonzero(tissue):
        return False
    inward, outward = distance_to(~region), distance_to(region)
    rim = tissue & (outward > 4) & (outward < 7)
    if not rim.any():
        return False
    detail = np.abs(level - gaussian(level, 2))
    texture, step = detail[inward > 6].mean(), level[region].mean() - np.median(level[rim])
    around = tissue & (outward > 6) & (skin.depth[::2, ::2] > 20)
    is_blank = around.any() and texture < 0.3 * np.median(detail[around])
    return bool((is_blank and step > 0.18) or (texture < 0.004 and step > 0.45))


def _has_paddle(skin: Skin, muscle: Mask) -> bool:
    """Metal is as bright as the densest tissue, and reaches from deep in the breast out past the skin."""
    depth = skin.depth[::2, ::2]
    parts, count = ndimage.label(ndimage.binary_erosion((skin.level[::2, ::2] > 0.9) & ~muscle[::2, ::2]))
    deep, shallow = (np.bincount(parts[where], minlength=count + 1) for where in (depth > 40, depth < 10))
    return bool((np.minimum(deep, shallow)[1:] > 40).any())
