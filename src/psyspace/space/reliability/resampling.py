"""The uncertainty of a space, from refitting it to random halves of the raters.

An estimate from a random half strays from that of the whole as far as the whole strays from the truth. The
two halves of a split are also independent, so their agreement shows which dimensions would replicate.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.special import fdtri

from psyspace.errors import InputError, listing, require_count, require_range
from psyspace.frozen import Bools, Floats, Frozen, Ints
from psyspace.space.coordinates import dimension_names
from psyspace.space.scaling.eigenvalues import one_thread
from psyspace.space.scaling.orientation import FLAT, nearest_orthonormal
from psyspace.stats.seeds import stream
from psyspace.stats.workers import Workers, run_replicates

FEWEST_UNITS = 5
STABLE = 0.7


class Uncertainty(Frozen):
    """What `resamples` splits of the `n_units` raters, or other `units`, into halves say about a space.

    `covariances` has a matrix for each item: the error of its place, once the space is turned and sized to
    match. `stability` has a row for each dimension. Regions and intervals are at the level 1 − `alpha`.
    If `allows_for_screens`, the errors include the distortion that comes of placing items on a screen.
    """

    units: str
    n_units: int
    resamples: int
    alpha: float
    covariances: Floats
    stability: pd.DataFrame
    allows_for_screens: bool = False

    def radius(self, dims: int = 2) -> float:
        """How many standard errors a region in `dims` dimensions spans, by Hotelling's T²."""
        freedom = 1 / (1 / (self.n_units - 1) + 1 / self.resamples)
        if (left := freedom - dims + 1) <= 0:
            return np.inf
        return float(np.sqrt(dims * freedom / left * fdtri(dims, left, 1 - self.alpha)))

    def standard_errors(self) -> Floats:
        """The standard error of each item's every coordinate."""
        return np.sqrt(np.einsum("ikk->ik", self.covariances))


class Resampling(NamedTuple):
    """The user's choices. No `resamples` means no resampling."""

    resamples: int
    alpha: float
    seed: int
    workers: Workers | None

    def check(self) -> None:
        if self.resamples != 0:
            require_count("The number of resamples", self.resamples, 20, 10_000)
        require_range("alpha", self.alpha, 0.001, 0.5)


class Units(NamedTuple):
    """What is resampled: its name, and the number of each judgement's unit."""

    name: str
    codes: Ints


def units_of(rater: Ints | None, otherwise: Units, source: str) -> Units:
    """The raters if there are enough of them, and `otherwise` something smaller."""
    for name, codes in (otherwise,) if rater is None else (Units("raters", rater), otherwise):
        distinct, numbers = np.unique(codes, return_inverse=True)
        if len(distinct) >= FEWEST_UNITS:
            return Units(name, numbers)
    raise InputError(
        f"{source}: resampling needs at least {FEWEST_UNITS} raters or {otherwise.name}. Add more, or leave "
        "out --resamples."
    )


def resample(
    points: Floats, refit: Callable[[Bools], Floats], units: Units, resampling: Resampling, identity: object
) -> Uncertainty:
    """`refit` gives the space of the judgements in a mask, on its own axes. `identity` names the job."""
    resamples, alpha, seed, workers = resampling
    halves = run_replicates(
        partial(_split, refit, units.codes, seed),
        resamples,
        workers,
        label="Resamples",
        identity=(identity, points, seed),
        prefer="processes",
    )
    halves -= halves.mean(axis=2, keepdims=True)
    centred = points - points.mean(axis=0)
    aligned = np.array([[_aligned(half, centred) for half in split] for split in halves])
    errors = (aligned - centred).reshape(-1, *points.shape).swapaxes(0, 1)
    directions = _agreement(aligned)
    axes = np.abs(_agreement(np.array([[_matched(half, centred) for half in split] for split in halves])))
    low, middle, high = np.quantile(directions, [alpha / 2, 0.5, 1 - alpha / 2], axis=0)
    stability = pd.DataFrame(
        {
            "dimension": dimension_names(points.shape[1]),
            "stability": middle,
            "low": low,
            "high": high,
            "axis_stability": np.median(axes, axis=0),
        }
    )
    return Uncertainty(
        units=units.name,
        n_units=int(units.codes.max()) + 1,
        resamples=resamples,
        alpha=alpha,
        covariances=errors.swapaxes(1, 2) @ errors / errors.shape[1],
        stability=stability,
    )


def with_screen_error(uncertainty: Uncertainty, points: Floats, distorted: Floats) -> Uncertainty:
    """Regions that also allow for an error that all raters share: screens turn `points` into `distorted`."""
    centred = points - points.mean(axis=0)
    shifts = _aligned(distorted - distorted.mean(axis=0), centred) - centred
    covariances = uncertainty.covariances + shifts[:, :, None] * shifts[:, None]
    return replace(uncertainty, covariances=covariances, allows_for_screens=True)


def resampling_warnings(
    uncertainty: Uncertainty, units: Units, items: tuple[str, ...], ends: tuple[Ints, ...]
) -> list[str]:
    """`ends` holds arrays with an item of each judgement."""
    stability, found = uncertainty.stability, []
    if len(unstable := stability["dimension"][~(stability["stability"] >= STABLE)]):
        found.append(
            f"These dimensions would not replicate, as halves of the {units.name} agree on them below "
            f"r = {STABLE}: {listing(unstable)}. Use fewer dimensions, or collect more judgements."
        )
    if units.name != "raters":
        found.append(
            f"The data name fewer than {FEWEST_UNITS} raters, so {units.name} were resampled. The regions do "
            "not allow for differences between people."
        )
    seen = np.unique(np.concatenate([units.codes * len(items) + end for end in ends])) % len(items)
    if (rare := np.flatnonzero(np.bincount(seen, minlength=len(items)) < FEWEST_UNITS)).size:
        found.append(
            f"These items rest on fewer than {FEWEST_UNITS} {units.name}, so their regions may be too small: "
            f"{listing(items[n] for n in rare)}."
        )
    return found


def _split(refit: Callable[[Bools], Floats], codes: Ints, seed: int, index: int) -> list[Floats]:
    first = (stream(seed, "halves", index).permutation(codes.max() + 1) % 2 == 0)[codes]
    with one_thread(len(codes)):
        return [refit(first), refit(~first)]


def _aligned(half: Floats, whole: Floats) -> Floats:
    turned = half @ nearest_orthonormal(half.T @ whole)
    return turned * np.linalg.norm(whole) / (np.linalg.norm(turned) or 1)


def _matched(half: Floats, whole: Floats) -> Floats:
    """The half's own axes, in the order that best matches the whole's."""
    return half[:, linear_sum_assignment(np.abs(_unit(whole).T @ _unit(half)), maximize=True)[1]]


def _agreement(splits: Floats) -> Floats:
    """The correlation between the two halves of each split, on each dimension."""
    return np.sum(_unit(splits[:, 0]) * _unit(splits[:, 1]), axis=1)


def _unit(centred: Floats) -> Floats:
    """Columns of length 1, or of 0 where a dimension is flat beside the others."""
    lengths = np.linalg.norm(centred, axis=-2, keepdims=True)
    return centred / np.where(lengths > FLAT * lengths.max(axis=-1, keepdims=True), lengths, np.inf)
