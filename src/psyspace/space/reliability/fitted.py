"""What every space that was fitted to judgements says of its own reliability."""

from typing import Literal

import pandas as pd

from psyspace.io import Provenance
from psyspace.results import Facts, Section, Table
from psyspace.results.text import format_level
from psyspace.space.coordinates import SpaceResult
from psyspace.space.reliability.ceilings import NoiseCeiling
from psyspace.space.reliability.resampling import STABLE, Uncertainty

INDSCAL_REFERENCE = (
    "Carroll, J. D., & Chang, J.-J. (1970). Analysis of individual differences in multidimensional scaling "
    "via an N-way generalization of “Eckart-Young” decomposition. Psychometrika, 35, 283–319."
)


class FittedSpace(SpaceResult):
    """A space fitted to judgements.

    With dimension weights, `weights` has a row for each rater or group. Given a test set of `n_test`
    judgements, choices and confusions have a `test_accuracy` and a `test_log_likelihood`, and ratings and
    arrangements a `test_correlation`. `noise_ceiling` needs repeated trials, and `uncertainty` resamples.
    """

    converged: bool
    iterations: int
    n_starts: int
    n_starts_at_best: int
    seed: int
    weights: pd.DataFrame | None = None
    n_test: int = 0
    test_accuracy: float | None = None
    test_log_likelihood: float | None = None
    test_correlation: float | None = None
    test_provenance: Provenance | None = None
    noise_ceiling: NoiseCeiling | None = None
    uncertainty: Uncertainty | None = None

    @property
    def by(self) -> Literal["rater", "group"] | None:
        """Who has dimension weights, if anyone."""
        if (weights := self.weights) is None:
            return None
        return "rater" if weights.columns[0] == "rater" else "group"

    def _prediction_sections(self) -> list[Section]:
        facts: dict[str, object] = {}
        if self.n_test:
            facts["Test judgements"] = f"{self.n_test:,}"
        if self.test_accuracy is not None and self.test_log_likelihood is not None:
            facts["Test accuracy"] = self.test_accuracy
            facts["Test log L per judgement"] = self.test_log_likelihood / self.n_test
        if self.test_correlation is not None:
            facts["Test correlation"] = self.test_correlation
        if (ceiling := self.noise_ceiling) is not None:
            who = f"by the same {self.by}" if self.by else "by anyone"
            facts[f"Noise ceiling ({ceiling.measure})"] = (
                f"{ceiling.low:.3f} to {ceiling.high:.3f}, from {ceiling.n_repeated:,} judgements of trials "
                f"repeated {who}"
            )
        return [Section("health", "Prediction", [Facts(facts)])] if facts else []

    def _uncertainty_sections(self) -> list[Section]:
        if (spread := self.uncertainty) is None:
            return []
        stability = Table(
            "stability",
            f"Agreement between random halves of the {spread.n_units:,} {spread.units}",
            spread.stability,
            f"Stability is the median correlation, over {spread.resamples:,} splits, once both halves are "
            f"turned to match this space; {format_level(1 - spread.alpha)} of splits lie from low to high. "
            f"Axis stability is without turning: below {STABLE}, the axis is one of many equally good "
            "directions.",
            headings={"axis_stability": "axis stability"},
        )
        errors = pd.DataFrame(spread.standard_errors(), columns=list(self.dimensions))
        errors.insert(0, "item", list(self.items))
        note = f"A region on a map reaches {spread.radius():.2f} standard errors from its item."
        regions = Table("standard_errors", "Standard errors of the coordinates", errors, note)
        return [Section("tables", "Uncertainty", [stability, regions])]

    def _weight_sections(self, note: str = "") -> list[Section]:
        if (weights := self.weights) is None:
            return []
        note = f"Weights multiply squared differences and sum to 1 in each row. {note}".strip()
        table = Table("dimension_weights", f"Weights of each {self.by}", weights, note)
        return [Section("tables", "Dimension weights", [table])]

    def _test_sections(self) -> list[Section]:
        if self.test_provenance is None:
            return []
        return [self.test_provenance.section("How the test set was read", "dropped_test_rows")]

    def _reliability_methods(self) -> str:
        text = ""
        if self.test_accuracy is not None:
            text += f"It predicted {self.test_accuracy:.1%} of {self.n_test:,} held-out judgements. "
        if self.test_correlation is not None:
            text += f"It predicted {self.n_test:,} held-out judgements with r = {self.test_correlation:.3f}. "
        if (spread := self.uncertainty) is not None:
            text += (
                f"Its {format_level(1 - spread.alpha)} regions and the stability of its dimensions came from "
                f"{spread.resamples:,} random splits of the {spread.n_units:,} {spread.units} into halves, "
                "each refitted and aligned with the whole by rotation and resizing. "
            )
            if spread.allows_for_screens:
                text += "The regions also allowed for the distortion of placing items on a flat screen. "
        return text
