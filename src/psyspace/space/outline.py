"""The parts of an outline that the space results share."""

from collections.abc import Mapping

from psyspace.results import Facts, Section, Table
from psyspace.space.coordinates import SpaceResult
from psyspace.space.fitting.settings import ScalingSettings
from psyspace.space.judgements.dissimilarities import origin
from psyspace.space.judgements.ratings import Ratings

SCALING_REFERENCES: tuple[str, ...] = (
    "de Leeuw, J., & Mair, P. (2009). Multidimensional scaling using majorization: SMACOF in R. Journal of "
    "Statistical Software, 31(3), 1–30.",
    "Kruskal, J. B. (1964). Multidimensional scaling by optimizing goodness of fit to a nonmetric "
    "hypothesis. Psychometrika, 29, 1–27.",
)
_BY_STRESS = (
    "by minimising stress (Kruskal, 1964) with SMACOF (de Leeuw & Mair, 2009) and quasi-Newton acceleration"
)
_BY_CURVE = (
    "by least squares: each dissimilarity (its root, if their skewness exceeded 1) was predicted from its "
    "distance d as a − b(1 − s·c·d^p)^(1/s), a fitted curve that rises to a ceiling, with quasi-Newton steps "
    "scaled as in SMACOF (de Leeuw & Mair, 2009). Stress (Kruskal, 1964) is that of a monotone regression, "
    "and was not itself minimised"
)
CURVE_HEADINGS = {
    "held_out_rmse": "held-out RMSE",
    "held_out_variance_explained": "held-out R²",
    "held_out_loss": "held-out loss",
    "held_out_accuracy": "held-out accuracy",
    "excess_se": "SE",
}
EXCESS_NOTE = "The excess is how far it lies above the lowest, with the standard error of that difference."


def health(facts: Mapping[str, object], title: str = "Fit") -> Section:
    return Section("health", title, [Facts(facts)])


def coordinates_section(result: SpaceResult, note: str) -> Section:
    return Section("tables", "Coordinates", [Table("space", "The space", result.space.to_frame(), note)])


def dimensions_verdict(data: str, dims: int | None) -> Section:
    verdict = f"These {data} cannot settle the number of dimensions."
    if dims is not None:
        verdict = (
            f"The {data} support {dims} {'dimension' if dims == 1 else 'dimensions'}: the fewest that "
            f"predict held-out ones about as well as any number tried. More {data} may reveal more."
        )
    return Section("verdicts", "Choice", [verdict])


def ratings_facts(ratings: Ratings, settings: ScalingSettings, pairs: int) -> dict[str, object]:
    size = len(ratings.items)
    possible = size * (size - 1) // 2
    reverse = settings.scale == "similarity"
    return {
        "Items": size,
        "Ratings": f"{len(ratings.values):,}"
        + (f" by {len(ratings.raters):,} raters" if ratings.raters else ""),
        "Pairs rated": f"{pairs:,} of {possible:,} ({pairs / possible:.0%})",
        "Higher ratings mean": f"more alike; dissimilarity = {origin(ratings):g} − rating"
        if reverse
        else "more different",
    }


def level_facts(settings: ScalingSettings, reason: str) -> dict[str, object]:
    return {"Level": f"{settings.level}, {reason}"} if reason else {}


def level_reason(
    settings: ScalingSettings, rmse: Mapping[str, float] | None, order_fails: bool, straightened: bool
) -> str:
    """Why the default took this level, or nothing if it did not have to choose."""
    if straightened:
        return "chosen because the usual fit bent the space out of shape"
    if order_fails:
        how = "fitted from a smooth solution" if settings.level == "ordinal" else "chosen"
        return f"{how} because the ratings' order alone did not fix the space"
    if rmse:
        return f"chosen on held-out pairs (RMSE: ordinal {rmse['ordinal']:#.3g}, ratio {rmse['ratio']:#.3g})"
    return ""


def ratings_methods(ratings: Ratings, settings: ScalingSettings, pairs: int, reason: str) -> str:
    raters = f" by {len(ratings.raters):,} raters" if len(ratings.raters) > 1 else ""
    steps = []
    if settings.scale == "similarity":
        steps.append(f"converted to dissimilarities ({origin(ratings):g} − rating)")
    if settings.standardize:
        steps.append("standardised within raters")
    if len(ratings.values) > pairs:
        steps.append(f"averaged for each pair and {settings.by}" if settings.by else "averaged for each pair")
    done = f", which were {' and '.join(steps)}" if steps else ""
    choice = f" The level was {reason}." if reason else ""
    method = _BY_CURVE if settings.level == "saturating" else _BY_STRESS
    weighting = "equally" if settings.weighting == "equal" else "by their number of ratings"
    return (
        f"The data were {len(ratings.values):,} {settings.scale} ratings{raters} of {pairs:,} pairs of "
        f"{len(ratings.items):,} items{done}. They were scaled in Euclidean "
        f"space at the {settings.describe()}, {method}. Rated pairs were weighted {weighting}, and any "
        f"unrated pairs were left out.{choice}"
    )
