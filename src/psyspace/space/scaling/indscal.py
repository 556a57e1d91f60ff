"""One space with dimension weights for each rater or group: the weighted Euclidean model (INDSCAL).

The unknowns are one array: a row for each item, and then the roots of each source's weights.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from psyspace.frozen import Floats, Ints
from psyspace.space.fitting.settings import ScalingSettings
from psyspace.space.judgements.dissimilarities import Dissimilarities
from psyspace.space.scaling.disparities import transformation
from psyspace.space.scaling.majorisation import CLOSE, Majorisation, best_of
from psyspace.space.scaling.objectives import LinearMap, objective
from psyspace.space.scaling.orientation import nearest_orthonormal, principal_axes, rms_distance, tail_signs
from psyspace.space.scaling.pair_graph import PairGraph
from psyspace.stats.seeds import stream


class WeightedSolution(NamedTuple):
    """A `gain` below 1 means that the weights fit little more than noise."""

    descent: Majorisation
    start_stresses: Floats
    points: Floats
    weights: Floats
    stresses: Floats
    stress_unweighted: float
    gain: float


class WeightedScaling:
    """The problem of placing the items, given each source's own dissimilarities."""

    def __init__(self, pairs: Dissimilarities, settings: ScalingSettings) -> None:
        self.size, count = pairs.size, len(pairs.values)
        self.weights = pairs.weights / pairs.weights.sum()
        self.transformation = transformation(
            settings.level, settings.ties, pairs.values, self.weights, pairs.source
        )
        self.objective = objective(settings.level, pairs.values, self.transformation)
        # Primary ties absorb much of the noise, which would make any gain from the weights look larger.
        self._strict = transformation(settings.level, "secondary", pairs.values, self.weights, pairs.source)
        ends = np.column_stack([pairs.first, pairs.second]).ravel()
        rows = np.arange(0, 2 * count + 1, 2)
        self._subtract = sparse.csr_array((np.tile([1.0, -1.0], count), ends, rows), shape=(count, self.size))
        cells, cell = np.unique(pairs.first * self.size + pairs.second, return_inverse=True)
        pooled = np.bincount(cell, self.weights).astype(float)
        self._graph = PairGraph(self.size, cells // self.size, cells % self.size, pooled)

    def solve(self, common: Floats, starts: int | None, seed: int) -> WeightedSolution:
        """Start from the space that is common to all, on its principal axes and then turned at random."""
        dims = common.shape[1]
        ones = np.ones((len(self.transformation.counts), dims))
        unweighted = self.improve(np.vstack([common, ones]), CLOSE, free=False).point
        common = principal_axes(unweighted[: self.size])

        def start(n: int) -> Floats:
            turn = nearest_orthonormal(stream(seed, "turn", n).normal(size=(dims, dims)))
            return np.vstack([common @ turn if n else common, ones])

        best, reached = best_of(self.improve, start, starts, len(self.weights) * dims)
        points, weights = _conventional(best.point[: self.size], best.point[self.size :] ** 2)
        weighted, equal = self.distances(points, weights), self.distances(common, ones)
        stresses, baseline = self.transformation.stress(weighted), self.transformation.stress(equal)
        gain = self._gain(weighted, equal, dims)
        return WeightedSolution(best, reached, points, weights, stresses, self.overall(baseline), gain)

    def refitted(self, points: Floats, weights: Floats, present: Ints) -> Floats:
        """The space nearest to a given one, as it looks to the average of the sources that are `present`."""
        found = self.improve(np.vstack([points, np.sqrt(weights * weights.shape[1])]), CLOSE / 10).point
        return _conventional(found[: self.size], found[self.size :][present] ** 2)[0]

    def _gain(self, weighted: Floats, equal: Floats, dims: int) -> float:
        """The fall in misfit that the weights bring, over a generous bound on what idle parameters would."""
        sources = len(self.transformation.counts)
        added = (sources - 1) * (dims - 1) + dims * (dims - 1) // 2
        left = len(self.weights) - self.size * dims - added - 2 * sources
        after, before = (self.overall(self._strict.stress(d)) ** 2 for d in (weighted, equal))
        return (before - after) * max(left, 0) / (max(after, 1e-9) * added * (1.3 + 4 / np.sqrt(added)))

    def overall(self, stresses: Floats) -> float:
        return float(np.sqrt(self.transformation.shares @ stresses**2))

    def distances(self, points: Floats, weights: Floats) -> Floats:
        return _lengths((self._subtract @ points) * self._spread(np.sqrt(weights)))

    def improve(self, unknowns: Floats, tolerance: float, *, free: bool = True) -> Majorisation:
        curvatures = self._sum_by_source(self.weights, (self._subtract @ unknowns[: self.size]) ** 2)
        rates = free / np.maximum(curvatures, 1e-3 * curvatures.max(axis=1, keepdims=True))

        def majorize(slope: Floats) -> Floats:
            return np.vstack([self._graph.solve(slope[: self.size]), rates * slope[self.size :]])

        return self.objective.minimize(self.geometry, majorize, unknowns, tolerance)

    def geometry(self, unknowns: Floats) -> tuple[Floats, LinearMap]:
        differences = self._subtract @ unknowns[: self.size]
        roots = self._spread(unknowns[self.size :])
        stretched = differences * roots

        def pull(strengths: Floats) -> Floats:
            # In place, as these arrays are large and the slope is taken once.
            forces = np.multiply(stretched, strengths[:, None], out=stretched)
            by_source = np.add.reduceat(
                np.multiply(differences, forces, out=differences), self.transformation.firsts
            )
            return np.vstack([self._subtract.T @ np.multiply(roots, forces, out=roots), by_source])

        return _lengths(stretched), pull

    def _spread(self, by_source: Floats) -> Floats:
        return np.repeat(by_source, self.transformation.counts, axis=0)

    def _sum_by_source(self, weights: Floats, rows: Floats) -> Floats:
        return np.add.reduceat(weights[:, None] * rows, self.transformation.firsts)


def _lengths(rows: Floats) -> Floats:
    return np.sqrt(np.maximum(np.einsum("pk,pk->p", rows, rows), 1e-14))


def _conventional(points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The same model with weights that sum to 1 in each source and are equal on average over sources."""
    points, weights = points - points.mean(axis=0), weights + 1e-12
    for _ in range(200):
        stretch = weights.mean(axis=0)
        points, weights = points * np.sqrt(stretch / stretch.mean()), weights / stretch
        weights /= weights.sum(axis=1, keepdims=True)
    order = np.argsort(-points.var(axis=0))
    return (points * tail_signs(points) / rms_distance(points))[:, order], weights[:, order]
