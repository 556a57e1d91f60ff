"""The most probable space, given a loss and normal priors whose widths are learned from the same data."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from psyspace.frozen import Floats
from psyspace.space.embedding.loss import Cells, Loss
from psyspace.space.scaling.majorisation import descend
from psyspace.space.scaling.pair_graph import PairGraph

_NARROWEST, _WIDEST = 0.02, 10.0
_LEAST_NOISE = 0.01
# At the mode, a wider prior lets the most consistent rater bend the whole space to their own trials.
NARROW_SENSITIVITY = 0.1


class Priors(NamedTuple):
    """The SDs of coordinates, of sources' mean log weights, of log weights about those, and of log biases.

    `noise` is the SD of the residuals, where the loss is a sum of squares.
    """

    coordinates: float = 1.0
    sensitivity: float = NARROW_SENSITIVITY
    weights: float = 0.5
    own: float = 0.5
    noise: float = 1.0


class Estimate(NamedTuple):
    """`log_weights` has a row for each source, or none."""

    points: Floats
    log_weights: Floats
    own: Floats
    priors: Priors = Priors()
    objective: float = np.inf
    iterations: int = 0
    converged: bool = False


class _Common:
    """Distances in a space that everyone shares."""

    def __init__(self, cells: Cells) -> None:
        self._graph = PairGraph(cells.size, cells.first, cells.second, np.ones(len(cells.first)))

    def squares(self, points: Floats, weights: Floats) -> Floats:
        return self._graph.squares(points)

    def slopes(self, points: Floats, weights: Floats, values: Floats) -> tuple[Floats, Floats]:
        return 2 * self._graph.pull(values, points), np.zeros_like(weights)

    def curvatures(self, points: Floats, weights: Floats, values: Floats) -> tuple[Floats, Floats]:
        plain, squared = np.hsplit(self._graph.pull(values, np.hstack([points, points**2])), 2)
        return 4 * np.maximum(2 * points * plain - squared, 0), np.zeros_like(weights)


class _Weighted:
    """Distances in a space whose dimensions each source weights."""

    def __init__(self, cells: Cells) -> None:
        from psyspace.space.embedding import weighted_distances

        self._loops, self._cells = weighted_distances, cells[1:]

    def squares(self, points: Floats, weights: Floats) -> Floats:
        return self._loops.weighted_squares(*self._cells, points, weights)

    def slopes(self, points: Floats, weights: Floats, values: Floats) -> tuple[Floats, Floats]:
        return self._loops.weighted_sums(*self._cells, points, weights, values, False)

    def curvatures(self, points: Floats, weights: Floats, values: Floats) -> tuple[Floats, Floats]:
        return self._loops.weighted_sums(*self._cells, points, weights, values, True)


class Model:
    """A loss, as a function of coordinates and, if `weighted`, of each source's dimension weights."""

    def __init__(self, loss: Loss, weighted: bool = False) -> None:
        self.loss = loss
        self.distances = _Weighted(loss.cells) if weighted else _Common(loss.cells)

    def squares(self, at: Estimate) -> Floats:
        """The squared distance of each cell."""
        return self.distances.squares(*_geometry(at))

    def improve(self, start: Estimate, tolerance: float) -> Estimate:
        """Descend with the priors held fixed."""
        objective = Objective(self, start)
        found = descend(objective, self._preconditioner(start), objective.start, tolerance)
        iterations = start.iterations + found.iterations
        return Estimate(
            *objective.unpacked(found.point), start.priors, found.loss, iterations, found.converged
        )

    def _preconditioner(self, at: Estimate) -> Callable[[Floats], Floats]:
        """The inverse of a curvature that is diagonal, but for one stiff direction for each item.

        That is the direction away from the item's partners, which lengthens all its distances at once.
        """
        by_cell, by_own = self._information(at)
        size, first, second, _ = self.loss.cells
        totals = np.bincount(first, by_cell, size) + np.bincount(second, by_cell, size)
        away = self.distances.slopes(*_geometry(at), by_cell)[0] / np.sqrt(totals + 1e-300)[:, None]
        by_point, by_log = self.distances.curvatures(*_geometry(at), by_cell)
        rates = self._rates(np.maximum(by_point - away**2, 0.05 * by_point), by_log, by_own, at.priors)
        eased = away * rates[: away.size].reshape(away.shape)
        eased /= np.sqrt(1 + np.sum(away * eased, axis=1, keepdims=True))

        def solve(slopes: Floats) -> Floats:
            step, along = rates * slopes, np.sum(eased * slopes[: away.size].reshape(away.shape), axis=1)
            step[: away.size] -= (eased * along[:, None]).ravel()
            return step

        return solve

    def rates(self, at: Estimate) -> Floats:
        """The reciprocal of each parameter's curvature, which sets the scale of its steps."""
        return self._rates(*self._curvatures(at), at.priors)

    def _rates(self, by_point: Floats, by_log: Floats, by_own: Floats, priors: Priors) -> Floats:
        floor = self.pull_on_points(priors) + 1e-3 * by_point.mean()
        return 1 / _packed(by_point + floor, by_log + priors.weights**-2, by_own + self.pull_on_own(priors))

    def pull_on_points(self, priors: Priors) -> float:
        """A loss that is blind to the size of the space takes no prior on it."""
        return 0.0 if self.loss.degrees_of_freedom else priors.coordinates**-2

    def pull_on_own(self, priors: Priors) -> Floats:
        learned = np.arange(self.loss.n_own) < self.loss.n_own - self.loss.n_standard
        return np.where(learned, priors.own**-2, 1)

    def with_learned_priors(self, at: Estimate) -> Estimate:
        """MacKay's update: a variance is the sum of squares over the number of well-determined parameters."""
        if count := self.loss.degrees_of_freedom:
            noise = np.sqrt(2 * self.loss(self.squares(at), at.own)[0] / count)
            at = at._replace(priors=at.priors._replace(noise=max(float(noise), _LEAST_NOISE)))
        by_point, by_log, by_own = self._curvatures(at)
        priors = at.priors._replace(coordinates=_learned(at.points, by_point, at.priors.coordinates))
        if at.log_weights.size > len(at.log_weights):
            sources, dims = at.log_weights.shape
            free = (1 - 1 / sources) * (1 - 1 / dims)
            priors = priors._replace(
                weights=_learned(weight_parts(at.log_weights)[1], by_log, priors.weights, free)
            )
        if count := self.loss.n_own - self.loss.n_standard:
            priors = priors._replace(own=_learned(at.own[:count], by_own[:count], priors.own))
        return at._replace(priors=priors)

    def _information(self, at: Estimate) -> tuple[Floats, Floats]:
        by_cell, by_own = self.loss.information(self.squares(at), at.own)
        return by_cell / at.priors.noise**2, by_own / at.priors.noise**2

    def _curvatures(self, at: Estimate) -> tuple[Floats, Floats, Floats]:
        by_cell, by_own = self._information(at)
        return *self.distances.curvatures(*_geometry(at), by_cell), by_own


