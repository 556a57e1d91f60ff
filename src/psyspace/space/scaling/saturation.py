"""The curve of the saturating level: how ratings rise with the distance d, until they near their ceiling.

    rise = (1 − (1 − s·c·dᵖ)^(1/s)) / c,   and 1/c once the bracket reaches 0

As s nears 0 this is Shepard's 1 − exp(−c·dᵖ). A larger s meets the ceiling more abruptly, and as c nears
0 there is none. Three unbounded numbers, the `shape`, stand for c, p and s.
"""

import numpy as np

from psyspace.frozen import Floats

# For distances with a mean square of 1.
USUAL_SHAPES = np.array(
    [
        (0.2, 0, -1),  # nearly straight
        (0.8, 0, -1),  # exponential
        (1.4, 0, -1),  # steeply exponential
        (0.2, 0.5, -1),  # a square
        (1.2, 0.5, -1),  # Gaussian
        (0.8, 0, 1),  # straight into a ceiling
    ]
)
_LOWEST_RATE = 1e-4
_LOG_POWERS = np.log(4)  # p stays between 1/4 and 4
_HALF_SHARPEST = 0.4  # s stays below 0.8: at 1 the ceiling is a kink, on which the search stalls
_NO_ROOM = 1e-100


class Saturation:
    """The curve at some distances. Their `rise` is known up to a factor and a constant."""

    def __init__(self, distances: Floats, shape: Floats) -> None:
        self._distances, self._logs = distances, np.log(distances)
        self._root, self._bend, self._corner = shape[0], np.tanh(shape[1]), np.tanh(shape[2])
        self._rate = self._root**2 + _LOWEST_RATE
        self._power = np.exp(_LOG_POWERS * self._bend)
        self._sharpness = _HALF_SHARPEST * (1.002 + self._corner)
        self._powers = np.exp(self._power * self._logs)
        self._room = np.maximum(1 - self._sharpness * self._rate * self._powers, _NO_ROOM)
        self._log_left = np.log(self._room) / self._sharpness
        self.rise = -np.expm1(self._log_left) / self._rate

    def slopes(self, by_rise: Floats) -> tuple[Floats, Floats]:
        """From a loss's slope in each rise to its slopes in the distances and in the shape."""
        left = np.where(self._room > _NO_ROOM, 1 - self._rate * self.rise, 0)
        by_log_power = by_rise * left / self._room * self._powers
        by_rate = (by_log_power.sum() - by_rise @ self.rise) / self._rate
        by_power = by_log_power @ self._logs
        by_sharpness = (by_log_power.sum() + by_rise @ (left * self._log_left) / self._rate) / self._sharpness
        by_shape = [
            by_rate * 2 * self._root,
            by_power * self._power * _LOG_POWERS * (1 - self._bend**2),
            by_sharpness * _HALF_SHARPEST * (1 - self._corner**2),
        ]
        return by_log_power * self._power / self._distances, np.array(by_shape)
