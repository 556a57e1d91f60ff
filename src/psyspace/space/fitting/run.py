"""From ratings to a space."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from psyspace.frozen import Bools, Floats, Ints
from psyspace.space.coordinates import dimension_names
from psyspace.space.fitting import diagnosis
from psyspace.space.fitting.bending import straighten
from psyspace.space.fitting.levels import choose_level, firmer_level, same_by_order
from psyspace.space.fitting.result import SpaceFit
from psyspace.space.fitting.settings import ScalingSettings, require_weights
from psyspace.space.judgements.dissimilarities import Dissimilarities, RatingScores, score
from psyspace.space.judgements.ratings import Ratings, rater_agreement
from psyspace.space.reliability.ceilings import correlation_ceiling
from psyspace.space.reliability.held_out import held_out_sources, on_items_of
from psyspace.space.reliability.resampling import Resampling, Units, resample, resampling_warnings, units_of
from psyspace.space.scaling.eigenvalues import one_thread
from psyspace.space.scaling.indscal import WeightedScaling
from psyspace.space.scaling.majorisation import CLOSE, Majorisation, starts_at_best
from psyspace.space.scaling.orientation import principal_axes, rms_distance
from psyspace.space.scaling.smacof import Scaling, mid_ranks


def fit_ratings(
    data: Ratings,
    test: Ratings | None,
    dims: int,
    settings: ScalingSettings,
    auto: bool,
    resampling: Resampling,
    thumbnails: Mapping[str, str],
) -> SpaceFit:
    """The work of `psyspace.space.fit`, once the ratings are read. If `auto`, the level may change."""
    scores, seed = score(data, settings), resampling.seed
    if settings.by:
        require_weights(settings.by, len(scores.source_codes()[1]), dims)
    pairs = scores.pooled()
    test = None if test is None else on_items_of(data, test)
    each = Units("ratings", np.arange(len(data)))
    units = units_of(data.rater, each, data.provenance.name) if resampling.resamples else None
    with one_thread(max(len(data), pairs.size**2)):
        settings, level_rmse = choose_level(pairs, settings, dims, seed) if auto else (settings, None)
        scaling, firmer = Scaling(pairs, settings), None
        best, reached = scaling.solve(dims, settings.starts, seed)
        if settings.level == "ordinal":
            firmer = firmer_level(pairs, scaling, settings, best, seed)
        if auto and firmer:
            firm = Scaling(pairs, firmer)
            best, reached = firm.solve(dims, settings.starts, seed)
            if firmer.level == "smooth" and (same := same_by_order(scaling, best)):
                best = same
            else:
                settings, scaling = firmer, firm
        found = _space(replace(scores, settings=settings), scaling, pairs, best, reached, seed)
        rival, in_doubt = straighten(pairs, settings, found["coordinates"], seed) if auto else (None, False)
        if rival:
            settings, scaling, best, reached = rival
            level_rmse, firmer = None, None
            found = _space(replace(scores, settings=settings), scaling, pairs, best, reached, seed)
        scores = replace(scores, settings=settings)
        points = found["coordinates"]
        distances = scaling.graph.distances(points / rms_distance(points))
        rho = diagnosis.rank_correlation(pairs.values, distances)
        degenerate = settings.level != "ratio" and diagnosis.has_collapsed(pairs, distances)
        warnings = [
            *diagnosis.data_warnings(scores, pairs),
            *diagnosis.solution_warnings(scaling, dims, data.items, rho, degenerate),
            *found.pop("warnings"),
        ]
    if firmer and not (auto or degenerate):
        warnings.append(diagnosis.UNDETERMINED)
    if in_doubt:
        warnings.append(diagnosis.BEND_IN_DOUBT)
    weights = found["weights"].iloc[:, -dims:].to_numpy() if settings.by else None
    if units:
        refit = partial(_refit, scores, points, weights)
        found["uncertainty"] = resample(points, refit, units, resampling, (data, settings))
        warnings += resampling_warnings(found["uncertainty"], units, data.items, data.links())
    return SpaceFit(
        items=data.items,
        dimensions=dimension_names(dims),
        thumbnails=thumbnails,
        rank_correlation=rho,
        n_pairs=len(pairs.values),
        n_starts=len(found["start_stresses"]),
        n_starts_at_best=starts_at_best(found["start_stresses"]),
        item_fit=_item_fit(scaling, distances, data.items),
        agreement=rater_agreement(data) if len(data.raters) > 1 else None,
        level_rmse=level_rmse,
        order_fails=auto and firmer is not None,
        straightened=rival is not None,
        degenerate=degenerate,
        settings=settings,
        seed=seed,
        ratings=data,
        warnings=tuple(warnings),
        **found,
        **(_prediction(scores, test, points, weights) if test or len(data) > len(pairs.values) else {}),
    )


def _space(
    scores: RatingScores,
    scaling: Scaling,
    pairs: Dissimilarities,
    best: Majorisation,
    reached: Floats,
    seed: int,
) -> dict[str, Any]:
    return _weighted(scores, best, seed) if scores.settings.by else _common(scaling, pairs, best, reached)


def _common(scaling: Scaling, pairs: Dissimilarities, best: Majorisation, reached: Floats) -> dict[str, Any]:
    points = principal_axes(best.point)
    if scaling.level == "ratio":
        points *= np.sqrt(scaling.graph.weights @ pairs.values**2)
    else:
        points /= rms_distance(points)
    return {
        "coordinates": points,
        "stress": scaling.stress(best.point),
        "start_stresses": reached,
        "iterations": best.iterations,
        "converged": best.converged,
        "warnings": tuple(diagnosis.search_warnings(best, reached)),
    }


def _weighted(scores: RatingScores, common: Majorisation, seed: int) -> dict[str, Any]:
    settings, dims = scores.settings, common.point.shape[1]
    separate, names = scores.by_source()
    problem = WeightedScaling(separate, settings)
    found = problem.solve(common.point, settings.starts, seed)
    weights = pd.DataFrame(
        {settings.by: names, "pairs": problem.transformation.counts, "stress": found.stresses}
    )
    weights[list(dimension_names(dims))] = found.weights
    return {
        "coordinates": found.points,
        "stress": problem.overall(found.stresses),
        "stress_unweighted": found.stress_unweighted,
        "weights": weights,
        "start_stresses": found.start_stresses,
        "iterations": found.descent.iterations,
        "converged": found.descent.converged,
        "warnings": (
            *diagnosis.search_warnings(found.descent, found.start_stresses),
            *diagnosis.weight_warnings(found.gain),
        ),
    }


def _refit(scores: RatingScores, points: Floats, weights: Floats | None, half: Bools) -> Floats:
    pairs = scores.half(half)
    if weights is None:
        return principal_axes(Scaling(pairs, scores.settings).improve(points, CLOSE / 10).point)
    present = np.unique(scores.source_codes()[0][half & scores.used])
    return WeightedScaling(pairs, scores.settings).refitted(points, weights, present)


def _prediction(
    scores: RatingScores, test: Ratings | None, points: Floats, weights: Floats | None
) -> dict[str, Any]:
    """The noise ceiling and the score on a test set, both as rank correlations over single ratings."""
    data, by, span = scores.ratings, scores.settings.by, len(points) ** 2
    codes, names = scores.source_codes() if by else (0, ())
    asked, values = (codes * span + data.pair_codes())[scores.used], data.values[scores.used]
    if test is None:
        return {"noise_ceiling": correlation_ceiling(asked, mid_ranks(values))}
    sources, provenance = held_out_sources(test, by, names)
    squares, own = (points[test.first] - points[test.second]) ** 2, test.pair_codes()
    if weights is not None and sources is not None:
        squares *= np.vstack([weights, weights.mean(axis=0)])[sources]
        own = own + sources * span
    known: Ints | slice = slice(None) if sources is None else np.flatnonzero(sources < len(names))
    direction = 1 if scores.settings.scale == "dissimilarity" else -1
    return {
        "n_test": len(test),
        "test_correlation": direction * diagnosis.rank_correlation(test.values, squares.sum(axis=1)),
        "test_provenance": provenance,
        "noise_ceiling": correlation_ceiling(
            np.append(asked, own[known]), mid_ranks(np.append(values, test.values[known]))
        ),
    }


def _item_fit(scaling: Scaling, distances: Floats, items: tuple[str, ...]) -> pd.DataFrame:
    graph = scaling.graph
    ends = np.append(graph.first, graph.second)
    misfit = np.bincount(
        ends, np.tile(graph.weights * (distances - scaling.transformation.project(distances)) ** 2, 2)
    )
    shares = misfit / (misfit.sum() or 1)
    return pd.DataFrame({"item": list(items), "pairs": np.bincount(ends), "stress_share": shares})
