"""How well the data determine each parameter."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import fdtri, stdtr, stdtrit

from psyspace.frozen import Floats
from psyspace.memory.engine.tasks import ForcedChoice
from psyspace.memory.fitting.answers import Answers
from psyspace.memory.fitting.effects.crossed import CrossedEffects
from psyspace.memory.fitting.estimator import Conclusion
from psyspace.memory.fitting.objective import RateError
from psyspace.memory.fitting.profile import Peak, Profile
from psyspace.memory.fitting.search import BoxDescent
from psyspace.memory.fitting.signals import GroupedVector
from psyspace.memory.models.parameters import Parameter
from psyspace.stats.seeds import stream

_WIDEST_SE = {"log": 2.3, "log-log": 1.2}
_ROUGH_TOLERANCE, _ROUGH_STEPS = 0.01, 40
_DISTINCT = 0.1  # in log L


def independent_rates(answers: Answers) -> int:
    """How many of the rates of the faces, in each group, are free to vary."""
    probes, displays = answers.probes, answers.pooled()
    free = displays.shown[displays.n > 0].sum(axis=1) - isinstance(answers.task, ForcedChoice)
    rates = np.unique((probes.face * probes.n_groups + probes.group)[answers.trials_by_probe > 0])
    return int(min(len(rates), free.sum()))


def dispersion(answers: Answers, predicted: Floats, n_parameters: int) -> float:
    """Pearson's χ² per degree of freedom over faces: 1 where sampling explains all the misfit."""
    probes, rates = answers.probes, independent_rates(answers)
    if rates <= n_parameters:
        return np.nan
    rate, expected = probes.face * probes.n_groups + probes.group, predicted * answers.n[:, None]
    errors, variances = (
        np.bincount(rate, answers.by_probe(cells[:, :-1]))[np.bincount(rate, answers.trials_by_probe) > 0]
        for cells in (answers.counts - expected, expected * (1 - predicted))
    )
    return float(np.mean(errors**2 / np.maximum(variances, 1e-3))) * rates / (rates - n_parameters)


