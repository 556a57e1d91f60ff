"""A fitted memory model."""

from typing import Any

import pandas as pd

from psyspace.errors import listing
from psyspace.memory import rates, references
from psyspace.memory.data import TASK_TITLES, RecognitionData
from psyspace.memory.engine.observer import Observer, Parameters
from psyspace.memory.engine.traces import Norm
from psyspace.memory.fitting.confidence import Confidence
from psyspace.memory.fitting.groups import GroupComparison
from psyspace.memory.fitting.settings import MemorySettings
from psyspace.memory.fitting.validation.verdict import HeldOut
from psyspace.results import Facts, Methods, Result, Section, Table, Verdict
from psyspace.results.codec import renamed
from psyspace.results.text import format_level
from psyspace.space import Space

OVERDISPERSED = 1.5
_MOST_NAMED, _MOST_PRINTED = 8, 40
_AIMS = {
    "likelihood": "maximum likelihood",
    "rmse": "minimising the root-mean-squared error over items",
    "type_rmse": "minimising the root-mean-squared error over item types",
}
_RULES = {
    "old_new": "",
    "forced_choice": "Choices followed a softmax of ζ × P(old), averaged over each item's actual pairings. ",
    "lineup": (
        "The member with the highest ζ × P(old) plus Gumbel noise was chosen if it passed a threshold. "
    ),
}
SIMULATED = "These data are simulated, and say nothing about real people."
UNTESTED = "No items were held out against a baseline, so nothing here shows that the space helps."


def simulation_notice(data: RecognitionData) -> list[str]:
    """The sentence that says that the data are simulated, if they are."""
    return [SIMULATED] if data.simulated else []


def data_title(data: RecognitionData) -> str:
    return f"{'simulated ' if data.simulated else ''}{TASK_TITLES[data.task]} data"


class FittedModel(Result):
    """A result that can stand for a fitted model."""

    @property
    def best_fit(self) -> "MemoryFit":
        raise NotImplementedError


FittedModel.kind = "memory.fit"  # set afterwards, so that it only names what is wanted in messages


