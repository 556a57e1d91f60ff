"""Errors in predicting pairs that were left out of the scaling, for each number of dimensions."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

from psyspace.frozen import Floats, Ints
from psyspace.space.fitting.settings import ScalingSettings
from psyspace.space.judgements.dissimilarities import Dissimilarities
from psyspace.space.scaling.eigenvalues import one_thread
from psyspace.space.scaling.majorisation import CLOSE, Majorisation
from psyspace.space.scaling.orientation import principal_axes
from psyspace.space.scaling.pair_graph import spanning_ranks, squared_distances
from psyspace.space.scaling.smacof import Scaling
from psyspace.stats.workers import Workers, run_replicates

FEWEST_HELD_OUT, MOST_HELD_OUT = 20, 100_000
STANDARD_ERRORS = 2
_THIN_DIMENSIONS = 3


def assign_folds(pairs: Dissimilarities, folds: int, rng: np.random.Generator) -> Ints:
    """A fold for each pair, or −1 for those never held out, such as a tree that connects all the items."""
    order = rng.permutation(len(pairs.values))
    tree = spanning_ranks(pairs.size, pairs.first[order], pairs.second[order], np.arange(len(order)))
    spare = np.delete(order, tree)[:MOST_HELD_OUT]
    fold = np.full(len(order), -1)
    fold[spare] = np.arange(len(spare)) % folds
    return fold


def cross_validate(
    pairs: Dissimilarities, settings: ScalingSettings, fold: Ints, most: int, workers: Workers | None
) -> tuple[Floats, Floats]:
    """For 1 to `most` dimensions: the stress on all pairs, and each held-out pair's squared error."""
    *by_fold, whole = run_replicates(
        partial(_replicate, pairs, settings, fold, most),
        fold.max() + 2,
        workers,
        label=f"Folds at the {settings.level} level",
        identity=(pairs, settings, fold, most),
        prefer="processes",
    )
    tested, fold = pairs.subset(fold >= 0), fold[fold >= 0]
    distances = np.empty((most, len(fold)))
    for n, found in enumerate(by_fold):
        distances[:, fold == n] = found[:, 1 : 1 + (fold == n).sum()]
    return whole[:, 0], np.array([squared_errors(row, tested, fold) for row in distances])


def standard_error(losses: Floats) -> Floats:
    return losses.std(axis=-1, ddof=1) / np.sqrt(losses.shape[-1])


def chosen_dims(curve: pd.DataFrame) -> int:
    """The fewest dimensions that predict about as well as any."""
    return int(curve["dims"][curve["excess"] <= STANDARD_ERRORS * curve["excess_se"]].iloc[0])


def still_improving(dims: int, most: int) -> tuple[str, ...]:
    if dims < most:
        return ()
    return (f"Prediction was still improving at {dims} dimensions, the most tried. Raise --max-dims.",)


def _replicate(
    pairs: Dissimilarities, settings: ScalingSettings, fold: Ints, most: int, index: int
) -> Floats:
    """A row for each space fitted without fold `index`: its stress, then that fold's distances."""
    tested = pairs.subset(fold == index)
    rows = np.zeros((most, 1 + (fold == 0).sum()))
    with one_thread(pairs.size**2):
        scaling = Scaling(pairs.subset(fold != index), settings)
        for row, found in zip(rows, _spaces(scaling, most), strict=True):
            squares = squared_distances(found.point, tested.first, tested.second)
            row[: 1 + len(squares)] = [scaling.stress(found.point), *np.sqrt(squares)]
    return rows


def _spaces(scaling: Scaling, most: int) -> list[Majorisation]:
    """A space of each size, from the best of a classical start, the next larger space flattened and, in few
    dimensions, a thin start."""
    classical, thin = scaling.classical_start(most), scaling.thin_start(min(most, _THIN_DIMENSIONS))
    found: list[Majorisation] = []
    for dims in range(most, 0, -1):
        starts = [classical[:, :dims], *(principal_axes(larger.point)[:, :dims] for larger in found[-1:])]
        if 1 < dims <= _THIN_DIMENSIONS:
            starts.append(thin[:, :dims])
        best = min((scaling.improve(start, 10 * CLOSE) for start in starts), key=lambda descent: descent.loss)
        found.append(scaling.improve(best.point, CLOSE))
    return found[::-1]


def squared_errors(distances: Floats, tested: Dissimilarities, fold: Ints) -> Floats:
    """Each fold is predicted by the monotone regression of dissimilarity on held-out distance in the others.

    Fitted distances follow their own ratings too closely, so a regression on those would be too steep.
    """
    predicted, order = np.empty(len(fold)), np.argsort(distances)
    for n in range(fold.max() + 1):
        known = order[fold[order] != n]
        curve = isotonic_regression(tested.values[known], weights=tested.weights[known]).x
        predicted[fold == n] = np.interp(distances[fold == n], distances[known], curve)
    return (predicted - tested.values) ** 2 * tested.weights / tested.weights.mean()
