"""Fitting a space to any kind of judgement, and choosing its number of dimensions."""

from typing import Any, NamedTuple

from psyspace.errors import InputError, listing, require_choice, require_count
from psyspace.io import ReadOptions
from psyspace.io.atomic import PathLike
from psyspace.space.embedding.dimensionality import JudgementDimensionality, judgement_dimensionality
from psyspace.space.embedding.result import JudgementFit
from psyspace.space.embedding.run import fit_judgements
from psyspace.space.fitting.dimensionality import Dimensionality, ratings_dimensionality
from psyspace.space.fitting.result import SpaceFit
from psyspace.space.fitting.run import fit_ratings
from psyspace.space.fitting.settings import (
    By,
    LevelChoice,
    Scale,
    ScalingSettings,
    Weighting,
    first_level,
    require_dimensions,
    require_search,
)
from psyspace.space.images.folder import thumbnails_for
from psyspace.space.judgements.base import require_size
from psyspace.space.judgements.kinds import READERS, JudgementsSource, Kind, recognise
from psyspace.space.judgements.ratings import Ratings, read_ratings
from psyspace.space.reliability.resampling import Resampling
from psyspace.space.scaling.disparities import Ties
from psyspace.stats.seeds import stream
from psyspace.stats.workers import Workers

_USUAL_MOST_DIMENSIONS = 10


class _RatingOptions(NamedTuple):
    """The arguments that only ratings take, with their defaults."""

    scale: Scale | None = None
    level: LevelChoice = "auto"
    ties: Ties = "primary"
    weighting: Weighting = "equal"
    standardize: bool = False
    rating_range: tuple[float, float] | None = None

    def settings(self, name: str, by: By | None, starts: int | None) -> ScalingSettings:
        if self.scale is None:
            raise InputError(
                f"{name} holds ratings. Say what a higher one means: --scale similarity if more alike, or "
                "--scale dissimilarity if more different."
            )
        return ScalingSettings(
            scale=self.scale,
            level=first_level(self.level),
            ties=self.ties,
            weighting=self.weighting,
            standardize=bool(self.standardize),
            by=by,
            starts=starts,
        )

    def refuse(self, name: str, kind: Kind) -> None:
        """An option that would have no effect is an error, since the user is counting on it."""
        true = {"scale": "dissimilarity", "level": "ratio"} if kind == "arrangements" else {}
        stated = [
            "--" + option.removeprefix("rating_")
            for option, value in self._asdict().items()
            if value not in (self._field_defaults[option], true.get(option))
        ]
        if stated:
            raise InputError(f"{name} holds {kind}, and only ratings take {listing(stated)}. Leave that out.")


def fit(
    ratings: JudgementsSource,
    *,
    dims: int,
    kind: Kind | None = None,
    by: By | None = None,
    test: JudgementsSource | None = None,
    resamples: int = 0,
    alpha: float = 0.05,
    linked_to: str | None = None,
    scale: Scale | None = None,
    level: LevelChoice = "auto",
    ties: Ties = "primary",
    weighting: Weighting = "equal",
    standardize: bool = False,
    rating_range: tuple[float, float] | None = None,
    starts: int | None = None,
    images: PathLike | None = None,
    seed: int = 0,
    reading: ReadOptions | None = None,
    workers: Workers | None = None,
) -> SpaceFit | JudgementFit:
    """Place items in a space, so that their distances account for judgements of their similarity.

    :param ratings: The judgements: ratings, triplets, odd-one-out choices, arrangements or confusions, in any
        form that `read_ratings`, `read_triplets`, `read_arrangements` or `read_confusions` takes.
    :param dims: The number of dimensions.
    :param kind: "ratings", "triplets" (with odd-one-out choices), "arrangements" or "confusions". It is
        needed only for a matrix that is not ratings.
    :param by: Fit dimension weights for each "rater" or each "group".
    :param test: Held-out judgements of the same kind, to score the space on. They are read in the same way.
    :param resamples: How often to split the raters into halves, for regions and stability: 0, or 20 or more.
    :param alpha: Regions and intervals are at the level 1 − alpha.
    :param linked_to: An item. Only the items that judgements link to it are fitted.
    :param scale: For ratings: "similarity" if a higher one means more alike, or "dissimilarity".
    :param level: For ratings: what the distances must keep. "ordinal" keeps their order, "smooth" a rising
        curve, "interval" differences and "ratio" ratios. "saturating" predicts the ratings from the distances
        by a curve with a ceiling. "auto" is ordinal, unless the ratings are too noisy for that, their order
        does not fix the space, or the space is bent into a horseshoe.
    :param ties: At the ordinal level, "primary" lets tied pairs differ and "secondary" does not.
    :param weighting: Rated pairs count equally, or by their number of ratings.
    :param standardize: Give every rater's ratings the same mean and SD before averaging.
    :param rating_range: The lowest and highest rating of the scale.
    :param starts: The number of starts. By default there are more where they disagree and are cheap.
    :param images: A folder of images named after the items, for the map.
    :param seed: The seed of the starts and the splits.
    :param reading: How to read the files.
    :param workers: Where the resampling runs.
    :return: A `SpaceFit` for ratings, and otherwise a `JudgementFit`. Either serves wherever a space is
        wanted.
    """
    options = _RatingOptions(scale, level, ties, weighting, standardize, rating_range)
    resampling = Resampling(resamples, alpha, seed, workers)
    resampling.check()
    require_search(by, starts)
    stream(seed)  # refuses a bad seed, even where one start never uses it
    found, data = _read(ratings, kind, options, by, reading)
    held_out = None
    if test is not None:
        test_kind, held_out = _read(test, kind, options, by, reading)
        if test_kind != found:
            raise InputError(
                f"{held_out.provenance.name} holds {test_kind}, which cannot test a fit to {found}."
            )
    if linked_to is not None:
        data = _linked_to(data, linked_to)
        held_out = None if held_out is None else held_out.among(data.items)
    require_size(data.provenance.name, len(data.items))
    require_dimensions(dims, len(data.items))
    thumbnails = {} if images is None else thumbnails_for(data.items, images)
    if isinstance(data, Ratings):
        settings = options.settings(data.provenance.name, by, starts)
        return fit_ratings(data, held_out, dims, settings, level == "auto", resampling, thumbnails)
    return fit_judgements(data, held_out, dims, by, starts, resampling, thumbnails)


