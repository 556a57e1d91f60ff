"""The horseshoe: stress bends a long, thin space into an arc.

The largest ratings owe most to noise and are squeezed by the end of the scale. Regressing distances on them
draws the far ends of the space together. A fit that predicts the ratings from the distances does not.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from psyspace.frozen import Floats
from psyspace.space.fitting.diagnosis import free_coordinates, has_collapsed, rank_correlation
from psyspace.space.fitting.levels import LEAST_GAIN, allows_ratio
from psyspace.space.fitting.settings import ScalingSettings
from psyspace.space.judgements.dissimilarities import Dissimilarities
from psyspace.space.scaling.majorisation import ROUGH, Majorisation
from psyspace.space.scaling.orientation import disparity, leading_share
from psyspace.space.scaling.smacof import Scaling

_STRAIGHTER = 0.05
_NEARLY_A_LINE = 0.9
_OTHER_SHAPE = 0.03
_NEARLY_AS_WELL, _FAR_BETTER = 1.25, 2 / 3
_CURVE_PARAMETERS = 4  # beyond the ratio level's one


class Rival(NamedTuple):
    """A straighter fit, with the root of the loss that each of its starts reached."""

    settings: ScalingSettings
    scaling: Scaling
    best: Majorisation
    reached: Floats


def straighten(
    pairs: Dissimilarities, settings: ScalingSettings, points: Floats, seed: int
) -> tuple[Rival | None, bool]:
    """The fit to take instead of `points`, if any, and whether the ratings leave the bend in doubt."""
    dims, saturating = points.shape[1], replace(settings, level="saturating")
    if dims == 1:
        return None, False
    scaling = Scaling(pairs, saturating)

    def disorder(points: Floats) -> float:
        return 1 - rank_correlation(pairs.values, scaling.graph.distances(points))

    def wins(other: Floats) -> bool:
        share = leading_share(other)
        if share > leading_share(points) + _STRAIGHTER:
            # Where a line and an arc keep the order about equally well, the line is the simpler account.
            allowed = _NEARLY_AS_WELL if share > _NEARLY_A_LINE else 1 - LEAST_GAIN
        elif disparity(points, other) > _OTHER_SHAPE:
            allowed = _FAR_BETTER
        else:
            return False
        collapsed = has_collapsed(pairs, scaling.graph.distances(other))
        return not collapsed and disorder(other) < allowed * disorder(points)

    rough = scaling.improve(scaling.thin_start(dims), ROUGH).point
    if not wins(rough):
        return None, False
    rival = Rival(saturating, scaling, *scaling.solve(dims, settings.starts, seed))
    in_doubt = max(leading_share(rough), leading_share(rival.best.point)) > _NEARLY_A_LINE
    if allows_ratio(pairs):
        ratio = replace(settings, level="ratio")
        rigid = Scaling(pairs, ratio)
        linear = Rival(ratio, rigid, *rigid.solve(dims, settings.starts, seed))
        if not _needs_curve(pairs, linear.best, rival.best):
            rival = linear
    return rival if wins(rival.best.point) else None, in_doubt


def _needs_curve(pairs: Dissimilarities, linear: Majorisation, curved: Majorisation) -> bool:
    """Whether the curve gains more than its BIC, and two SDs of what chance gives one of two shapes."""
    count, weights = len(pairs.values), pairs.weights
    variance = np.cov(pairs.values, aweights=weights, bias=True)
    unexplained = linear.loss * np.average(pairs.values**2, weights=weights) / variance
    chance = 2 * np.sqrt(2 * free_coordinates(*linear.point.shape))
    return bool(unexplained > curved.loss * np.exp((_CURVE_PARAMETERS * np.log(count) + chance) / count))
