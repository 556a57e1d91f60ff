"""Bartlett's correction for a model that is not linear in its parameters.

The signals that a model can give form a curved surface, which comes closer to noise than a flat one would.
Likelihood ratios then run above their χ² (Beale, 1960; Johansen, 1983).
"""

import numpy as np

from psyspace.frozen import Bools, Floats
from psyspace.memory.fitting.objective import ModelObjective

_STEP = 1e-4


def bartlett_factor(objective: ModelObjective, x: Floats, moving: Bools, inflation: float) -> float:
    """The mean likelihood-ratio statistic for one of the `moving` parameters, near their optimum `x`."""
    signals, slopes = objective.signals(x)

    def products(columns: Floats) -> Floats:
        return objective.loss(signals, columns).curvature / inflation

    if not (count := int(moving.sum())):
        return 1.0
    values, vectors = np.linalg.eigh(products(slopes[:, moving]))
    axes = np.zeros((len(x), count))  # each is one standard error long
    axes[moving] = vectors / np.sqrt(values.clip(1e-12))
    tangents = slopes @ axes

    def off_surface(bends: Floats) -> float:
        """Their summed squared length, less the part that other values of the parameters would match."""
        all_products = products(np.column_stack([tangents, bends]))
        return float(np.trace(all_products[count:, count:]) - np.sum(all_products[:count, count:] ** 2))

    squares, mean_bend = 0.0, np.zeros(len(signals))
    for n, axis in enumerate(axes.T):
        step = _STEP / np.abs(axis).max()
        bends = (objective.signals(x + step * axis)[1] @ axes - tangents) / step
        squares += off_surface(bends)
        mean_bend += bends[:, n]
    excess = squares / 2 - off_surface(mean_bend[:, None]) / 4
    # The excess comes from pairs of axes, and one axis is in about 2 / count of them.
    return 1 + max(excess, 0) * min(2 / count, 1)
