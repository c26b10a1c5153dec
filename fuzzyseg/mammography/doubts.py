"""Signs that an image is not an ordinary whole mammogram, or that its outline is wrong."""

import numpy as np
from scipy import ndimage

from fuzzyseg.imaging.filters import gaussian
from fuzzyseg.mammography.planes import Mask, distance_to, opened
from fuzzyseg.mammography.skin import Skin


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
    outside, near = beyond > 12, (beyond > 12) & (beyond < 30)
    is_hollow = widths[len(widths) // 4 : -len(widths) // 4].min() < 0.7 * min(widths[:20].max(), widths[-20:].max())
    if (is_hollow and widths[len(widths) // 2] < widths[-20:].max()) or (
        near.any() and np.median(skin.level[near]) > 0.25
    ):
        doubts.append("no clear skin line: the background is as bright as tissue; the image may be inverted")
    if _has_paddle(skin, outside):
        doubts.append("likely a spot paddle or other hardware: a long bright edge crosses from air to tissue")
    if np.count_nonzero(muscle) > 0.5 * area:
        doubts.append("the muscle takes over half of the breast; check its outline")
    return doubts


def _has_implant(skin: Skin, muscle: Mask) -> bool:
    """Dense gland is bright too, but it has texture, and it fades out."""
    level = gaussian(skin.level[::2, ::2], 0.7)
    tissue = skin.breast[::2, ::2]
    region = opened((level > 0.85) & tissue, 15)
    if np.count_nonzero(region & ~muscle[::2, ::2]) < 0.06 * np.count_nonzero(tissue):
        return False
    inward, outward = distance_to(~region), distance_to(region)
    rim = tissue & (outward > 4) & (outward < 7)
    texture = np.abs(level - gaussian(level, 2))[inward > 6].mean()
    return bool(rim.any() and level[region].mean() - np.median(level[rim]) > 0.25 and texture < 0.004)


def _has_paddle(skin: Skin, outside: Mask) -> bool:
    """Metal is as bright as the densest tissue, and reaches from the breast far out into the air."""
    parts, _ = ndimage.label(skin.level[::2, ::2] > 0.8)
    inside = np.bincount(parts[skin.depth[::2, ::2] > 30], minlength=parts.max() + 1)
    beyond = np.bincount(parts[outside[::2, ::2]], minlength=parts.max() + 1)
    return bool((np.minimum(inside, beyond)[1:] > 40).any())
