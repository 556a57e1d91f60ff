"""What a screen does to a space: it flattens it, and imprecise placing lengthens its short distances."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from psyspace.frozen import Floats, Ints
from psyspace.space.embedding.model import Estimate
from psyspace.space.judgements.arrangements import Arrangements
from psyspace.space.scaling.eigenvalues import double_centered
from psyspace.space.scaling.orientation import principal_axes
from psyspace.space.scaling.pair_graph import squared_distances

_ROUNDING = 0.01


class _Trial(NamedTuple):
    """Its `rows` of the data, whose ends `first` and `second` count within its `items`.

    Distances that lie in no plane, such as averages over several screens, are not `on_screen`.
    """

    rows: Ints
    items: Ints
    first: Ints
    second: Ints
    on_screen: bool


def as_on_screens(data: Arrangements, source: Ints | None, truth: Estimate) -> Arrangements | None:
    """The trials as they would be on average if the `truth` held, and each took its items' best plane.

    If no trial is a screen, the result is None.
    """
    distances, trials = np.empty(len(data)), list(_trials(data))
    for rows, items, first, second, on_screen in trials:
        points = truth.points[items]
        if source is not None:
            points = points * np.exp(truth.log_weights[source[rows[0]]] / 2)
        squares = squared_distances(principal_axes(points)[:, :2] if on_screen else points, first, second)
        distances[rows] = _lengthened(squares, truth.priors.noise**2 if on_screen else 0)
    return replace(data, distances=distances) if any(trial.on_screen for trial in trials) else None


def as_if_precise(data: Arrangements, noise: float) -> Arrangements | None:
    """The data without the length that this much `noise` adds on screens, or None if no trial is one."""
    distances, screens = data.distances.copy(), [trial.rows for trial in _trials(data) if trial.on_screen]
    for rows in screens:
        distances[rows] = _lengthened(distances[rows] ** 2, -(noise**2))
    return replace(data, distances=distances) if screens else None


def _lengthened(squares: Floats, variance: float) -> Floats:
    """Error across a distance adds its `variance`, here a share of the mean square, to the square."""
    return np.sqrt(np.maximum(squares + variance * squares.mean(), 0))


def _trials(data: Arrangements) -> Iterator[_Trial]:
    order = np.argsort(data.trial, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(data.trial[order])) + 1):
        items, ends = np.unique([data.first[rows], data.second[rows]], return_inverse=True)
        first, second = ends.reshape(2, -1)
        squares = np.zeros((len(items), len(items)))
        squares[first, second] = squares[second, first] = data.distances[rows] ** 2
        sizes = np.sort(np.abs(np.linalg.eigvalsh(double_centered(squares))))
        yield _Trial(rows, items, first, second, len(items) <= 3 or bool(sizes[-3] < _ROUNDING * sizes[-1]))
