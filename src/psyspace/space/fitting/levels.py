"""The default level of measurement: ordinal, unless the ratings are too noisy or too few for it.

An ordinal fit regresses distances on ratings. Noise in the ratings flattens that regression, and the points
then drift toward equal distances. The ratio level has no such freedom. Held-out pairs show which is right.

At a stress near 0 the opposite fault arises: very different spaces keep the same order, such as a wavy line
and an arc, or clusters and the points that they collapse to. The ratio level, or a smooth curve, then
decides.
"""

from dataclasses import replace

import numpy as np

from psyspace.frozen import Floats, Ints
from psyspace.space.fitting.cross_validation import (
    FEWEST_HELD_OUT,
    STANDARD_ERRORS,
    assign_folds,
    squared_errors,
    standard_error,
)
from psyspace.space.fitting.diagnosis import has_collapsed, rank_correlation
from psyspace.space.fitting.settings import ScalingSettings
from psyspace.space.judgements.dissimilarities import Dissimilarities
from psyspace.space.scaling.majorisation import CLOSE, FINAL, ROUGH, Majorisation
from psyspace.space.scaling.orientation import disparity
from psyspace.space.scaling.pair_graph import squared_distances
from psyspace.space.scaling.smacof import Scaling
from psyspace.stats.seeds import stream

_CLEAN_CORRELATION = 0.85
LEAST_GAIN = 0.03
_FOLDS = 5
_ENOUGH_HELD_OUT = 4000
NEARLY_PERFECT = 0.01
_SAME_SHAPE = 0.003


def allows_ratio(pairs: Dissimilarities) -> bool:
    return bool(pairs.values.min() >= 0)


def clearly_worse(errors: Floats, rival: Floats) -> bool:
    """Whether these squared errors exceed the rival's on the same pairs by more than chance or a trifle."""
    excess = errors - rival
    return bool(excess.mean() > max(LEAST_GAIN * errors.mean(), STANDARD_ERRORS * standard_error(excess)))


def held_out_rmse(errors: Floats, ratio: Floats) -> dict[str, float]:
    return {"ordinal": float(np.sqrt(errors.mean())), "ratio": float(np.sqrt(ratio.mean()))}


def choose_level(
    pairs: Dissimilarities, ordinal: ScalingSettings, dims: int, seed: int
) -> tuple[ScalingSettings, dict[str, float] | None]:
    """The settings to use, and each level's held-out error if the two had to be compared."""
    if not allows_ratio(pairs):
        return ordinal, None
    ratio = replace(ordinal, level="ratio")
    trial = Scaling(pairs, ratio)
    distances = trial.graph.distances(trial.improve(trial.classical_start(dims), ROUGH).point)
    if rank_correlation(pairs.values, distances) > _CLEAN_CORRELATION:
        return ordinal, None
    fold = assign_folds(pairs, _FOLDS, stream(seed, "folds"))
    if (fold >= 0).sum() < FEWEST_HELD_OUT:
        return ordinal, None
    fold[fold >= max(2, _ENOUGH_HELD_OUT / (fold == 0).sum())] = -1
    errors = [_errors(pairs, settings, dims, fold) for settings in (ordinal, ratio)]
    return ratio if clearly_worse(*errors) else ordinal, held_out_rmse(*errors)


def firmer_level(
    pairs: Dissimilarities, scaling: Scaling, ordinal: ScalingSettings, best: Majorisation, seed: int
) -> ScalingSettings | None:
    """The settings to use instead, if the ratings' order does not fix the space that is `best` by it."""
    rigid = replace(ordinal, level="ratio" if allows_ratio(pairs) else "interval")
    if has_collapsed(pairs, scaling.graph.distances(best.point)):
        return rigid
    if np.sqrt(best.loss) > NEARLY_PERFECT:
        return None
    smooth, dims = replace(ordinal, level="smooth"), best.point.shape[1]
    curved = Scaling(pairs, smooth).solve(dims, 6, seed)[0]
    if disparity(scaling.improve(curved.point, CLOSE).point, best.point) < _SAME_SHAPE:
        return None
    excess = np.sqrt(Scaling(pairs, rigid).solve(dims, 4, seed)[0].loss) - np.sqrt(curved.loss)
    if excess < NEARLY_PERFECT or has_collapsed(pairs, scaling.graph.distances(curved.point)):
        return rigid
    return smooth


def same_by_order(ordinal: Scaling, smooth: Majorisation) -> Majorisation | None:
    """The ordinal fit that starts from a smooth one, if it keeps that shape."""
    found = ordinal.improve(smooth.point, FINAL)
    return found if disparity(found.point, smooth.point) < _SAME_SHAPE / 10 else None


def _errors(pairs: Dissimilarities, settings: ScalingSettings, dims: int, fold: Ints) -> Floats:
    squares = np.zeros(len(fold))
    for n in range(fold.max() + 1):
        scaling, held = Scaling(pairs.subset(fold != n), settings), fold == n
        points = scaling.improve(scaling.classical_start(dims), 10 * CLOSE).point
        squares[held] = squared_distances(points, pairs.first[held], pairs.second[held])
    return squared_errors(np.sqrt(squares[fold >= 0]), pairs.subset(fold >= 0), fold[fold >= 0])
