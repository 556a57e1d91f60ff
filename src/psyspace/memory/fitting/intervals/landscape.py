"""The shape of the likelihood near its top: its curvature, its rival peaks, and whether it is rough."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import fdtri

from psyspace.frozen import Bools, Floats
from psyspace.memory.fitting.estimator import Conclusion
from psyspace.memory.fitting.intervals.nonlinearity import bartlett_factor
from psyspace.memory.fitting.objective import RateError
from psyspace.memory.fitting.search import BoxDescent
from psyspace.memory.fitting.signals import GroupedVector
from psyspace.stats.seeds import stream

_ROUGH_TOLERANCE, _ROUGH_STEPS = 0.01, 40
_RIDGE_SE = 1.0  # on the working scale
_NEAR_LIMIT = 1e-3
_DISTINCT = 0.1  # in log L


@dataclass(frozen=True)
class Landscape:
    """Variances are `inflation` times the likelihood's own, and are known with `df` degrees of freedom."""

    conclusion: Conclusion
    inflation: float
    df: float
    alpha: float

    @cached_property
    def covariance(self) -> Floats:
        """That of the vector: the inverse information, or a sandwich where an error was minimised."""
        return self.covariance_at(self.conclusion.best.x)

    def covariance_at(self, x: Floats) -> Floats:
        objective, kept = self.conclusion.objective, self._independent(x)
        block = np.ix_(kept, kept)
        curvature = objective(x).curvature[block]
        size = np.sqrt(curvature.diagonal().clip(1e-24))
        sizes = np.outer(size, size)
        # The ridge gives a direction that the data do not constrain a huge variance, not none.
        values, vectors = np.linalg.eigh(curvature / sizes)
        inverse = vectors / (values.clip(0) + 1e-12) @ vectors.T
        if isinstance(objective.loss, RateError):
            variance = objective.loss.gradient_variance(*objective.signals(x))[block] / sizes
            inverse = inverse @ (variance + 1e-12 * np.eye(len(size))) @ inverse
        covariance = np.zeros((len(x), len(x)))
        covariance[block] = self.inflation * inverse / sizes
        return covariance

    @cached_property
    def joint_quantile(self) -> float:
        """Scheffé's quantile for one parameter and all the weights at once, or for all the others if more."""
        vector = self.conclusion.objective.vector
        others = int((~vector.parts[0].is_weight).sum())
        size = max(sum(len(weights) - 1 for weights in vector.weights) + 1, others)
        return float(np.sqrt(size * fdtri(size, min(self.df, 1e9), 1 - self.alpha)))

    @cached_property
    def optima(self) -> list[tuple[Floats, float]]:
        """The distinct local optima in that region, each with how far it falls short of the best."""
        objective, best = self.conclusion.objective, self.conclusion.best
        falls = [(x, (objective(x).value - best.value) / self.inflation) for x in self.conclusion.optima]
        return [
            (best.x, 0.0),
            *((x, fall) for x, fall in falls if _DISTINCT < fall < self.joint_quantile**2 / 2),
        ]

    @cached_property
    def rough(self) -> bool:
        """Whether the likelihood is far from one parabola over that region.

        It is where it has several peaks, where it is held back from turning jagged, where the parabola would
        span the whole range of a weight, and where even weights are credible but lie far off the parabola.
        """
        objective, x = self.conclusion.objective, self.conclusion.best.x
        vector = objective.vector
        slopes = np.vstack(
            [vector.slopes(x, group)[part.is_weight] for group, part in enumerate(vector.parts)]
        )
        widths = (
            2 * self.joint_quantile * np.sqrt(np.einsum("ik,ik->i", slopes @ self.covariance, slopes).clip(0))
        )
        if len(self.optima) > 1 or objective.signals.barrier(x) is not None or (widths > 1).any():
            return True
        x, drop = vector.point(vector.values(x)), self.joint_quantile**2 / 2
        curvature = objective(x).curvature / self.inflation
        return any(
            max(fall, drop) < (even - x) @ curvature @ (even - x) / 4 for even, fall in self.even_attention
        )

    @cached_property
    def even_attention(self) -> list[tuple[Floats, float]]:
        """The best fit with even weights and how far it falls short, unless the data rule it out.

        Among the many narrow peaks that free weights offer, one may be far higher by chance. So a peak rules
        out even weights only by its Bayes factor, which counts its width as well as its height.
        """
        objective = self.conclusion.objective
        vector, part = objective.vector, objective.vector.parts[0]
        if not vector.weights:
            return []
        even = vector.values(objective.start(0, stream(0, "even attention")))
        for name in np.array(part.names)[part.is_weight][:-1]:
            part = part.holding(name, even[0][name])
        held = objective.over(GroupedVector([part] * len(even), vector.varying))
        descent = BoxDescent(held, held.vector.point(even), _ROUGH_TOLERANCE).advance(_ROUGH_STEPS)
        fall = max(descent.value - self.conclusion.best.value, 0) / self.inflation
        credible = fall < max(self.joint_quantile**2 / 2, self._narrowness - np.log(self.alpha))
        return [(vector.point(held.vector.values(descent.x)), fall)] if credible else []

    def off_ridge(self, drop: float) -> list[tuple[Floats, float]]:
        """If the best fit lies far along a ridge, a fit with ordinary values and how far it falls short.

        That is the first point within `drop` of the top on the way from the usual start. A profile that
        set out from the ridge could lose its way back.
        """
        objective, best = self.conclusion.objective, self.conclusion.best
        others = np.delete(self.covariance.diagonal(), [n for own in objective.vector.weights for n in own])
        if not (others > _RIDGE_SE**2).any():
            return []
        descent = BoxDescent(objective, objective.start(0, stream(0, "off ridge")), _ROUGH_TOLERANCE)
        for _ in range(_ROUGH_STEPS):
            if (fall := max(descent.advance(1).value - best.value, 0) / self.inflation) < drop:
                return [(descent.x, fall)]
        return []

    @property
    def _narrowness(self) -> float:
        """Minus the log of the share that the best peak takes up of all the weights that sum to 1."""
        total = 0.0
        for places in map(list, self.conclusion.objective.vector.weights):
            raw, size = self.conclusion.best.x[places], len(places)
            slopes = (np.eye(size) - raw[:, None] / raw.sum()) / raw.sum()
            variances = np.linalg.eigvalsh(slopes @ self.covariance[np.ix_(places, places)] @ slopes.T)[1:]
            uniform = 1 / (size * (size + 1))  # the variance of uniform weights, in any direction
            total += np.log1p(uniform / variances.clip(1e-12)).sum() / 2
        return total

    @property
    def bartlett_factor(self) -> float:
        """How far likelihood ratios near the best peak exceed their χ², on average."""
        objective, x = self.conclusion.objective, self.conclusion.best.x
        inside = np.minimum(x - objective.vector.low, objective.vector.high - x) > _NEAR_LIMIT
        return bartlett_factor(objective, x, self._independent(x) & inside, self.inflation)

    def _independent(self, x: Floats) -> Bools:
        """All of the vector but the largest of each set of weights, which fixes their redundant size."""
        kept = np.ones(len(x), dtype=bool)
        for weights in self.conclusion.objective.vector.weights:
            kept[max(weights, key=x.__getitem__)] = False
        return kept
