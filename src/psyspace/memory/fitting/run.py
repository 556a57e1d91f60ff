"""Fitting models to recognition data, and judging them against the baseline."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from psyspace.errors import InputError, listing, require_count
from psyspace.io import ReadOptions, Source
from psyspace.memory import rates
from psyspace.memory.data import RecognitionData
from psyspace.memory.engine.experiment import Experiment
from psyspace.memory.engine.observer import packed
from psyspace.memory.fitting.answers import Answers
from psyspace.memory.fitting.baseline import Baseline
from psyspace.memory.fitting.confidence import fit_confidence
from psyspace.memory.fitting.effects import tables
from psyspace.memory.fitting.estimator import Estimator
from psyspace.memory.fitting.groups import MOST_GROUPS, compare_groups, varying_names
from psyspace.memory.fitting.intervals.uncertainty import Uncertainty, dispersion
from psyspace.memory.fitting.result import MemoryFit
from psyspace.memory.fitting.search import agreeing
from psyspace.memory.fitting.settings import BlendChoice, MemorySettings, names_in, read_blend, split_spreads
from psyspace.memory.fitting.signals import GroupedVector, ModelSignals
from psyspace.memory.fitting.validation.folds import Folds
from psyspace.memory.fitting.validation.holdout import cross_validate
from psyspace.memory.fitting.validation.verdict import HeldOut
from psyspace.memory.fitting.vector import Given, ParameterVector, checked_values
from psyspace.memory.models import ModelChoice, variant
from psyspace.memory.models.parameters import SPREADS
from psyspace.memory.reading import DataSource, read_recognition
from psyspace.space import SpaceSource, read_space
from psyspace.stats.criteria import aic, bic
from psyspace.stats.workers import Workers, chosen_workers, progress_bar

MOST_FOLDS = 10_000
Entrant = tuple[Experiment, MemorySettings]


def fit(
    data: DataSource,
    space: SpaceSource,
    model: ModelChoice = "simsample",
    *,
    objective: str = "likelihood",
    fixed: Given | None = None,
    free: Sequence[str] = (),
    blend: BlendChoice = "all",
    pooled: bool = False,
    by: str | None = None,
    vary: Sequence[str] = (),
    folds: int | None = None,
    alpha: float = 0.05,
    starts: int | None = None,
    seed: int = 0,
    workers: Workers | None = None,
    study: Source | None = None,
    items: Source | None = None,
    lists: Sequence[str] | None = None,
    reading: ReadOptions | None = None,
) -> MemoryFit:
    """Fit a memory model, and find whether it predicts held-out items better than a baseline with no space.

    :param data: Old/new answers, forced choices or lineup choices, as a file, a DataFrame or
        `RecognitionData`.
    :param space: The items' coordinates, as a file, a DataFrame, a `Space` or the result of scaling.
    :param model: A name such as "gcm" or "simsample+prototypes", or a subclass of `Model`.
    :param objective: "likelihood", or the chapter's "rmse" over items, or "type_rmse". The last two pool
        people.
    :param fixed: Values at which to hold parameters or spreads, as in `{"b": 1, "weights": "equal"}`.
    :param free: Parameters to estimate that are otherwise held: "b" and "repetition_power".
    :param blend: The pairs that leave prototype traces: "all", "nearest", or pairs of items.
    :param pooled: Give everyone the same parameters. Otherwise, where the data name participants, each has a
        bias and a sensitivity, and each face a residual memorability.
    :param by: A column of groups or conditions to compare.
    :param vary: The parameters in which those differ. By default all that are free, but for "weights".
    :param folds: The number of folds of held-out items, or 0 for none. By default 10, or 5 from 100 items up.
    :param alpha: Intervals have the level 1 − alpha, and verdicts the level alpha.
    :param starts: The number of random starts. By default they are added until three agree.
    :param seed: Seeds the starts and the folds.
    :param workers: `Workers(progress=True)` shows a progress bar on standard error.
    :param study: As in `read_recognition`.
    :param items: As in `read_recognition`.
    :param lists: As in `read_recognition`.
    :param reading: As in `read_recognition`.
    :returns: The fit, with `space_helps`, the estimates, and observed and predicted rates.
    """
    chosen, placed = variant(model), read_space(space)
    read = read_recognition(data, reading, study=study, items=items, lists=lists, by=by, space=placed)
    own, spreads = split_spreads(fixed)
    settings = MemorySettings(
        objective=objective,
        blend=read_blend(blend, placed),
        starts=starts,
        seed=seed,
        alpha=alpha,
        pooled=bool(pooled),
        spreads=spreads,
        by=by,
        vary=names_in(vary, "vary"),
    )
    experiment = Experiment(chosen, read, placed, settings.blend)
    return fit_models([(experiment, constrained(settings, experiment, own, free))], folds, workers)[0][0]


def constrained(
    settings: MemorySettings, experiment: Experiment, fixed: Given, free: Sequence[str]
) -> MemorySettings:
    values = checked_values(fixed, experiment.parameters, experiment.space.dimensions)
    return replace(settings, fixed=values, free=names_in(free, "free"))


def model_signals(experiment: Experiment, settings: MemorySettings, groups: int = 1) -> ModelSignals:
    """The model as a function of its free parameters, in so many `groups`."""
    dimensions, units = experiment.space.dimensions, experiment.weight_units
    vector = ParameterVector(experiment.parameters, dimensions, settings.fixed, settings.free, units)
    steps = [p.name for p in experiment.parameters if p.step_at_zero and vector.fixed.get(p.name) == 0]
    if steps and vector.free:
        raise InputError(
            f"With {steps[0]} = 0 the likelihood moves in jumps, which no search can be trusted on. Fix it "
            "at a small value such as 0.01, or leave it free."
        )
    if experiment.variant.prototypes and not experiment.recognizer.probes.traces.is_blend.any():
        raise InputError(
            "No study list holds a pair to blend. Fit the model without prototypes, or check --blend."
        )
    varying = varying_names(vector, settings.vary) if groups > 1 else set()
    return ModelSignals(experiment, GroupedVector([vector] * groups, varying))


def fit_models(
    entrants: Sequence[Entrant], folds: int | None, workers: Workers | None = None
) -> tuple[list[MemoryFit], HeldOut | None, pd.DataFrame | None]:
    """Each model's fit to the same data, their held-out scores, and their losses against the best."""
    if folds != 0 and folds is not None:
        require_count("The number of folds (or 0 for none)", folds, 2, MOST_FOLDS)
    data, settings = entrants[0][0].data, entrants[0][1]
    answers = _answers(data, settings)
    models = [model_signals(*entrant, answers.probes.n_groups) for entrant in entrants]
    rated = any(experiment.variant.model.needs_distinctiveness for experiment, _ in entrants)
    baseline = Baseline(data, answers.probes, rated=rated)
    division = None if folds == 0 else Folds(data, answers, folds, settings.seed)
    rounds = 1 if division is None or division.obstacle else 1 + division.count
    held_out = losses = None
    with progress_bar("Fitting", rounds * len(models), shown=chosen_workers(workers).progress) as bar:
        if division is not None:
            held_out, losses = cross_validate(models, answers, baseline, division, settings, bar.update)
        estimator = Estimator(answers, baseline, settings.objective, settings.spreads)
        fits = []
        for model, (_, own) in zip(models, entrants, strict=True):
            fits.append(_fit_model(estimator, model, answers, own, held_out))
            bar.update()
    return fits, held_out, losses