def dimensionality(
    ratings: JudgementsSource,
    *,
    max_dims: int | None = None,
    folds: int = 5,
    kind: Kind | None = None,
    by: By | None = None,
    linked_to: str | None = None,
    scale: Scale | None = None,
    level: LevelChoice = "auto",
    ties: Ties = "primary",
    weighting: Weighting = "equal",
    standardize: bool = False,
    rating_range: tuple[float, float] | None = None,
    seed: int = 0,
    reading: ReadOptions | None = None,
    workers: Workers | None = None,
) -> Dimensionality | JudgementDimensionality:
    """Compare spaces of 1 to `max_dims` dimensions by how well they predict held-out judgements.

    `ratings`, `kind`, `linked_to`, `scale`, `level`, `ties`, `weighting`, `standardize`, `rating_range` and
    `reading` are as in `fit`.

    :param max_dims: By default 10, or as many as the data can fix.
    :param folds: The number of folds.
    :param by: Give each "rater" or "group" dimension weights. Ratings do not take this.
    :param seed: The seed of the folds.
    :param workers: Where the folds run.
    :return: The error for each number of dimensions in `curve`, and the number chosen in `dims`.
    """
    options = _RatingOptions(scale, level, ties, weighting, standardize, rating_range)
    require_count("The number of folds", folds, 2, 50)
    require_search(by, None)
    data = _read(ratings, kind, options, by, reading)[1]
    if linked_to is not None:
        data = _linked_to(data, linked_to)
    name, size = data.provenance.name, len(data.items)
    if isinstance(data, Ratings):
        if by is not None:
            raise InputError(
                f"{name} holds ratings, whose dimensions are chosen without weights. Leave out --by."
            )
        settings = options.settings(name, None, None)
        return ratings_dimensionality(data, settings, level == "auto", max_dims, folds, seed, workers)
    require_size(name, size)
    most = min(_USUAL_MOST_DIMENSIONS, size - 1) if max_dims is None else max_dims
    require_dimensions(most, size)
    return judgement_dimensionality(data, most, by, folds, seed, workers)


def _read(
    source: JudgementsSource,
    kind: Kind | None,
    options: _RatingOptions,
    by: By | None,
    reading: ReadOptions | None,
) -> tuple[Kind, Any]:
    kind, source = recognise(source, kind, reading, scaled=options.scale is not None)
    if kind == "ratings":
        return kind, read_ratings(
            source, reading, rating_range=options.rating_range, scale=options.scale, by=by
        )
    data = READERS[kind](source, reading, by=by)
    options.refuse(data.provenance.name, kind)
    return kind, data


def _linked_to(data: Any, item: str) -> Any:
    require_choice("item", str(item), data.items)
    return data.among(next(group for group in data.linked_groups() if str(item) in group))
