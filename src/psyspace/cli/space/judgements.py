"""The commands that make a space from judgements, and interpret it."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import psyspace
from psyspace.cli.options import (
    SectionedGroup,
    comma_list,
    emits_result,
    long_job,
    options,
    seed_option,
)
from psyspace.cli.reading import data_argument, reading_options
from psyspace.cli.space.options import emits_space

if TYPE_CHECKING:
    from psyspace.results import Result

commands = SectionedGroup()


_scaling_options = options(
    data_argument("data"),
    click.option(
        "--kind",
        type=click.Choice(["ratings", "triplets", "arrangements", "confusions"]),
        help="What the data are. Only a matrix needs this.  [default: found from the columns]",
    ),
    click.option("--by", type=click.Choice(["rater", "group"]), help="Fit dimension weights for each."),
    click.option("--linked-to", metavar="ITEM", help="Use only the items that judgements link to this one."),
    click.option(
        "--scale",
        type=click.Choice(["similarity", "dissimilarity"]),
        help="Ratings need this: whether a higher one means more alike (similarity) or more different.",
    ),
    click.option(
        "--level",
        type=click.Choice(["auto", "ordinal", "smooth", "saturating", "interval", "ratio"]),
        default="auto",
        help="What distances keep of ratings: their order, a rising curve, a curve with a ceiling, "
        "differences or ratios. auto is ordinal, unless the ratings are too noisy for that, their order "
        "does not fix the space, or the space is bent into a horseshoe.",
    ),
    click.option(
        "--ties",
        type=click.Choice(["primary", "secondary"]),
        default="primary",
        help="Whether pairs with equal ratings may (primary) or may not differ, at the ordinal level.",
    ),
    click.option(
        "--weighting",
        type=click.Choice(["equal", "count"]),
        default="equal",
        help="Rated pairs count equally, or by their number of ratings.",
    ),
    click.option(
        "--standardize", is_flag=True, help="Give every rater's ratings the same mean and SD first."
    ),
    click.option(
        "--range",
        "rating_range",
        type=(float, float),
        metavar="LOW HIGH",
        help="The ends of the rating scale. Any rating outside them is an error.",
    ),
)


@commands.command()
@_scaling_options
@click.option("--dims", type=int, required=True, help="Number of dimensions; `space dims` helps to choose.")
@click.option("--test", metavar="FILE", help="Held-out judgements of the same kind, to score the space on.")
@click.option(
    "--resamples", default=0, help="Splits of the raters into halves, for regions and stability. 100 will do."
)
@click.option("--alpha", default=0.05, help="Regions are at the level 1 − alpha.")
@click.option(
    "--starts", type=int, help="Number of starts.  [default: more where they disagree and are cheap]"
)
@click.option("--images", metavar="FOLDER", help="Images named after the items, to show on the map.")
@seed_option
@reading_options
@emits_space
@long_job
def fit(data: Any, **settings: Any) -> Result:
    """Turn judgements of similarity into coordinates.

    DATA is one of these tables, with an optional column rater:

    \b
      ratings        item_i, item_j, rating
      triplets       anchor, chosen, other
      odd one out    item_1, item_2, item_3, odd
      arrangements   trial, item, x, y
      confusions     stimulus, response[, count]

    It may also be a labelled square matrix, or a file from Meadows or the RSA toolbox. Several files, or a
    folder, can hold one rater each.
    """
    return psyspace.space.fit(data, **settings)


@commands.command()
@_scaling_options
@click.option(
    "--max-dims", type=int, help="The most dimensions to try.  [default: 10, or all that can be fixed]"
)
@click.option("--folds", default=5, help="Number of folds.")
@seed_option
@reading_options
@emits_result
@long_job
def dims(data: Any, **settings: Any) -> Result:
    """Choose the number of dimensions by held-out judgements.

    DATA is as for `space fit`.
    """
    return psyspace.space.dimensionality(data, **settings)


@commands.command()
@click.argument("source", metavar="SPACE")
@click.argument("target")
@click.option("--rescale/--no-rescale", default=True, help="Whether the space may also be resized.")
@reading_options
@emits_space
def align(source: str, target: str, **settings: Any) -> Result:
    """Lay a space over a TARGET space (Procrustes)."""
    return psyspace.space.align(source, target, **settings)


@commands.command()
@click.argument("source", metavar="SPACE")
@click.argument("attributes")
@click.option("--use", metavar="A,B", multiple=True, callback=comma_list, help="Only these columns.")
@click.option(
    "--rotate", metavar="A,B", multiple=True, callback=comma_list, help="Turn dim1 toward A, dim2 toward B, …"
)
@reading_options
@emits_space
def relate(source: str, attributes: str, **settings: Any) -> Result:
    """Relate a space to known attributes, such as age or sex.

    ATTRIBUTES is a table with the column `item` and a column for each attribute.
    """
    return psyspace.space.relate(source, attributes, **settings)


@commands.command()
@click.argument("source", metavar="SPACE")
@click.option("--c", type=float, help="Similarity is exp(−c × distance).  [default: 3 / RMS distance]")
@click.option("--neighbors", type=int, help="Nearest neighbours for local density.  [default: 5]")
@reading_options
@emits_result
def typicality(source: str, **settings: Any) -> Result:
    """Measure how typical each item is."""
    return psyspace.space.typicality(source, **settings)


@commands.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--items", type=click.IntRange(3, 10_000), default=40, help="Number of faces.")
@click.option("--dims", type=click.IntRange(1, 6), default=3, help="Number of true dimensions.")
@click.option(
    "--kind",
    type=click.Choice(["ratings", "triplets", "odd-one-out", "arrangements", "confusions"]),
    default="ratings",
    help="The kind of judgement.",
)
@click.option("--raters", default=30, help="Number of raters.")
@click.option(
    "--trials",
    "--pairs",
    type=int,
    help="Trials of each rater.  [default: 150 ratings, or as suits the kind]",
)
@click.option("--noise", type=float, help="SD of a rating, in points of the scale.  [default: 1]")
@seed_option
@emits_result
def simulate(folder: Path, **design: Any) -> Result:
    """Write simulated faces and judgements to try the commands on.

    FOLDER gets KIND.csv, true_space.csv, attributes.csv and faces/. Ratings run from 1 (most alike) to 9.
    """
    study = psyspace.space.simulate(**design)
    study.write(folder)
    return study
