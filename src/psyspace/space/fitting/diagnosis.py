"""Signs that a space should not be trusted, each as a sentence with its remedy."""

from collections.abc import Iterator

import numpy as np

from psyspace.errors import listing
from psyspace.frozen import Floats
from psyspace.space.judgements.base import group_listing, linked_groups
from psyspace.space.judgements.dissimilarities import Dissimilarities, RatingScores
from psyspace.space.scaling.eigenvalues import double_centered, extreme_eigenpairs
from psyspace.space.scaling.majorisation import MOST_ITERATIONS, Majorisation, starts_at_best
from psyspace.space.scaling.smacof import Scaling, mid_ranks


def correlation(x: Floats, y: Floats) -> float:
    """Pearson's r, or NaN where either side is constant."""
    x, y = x - x.mean(), y - y.mean()
    spread = np.sqrt(x @ x) * np.sqrt(y @ y)
    return float(x @ y / spread) if spread > 0 else np.nan


def rank_correlation(x: Floats, y: Floats) -> float:
    return correlation(mid_ranks(x), mid_ranks(y))


def free_coordinates(size: int, dims: int) -> int:
    """Coordinates, less those that moving and turning the space leave open."""
    return size * dims - dims * (dims + 1) // 2


def data_warnings(scores: RatingScores, pairs: Dissimilarities) -> Iterator[str]:
    if signs := list(_signs_of_reversal(scores, pairs)):
        scale = scores.settings.scale
        yield (
            f"Check the direction of the scale. It was given as {scale}, so that a higher rating means more "
            f"{'alike' if scale == 'similarity' else 'different'}, but {' and '.join(signs)}. A reversed "
            "scale gives a plausible but wrong space."
        )
    nearer = pairs.values < pairs.values.max()
    if nearer.mean() < 0.7:
        groups = linked_groups(scores.ratings.items, pairs.first[nearer], pairs.second[nearer])
        if len(groups) > 1 and len(groups[1]) > 1:
            yield (
                f"The items fall into {len(groups):,} groups, and every pair from two groups is at the end "
                "of the scale, so the space cannot show how the groups lie to each other: "
                f"{group_listing(groups)}. Scale each group separately. If these are counts of confusions, "
                "give --kind confusions and no --scale."
            )
    if scores.unvarying:
        yield (
            f"{(~scores.used).sum():,} ratings were left out because every pair got the same rating from "
            f"{listing(scores.unvarying)}."
        )


def _signs_of_reversal(scores: RatingScores, pairs: Dissimilarities) -> Iterator[str]:
    own, values = scores.ratings.self_rating, scores.ratings.values
    if own and (own < values.mean()) == (scores.settings.scale == "similarity"):  # 0 is often a mere filler
        yield "items then differ more from themselves than from each other"
    if pairs.size >= 10:
        # Distances in a few dimensions give a few large positive eigenvalues; reversal makes them negative.
        products = double_centered(pairs.graph().matrix(0.5 - mid_ranks(pairs.values)))
        lowest, highest = extreme_eigenpairs(products, 2, "BE")[0]
        if -lowest > 1.6 * highest:
            yield "the ratings resemble distances much more when they are read the other way"


def solution_warnings(
    scaling: Scaling, dims: int, items: tuple[str, ...], rho: float, degenerate: bool
) -> Iterator[str]:
    graph = scaling.graph
    count, free = len(graph.first), free_coordinates(graph.size, dims)
    if count < 2 * free:
        yield (
            f"{count:,} rated pairs are too few to fix {free:,} coordinates: with under two for each, stress "
            "is low whatever the ratings. Use fewer dimensions, or rate more pairs or items."
        )
    elif (loose := np.flatnonzero(np.bincount(np.append(graph.first, graph.second)) <= dims)).size:
        yield (
            f"These items are in too few rated pairs to be placed in {dims} dimensions: "
            f"{listing(items[n] for n in loose)}. Their coordinates are arbitrary. Rate more of their pairs."
        )
    if degenerate:
        yield (
            "The solution is degenerate: the items have collapsed into a few clusters, which lowers stress "
            "but hides the differences within them. Use the ratio level, or scale each cluster separately."
        )
    elif not rho > 0.3:
        yield (
            f"The distances hardly follow the ratings (rank correlation {rho:.2f}), whatever the stress. "
            "Check the direction of the scale and the raters' agreement."
        )
    elif rho < 0.6 and scaling.level == "saturating":
        yield (
            f"The ratings are noisy for the saturating level (rank correlation {rho:.2f}), so its curve and "
            "the space may follow noise. `psyspace space dims` shows whether any space predicts new pairs."
        )
    elif rho < 0.6 and scaling.level != "ratio":
        yield (
            f"The ratings are noisy for the {scaling.level} level (rank correlation {rho:.2f}). The fit then "
            "follows noise and evens out the distances, so that low stress means little. --level ratio may "
            "give a better space: `psyspace space dims` compares the two on held-out pairs."
        )


def has_collapsed(pairs: Dissimilarities, distances: Floats) -> bool:
    """Whether many pairs that were rated as different have merged, or all pairs lie at a few distances."""
    steps = np.round(distances / distances.max() * 50).astype(np.int64)
    shares, rated = np.bincount(steps) / len(steps), pairs.values - min(pairs.values.min(), 0)
    if shares[0] > 0.1 and np.median(rated[steps == 0]) > 0.05 * rated.max():
        return True
    if np.sort(shares)[-3:].sum() <= 0.9:
        return False
    return bool(np.sort(np.unique(rated, return_counts=True)[1])[-3:].sum() < 0.7 * len(rated))


UNDETERMINED = (
    "The order of the ratings does not fix the space: quite different spaces keep it about as well as this "
    "one, so its low stress means little. Leave out --level, or choose a stronger one."
)


BEND_IN_DOUBT = (
    "The items lie nearly along one line or arc, and ratings can hardly tell which: a gentle arc gives "
    "almost the ratings of a line on a scale that saturates. Interpret the items' order along it, but not "
    "its bend. `psyspace space dims` shows whether one dimension is enough."
)


def search_warnings(best: Majorisation, stresses: Floats) -> Iterator[str]:
    if not best.converged:
        yield (
            f"The fit was still improving after {MOST_ITERATIONS:,} iterations, which happens when the "
            "ratings leave the space undetermined. Use fewer dimensions or a stronger level of measurement."
        )
    if len(stresses) > 1 and starts_at_best(stresses) == 1:
        yield "Only one start reached the best fit, so a better one may exist. Try more with --starts."


def weight_warnings(gain: float) -> Iterator[str]:
    if gain < 1:
        yield (
            "The dimension weights lower stress little more than noise would, so neither they nor the "
            "directions of the axes should be interpreted. Fit one common space instead, without --by."
        )