class MemoryFit(FittedModel):
    """`space_helps` says whether the model beat the baseline on `held_out` items, and is None if not tried.

    `rmse` and `variance_explained` are on the fitted data. `boundary` names the parameters that ended at a
    limit, and `on_boundary` leaves weights of 0 aside. With `participants`, `log_likelihood` is marginal over
    people and faces, and `parameters` are those of the typical person. With `groups`, they are the first's.
    A `rough` likelihood has several peaks or loosely held weights, for which the intervals are widened.
    """

    kind = "memory.fit"
    model: str
    model_title: str
    space_helps: bool | None = None
    held_out: HeldOut | None = None
    log_likelihood: float
    n_parameters: int
    aic: float
    bic: float
    rmse: float
    variance_explained: float
    explainable_variance: float
    dispersion: float
    parameters: Parameters
    estimates: pd.DataFrame
    converged: bool
    on_boundary: bool
    boundary: tuple[str, ...]
    rough: bool = False
    profiled: bool = True
    n_starts: int
    n_starts_at_best: int
    types: pd.DataFrame
    outcomes: pd.DataFrame | None = None
    predictions: pd.DataFrame
    participants: pd.DataFrame | None = None
    memorability: pd.DataFrame | None = None
    centre: float | None = None
    groups: GroupComparison | None = None
    confidence: Confidence | None = None
    references: tuple[str, ...]
    settings: MemorySettings
    norm: Norm
    space: Space
    data: RecognitionData

    @property
    def best_fit(self) -> "MemoryFit":
        return self

    @property
    def observer(self) -> Observer:
        return Observer(
            model=self.model,
            parameters=self.parameters,
            dimensions=self.space.dimensions,
            norm=self.norm,
            blend=self.settings.blend,
            centre=self.centre,
        )

    @staticmethod
    def from_format_1(saved: dict[str, Any]) -> dict[str, Any]:
        return renamed(
            saved, starts_run="n_starts", starts_agreeing="n_starts_at_best", r_squared="variance_explained"
        )

    def title(self) -> str:
        return f"The {self.model_title}, fitted to {data_title(self.data)}"

    def diagnose(self) -> list[str]:
        """What stands in the way of reading the estimates at face value."""
        table, warnings = self.estimates, [] if self.held_out is None else self.held_out.warnings()
        if self.on_boundary:
            limits = listing(name for name in self.boundary if not name.startswith("weight_"))
            warnings.append(
                f"The solution lies on a boundary: the search ended at the limit of {limits}. The fit and "
                "the predictions can be used, but the values of these parameters, and of any that trade "
                "against them, are not estimates."
            )
        if len(vague := table.loc[table["status"] == "undetermined", "parameter"].unique()):
            warnings.append(f"The data do not determine {listing(vague)}: very different values fit as well.")
        if not self.converged:
            warnings.append(
                "The search had not converged when it stopped. Fix a poorly determined parameter."
            )
        if self.n_starts_at_best == 1 and (table["status"] != "fixed").any() and self.n_starts > 1:
            warnings.append(
                "Only one start reached this optimum, so a better one may exist. Try more --starts."
            )
        return warnings

    def sections(self) -> list[Section]:
        return self._sections(whole=True)

    def summary_sections(self) -> list[Section]:
        return self._sections(whole=False)

    def _sections(self, *, whole: bool) -> list[Section]:
        verdicts: list[str | Verdict | Table] = [*simulation_notice(self.data)]
        if self.held_out is None:
            verdicts.append(UNTESTED)
        else:
            verdicts.append(self.held_out.verdict())
            if self.held_out.folds:
                verdicts += [self.held_out.explained(self.model), self.held_out.table()]
        predictions = rates.rate_tables(self.data, self.types, self.outcomes)
        if whole or len(self.predictions) <= _MOST_PRINTED:
            predictions.append(rates.face_table(self.data, self.predictions))
        return [
            Section("verdicts", "Verdict", verdicts),
            Section("health", "Fit", self._health()),
            Section("tables", "Parameters", [self.estimates_table("parameters", "Estimates")]),
            *self.detail_sections(whole=whole),
            Section("tables", "Predictions", predictions),
            *self.data.sections(),
        ]

    def _health(self) -> list[str | Facts]:
        health: list[str | Facts] = []
        if ignored := [
            name for name in self.boundary if name.startswith("weight_") and not self.observer.values[name]
        ]:
            health.append(f"At the boundary of 0: {listing(ignored)}.")
        if self.dispersion > OVERDISPERSED:
            remedy = (
                "The intervals are widened to match."
                if self.participants is None
                else "Their residuals hold that."
            )
            health.append(
                f"The items depart from the model {self.dispersion:.1f} times as much as sampling noise "
                f"would make them (χ²/df). {remedy}"
            )
        if self.rough:
            health.append(
                "The likelihood has several peaks, or holds the weights only loosely, so the intervals are "
                "widened."
            )
        if self.participants is None:
            health.append(
                "The answers are pooled, so the intervals do not allow for differences between people."
            )
        if self.settings.objective != "likelihood":
            health.append("The likelihood was not maximised, so AIC and BIC cannot rank this fit.")
        facts = {
            "Converged": self.converged,
            "Starts that reached the optimum": f"{self.n_starts_at_best} of {self.n_starts}",
            "Log-likelihood" if self.participants is None else "Marginal log-likelihood": self.log_likelihood,
            "Free parameters": self.n_parameters,
            "AIC": self.aic,
            "BIC": self.bic,
            "RMSE": self.rmse,
        }
        if self.held_out is None or not self.held_out.folds:
            facts["R² on the fitted data"] = self.variance_explained
        return [*health, Facts(facts | {"Variance explainable": self.explainable_variance})]

    def estimates_table(self, name: str, caption: str) -> Table:
        """The estimates as a table with this file `name`, under a `caption` that gains their level."""
        return Table(
            name, f"{caption}, with {format_level(1 - self.settings.alpha)} intervals", self.estimates
        )

    def detail_sections(self, *, whole: bool) -> list[Section]:
        """Groups, people and faces, and confidence. The `whole` has a row for each person and face."""
        sections = []
        if self.groups is not None:
            sections.append(Section("verdicts", "Groups", [self.groups.verdict(), *self.groups.tables()]))
        if self.participants is not None and self.memorability is not None:
            blocks: list[str | Table] = [_memorable(self.memorability, self.model)]
            if whole:
                blocks += _effect_tables(self.participants, self.memorability)
            else:
                blocks.append(
                    "The report (--out) and the JSON have a row for each face and each participant."
                )
            sections.append(Section("tables", "People and faces", blocks))
        if self.confidence is not None:
            sections.append(self.confidence.section())
        return sections

    def procedure(self) -> str:
        """The sentences of the methods that hold for any model fitted in this way."""
        settings = self.settings
        fixed = ", ".join(
            f"{name} = {value:.4g}" for name, value in {**settings.fixed, **settings.spreads}.items()
        )
        exponent = "a free exponent" if "b" in settings.free else f"exponent {self.parameters['b']:g}"
        aim = _AIMS[settings.objective]
        text = (
            f"The data were {self.data.description()}. Similarity fell exponentially with attention-weighted "
            f"Minkowski distance ({exponent}) in a {len(self.space.dimensions)}-dimensional space. "
            f"{_RULES[self.data.task]}"
        )
        if self.participants is not None:
            effects = "a sensitivity" if self.data.task == "forced_choice" else "a bias and a sensitivity"
            text += (
                f"Each participant had {effects}, and each item a residual as studied and as new, as crossed "
                "normal random effects on the model's evidence. "
            )
            aim = "approximate marginal likelihood, restricted for the variances"
        text += (
            f"Parameters were estimated with psyspace {self.psyspace_version} by {aim} (seed {settings.seed})"
        )
        text += f", holding {fixed}. " if fixed else ". "
        if self.groups is not None:
            text += (
                f"The levels of {self.groups.column} were compared by likelihood ratios, referred to F "
                "distributions, with Holm's correction over parameters. "
            )
        if self.confidence is not None:
            text += "Given each answer, its confidence was fitted by ordered criteria on the same evidence. "
        return text

    def blending(self) -> str:
        """The sentence of the methods on prototype traces, if the model has them."""
        blend = self.settings.blend
        rules = {"all": "all studied pairs", "nearest": "each studied item and its nearest neighbour"}
        pairs = rules[blend] if isinstance(blend, str) else f"{len(blend)} named pairs"
        return f"Prototype traces lay at the midpoints of {pairs}. " if "+" in self.model else ""

    def methods(self) -> Methods:
        kind = "profile-likelihood" if self.profiled and self.settings.objective == "likelihood" else "Wald"
        text = (
            f"The {self.model_title} ({self.n_parameters} free parameters) was fitted from {self.n_starts} "
            f"starts. {self.procedure()}{self.blending()}Intervals are "
            f"{format_level(1 - self.settings.alpha)} {kind} intervals"
        )
        text += (
            ", scaled by Pearson's χ²/df over items where that exceeded 1."
            if self.participants is None
            else "."
        )
        if self.rough:
            text += " The likelihood was far from quadratic, so they were made simultaneous (Scheffé)."
        if self.held_out is not None:
            text += f" {self.held_out.method()}"
        return Methods(text, sorted({*self.references, references.BUSEY}))


