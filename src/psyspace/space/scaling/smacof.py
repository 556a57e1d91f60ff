"""Weighted SMACOF: the points whose distances best match the disparities, from several starts."""

from functools import cached_property, partial

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from psyspace.frozen import Floats
from psyspace.space.fitting.settings import ScalingSettings
from psyspace.space.judgements.dissimilarities import Dissimilarities
from psyspace.space.scaling.disparities import Transformation, transformation
from psyspace.space.scaling.eigenvalues import double_centered, extreme_eigenpairs
from psyspace.space.scaling.majorisation import CLOSE, FINAL, ROUGH, Majorisation, best_of
from psyspace.space.scaling.objectives import LinearMap, Stress, objective
from psyspace.space.scaling.one_dimension import mirrored, relocated
from psyspace.space.scaling.orientation import principal_axes
from psyspace.stats.seeds import stream

_PIVOTS = 50
# Fits of a curve keep much of the bend that their start has.
_POWERS = {"smooth": (2.0, 4.0, 0.5), "saturating": (1.0, 3.0, 6.0)}
_STRAIGHT_POWER, _FLATTENING = 3.0, 0.2
_SATURATING_STARTS = 12
_MOST_SWEEPS, _MOST_MIRRORINGS, _PAIRS_OVER_MIRRORINGS = 30, 100, 300_000


class Scaling:
    """The problem of placing the items, given one dissimilarity for each rated pair."""

    def __init__(self, pairs: Dissimilarities, settings: ScalingSettings) -> None:
        self.graph, self.level = pairs.graph(), settings.level
        self.transformation = transformation(settings.level, settings.ties, pairs.values, self.graph.weights)
        self.objective = objective(settings.level, pairs.values, self.transformation)
        self.guesses = _guessed_distances(pairs.values, settings.level)

    def solve(self, dims: int, starts: int | None, seed: int) -> tuple[Majorisation, Floats]:
        """The best solution, and the root of the loss that each start reached."""

        def start(n: int) -> Floats:
            if n == 0:
                return self.thin_start(dims) if self.level == "saturating" else self.classical_start(dims)
            if n <= len(powers := _POWERS.get(self.level, ())):
                return self.classical_start(dims, powers[n - 1])
            rng = stream(seed, "start", n)
            if n == 1 and not self.graph.complete:
                return self.path_start(dims, rng)
            points = self.random_start(dims, 2 - n % 3, rng)
            return _thinned(points) if self.level == "saturating" and n % 2 else points

        # Starts of a saturating fit seldom agree closely, so waiting until they do would gain little.
        count = starts or (_SATURATING_STARTS if self.level == "saturating" else None)
        best, reached = best_of(self.improve, start, count, len(self.guesses))
        return self._rearranged(best, stream(seed, "line")) if dims == 1 and not starts else best, reached

    def _rearranged(self, best: Majorisation, rng: np.random.Generator) -> Majorisation:
        """A line can have a whole stretch the wrong way round, which no move of one point mends."""
        for _ in range(min(_MOST_MIRRORINGS, _PAIRS_OVER_MIRRORINGS // len(self.guesses))):
            if (trial := self.improve(mirrored(best.point, rng), CLOSE)).loss < best.loss:
                best = self.improve(trial.point, FINAL)
        return best

    def improve(self, points: Floats, tolerance: float) -> Majorisation:
        graph, transform = self.graph, self.transformation
        minimize = partial(self.objective.minimize, self._geometry, graph.solve, tolerance=tolerance)
        found = minimize(self._resized(points, transform))
        for _ in range(_MOST_SWEEPS if points.shape[1] == 1 and tolerance <= CLOSE else 0):
            sized = self._resized(found.point, transform)
            trial = minimize(relocated(graph, sized, transform.normalized(graph.distances(sized))))
            if trial.loss >= (1 - tolerance) * found.loss:
                break
            found = trial
        return found

    def stress(self, points: Floats) -> float:
        return float(self.transformation.stress(self.graph.distances(points))[0])

    def _geometry(self, points: Floats) -> tuple[Floats, LinearMap]:
        return self.graph.distances(points), lambda strengths: self.graph.pull(strengths, points)

    def _resized(self, points: Floats, transform: Transformation) -> Floats:
        weights, distances = self.graph.weights, self.graph.distances(points)
        return points * ((weights * distances) @ transform.normalized(distances) / (weights @ distances**2))

    def thin_start(self, dims: int) -> Floats:
        """A start that is nearly a line, from classical scaling in which far pairs count most."""
        return _thinned(self.classical_start(dims, _STRAIGHT_POWER))

    def classical_start(self, dims: int, power: float = 1.0) -> Floats:
        """Torgerson's solution for the guessed distances to a `power`, with unrated pairs at the mean."""
        squares = (self.guesses**power) ** 2
        products = double_centered(self.graph.matrix(-squares / 2, -squares.mean() / 2))
        values, vectors = extreme_eigenpairs(products, dims, "LA")
        # A dimension that starts flat would stay flat.
        return (vectors * np.sqrt(np.maximum(values, 1e-4 * values.max())))[:, ::-1]

    def path_start(self, dims: int, rng: np.random.Generator) -> Floats:
        """Classical scaling of shortest paths to a sample of items, for designs that rate only near pairs."""
        graph = self.graph
        ends = graph.first.astype(np.int32), graph.second.astype(np.int32)
        links = sparse.csr_array((self.guesses + 1e-6, ends), shape=(graph.size, graph.size))
        paths = dijkstra(links, directed=False, indices=rng.permutation(graph.size)[: _PIVOTS + dims])
        vectors, values, _ = np.linalg.svd(double_centered(paths.T**2), full_matrices=False)
        return (vectors * np.sqrt(np.maximum(values, 1e-4 * values[0])))[:, :dims]

    def random_start(self, dims: int, spare: int, rng: np.random.Generator) -> Floats:
        """Random points, roughly fitted with `spare` further dimensions, and then flattened.

        The spare dimensions let points pass each other. Beginning at the ratio level keeps noisy data out of
        the trap where all disparities are equal and the points lie on a sphere, unrelated to the ratings.
        """
        points = self._resized(rng.normal(size=(self.graph.size, dims + spare)), self._ratio)
        points = Stress(self._ratio).minimize(self._geometry, self.graph.solve, points, ROUGH).point
        return principal_axes(self.improve(points, ROUGH).point)[:, :dims]

    @cached_property
    def _ratio(self) -> Transformation:
        return transformation("ratio", "primary", self.guesses, self.graph.weights)


def _thinned(points: Floats) -> Floats:
    return np.column_stack([points[:, 0], _FLATTENING * points[:, 1:]])


def mid_ranks(values: Floats) -> Floats:
    """Ranks as shares between 0 and 1, with ties at their mean."""
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ((np.cumsum(counts) - counts / 2) / len(values))[level]


def _guessed_distances(values: Floats, level: str) -> Floats:
    """Stand-ins for the distances that use no more of the ratings than their level allows."""
    if level == "ordinal":
        return np.sqrt(mid_ranks(values))
    return values / values.max() if level == "ratio" else (values - values.min()) / np.ptp(values) + 0.1
