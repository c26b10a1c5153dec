"""Reasons why an image is not an ordinary whole mammogram, each with its remedy."""

from fuzzyseg.mammography.locating import Location

_REASONS = {
    "cut off": "much of the breast is cut off, with no skin line there: this is a cropped view; give the whole image",
    "patch": "there is no skin line: this is a cropped patch of tissue, or no mammogram; give the whole image",
    "tilted": "the chest wall lies along no edge: the image is turned by an odd angle; turn it upright",
    "pair": "the image seems to hold two breasts; give one view in each file, or a mask of one",
    "inverted": "the image is inverted, with the air brighter than the breast; save it with dense tissue bright",
    "implant": "likely an implant: a large, bright, featureless region at the chest wall; give a mask without it",
    "paddle": "likely a spot paddle or other hardware: a bright rim crosses the breast; give a whole view, or a mask",
}


def doubts_about(location: Location) -> list[str]:
    """One line for each reason."""
    return [_REASONS[name] for name in (*location.faults, location.extent) if name != "whole"]
