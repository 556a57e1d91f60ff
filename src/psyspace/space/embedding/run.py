"""From triplets, arrangements or confusions to a space."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from psyspace.errors import InputError
from psyspace.frozen import Bools, Floats, Ints
from psyspace.space.coordinates import dimension_names
from psyspace.space.embedding import diagnosis, scores, search
from psyspace.space.embedding.model import NARROW_SENSITIVITY, Estimate
from psyspace.space.embedding.posterior import posterior_mean
from psyspace.space.embedding.result import Judged, JudgementFit
from psyspace.space.embedding.screens import as_on_screens
from psyspace.space.fitting.settings import By, require_weights
from psyspace.space.judgements.arrangements import Arrangements
from psyspace.space.judgements.base import group_listing, require_size, sources_of
from psyspace.space.judgements.confusions import ItemConfusions
from psyspace.space.judgements.kinds import Behaviour
from psyspace.space.judgements.triplets import Triplets
from psyspace.space.reliability.held_out import held_out_sources, on_items_of
from psyspace.space.reliability.resampling import (
    Resampling,
    Units,
    resample,
    resampling_warnings,
    units_of,
    with_screen_error,
)
from psyspace.space.scaling.eigenvalues import one_thread
from psyspace.space.scaling.orientation import principal_axes, rms_distance, tail_signs
from psyspace.stats.seeds import stream

_DRAWS = 10, 160
_WORK_OF_ALL_DRAWS = 80_000_000


def fit_judgements(
    data: Behaviour,
    test: Behaviour | None,
    dims: int,
    by: By | None,
    starts: int | None,
    resampling: Resampling,
    thumbnails: Mapping[str, str],
) -> JudgementFit:
    """The work of `psyspace.space.fit`, once the data are read."""
    require_linked(data)
    source, names = sources_of(data, by) if by else (None, ())
    if by:
        require_weights(by, len(names), dims)
    sets, found, seed = [(data, source)], dict[str, Any](), resampling.seed
    if test is not None:
        test = _comparable(test, data)
        test_source, provenance = held_out_sources(test, by, names)
        sets.append((test, test_source))
        found |= {"n_test": len(test), "test_provenance": provenance}
    units = _units(data) if resampling.resamples else None
    with one_thread(len(data)):
        model = search.model_of(data)
        best, reached = search.common_space(model, dims, starts, len(data), seed)
        warnings = list(diagnosis.structure_warnings(data, model, best, seed))
        if by:
            model = search.model_of(data, source)
            best, reached = search.weighted_space(model, best, len(names), starts, len(data), seed)
        if by and not isinstance(data, Arrangements):
            found["draws"] = int(np.clip(_WORK_OF_ALL_DRAWS // (len(data) * dims), *_DRAWS))
            best = posterior_mean(model, best, found["draws"], stream(seed, "posterior"))
        found |= scores.fit_fields(data, model, best)
        del model
        points, weights = _conventional(best, isinstance(data, Arrangements))
        if test is not None:
            found |= scores.held_out_fields(*sets[1], best)
        found["noise_ceiling"] = scores.noise_ceiling(sets, best)
    warnings += diagnosis.solution_warnings(best, points, reached)
    if by:
        found["weights"] = _weights_table(by, names, weights, isinstance(data, Arrangements))
    if units:
        found["uncertainty"] = resample(points, partial(_refit, data, source, best), units, resampling, data)
        if isinstance(data, Arrangements) and (flat := as_on_screens(data, source, best)):
            distorted = _refit(flat, source, best, np.ones(len(data), dtype=bool))
            found["uncertainty"] = with_screen_error(found["uncertainty"], points, distorted)
        warnings += resampling_warnings(found["uncertainty"], units, data.items, data.links())
    return JudgementFit(
        items=data.items,
        coordinates=points,
        dimensions=dimension_names(dims),
        thumbnails=thumbnails,
        judgements=judged(data),
        description=data.describe(),
        n_judgements=len(data),
        priors=_priors_used(best, isinstance(data, Arrangements)),
        converged=best.converged,
        iterations=best.iterations,
        n_starts=len(reached),
        n_starts_at_best=search.n_at_best(reached),
        seed=seed,
        warnings=tuple(warnings),
        provenance=data.provenance,
        **found,
    )


def judged(data: Behaviour) -> Judged:
    if isinstance(data, Triplets):
        return data.task
    return "arrangements" if isinstance(data, Arrangements) else "confusions"


def require_linked(data: Behaviour) -> None:
    name = data.provenance.name
    require_size(name, len(data.items))
    if len(groups := data.linked_groups()) > 1:
        link = "confusion" if isinstance(data, ItemConfusions) else "judgement"
        raise InputError(
            f"{name}: the items fall into {len(groups):,} groups that no {link} links, so nothing says where "
            f"one lies from another: {group_listing(groups)}. Check the labels' spelling, add "
            f"judgements that link the groups, or fit one at a time, as with --linked-to {groups[0][0]}."
        )


def _comparable(test: Behaviour, data: Behaviour) -> Behaviour:
    if judged(test) != judged(data):
        raise InputError(
            f"{test.provenance.name} holds {test.describe()}, and the space is fitted to {data.describe()}. "
            "Test it on the same kind of judgement."
        )
    test = on_items_of(data, test)
    if isinstance(test, ItemConfusions) and isinstance(data, ItemConfusions):
        return test.on_menus_of(data)
    return test


def _units(data: Behaviour) -> Units:
    smaller = Units("arrangements", data.trial) if isinstance(data, Arrangements) else None
    return units_of(data.rater, smaller or Units("trials", np.arange(len(data))), data.provenance.name)


def _refit(data: Behaviour, source: Ints | None, whole: Estimate, half: Bools) -> Floats:
    """The prior's pull on the coordinates is halved too, so that they shrink as the whole's do."""
    start = whole._replace(
        priors=whole.priors._replace(
            coordinates=whole.priors.coordinates * np.sqrt(2), sensitivity=NARROW_SENSITIVITY
        )
    )
    if source is not None:
        present, source = np.unique(source[half], return_inverse=True)
        centre = whole.log_weights[present].mean(axis=0)
        start = start._replace(
            points=whole.points * np.exp(centre / 2), log_weights=whole.log_weights[present] - centre
        )
    found = search.model_of(data.select(half), source).improve(start, search.FINAL)
    return _conventional(found, isinstance(data, Arrangements))[0]


def _conventional(estimate: Estimate, scale_free: bool) -> tuple[Floats, Floats]:
    """The same model, centred, with axes in order of variance and weights that average 1 on each."""
    points, weights = estimate.points, np.exp(estimate.log_weights)
    if weights.size:
        stretch = weights.mean(axis=0)
        points = (points - points.mean(axis=0)) * np.sqrt(stretch)
        order = np.argsort(-points.var(axis=0))
        points, weights = (points * tail_signs(points))[:, order], (weights / stretch)[:, order]
    else:
        points = principal_axes(points)
    return points / rms_distance(points) if scale_free else points, weights


def _weights_table(by: By, names: tuple[str, ...], weights: Floats, scale_free: bool) -> pd.DataFrame:
    table = pd.DataFrame({by: list(names)})
    if not scale_free:
        table["sensitivity"] = weights.mean(axis=1)
    table[list(dimension_names(weights.shape[1]))] = weights / weights.sum(axis=1, keepdims=True)
    return table


def _priors_used(estimate: Estimate, scale_free: bool) -> dict[str, float]:
    priors, weighted = estimate.priors, bool(estimate.log_weights.size)
    widths = {
        "coordinates": (priors.coordinates, not scale_free),
        "log_sensitivities": (priors.sensitivity, weighted and not scale_free),
        "log_weights": (priors.weights, weighted),
        "log_biases": (priors.own, bool(estimate.own.size)),
    }
    return {name: width for name, (width, used) in widths.items() if used}
