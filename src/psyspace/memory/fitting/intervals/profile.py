"""Profile-likelihood intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from psyspace.frozen import Floats
from psyspace.memory.fitting.objective import ModelObjective
from psyspace.memory.fitting.search import BoxDescent
from psyspace.memory.models.parameters import Parameter

_MOST_ROUNDS = 10
_MOST_STEPS = 40
_CLOSE = 0.03
_TOLERANCE = 0.01
_LONGEST_GUESS = 3.0
_MOST_PEAKS = 2


@dataclass(frozen=True)
class Peak:
    """A local optimum `x`, which has used up this `share` of the drop.

    By its curvature, the region about it is the ellipsoid with the matrix `extent`.
    """

    x: Floats
    share: float
    extent: Floats


@dataclass(frozen=True)
class Profile:
    """The region in which the `objective` is within `drop` of its `least` value, about some `peaks`.

    The last of those is always tried.
    """

    objective: ModelObjective
    least: float
    drop: float
    peaks: Sequence[Peak]

    def end(self, parameter: Parameter, group: int, side: int) -> float:
        """Where the log-likelihood, maximised over the other parameters, has fallen by `drop`.

        `side` is −1 or 1. Where the likelihood never falls so far, the end is the parameter's limit.
        """
        guesses = [(*self._guess(peak, parameter, group), peak) for peak in self.peaks]
        # Curvature can mislead, so both the peaks that seem to reach furthest and the outermost get a turn.
        by_reach = sorted(guesses, key=lambda guess: -side * guess[0] - guess[1])
        outermost = max(guesses, key=lambda guess: side * guess[0])
        end = outermost[0]
        for at, step, peak in {id(g): g for g in (outermost, *by_reach[:_MOST_PEAKS], guesses[-1])}.values():
            known = side * (end - at)
            reach = self._reach(peak, at, 1.05 * known if known else step, parameter, group, side, known)
            end = at + side * max(reach, known)
        return parameter.natural(end)

    def _guess(self, peak: Peak, parameter: Parameter, group: int) -> tuple[float, float]:
        """The parameter at a peak, and how far the region seems to reach from there, on the working scale."""
        vector = self.objective.vector
        at = parameter.working(vector.values(peak.x)[group][parameter.name])
        slopes = vector.slopes(peak.x, group)[
            vector.parts[group].names.index(parameter.name)
        ] / parameter.slope(at)
        return at, min(math.sqrt(max(slopes @ peak.extent @ slopes, 1e-18)), _LONGEST_GUESS)

    def _reach(
        self,
        peak: Peak,
        centre: float,
        step: float,
        parameter: Parameter,
        group: int,
        side: int,
        known: float,
    ) -> float:
        """How far the region reaches from a peak, or no more than `known` if a first `step` leaves it."""
        vector = self.objective.vector
        values = vector.values(peak.x)
        low, high = map(parameter.working, vector.parts[group].limits(parameter))
        room = high - centre if side > 0 else centre - low
        # The root of the fall is nearly linear in the distance, so a few secant steps find the end.
        inside, outside, distance = (0.0, math.sqrt(peak.share)), None, min(step, room)
        for _ in range(_MOST_ROUNDS if room > known else 0):
            value = parameter.natural(min(max(centre + side * distance, low), high))
            held = self.objective.over(vector.holding(parameter.name, value, group))
            descent = BoxDescent(held, held.vector.point(values), _TOLERANCE).advance(_MOST_STEPS)
            root = math.sqrt(min(max(descent.value - self.least, 0) / self.drop, 100))
            if root > 1 and known and not inside[0]:
                return known
            if root > 1:
                outside = (distance, root)
            elif distance == room:
                break
            else:
                inside, values = (distance, root), held.vector.values(descent.x)
            if outside is None:
                distance = min(distance / max(root, 0.25), room)
            else:
                distance = inside[0] + (outside[0] - inside[0]) * (1 - inside[1]) / (outside[1] - inside[1])
            if abs(root - 1) < _CLOSE:
                break
        return max(min(distance, room), 0)
