"""Disparities: the values nearest to the distances that the level of measurement allows."""

from typing import Literal

import numpy as np
from scipy.optimize import isotonic_regression, nnls
from scipy.special import betainc

from psyspace.frozen import Floats, Ints

Level = Literal["ordinal", "smooth", "saturating", "interval", "ratio"]
Ties = Literal["primary", "secondary"]
_DEGREE = 6


class Transformation:
    """A weighted least-squares projection of distances, made separately within each source.

    `sources` numbers the rater or group of each value from 0, in ascending order.
    """

    def __init__(self, dissimilarities: Floats, weights: Floats, sources: Ints | None = None) -> None:
        self.weights = weights
        self.sources = np.zeros(len(weights), dtype=np.int64) if sources is None else sources
        self.counts = np.bincount(self.sources)
        self.firsts = np.cumsum(self.counts) - self.counts
        self.shares = self.total(np.ones(len(weights)))
        self._prepare(dissimilarities)

    def _prepare(self, dissimilarities: Floats) -> None:
        raise NotImplementedError

    def project(self, distances: Floats) -> Floats:
        raise NotImplementedError

    def normalized(self, distances: Floats) -> Floats:
        """The disparities, with a mean square of 1 in each source, so that points cannot shrink to one."""
        disparities = self.project(distances)
        disparities *= self.each(np.sqrt(self.shares / self.total(disparities * disparities)))
        return disparities

    def stress(self, distances: Floats) -> Floats:
        """Kruskal's Stress-1 in each source."""
        return np.sqrt(self.total((distances - self.project(distances)) ** 2) / self.total(distances**2))

    def total(self, values: Floats) -> Floats:
        """The weighted sum in each source."""
        if len(self.counts) == 1:
            return self.weights[None] @ values
        return np.add.reduceat(self.weights * values, self.firsts)

    def each(self, by_source: Floats) -> Floats:
        """A value of each source, ready to broadcast over its pairs."""
        return by_source if len(self.counts) == 1 else np.repeat(by_source, self.counts)


class _Ratio(Transformation):
    def _prepare(self, dissimilarities: Floats) -> None:
        self._unit = dissimilarities / self.each(np.sqrt(self.total(dissimilarities**2) / self.shares))

    def project(self, distances: Floats) -> Floats:
        return self._unit * self.each(self.total(self._unit * distances) / self.shares)

    def normalized(self, distances: Floats) -> Floats:
        return self._unit


class _Interval(Transformation):
    """A line that neither falls nor goes below 0."""

    def _prepare(self, dissimilarities: Floats) -> None:
        self._excess = dissimilarities - self.each(np.minimum.reduceat(dissimilarities, self.firsts))
        self._mean = self.total(self._excess) / self.shares
        self._mean_square = self.total(self._excess**2) / self.shares

    def project(self, distances: Floats) -> Floats:
        mean = self.total(distances) / self.shares
        product = self.total(distances * self._excess) / self.shares
        slope = (product - mean * self._mean) / (self._mean_square - self._mean**2)
        slope = np.clip(slope, 0, product / self._mean_square)
        intercept = np.maximum(mean - slope * self._mean, 0)
        return self.each(intercept) + self.each(slope) * self._excess


class _Smooth(Transformation):
    """A rising polynomial: a constant plus cumulative Bernstein polynomials, none taken negatively."""

    def _prepare(self, dissimilarities: Floats) -> None:
        self._regressions, k = [], np.arange(_DEGREE)
        for values, weights in zip(*map(self._by_source, (dissimilarities, self.weights)), strict=True):
            shares = (values - values.min()) / (np.ptp(values) or 1)
            basis = np.column_stack([np.ones(len(shares)), betainc(k + 1, _DEGREE - k, shares[:, None])])
            orthonormal, triangle = np.linalg.qr(basis * np.sqrt(weights)[:, None])
            self._regressions.append((basis, triangle, orthonormal.T * np.sqrt(weights)))

    def project(self, distances: Floats) -> Floats:
        sources = zip(self._regressions, self._by_source(distances), strict=True)
        return np.concatenate(
            [
                basis @ nnls(triangle, reduce @ own, maxiter=200)[0]
                for (basis, triangle, reduce), own in sources
            ]
        )

    def _by_source(self, values: Floats) -> list[Floats]:
        return np.split(values, self.firsts[1:])


class _Ordinal(Transformation):
    def _prepare(self, dissimilarities: Floats) -> None:
        self._order = np.lexsort((dissimilarities, self.sources))
        steps = (np.diff(dissimilarities[self._order]) != 0) | (np.diff(self.sources) != 0)
        self._ranks = np.empty(len(dissimilarities), dtype=np.int64)
        self._ranks[self._order] = np.concatenate([[0], np.cumsum(steps)])

    def _monotone(self, values: Floats, weights: Floats | None, sources: Ints) -> Floats:
        if len(self.counts) == 1:
            return isotonic_regression(values, weights=weights).x
        lift = sources * (2 * values.max())  # each source lies above the last, so none is pooled with another
        return isotonic_regression(values + lift, weights=weights).x - lift


class _Primary(_Ordinal):
    """Tied pairs may get different disparities."""

    def _prepare(self, dissimilarities: Floats) -> None:
        super()._prepare(dissimilarities)
        self._tied = self._ranks.max() + 1 < len(self._ranks)
        self._equal_weights = np.ptp(self.weights) == 0
        # Rank, distance and position share one integer: sorting numbers is far quicker than sorting by them.
        self._position_bits = len(self._ranks).bit_length()
        self._distance_bits = 63 - self._position_bits - int(self._ranks.max()).bit_length()
        self._keys = self._ranks << (self._distance_bits + self._position_bits) | np.arange(len(self._ranks))

    def project(self, distances: Floats) -> Floats:
        order = self._order_within_ties(distances) if self._tied else self._order
        weights = None if self._equal_weights else self.weights.take(order)
        disparities = np.empty_like(distances)
        disparities[order] = self._monotone(distances.take(order), weights, self.sources)
        return disparities

    def _order_within_ties(self, distances: Floats) -> Ints:
        keys = (distances * (0.999 * 2.0**self._distance_bits / distances.max())).astype(np.int64)
        keys <<= self._position_bits
        keys |= self._keys
        keys.sort()
        keys &= (1 << self._position_bits) - 1
        return keys


class _Secondary(_Ordinal):
    """Tied pairs get the same disparity."""

    def _prepare(self, dissimilarities: Floats) -> None:
        super()._prepare(dissimilarities)
        self._tie_weights = np.bincount(self._ranks, self.weights).astype(float)
        self._tie_sources = np.empty(len(self._tie_weights), dtype=np.int64)
        self._tie_sources[self._ranks] = self.sources

    def project(self, distances: Floats) -> Floats:
        means = np.bincount(self._ranks, self.weights * distances) / self._tie_weights
        return self._monotone(means, self._tie_weights, self._tie_sources).take(self._ranks)


def transformation(
    level: Level, ties: Ties, dissimilarities: Floats, weights: Floats, sources: Ints | None = None
) -> Transformation:
    ordinal = _Primary if ties == "primary" else _Secondary
    kinds: dict[str, type[Transformation]] = {
        "ratio": _Ratio,
        "interval": _Interval,
        "smooth": _Smooth,
        "ordinal": ordinal,
        "saturating": ordinal,  # fitted otherwise, but its stress is stated as an ordinal fit's is
    }
    return kinds[level](dissimilarities, weights, sources)