@dataclass(frozen=True)
class Uncertainty:
    """Variances are `inflation` times the likelihood's own, and are known with `df` degrees of freedom."""

    conclusion: Conclusion
    inflation: float
    df: float
    alpha: float

    @classmethod
    def of(
        cls,
        conclusion: Conclusion,
        answers: Answers,
        effects: CrossedEffects | None,
        misfit: float,
        alpha: float,
    ) -> Self:
        """Random effects, if any, hold the misfit. Otherwise intervals widen to match it."""
        spare = max(independent_rates(answers) - conclusion.objective.vector.count, 1)
        if effects is None or not effects.n_parameters:
            return (
                cls(conclusion, misfit, spare, alpha) if misfit > 1 else cls(conclusion, 1.0, np.inf, alpha)
            )
        people = effects.people
        groups = answers.probes.n_groups if people.conditions == 1 else 1
        of_people = max(people.n_tested - groups, 1) if people.spreads.free.any() else np.inf
        return cls(conclusion, 1.0, min(spare, of_people), alpha)

    @cached_property
    def _joint_quantile(self) -> float:
        """Scheffé's quantile for a region that holds one parameter and all the weights at once."""
        vector = self.conclusion.objective.vector
        size = max(sum(len(weights) - 1 for weights in vector.weights) + 1, 2)
        return float(np.sqrt(size * fdtri(size, min(self.df, 1e9), 1 - self.alpha)))

    @cached_property
    def _optima(self) -> list[tuple[Floats, float]]:
        """The distinct local optima in that region, each with how far it falls short of the best."""
        objective, best = self.conclusion.objective, self.conclusion.best
        falls = [(x, (objective(x).value - best.value) / self.inflation) for x in self.conclusion.optima]
        return [
            (best.x, 0.0),
            *((x, fall) for x, fall in falls if _DISTINCT < fall < self._joint_quantile**2 / 2),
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
            2
            * self._joint_quantile
            * np.sqrt(np.einsum("ik,ik->i", slopes @ self.covariance, slopes).clip(0))
        )
        if len(self._optima) > 1 or objective.signals.barrier(x) is not None or (widths > 1).any():
            return True
        x, drop = vector.point(vector.values(x)), self._joint_quantile**2 / 2
        curvature = objective(x).curvature / self.inflation
        return any(
            max(fall, drop) < (even - x) @ curvature @ (even - x) / 4 for even, fall in self._even_attention
        )

    @property
    def quantile(self) -> float:
        """How many standard errors an interval reaches.

        The top of a rough likelihood is high partly by chance, as the weights found it by fitting noise.
        Intervals are then the shadows of a region that allows for all the weights. If even weights are
        credible, it also holds the ordinary intervals about them.
        """
        ordinary = float(stdtrit(self.df, 1 - self.alpha / 2))
        if not self.rough:
            return ordinary
        about_even = [float(np.sqrt(ordinary**2 + 2 * fall)) for _, fall in self._even_attention]
        return max([self._joint_quantile, *about_even])

    @property
    def nominal_alpha(self) -> float:
        """The α of an ordinary interval that reaches as far."""
        return 2 * float(stdtr(self.df, -self.quantile))

    @cached_property
    def covariance(self) -> Floats:
        """That of the vector: the inverse information, or a sandwich where an error was minimised."""
        return self._covariance_at(self.conclusion.best.x)

    def _covariance_at(self, x: Floats) -> Floats:
        objective = self.conclusion.objective
        kept = np.ones(len(x), dtype=bool)
        for weights in objective.vector.weights:
            kept[max(weights, key=x.__getitem__)] = False  # this fixes the weights' redundant size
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
    def _profile(self) -> Profile:
        objective, drop = self.conclusion.objective, self.quantile**2 / 2
        points = [*self._optima, *self._even_attention] if self.rough else self._optima
        peaks = [
            Peak(x, fall / drop, self._covariance_at(x) * 2 * (drop - fall))
            for x, fall in points
            if fall < drop
        ]
        return Profile(objective, self.conclusion.best.value, self.inflation * drop, peaks)

    @cached_property
    def _even_attention(self) -> list[tuple[Floats, float]]:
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
        credible = fall < max(self._joint_quantile**2 / 2, self._narrowness - np.log(self.alpha))
        return [(vector.point(held.vector.values(descent.x)), fall)] if credible else []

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
    def profiled(self) -> bool:
        """Whether intervals follow the likelihood. Otherwise they are Wald's."""
        return not isinstance(self.conclusion.objective.loss, RateError)

    def estimate(self, name: str, group: int) -> tuple[float, float, float, float, str]:
        """One group's value of a parameter, with its SE, the ends of its interval, and its status."""
        objective, x = self.conclusion.objective, self.conclusion.best.x
        part, value = objective.vector.parts[group], objective.vector.values(x)[group][name]
        if name not in part.names:
            return value, np.nan, np.nan, np.nan, "fixed"
        place = part.names.index(name)
        parameter, slopes = part.free[place], objective.vector.slopes(x, group)[place]
        at, low, high = map(parameter.working, (value, *part.limits(parameter)))
        error = float(np.sqrt(max(slopes @ self.covariance @ slopes, 0)))
        working_error = error / parameter.slope(at)
        vague = not working_error < _WIDEST_SE.get(parameter.scale, (high - low) / 2)
        units, noises = objective.signals.experiment.weight_units, list(objective.signals.noises)
        jagged = name in noises and objective.signals.shortfalls(x)[group, noises.index(name)] > 0
        on_boundary = jagged or min(at - low, high - at) < 1e-6 * units.min() / units.max()
        status = "boundary" if on_boundary else "undetermined" if vague else "estimated"
        if not self.profiled:
            ends = [np.nan, np.nan] if vague else self._wald(parameter, at, working_error, low, high)
        else:
            ends = [self._profile.end(parameter, group, side) for side in (-1, 1)]
        return value, np.nan if vague else error, ends[0], ends[1], status

    def _wald(self, parameter: Parameter, at: float, error: float, low: float, high: float) -> list[float]:
        return [parameter.natural(min(max(at + side * self.quantile * error, low), high)) for side in (-1, 1)]