def _answers(data: RecognitionData, settings: MemorySettings) -> Answers:
    data.answers()
    people = bool(data.participants) and not settings.pooled and settings.objective == "likelihood"
    if any(settings.spreads.values()) and not people:
        raise InputError(
            f"{listing(settings.spreads)} can be set only in a fit by likelihood that keeps participants "
            "apart."
        )
    if settings.by is not None:
        if settings.objective != "likelihood":
            raise InputError("Groups are compared by likelihood. Leave out --objective or --by.")
        labels = data.condition(settings.by)
        if not 2 <= len(np.unique(labels.codes)) == len(labels.names) <= MOST_GROUPS:
            raise InputError(
                f"--by takes a column with 2 to {MOST_GROUPS} levels that all have trials, and "
                f"{settings.by!r} has {listing(labels.names)}."
            )
    return Answers.of(data, settings.by, people=people)


def _fit_model(
    estimator: Estimator,
    model: ModelSignals,
    answers: Answers,
    settings: MemorySettings,
    held_out: HeldOut | None,
) -> MemoryFit:
    experiment, vector, data = model.experiment, model.vector, model.experiment.data
    solution = estimator.solve(model, settings.starts, settings.seed)
    conclusion, effects = estimator.conclude(model, solution), solution.effects
    values, (signals, slopes) = vector.values(conclusion.best.x), model(conclusion.best.x)
    predicted = replace(solution, signals=signals).forecast().answers(answers)
    misfit = dispersion(answers, predicted, vector.count)
    uncertainty = Uncertainty.of(conclusion, answers, effects, misfit, settings.alpha)
    groups = () if settings.by is None else data.condition(settings.by).names
    estimates = _estimates(
        uncertainty,
        groups,
        [] if effects is None else tables.spread_rows(effects, settings.alpha, uncertainty.nominal_alpha),
    )
    boundary = tuple(estimates.loc[estimates["status"] == "boundary", "parameter"].unique())
    by_display = answers.by_display(predicted, len(data.n))
    faces = rates.face_rates(experiment, values, by_display)
    confidence = None
    if data.trials is not None and data.trials.rating is not None:
        rows = Answers.of(data, settings.by, people=True)
        members = rows.members(signals) if effects is None else effects.trial_signals()
        confidence = fit_confidence(data.trials, rows, rows.task.answers(members), settings.alpha)
    count, spreads = vector.count, {}
    extras: dict[str, Any] = {}
    if effects is not None:
        count += effects.n_parameters
        spreads = {parameter.name: effects.spreads[parameter.name] for parameter in SPREADS}
        extras = {
            "participants": tables.participant_table(effects, data.participants),
            "memorability": tables.memorability_table(
                effects, data.items, slopes, uncertainty.covariance, settings.alpha
            ),
            "centre": effects.centre,
            "warnings": tables.unestimated(effects),
        }
    own = None if held_out is None else held_out.of_models([experiment.variant.name])
    used_trials = effects is not None or confidence is not None or groups
    return MemoryFit(
        model=experiment.variant.name,
        model_title=experiment.variant.title,
        space_helps=None if own is None else bool(own.credited),
        held_out=own,
        log_likelihood=conclusion.log_likelihood,
        n_parameters=count,
        aic=aic(conclusion.log_likelihood, count),
        bic=bic(conclusion.log_likelihood, count, data.n.sum()),
        rmse=rates.rmse(faces),
        variance_explained=rates.variance_explained(faces),
        explainable_variance=rates.explainable_variance(faces["observed"].to_numpy(), faces["n"].to_numpy()),
        dispersion=misfit,
        parameters=packed(values[0] | spreads, experiment.space.dimensions),
        estimates=estimates,
        converged=conclusion.converged,
        on_boundary=any(not name.startswith("weight_") for name in boundary),
        boundary=boundary,
        rough=uncertainty.rough,
        profiled=uncertainty.profiled,
        n_starts=len(solution.descents),
        n_starts_at_best=agreeing(solution.descents),
        types=rates.type_rates(faces),
        outcomes=rates.outcome_rates(data, by_display),
        predictions=faces,
        groups=None if settings.by is None else compare_groups(uncertainty, settings.by, groups),
        confidence=confidence,
        references=experiment.variant.references,
        settings=settings,
        norm=experiment.norm,
        space=experiment.space,
        data=data.keeping(*filter(None, [settings.by])) if used_trials else data.pooled(),
        **extras,
    )


def _estimates(uncertainty: Uncertainty, groups: Sequence[str], spreads: Sequence[tuple]) -> pd.DataFrame:
    """A row for each parameter, or for each group's value of one that varies, and then for each spread."""
    vector = uncertainty.conclusion.objective.vector
    rows: list[tuple] = [
        (name, label, *uncertainty.estimate(name, group))
        for name in vector.parts[0].order
        for group, label in enumerate(groups if name in vector.varying else ["all"])
    ]
    rows += [(name, "all", *rest) for name, *rest in spreads]
    table = pd.DataFrame(rows, columns=["parameter", "group", "estimate", "se", "low", "high", "status"])
    return table if groups else table.drop(columns="group")
