"""Sensitivity at each report of awareness, without a model, and the test of none when unaware.

`counts` are those of the awareness design, with the absent stimuli and the lowest report first.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtr

from psyspace.frozen import Floats
from psyspace.grt.data import Confusions
from psyspace.grt.summaries.contrasts import Contrast, compare_proportions, group_test, normal_density

FEWEST_AS_UNITS = 5  # participants; with fewer, the trials are the unit
# Someone who gives the report at random on 6% of the trials, the lapses that `analyze` allows, slips on half.
MAX_SLIP = 0.03


class Unaware(NamedTuple):
    """The one-sided test of no sensitivity at the lowest report. `statistic` is t over people, or z."""

    statistic: float
    p_value: float


def feature_tables(counts: Floats) -> Floats:
    """The present trials, as (participant, report of awareness, feature, side of the response on A).

    Ratings on A are divided at the cut nearest the group's median.
    """
    present = counts[:, :, 1].transpose(0, 3, 1, 2)
    shares = np.cumsum(present.sum(axis=(0, 1, 2)))[:-1] / present.sum()
    cut = 1 + int(np.abs(shares - 0.5).argmin())
    return np.stack([present[..., :cut].sum(axis=-1), present[..., cut:].sum(axis=-1)], axis=-1)


def unaware_test(counts: Floats, max_slip: float) -> Unaware:
    """Whether responses follow the feature on present trials with the lowest report.

    The null has no sensitivity there, except that up to `max_slip` of the trials on which the stimulus was
    seen got the lowest report by mistake, and brought their sensitivity with them.
    """
    tables = feature_tables(counts)
    tables = tables[compare_proportions(tables).variance[:, 0] > 0]
    if not len(tables):
        return Unaware(np.nan, np.nan)
    rates, trials = compare_proportions(tables), _weights(tables)
    scores, odds = rates.effect * trials, max_slip / (1 - max_slip)
    excess = scores[:, 0] - np.maximum(odds * np.nansum(scores[:, 1:], axis=1), 0)
    # The score test counts each person by the share of their unseen trials that cannot be slips.
    genuine = np.maximum(1 - odds * trials[:, 1:].sum(axis=1) / trials[:, 0], 0)
    if not genuine.any():
        return Unaware(0.0, 1.0)
    excess, information = genuine * excess, genuine**2 * trials[:, 0]
    z = float(excess.sum() / np.sqrt(information @ (rates.variance * trials)[:, 0]))
    by_trials = Unaware(z, float(ndtr(-z)))
    if len(tables) < FEWEST_AS_UNITS:
        return by_trials
    # People who happen to agree closely must not count for more than their trials do.
    by_people = _over_people(excess[genuine > 0], information[genuine > 0])
    return max(by_trials, by_people, key=lambda test: test.p_value)


def _over_people(scores: Floats, information: Floats) -> Unaware:
    """A t test of the scores' sum, by their scatter about shares of it in proportion to their information."""
    if len(scores) < 2:
        return Unaware(0.0, 1.0)
    shares = information / information.sum()
    variance = np.sum((scores - shares * scores.sum()) ** 2 / (1 - shares))
    t = float(scores.sum() / np.sqrt(max(variance, 1e-12)))
    return Unaware(t, float(stdtr(len(scores) - 1, -t)))


def overturning_slip(counts: Floats, alpha: float) -> float:
    """The share of slips at which `unaware_test` stops rejecting: 0 if it never does, and at most a half."""
    low, high = 0.0, 0.5
    for _ in range(12):
        middle = (low + high) / 2
        low, high = (middle, high) if unaware_test(counts, middle).p_value < alpha else (low, middle)
    return low


def level_tables(data: Confusions, alpha: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    """d′ at each report of awareness: for the group, with its interval, and for each participant."""
    tables = feature_tables(data.counts)
    trials, weights = tables.sum(axis=-1), _weights(tables)
    rates = (tables[..., 0] + 0.5) / (trials + 1)
    z = ndtri(rates)
    d_primes = np.where(weights > 0, z[..., 0] - z[..., 1], np.nan)
    variances = (rates * (1 - rates) / ((trials + 1) * normal_density(z) ** 2)).sum(axis=-1)
    reports = data.response_levels[1]
    absent, present = data.counts.sum(axis=(0, 1, 3))
    group = pd.DataFrame(
        {
            "report": reports,
            "share_absent": absent / absent.sum(),
            "share_present": present / present.sum(),
            "trials": present.round().astype(int),
        }
    )
    means = [_weighted_mean(*parts, alpha) for parts in zip(d_primes.T, variances.T, weights.T, strict=True)]
    own = pd.MultiIndex.from_product([data.participants, reports], names=["participant", "report"])
    own_table = own.to_frame(index=False).assign(
        trials=trials.sum(axis=-1).ravel().round().astype(int), d_prime=d_primes.ravel()
    )
    return group.join(pd.DataFrame(means)), own_table


def _weights(tables: Floats) -> Floats:
    """The precision of a difference between the two features, in trials."""
    trials = tables.sum(axis=-1)
    return trials.prod(axis=-1) / np.maximum(trials.sum(axis=-1), 1)


def _weighted_mean(values: Floats, variances: Floats, weights: Floats, alpha: float) -> dict[str, float]:
    values, variances, weights = (part[weights > 0] for part in (values, variances, weights))
    n, mean, margin = len(values), np.nan, np.nan
    if n:
        weights = weights / weights.mean()
        mean, variances = float(np.mean(weights * values)), variances * weights**2
        if n < FEWEST_AS_UNITS:
            margin = -ndtri(alpha / 2) * np.sqrt(variances.mean() / n)
        else:
            margin = group_test(Contrast.of_effects(weights * (values - mean), variances), alpha)["high"]
    return {"participants": n, "d_prime": mean, "low": mean - margin, "high": mean + margin}
