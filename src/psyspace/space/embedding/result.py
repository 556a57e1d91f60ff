"""A space fitted to triplets, arrangements or confusions."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import pandas as pd

from psyspace.io import Provenance
from psyspace.results import Methods, Section, Table
from psyspace.space import outline
from psyspace.space.reliability.fitted import INDSCAL_REFERENCE, FittedSpace

Judged = Literal["triplets", "odd-one-out", "arrangements", "confusions"]


class Account(NamedTuple):
    """A kind of judgement in words, for results."""

    name: str
    model: str
    references: tuple[str, ...]


ACCOUNTS: dict[Judged, Account] = {
    "triplets": Account(
        "triplets",
        "The log odds of choosing one item over the other was the difference between their squared Euclidean "
        "distances from the anchor (van der Maaten & Weinberger, 2012).",
        (
            "van der Maaten, L., & Weinberger, K. (2012). Stochastic triplet embedding. IEEE International "
            "Workshop on Machine Learning for Signal Processing, 1–6.",
        ),
    ),
    "odd-one-out": Account(
        "odd-one-out choices",
        "The probability that an item was the odd one was proportional to exp(−d²), where d is the Euclidean "
        "distance between the other two.",
        (),
    ),
    "arrangements": Account(
        "arrangements",
        "Distances on each trial were taken as Euclidean distances in the space times a factor for that "
        "trial (Kriegeskorte & Mur, 2012), and fitted by least squares, with each trial weighted by the "
        "number of coordinates that it fixes.",
        (
            "Kriegeskorte, N., & Mur, M. (2012). Inverse MDS: Inferring dissimilarity structure from "
            "multiple item arrangements. Frontiers in Psychology, 3, 245.",
        ),
    ),
    "confusions": Account(
        "confusions",
        "The probability of each response on offer was proportional to its bias times exp(−d), where d is "
        "its Euclidean distance from the stimulus (Shepard, 1957).",
        (
            "Shepard, R. N. (1957). Stimulus and response generalization: A stochastic model relating "
            "generalization to distance in psychological space. Psychometrika, 22, 325–345.",
        ),
    ),
}
_MACKAY = "MacKay, D. J. C. (1992). Bayesian interpolation. Neural Computation, 4, 415–447."


class JudgementFit(FittedSpace):
    """A space fitted to triplets, arrangements or confusions. `.space` is the space alone.

    Choices and confusions have a `log_likelihood` and an `accuracy`, and arrangements have a `stress`, all on
    the judgements fitted. `priors` holds the learned SDs, and `calibration` the observed against the
    predicted in bins. `item_fit` also has each response's `bias`, for confusions. The estimate stands for
    `draws` draws from the posterior or, with none, its mode.
    """

    kind = "space.judgements"
    judgements: Judged
    description: str
    n_judgements: int
    log_likelihood: float | None = None
    accuracy: float | None = None
    stress: float | None = None
    priors: Mapping[str, float]
    draws: int = 0
    item_fit: pd.DataFrame
    rater_fit: pd.DataFrame | None = None
    calibration: pd.DataFrame
    provenance: Provenance

    def title(self) -> str:
        name = ACCOUNTS[self.judgements].name
        return f"{len(self.dimensions)}-dimensional space of {len(self.items):,} items, from {name}"

    def sections(self) -> list[Section]:
        facts: dict[str, object] = {"Data": self.description}
        if self.log_likelihood is not None:
            facts["log L per judgement"] = self.log_likelihood / self.n_judgements
            facts["Accuracy on these data"] = self.accuracy
        if self.stress is not None:
            facts["Stress-1"] = f"{self.stress:.5f}"
        facts["Converged"] = self.converged
        facts["Starts at the best fit"] = f"{self.n_starts_at_best} of {self.n_starts}"
        fits = [self._worst_first("item", self.item_fit)]
        if (raters := self.rater_fit) is not None:
            fits.append(self._worst_first("rater", raters))
        sensitivity = "" if self.stress is not None else "Sensitivity multiplies them all, and averages 1."
        return [
            outline.health(facts),
            *self._prediction_sections(),
            outline.coordinates_section(self, self._orientation()),
            *self._uncertainty_sections(),
            *self._weight_sections(sensitivity),
            Section("tables", "Misfit", fits),
            self.provenance.section(),
            *self._test_sections(),
        ]

    def _worst_first(self, who: str, fits: pd.DataFrame) -> Table:
        measure = "accuracy" if self.stress is None else "stress"
        ordered = fits.sort_values(measure, ascending=self.stress is None, kind="stable")
        return Table(f"{who}_fit", f"Fit to each {who}'s judgements, worst first", ordered)

    def _orientation(self) -> str:
        axes = "the axes that the weights fix" if self.by else "its principal axes"
        size = "in the units of the model"
        if self.stress is not None:
            size = "scaled to a root-mean-square distance of 1"
        return f"The space is centred, lies on {axes} in order of variance, and is {size}."

    def methods(self) -> Methods:
        account = ACCOUNTS[self.judgements]
        text, references = f"The data were {self.description}. {account.model} ", list(account.references)
        if self.by:
            text += f"Each {self.by} had their own dimension weights (Carroll & Chang, 1970). "
            references.append(INDSCAL_REFERENCE)
        if self.priors:
            widths = "; ".join(f"{name.replace('_', ' ')} {sd:.2f}" for name, sd in self.priors.items())
            estimate = "the posterior mode"
            if self.draws:
                estimate = f"taken from the mean of {self.draws} posterior draws by Hamiltonian Monte Carlo,"
            text += (
                f"The estimate was {estimate} under normal priors whose SDs were learned from the same data "
                f"(MacKay, 1992): {widths}. "
            )
            references.append(_MACKAY)
        starts = f"the best of {self.n_starts} starts" if self.n_starts > 1 else "one start"
        return Methods(
            f"{text}The {len(self.dimensions)}-dimensional solution came from {starts} (seed {self.seed}). "
            f"{self._orientation()} {self._reliability_methods()}The analysis used psyspace "
            f"{self.psyspace_version}.",
            sorted(references, key=str.casefold),
        )