class Objective:
    """Minus the log posterior, as a function of one vector of the parameters that an estimate has."""

    def __init__(self, model: Model, like: Estimate) -> None:
        self._model, self._like = model, like
        self.start = _packed(like.points, like.log_weights, like.own)

    def unpacked(self, vector: Floats) -> tuple[Floats, Floats, Floats]:
        like = self._like
        split, end = like.points.size, like.points.size + like.log_weights.size
        logs = vector[split:end].reshape(like.log_weights.shape)
        return vector[:split].reshape(like.points.shape), _centred(logs), vector[end:]

    def __call__(self, vector: Floats) -> tuple[float, Floats]:
        """The value and the gradient."""
        model, priors = self._model, self._like.priors
        points, logs, own = self.unpacked(vector)
        weights = np.exp(np.minimum(logs, 30))
        loss, by_cell, by_own = model.loss(model.distances.squares(points, weights), own)
        by_point, by_log = model.distances.slopes(points, weights, by_cell)
        pulls = _packed(
            model.pull_on_points(priors) * points,
            _pull_on_weights(logs, priors),
            model.pull_on_own(priors) * own,
        )
        penalty = float(pulls @ _packed(points, logs, own)) / 2
        slopes = _packed(by_point, _centred(by_log), by_own)
        return loss / priors.noise**2 + penalty, slopes / priors.noise**2 + pulls


def _geometry(at: Estimate) -> tuple[Floats, Floats]:
    """Points and weights, laid out in the one way that the compiled loops are made for."""
    return np.array(at.points, order="C"), np.exp(at.log_weights)


def _packed(points: Floats, log_weights: Floats, own: Floats) -> Floats:
    return np.concatenate([points.ravel(), log_weights.ravel(), own])


def _centred(logs: Floats) -> Floats:
    """Stretching an axis trades against everyone's weight on it, so the mean log weight is held at 0."""
    return logs - logs.mean(axis=0) if logs.size else logs


def weight_parts(logs: Floats) -> tuple[Floats, Floats]:
    """Each source's log sensitivity, which is the mean of its log weights, and its log weights about that."""
    means = logs.mean(axis=1, keepdims=True)
    return means, logs - means


def _pull_on_weights(logs: Floats, priors: Priors) -> Floats:
    if not logs.size:
        return logs
    means, rest = weight_parts(logs)
    return rest / priors.weights**2 + means / (logs.shape[1] * priors.sensitivity**2)


def _learned(values: Floats, curvatures: Floats, width: float, free: float = 1.0) -> float:
    determined = free * np.sum(curvatures / (curvatures + width**-2))
    return float(np.clip(np.sqrt(np.sum(values**2) / max(determined, 1e-9)), _NARROWEST, _WIDEST))
