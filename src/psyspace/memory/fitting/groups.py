"""Whether groups or conditions differ in a model's parameters."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import fdtrc, stdtrit

from psyspace.errors import InputError, listing, require_choice
from psyspace.frozen import Frozen
from psyspace.memory.engine.observer import Parameters, packed
from psyspace.memory.fitting.intervals.uncertainty import Uncertainty
from psyspace.memory.fitting.search import BoxDescent
from psyspace.memory.fitting.signals import GroupedVector
from psyspace.memory.fitting.vector import ParameterVector
from psyspace.results import Table, Verdict
from psyspace.results.text import format_level, format_p
from psyspace.stats.multiplicity import holm

MOST_GROUPS = 12
_ANY = "(any)"
_TOLERANCE, _MOST_STEPS = 1e-3, 100


class GroupComparison(Frozen):
    """`parameters` holds each group's values. `tests` asks whether all are equal, first in every parameter
    that varies and then in each. `contrasts` sets each group against the first.
    """

    column: str
    parameters: Mapping[str, Parameters]
    tests: pd.DataFrame
    contrasts: pd.DataFrame
    alpha: float

    def verdict(self) -> Verdict:
        overall, each = self.tests.iloc[0], self.tests.iloc[1:]
        claim = f"the levels of {self.column} ({listing(self.parameters)}) differ"
        reason = f"Equality in {listing(each['parameter'])} gives {format_p(overall['p_value'])}."
        if not overall["p_value"] < self.alpha:
            return Verdict("Not shown", claim, reason, "open")
        if len(differing := each.loc[each["p_value_adjusted"] < self.alpha, "parameter"]):
            return Verdict("Yes", claim, f"{reason} They differ in {listing(differing)}.", "retained")
        return Verdict("Yes", claim, f"{reason} The data do not say in which parameter.", "retained")

    def tables(self) -> list[Table]:
        note = (
            "Each parameter is made equal while the others still vary. Holm's method adjusts p for their "
            "number."
        )
        headings = {"statistic": "F", "df_error": "error df", "p_value_adjusted": "adjusted p"}
        caption = f"Each level against the first, with {format_level(1 - self.alpha)} Wald intervals"
        return [
            Table(
                "group_tests", f"Tests of equality over {self.column}", self.tests, note, headings=headings
            ),
            Table("group_contrasts", caption, self.contrasts),
        ]


def varying_names(vector: ParameterVector, vary: Sequence[str]) -> set[str]:
    """The free parameters that differ between groups: those in `vary`, or else all but the weights."""
    weights = {name for name, is_weight in zip(vector.names, vector.is_weight, strict=True) if is_weight}
    others = [name for name in vector.names if name not in weights]
    for name in vary:
        require_choice("free parameter to vary", name, [*others, "weights"] if weights else others)
    varying = set(vary or others) - {"weights"} | (weights if "weights" in vary else set())
    if not varying:
        raise InputError("No free parameter is left to compare the groups on. Name one with --vary.")
    return varying


def compare_groups(uncertainty: Uncertainty, column: str, names: Sequence[str]) -> GroupComparison:
    """Likelihood-ratio tests and Wald contrasts between the groups `names` of a fit."""
    objective = uncertainty.conclusion.objective
    vector, part = objective.vector, objective.vector.parts[0]
    sets: dict[str, list[str]] = {}
    for name, is_weight in zip(part.names, part.is_weight, strict=True):
        if name in vector.varying:
            sets.setdefault("weights" if is_weight else name, []).append(name)
    rows = [(label, *_test(uncertainty, equal)) for label, equal in {_ANY: vector.varying, **sets}.items()]
    tests = pd.DataFrame(rows, columns=["parameter", "statistic", "df", "df_error", "p_value"])
    tests["p_value_adjusted"] = [np.nan, *holm(tests["p_value"].iloc[1:])]
    dimensions = objective.signals.experiment.space.dimensions
    values = vector.values(uncertainty.conclusion.best.x)
    return GroupComparison(
        column=column,
        parameters={name: packed(own, dimensions) for name, own in zip(names, values, strict=True)},
        tests=tests,
        contrasts=_contrasts(uncertainty, names),
        alpha=uncertainty.alpha,
    )


def _test(uncertainty: Uncertainty, equal: Collection[str]) -> tuple[float, int, float, float]:
    objective, best = uncertainty.conclusion.objective, uncertainty.conclusion.best
    vector, values = objective.vector, objective.vector.values(best.x)
    restricted = objective.over(GroupedVector(vector.parts, set(vector.varying) - set(equal)))
    starts = [restricted.vector.point([own] * len(values)) for own in values]
    least = min(BoxDescent(restricted, x, _TOLERANCE).advance(_MOST_STEPS).value for x in starts)
    df = vector.count - restricted.vector.count
    statistic = 2 * max(least - best.value, 0) / uncertainty.inflation / df
    return statistic, df, float(uncertainty.df), float(fdtrc(df, min(uncertainty.df, 1e9), statistic))


def _contrasts(uncertainty: Uncertainty, names: Sequence[str]) -> pd.DataFrame:
    """Ratios of the parameters that are positive by nature, and differences of the others."""
    vector, x = uncertainty.conclusion.objective.vector, uncertainty.conclusion.best.x
    values, rows = vector.values(x), []
    for place, parameter in enumerate(vector.parts[0].free):
        for group in range(1, len(names)) if parameter.name in vector.varying else ():
            pair = np.array([values[n][parameter.name] for n in (group, 0)])
            slopes = np.array([vector.slopes(x, n)[place] for n in (group, 0)])
            if ratio := parameter.scale != "linear":
                pair, slopes = np.log(pair), slopes / pair[:, None]
            gap = slopes[0] - slopes[1]
            reach = stdtrit(uncertainty.df, 1 - uncertainty.alpha / 2) * np.sqrt(
                max(gap @ uncertainty.covariance @ gap, 0)
            )
            ends = pair[0] - pair[1] + np.array([0, -reach, reach])
            with np.errstate(over="ignore"):
                shown = np.exp(ends) if ratio else ends
            rows.append((parameter.name, f"{names[group]} {'/' if ratio else '−'} {names[0]}", *shown))
    return pd.DataFrame(rows, columns=["parameter", "contrast", "estimate", "low", "high"])
