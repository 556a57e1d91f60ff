"""What scaling minimises: stress or, at the saturating level, the error in predicting the ratings."""

from collections.abc import Callable
from functools import partial

import numpy as np

from psyspace.frozen import Floats
from psyspace.space.scaling.disparities import Level, Transformation
from psyspace.space.scaling.majorisation import Majorisation, descend
from psyspace.space.scaling.saturation import USUAL_SHAPES, Saturation

LinearMap = Callable[[Floats], Floats]
Geometry = Callable[[Floats], tuple[Floats, LinearMap]]
"""From the unknowns to the distances, and to the map from a strength for each pair to the unknowns' slope."""

_SHAPE = USUAL_SHAPES.shape[1]
# Ratings with an SD of 1 rise about twice as fast as distances with a mean square of 1.
_POINT_STEP, _SHAPE_STEP = 0.2, 2.0
_TINY = 1e-300
_SKEWED = 1.0


class Stress:
    """The squared differences between the distances and their disparities."""

    def __init__(self, transformation: Transformation) -> None:
        self.transformation = transformation

    def evaluate(self, geometry: Geometry, unknowns: Floats) -> tuple[float, Floats]:
        """The loss, and half its gradient."""
        distances, pull = geometry(unknowns)
        residuals = distances - self.transformation.normalized(distances)
        weighted = self.transformation.weights * residuals
        return float(weighted @ residuals), pull(weighted / distances)

    def minimize(
        self, geometry: Geometry, majorize: LinearMap, start: Floats, tolerance: float
    ) -> Majorisation:
        return descend(partial(self.evaluate, geometry), majorize, start, tolerance)


class RatingError:
    """The share of the ratings' variance that a saturating curve of the distances leaves.

    All sources share the curve's shape, and each has its own lowest rating and range.
    """

    def __init__(self, dissimilarities: Floats, sources: Transformation) -> None:
        self._sources = sources
        centered = self._centered(dissimilarities)
        # A long upper tail is the mark of squared distances, whose noise grows with their size.
        if dissimilarities.min() >= 0 and np.mean(centered**3) > _SKEWED * np.mean(centered**2) ** 1.5:
            centered = self._centered(np.sqrt(dissimilarities))
        variances = sources.total(centered**2) / sources.shares
        self._ratings = centered / sources.each(np.sqrt(variances + _TINY))

    def evaluate(self, geometry: Geometry, unknowns: Floats, shape: Floats) -> tuple[float, Floats]:
        """The loss, and half its gradient: flat, with the shape's part last."""
        distances, pull = geometry(unknowns)
        curve = Saturation(distances, shape)
        loss, by_rise = self._regress(curve.rise)
        by_distance, by_shape = curve.slopes(by_rise)
        return loss, np.append(pull(by_distance / distances), by_shape)

    def minimize(
        self, geometry: Geometry, majorize: LinearMap, start: Floats, tolerance: float
    ) -> Majorisation:
        def unknowns(joined: Floats) -> Floats:
            return joined[:-_SHAPE].reshape(start.shape)

        def evaluate(joined: Floats) -> tuple[float, Floats]:
            return self.evaluate(geometry, unknowns(joined), joined[-_SHAPE:])

        def step(slope: Floats) -> Floats:
            return np.append(_POINT_STEP * majorize(unknowns(slope)), _SHAPE_STEP * slope[-_SHAPE:])

        distances = geometry(start)[0]
        shape = min(USUAL_SHAPES, key=lambda shape: self._regress(Saturation(distances, shape).rise)[0])
        found = descend(evaluate, step, np.append(start, shape), tolerance)
        return found._replace(point=unknowns(found.point))

    def _regress(self, rise: Floats) -> tuple[float, Floats]:
        """The loss of the best line that does not fall, and half its slope in each rise."""
        sources, centered = self._sources, self._centered(rise)
        covariances = np.maximum(sources.total(centered * self._ratings), 0)
        gain = sources.each(covariances / (sources.total(centered**2) + _TINY))
        residuals = gain * centered - self._ratings
        weighted = sources.weights * residuals
        return float(weighted @ residuals), weighted * gain

    def _centered(self, values: Floats) -> Floats:
        return values - self._sources.each(self._sources.total(values) / self._sources.shares)


def objective(level: Level, dissimilarities: Floats, transformation: Transformation) -> Stress | RatingError:
    return RatingError(dissimilarities, transformation) if level == "saturating" else Stress(transformation)
