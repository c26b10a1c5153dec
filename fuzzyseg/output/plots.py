"""Charts, drawn with no display and no global state."""

import io

import numpy as np
from matplotlib.figure import Figure

from fuzzyseg.imaging.formats import OWN_MARK
from fuzzyseg.output.palette import PALETTE
from fuzzyseg.segmentation.result import Segmentation


def figure_png(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", metadata={"Software": OWN_MARK}, pil_kwargs={"compress_level": 1})
    return file.getvalue()


def fit_plot(result: Segmentation) -> bytes:
    """The histogram by cluster, the memberships along brightness, and the objective by iteration."""
    figure = Figure(figsize=(13, 4))
    figure.subplots_adjust(0.06, 0.13, 0.985, 0.92, wspace=0.25)
    histogram, memberships, convergence = figure.subplots(1, 3)
    every = len(result.table.rows) // 200_000 + 1
    rows, counts = result.table.rows[::every], result.table.counts[::every] * every
    brightness, shares = rows.mean(axis=1), result.fit.model.memberships(rows)
    edges = np.linspace(brightness.min(), brightness.max(), max(2, min(128, len(rows) // 2)) + 1)
    bins = np.clip(edges.searchsorted(brightness, "right") - 1, 0, len(edges) - 2)
    totals, labels = np.bincount(bins, counts), shares.argmax(axis=0)
    filled, middles = totals > 0, (edges[1:] + edges[:-1]) / 2
    for cluster, share in enumerate(shares):
        colour = PALETTE[cluster + 1] / 255
        histogram.stairs(np.bincount(bins, counts * (labels == cluster)), edges, fill=True, color=colour, alpha=0.85)
        mean_share = np.bincount(bins, counts * share)[filled] / totals[filled]
        memberships.plot(middles[filled], mean_share, color=colour, label=str(cluster + 1))
    axis = "mean of the channels" if rows.shape[1] > 1 else "value"
    histogram.set(title="Histogram", xlabel=axis, ylabel="pixels", yscale="log", facecolor="0.8")
    histogram.minorticks_off()
    memberships.set(title="Memberships", xlabel=axis, ylabel="membership", facecolor="0.8")
    if len(shares) <= 10:
        memberships.legend(title="cluster", loc="center right")
    convergence.plot(np.arange(1, result.iterations + 1), result.fit.objectives, marker=".")
    after = f", after {result.fit.warmup_iterations} of warm-up" if result.fit.warmup_iterations else ""
    convergence.set(title="Convergence", xlabel=f"iteration{after}", ylabel="objective")
    return figure_png(figure)
