"""How well the data determine each parameter."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import stdtr, stdtrit

from psyspace.frozen import Floats
from psyspace.memory.engine.tasks import ForcedChoice
from psyspace.memory.fitting.answers import Answers
from psyspace.memory.fitting.effects.crossed import CrossedEffects
from psyspace.memory.fitting.estimator import Conclusion
from psyspace.memory.fitting.intervals.landscape import Landscape
from psyspace.memory.fitting.intervals.profile import Peak, Profile
from psyspace.memory.fitting.objective import RateError
from psyspace.memory.models.parameters import Parameter

_WIDEST_SE = {"log": 2.3, "log-log": 1.2}
_WHOLE_RANGE = 0.9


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
class Uncertainty(Landscape):
    """The intervals that a landscape supports."""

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
    def quantile(self) -> float:
        """How many standard errors an interval reaches.

        The top of a rough likelihood is high partly by chance, as the weights found it by fitting noise.
        Intervals are then the shadows of a region that allows for all the weights. If even weights are
        credible, it also holds the ordinary intervals about them.
        """
        ordinary = float(stdtrit(self.df, 1 - self.alpha / 2))
        if not self.rough:
            factor = self.bartlett_factor if self.profiled else 1.0
            return min(ordinary * np.sqrt(factor), self.joint_quantile)
        about_even = [float(np.sqrt(ordinary**2 + 2 * fall)) for _, fall in self.even_attention]
        return max([self.joint_quantile, *about_even])

    @property
    def nominal_alpha(self) -> float:
        """The α of an ordinary interval that reaches as far."""
        return 2 * float(stdtr(self.df, -self.quantile))

    @cached_property
    def _profile(self) -> Profile:
        objective, drop = self.conclusion.objective, self.quantile**2 / 2
        points = [*self.optima, *self.off_ridge(drop), *(self.even_attention if self.rough else [])]
        peaks = [
            Peak(x, fall / drop, self.covariance_at(x) * 2 * (drop - fall))
            for x, fall in points
            if fall < drop
        ]
        return Profile(objective, self.conclusion.best.value, self.inflation * drop, peaks)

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
        if not self.profiled:
            ends = [np.nan, np.nan] if vague else self._wald(parameter, at, working_error, low, high)
        else:
            ends = [self._profile.end(parameter, group, side) for side in (-1, 1)]
        # The curvature at one peak can look sharp where other peaks fit as well.
        # Weights are exempt: every rough fit leaves them loose, and says so.
        span = 0 if part.is_weight[place] else parameter.working(ends[1]) - parameter.working(ends[0])
        open_ended = span > min(4 * _WIDEST_SE.get(parameter.scale, np.inf), _WHOLE_RANGE * (high - low))
        status = "boundary" if on_boundary else "undetermined" if vague or open_ended else "estimated"
        return value, np.nan if vague else error, ends[0], ends[1], status

    def _wald(self, parameter: Parameter, at: float, error: float, low: float, high: float) -> list[float]:
        return [parameter.natural(min(max(at + side * self.quantile * error, low), high)) for side in (-1, 1)]
