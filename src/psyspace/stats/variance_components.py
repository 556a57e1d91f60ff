"""Variances and covariances of random effects, improved by Fisher scoring."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtri

from psyspace.frozen import Bools, Floats

_FIRST_SD = 0.3
# A weak prior on its atanh keeps a correlation still where one of its variances is too small to determine it.
_CORRELATION_PRIOR_SD, _LARGEST_CORRELATION = 0.7, 0.99


@dataclass(frozen=True)
class Component:
    """The variance behind the SD `name`, or the covariance `between` two variances that come before it.

    `units` is the number of independent effects that tell of it.
    """

    name: str
    units: int = 1
    largest_sd: float = np.inf
    between: tuple[int, int] | None = None


class VarianceComponents:
    """The factors `values` of a covariance matrix Σ = Σⱼ valueⱼ·Bⱼ. `held` fixes some SDs by name."""

    def __init__(self, components: Sequence[Component], held: Mapping[str, float]) -> None:
        self.components = components
        first = [0.0 if c.between else held.get(c.name, _FIRST_SD) ** 2 for c in components]
        self.values = np.array(first)
        self.free: Bools = np.array([c.name not in held for c in components])
        for n, component in enumerate(components):
            if component.between and not self.free[list(component.between)].all():
                self.free[n] = False
        self._is_variance = np.array([c.between is None for c in components])
        self._information = np.zeros((len(components), len(components)))
        self._pace, self._last_step = 1.0, np.zeros(len(components))

    def restarted(self) -> Self:
        """A copy that goes on from these values, with no memory of their steps."""
        twin = copy(self)
        twin._pace, twin._last_step = 1.0, np.zeros(len(self.values))
        return twin

    def improve(self, score: Floats, information: Floats) -> float:
        """Take one step on the log-likelihood's `score` and `information`, and return the gain expected."""
        score, self._information = self._with_prior(score, information)
        step = self._step(score, self._information)
        # Scoring overshoots where the effects adapt to the new spreads, which shows as steps that turn back.
        turned = step @ information @ self._last_step < 0
        self._pace = self._pace / 2 if turned else min(1.5 * self._pace, 1.0)
        before, self.values, self._last_step = self.values, self.values + self._pace * step, step
        for n, scale in self._covariance_scales().items():
            self.values[n] = np.clip(
                self.values[n], -_LARGEST_CORRELATION * scale, _LARGEST_CORRELATION * scale
            )
        change = (self.values - before)[self._is_variance]
        return float(change @ information[np.ix_(self._is_variance, self._is_variance)] @ change) / 2

    def _with_prior(self, score: Floats, information: Floats) -> tuple[Floats, Floats]:
        score, information = score.copy(), information + 1e-9 * np.eye(len(score))
        for n, scale in self._covariance_scales().items():
            pair, slopes = list(self.components[n].between or ()), np.zeros(len(score))
            correlation, slopes[n] = self.values[n] / max(scale, 1e-6), 1 / max(scale, 1e-6)
            slopes[pair] = -correlation / (2 * self.values[pair].clip(1e-12))
            slopes /= (1 - correlation**2) * _CORRELATION_PRIOR_SD
            score -= slopes * np.arctanh(correlation) / _CORRELATION_PRIOR_SD
            information += np.outer(slopes, slopes)
        return score, information

    def _step(self, score: Floats, information: Floats) -> Floats:
        """Variances that the step would carry past a limit stop there, and the rest adjust."""
        least = np.where(self._is_variance, -self.values, -np.inf)
        # Far from the estimate the information is wrong, so an SD grows by stages.
        reach = np.where(self._is_variance, 1.5 * np.sqrt(self.values.clip(0)) + _FIRST_SD / 2, np.inf)
        most = np.minimum(reach, [c.largest_sd for c in self.components]) ** 2 - self.values
        step, moving = np.zeros(len(score)), self.free.copy()
        while moving.any():
            step[moving] = 0
            step[moving] = np.linalg.solve(
                information[np.ix_(moving, moving)], (score - information @ step)[moving]
            )
            outside = (step < least) | (step > most)
            if not outside.any():
                break
            step, moving = step.clip(least, most), moving & ~outside
        return step

    def _covariance_scales(self) -> dict[int, float]:
        """The product of the two SDs of each covariance, by its place."""
        pairs = {n: list(c.between) for n, c in enumerate(self.components) if c.between}
        return {n: float(np.sqrt(self.values[pair].prod())) for n, pair in pairs.items()}

    def sds(self) -> dict[str, float]:
        """The square root of each variance, by name."""
        return {
            c.name: float(np.sqrt(v))
            for c, v in zip(self.components, self.values, strict=True)
            if not c.between
        }

    def estimates(self, alpha: float) -> list[tuple[str, float, float, float, float, str]]:
        """Each SD's name, estimate, SE, interval at the level 1 − `alpha`, and status.

        The effects as observed vary by the variance plus their sampling noise. That sum is taken as a scaled
        χ² of the size that its information implies, so an interval may begin at 0.
        """
        errors = np.full(len(self.values), np.nan)
        errors[self.free] = np.sqrt(np.linalg.inv(self._information[np.ix_(self.free, self.free)]).diagonal())
        rows = []
        for n, (name, sd) in zip(np.flatnonzero(self._is_variance).tolist(), self.sds().items(), strict=True):
            if not self.free[n]:
                rows.append((name, sd, np.nan, np.nan, np.nan, "fixed"))
                continue
            df = max(self.components[n].units - 1, 1)
            total = errors[n] * np.sqrt(df / 2)
            ends = sd**2 + total * (df / chdtri(df, np.array([alpha / 2, 1 - alpha / 2])) - 1)
            low, high = np.sqrt(ends.clip(0, self.components[n].largest_sd ** 2))
            status = "undetermined" if high == self.components[n].largest_sd else "estimated"
            rows.append((name, sd, errors[n] / (2 * sd) if sd else np.nan, low, high, status))
        return rows
