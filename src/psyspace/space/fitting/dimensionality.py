"""The number of dimensions, chosen by how well each predicts pairs that it was not fitted to."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from psyspace.errors import InputError
from psyspace.frozen import Floats, Ints
from psyspace.results import Methods, Result, Section, Table
from psyspace.results.codec import renamed_columns
from psyspace.space import outline
from psyspace.space.fitting import diagnosis
from psyspace.space.fitting.bending import straighten
from psyspace.space.fitting.cross_validation import (
    FEWEST_HELD_OUT,
    STANDARD_ERRORS,
    assign_folds,
    chosen_dims,
    cross_validate,
    standard_error,
    still_improving,
)
from psyspace.space.fitting.levels import (
    NEARLY_PERFECT,
    allows_ratio,
    clearly_worse,
    firmer_level,
    held_out_rmse,
)
from psyspace.space.fitting.settings import ScalingSettings, require_dimensions
from psyspace.space.judgements.dissimilarities import Dissimilarities, score
from psyspace.space.judgements.ratings import Ratings
from psyspace.space.scaling.smacof import Scaling
from psyspace.stats.seeds import stream
from psyspace.stats.workers import Workers

_STARTS = 4


class Dimensionality(Result):
    """Stress and held-out error for each number of dimensions. `dims` is the number chosen."""

    kind = "space.dimensionality"
    dims: int
    curve: pd.DataFrame
    n_pairs: int
    n_held_out: int
    folds: int
    level_rmse: Mapping[str, float] | None = None
    order_fails: bool = False
    straightened: bool = False
    settings: ScalingSettings
    seed: int
    ratings: Ratings

    @staticmethod
    def from_format_1(saved: dict[str, Any]) -> dict[str, Any]:
        return renamed_columns(saved, "curve", held_out_r2="held_out_variance_explained")

    def title(self) -> str:
        return f"Number of dimensions for {len(self.ratings.items):,} items"

    def sections(self) -> list[Section]:
        facts = outline.ratings_facts(self.ratings, self.settings, self.n_pairs)
        facts |= {"Pairs held out": f"{self.n_held_out:,} in {self.folds} folds"}
        facts |= outline.level_facts(self.settings, self._level_reason())
        note = (
            "Stress is on all pairs. RMSE is the error in predicting the mean rating of pairs left out of "
            f"the fit, and R² the share of their variance predicted. {outline.EXCESS_NOTE}"
        )
        caption = f"Fit at the {self.settings.describe()}"
        table = Table("dimensionality", caption, self.curve, note, headings=outline.CURVE_HEADINGS)
        return [
            outline.health(facts),
            outline.dimensions_verdict("ratings", self.dims if _predicts(self.curve) else None),
            Section("tables", "Stress and prediction", [table]),
            self.ratings.provenance.section(),
        ]

    def _level_reason(self) -> str:
        return outline.level_reason(self.settings, self.level_rmse, self.order_fails, self.straightened)

    def methods(self) -> Methods:
        text = outline.ratings_methods(self.ratings, self.settings, self.n_pairs, self._level_reason())
        return Methods(
            f"{text} Spaces of 1 to {len(self.curve)} dimensions were compared by {self.folds}-fold "
            f"cross-validation over pairs (seed {self.seed}), with ratings predicted from distances by a "
            "monotone regression on the other folds. The smallest whose squared prediction error was within "
            f"{STANDARD_ERRORS} standard errors of the lowest had {self.dims}. The analysis used psyspace "
            f"{self.psyspace_version}.",
            outline.SCALING_REFERENCES,
        )


def ratings_dimensionality(
    data: Ratings,
    settings: ScalingSettings,
    auto: bool,
    max_dims: int | None,
    folds: int,
    seed: int,
    workers: Workers | None,
) -> Dimensionality:
    """The work of `psyspace.space.dimensionality`, on ratings read. If `auto`, the level may change."""
    scores = score(data, settings)
    pairs = scores.pooled()
    most = _most_supported(pairs) if max_dims is None else max_dims
    require_dimensions(most, pairs.size)
    fold = assign_folds(pairs, folds, stream(seed, "folds"))
    if (held_out := int((fold >= 0).sum())) < max(FEWEST_HELD_OUT, folds):
        raise InputError(
            f"{data.provenance.name}: only {held_out} pairs can be held out without disconnecting the items, "
            f"and {max(FEWEST_HELD_OUT, folds)} are needed. Rate more pairs."
        )
    stresses, losses = cross_validate(pairs, settings, fold, most, workers)
    warnings, level_rmse = list(diagnosis.data_warnings(scores, pairs)), None
    if settings.level != "ratio" and allows_ratio(pairs):
        ratio = replace(settings, level="ratio")
        rival = cross_validate(pairs, ratio, fold, most, workers)
        own, other = (rows[rows.mean(axis=1).argmin()] for rows in (losses, rival[1]))
        if clearly_worse(own, other) and auto:
            settings, (stresses, losses), level_rmse = ratio, rival, held_out_rmse(own, other)
        elif clearly_worse(own, other):
            warnings.append(_overfitting_warning(own, other, settings.level))
    curve, firmer = _curve(stresses, losses, pairs.subset(fold >= 0)), None
    if auto and settings.level == "ordinal" and stresses[chosen_dims(curve) - 1] < NEARLY_PERFECT:
        scaling = Scaling(pairs, settings)
        firmer = firmer_level(pairs, scaling, settings, scaling.solve(chosen_dims(curve), 1, seed)[0], seed)
    if firmer:
        curve = _curve(*cross_validate(pairs, firmer, fold, most, workers), pairs.subset(fold >= 0))
    unbent = _unbent(pairs, settings, curve, fold, seed, workers) if auto and not firmer else None
    if unbent:
        (settings, curve), level_rmse = unbent, None
    dims = chosen_dims(curve)
    return Dimensionality(
        dims=dims,
        curve=curve,
        n_pairs=len(fold),
        n_held_out=held_out,
        folds=folds,
        warnings=(*warnings, *_warnings(curve, dims)),
        level_rmse=level_rmse,
        order_fails=firmer is not None,
        straightened=unbent is not None,
        settings=firmer or settings,
        seed=seed,
        ratings=data,
    )


def _unbent(
    pairs: Dissimilarities,
    settings: ScalingSettings,
    curve: pd.DataFrame,
    fold: Ints,
    seed: int,
    workers: Workers | None,
) -> tuple[ScalingSettings, pd.DataFrame] | None:
    """Another level and its curve, if the spaces behind this `curve` are horseshoes."""
    # A horseshoe in two dimensions can make one seem enough.
    dims = min(max(2, chosen_dims(curve)), len(curve))
    points = Scaling(pairs, settings).solve(dims, 1, seed)[0].point
    rival, _ = straighten(pairs, replace(settings, starts=_STARTS), points, seed)
    if rival is None:
        return None
    settings = replace(settings, level=rival.settings.level)
    other = _curve(*cross_validate(pairs, settings, fold, len(curve), workers), pairs.subset(fold >= 0))
    # A line cannot bend, so `fit` keeps the first level for it.
    return None if chosen_dims(other) == chosen_dims(curve) == 1 else (settings, other)


def _most_supported(pairs: Dissimilarities) -> int:
    needed = [1.5 * diagnosis.free_coordinates(pairs.size, dims) for dims in range(1, min(11, pairs.size))]
    return max(2, sum(count <= len(pairs.values) for count in needed))


def _curve(stresses: Floats, losses: Floats, tested: Dissimilarities) -> pd.DataFrame:
    squares = losses.mean(axis=1)
    rmse, best = np.sqrt(squares), squares.argmin()
    variance = np.cov(tested.values, aweights=tested.weights, bias=True)
    return pd.DataFrame(
        {
            "dims": np.arange(1, len(losses) + 1),
            "stress": stresses,
            "held_out_rmse": rmse,
            "held_out_variance_explained": 1 - squares / (variance or np.nan),
            "excess": rmse - rmse[best],
            # A difference of squares is the difference of the roots times their sum.
            "excess_se": standard_error(losses - losses[best]) / np.maximum(rmse + rmse[best], 1e-300),
        }
    )


def _overfitting_warning(own: Floats, other: Floats, level: str) -> str:
    return (
        f"A space at the ratio level predicts held-out pairs better than any at the {level} level (RMSE "
        f"{np.sqrt(other.mean()):.3f} against {np.sqrt(own.mean()):.3f}). The {level} fit follows noise in "
        "these ratings, and may hide dimensions. Consider --level ratio."
    )


def _predicts(curve: pd.DataFrame) -> bool:
    return bool(curve["held_out_variance_explained"].max() > 0.02)


def _warnings(curve: pd.DataFrame, dims: int) -> tuple[str, ...]:
    if _predicts(curve):
        return still_improving(dims, len(curve))
    return (
        "No space predicts held-out pairs better than their mean does, so these ratings cannot settle the "
        "number of dimensions. Check the scale's direction and the raters' agreement, or rate more pairs.",
    )
