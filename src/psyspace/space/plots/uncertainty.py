"""Figures of how far a space could move if other raters had judged it."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from psyspace.errors import InputError
from psyspace.results import style
from psyspace.space.plots.maps import plot_map
from psyspace.space.reliability.fitted import FittedSpace
from psyspace.space.reliability.resampling import STABLE, Uncertainty

_CLEAR_LAYERS = 3


@style.plot(size=(6.0, 5.5))
def plot_regions(result: FittedSpace, dims: tuple[int, int] = (1, 2), *, ax: Axes) -> None:
    """The map of two dimensions, counted from 1, with each item's confidence region."""
    spread = _uncertainty(result)
    plot_map(result.space, dims, ax=ax)
    if len(result.dimensions) == 1:
        places, reach = result.coordinates[:, 0], spread.radius(1) * spread.standard_errors()[:, 0]
        ax.errorbar(
            places, np.zeros(len(places)), xerr=reach, fmt="none", color=style.COLORS[0], capsize=4, alpha=0.5
        )
        return
    shown = [dims[0] - 1, dims[1] - 1]
    variances, directions = np.linalg.eigh(spread.covariances[:, shown][:, :, shown])
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    circle = spread.radius() * np.column_stack([np.cos(angles), np.sin(angles)])
    outlines = (circle * np.sqrt(np.abs(variances))[:, None]) @ directions.swapaxes(1, 2)
    # Regions that pile up are drawn fainter, or together they would hide the items.
    area = np.sqrt(np.abs(variances.prod(axis=1))).sum() * spread.radius() ** 2
    layers = area / max(4 * result.coordinates[:, shown].std(axis=0).prod(), 1e-300)
    colour, faint = style.COLORS[0], min(1, _CLEAR_LAYERS / max(layers, 1e-9))
    ax.add_collection(
        PolyCollection(
            list(result.coordinates[:, None, shown] + outlines),
            facecolors=[(colour, max(0.12 * faint, 0.004))],
            edgecolors=[(colour, max(0.6 * faint, 0.15))],
            linewidths=0.6,
            zorder=0,
        )
    )
    ax.autoscale_view()


@style.plot(size=(5.0, 3.5))
def plot_stability(result: FittedSpace, *, ax: Axes) -> None:
    """The agreement between random halves of the raters, on each dimension."""
    table = _uncertainty(result).stability
    places, middle = np.arange(len(table)) + 1, table["stability"]
    errors = [middle - table["low"], table["high"] - middle]
    ax.errorbar(places - 0.08, middle, errors, label="turned to match", **style.series(0).points)
    ax.plot(places + 0.08, table["axis_stability"], label="on their own axes", **style.series(1).points)
    ax.axhline(STABLE, **style.REFERENCE)
    ax.set_xticks(places[:: 1 + len(places) // 16])
    ax.set(xlabel="Dimension", ylabel="Correlation between halves", xlim=(0.5, len(places) + 0.5))
    ax.set_ylim(min(0, table["low"].min() - 0.05), 1.05)
    style.legend(ax, loc="lower left")


def _uncertainty(result: FittedSpace) -> Uncertainty:
    if (spread := getattr(result, "uncertainty", None)) is None:
        raise InputError("This space was not resampled. Fit it with resamples=100.")
    return spread
