"""Write shapes.png and shapes_truth.png beside this script."""

from pathlib import Path

import imageio.v3 as imageio
from PIL import Image

from fuzzyseg.imaging.phantoms import six_shapes
from fuzzyseg.output.palette import PALETTE

picture, labels = six_shapes(512, seed=0)
imageio.imwrite(Path(__file__).with_name("shapes.png"), picture)
truth = Image.fromarray(labels)
truth.putpalette(PALETTE[:8].tobytes())
truth.save(Path(__file__).with_name("shapes_truth.png"))
