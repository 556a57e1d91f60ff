"""The commands for single participants, summary statistics, times, and Garner and awareness designs."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

import psyspace
from psyspace.cli.grt.model_options import alpha_option
from psyspace.cli.options import (
    Command,
    SectionedGroup,
    comma_list,
    emits_result,
    long_job,
    options,
    seed_option,
)
from psyspace.cli.reading import data_argument, grt_reading_options, reading_options

if TYPE_CHECKING:
    from psyspace.io import Source
    from psyspace.results import Result

commands = SectionedGroup()

_test_options = options(
    alpha_option,
    click.option(
        "--correction",
        type=click.Choice(["holm", "none"]),
        default="holm",
        show_default=True,
        help="Correction for multiplicity within each family of tests.",
    ),
)


def _max_lapse_option(default: float, whose: str) -> Callable[[Command], Command]:
    text = (
        f"The largest share of {whose} that may have been answered at random. Dependence that so many "
        "lapses could explain is not counted against independence."
    )
    return click.option("--max-lapse", default=default, show_default=True, help=text)


_group_lapse_option = _max_lapse_option(0.1, "the group's trials (1.5 times that for one participant)")


@commands.command()
@data_argument()
@click.option(
    "--rule",
    type=click.Choice(["tests", "aicc_trials", "aic", "bic", "aicc", "stepwise"]),
    default="tests",
    show_default=True,
    help="How the best model is chosen. tests gives up only what the corrected tests reject; aicc takes n "
    "to be the number of cells; stepwise makes likelihood-ratio steps first, as in Soto et al. (2015).",
)
@alpha_option
@_max_lapse_option(0.15, "a participant's trials")
@click.option(
    "--show", metavar="MODEL", help="Give the estimates of this model, such as ps_a+pi, not the best."
)
@click.option("--group", is_flag=True, help="Also fit the group model, and compare.")
@seed_option
@emits_result
@long_job
@grt_reading_options
def individual(data: Source, **settings: Any) -> Result:
    """Fit twelve models to each participant and test their assumptions.

    Takes 2 × 2 and larger identification designs, and rating responses.
    """
    return psyspace.grt.individual(data, **settings)


@commands.command()
@data_argument()
@click.option(
    "--criterion",
    type=click.Choice(["false_alarm", "midpoint"]),
    default="false_alarm",
    show_default=True,
    help="z(F), or −(z(H) + z(F))/2.",
)
@_test_options
@_group_lapse_option
@emits_result
@grt_reading_options
def summary(data: Source, **settings: Any) -> Result:
    """Test separability and independence without a model.

    Marginal response invariance, report independence, and marginal and conditional d′ and criteria, for
    each participant and for the group, in a 2 × 2 or larger design.
    """
    return psyspace.grt.summary(data, **settings)


@commands.command()
@data_argument()
@click.option(
    "--by",
    metavar="COLUMN,...",
    multiple=True,
    callback=comma_list,
    help="Columns of conditions to test apart.",
)
@alpha_option
@_group_lapse_option
@emits_result
@grt_reading_options
def times(data: Source, **settings: Any) -> Result:
    """Test separability and independence with response times.

    Timed marginal response invariance and timed report independence, for each participant and for the
    group. DATA has a row for each identification trial, and the column rt.
    """
    return psyspace.grt.times(data, **settings)


@commands.command()
@data_argument()
@_test_options
@emits_result
@reading_options
def garner(data: Source, **settings: Any) -> Result:
    """Test interference and invariance in a Garner filtering task.

    DATA has a row for each trial and the columns block (baseline or filtering), relevant, irrelevant and
    correct, and may have rt and participant.
    """
    return psyspace.grt.garner(data, **settings)


@commands.command()
@data_argument()
@click.option("--absent", metavar="LEVEL", help="The level of B without a stimulus.  [default: the first]")
@alpha_option
@click.option(
    "--max-slip",
    default=0.03,
    show_default=True,
    help="The largest share of seen stimuli that may have been reported as unseen by mistake.",
)
@click.option(
    "--assume",
    default="ds_a,ds_b",
    show_default=True,
    metavar="LIST",
    callback=comma_list,
    help="Hypotheses to impose on the Gaussian model, or none.",
)
@click.option("--free-sds", is_flag=True, help="Estimate SDs even on a dimension with two responses.")
@click.option("--resamples", default=500, show_default=True, help="Resamples for the model's band.")
@seed_option
@emits_result
@long_job
@grt_reading_options
def awareness(data: Source, assume: tuple[str, ...], **settings: Any) -> Result:
    """Test for sensitivity without awareness.

    Dimension A is the feature to discriminate, and B is whether the stimulus was absent or present. The
    responses on B are the reports of awareness, from the lowest.
    """
    return psyspace.grt.awareness(data, assume=() if assume == ("none",) else assume, **settings)


@commands.command()
@click.argument("fit", metavar="FIT.json")
@emits_result
def equivalent(fit: str) -> Result:
    """Find a fit's decisionally separable equivalent.

    FIT.json is a saved fit, test or analysis. The Silbert–Thomas transformation gives a model with
    orthogonal bounds and the same predictions, where one exists.
    """
    return psyspace.grt.separable_equivalent(fit)