def _memorable(faces: pd.DataFrame, model: str) -> str:
    more, less = (faces.loc[faces["verdict"] == verdict, "item"] for verdict in ("more", "less"))
    if not len(more) and not len(less):
        return f"No face is reliably more or less memorable than {model} predicts."
    parts = [
        f"{word} memorable: {listing(items, _MOST_NAMED)}."
        for word, items in (("More", more), ("Less", less[::-1]))
        if len(items)
    ]
    return (
        f"{len(more) + len(less):,} of {len(faces):,} faces depart reliably from what {model} predicts. "
        + " ".join(parts)
    )


def _effect_tables(participants: pd.DataFrame, memorability: pd.DataFrame) -> list[Table]:
    return [
        Table(
            "memorability",
            "Memorability beyond the model, in logits",
            memorability.dropna(axis=1, how="all"),
            "A memorable face draws more hits, or fewer false alarms, than its place in the space predicts.",
            headings={"residual_studied": "residual as studied", "residual_new": "residual as new"},
        ),
        Table(
            "participants",
            "Participants",
            participants.dropna(axis=1, how="all"),
            "A higher bias says “old” more. A sensitivity of 1 is the average, and 0 is guessing.",
            headings={"bias_se": "SE", "sensitivity_se": "SE"},
        ),
    ]
