"""A space fitted to ratings."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from psyspace.frozen import Floats
from psyspace.results import Methods, Section, Table
from psyspace.space import outline
from psyspace.space.fitting.settings import ScalingSettings
from psyspace.space.judgements.dissimilarities import score
from psyspace.space.judgements.ratings import Ratings
from psyspace.space.reliability.fitted import INDSCAL_REFERENCE, FittedSpace
from psyspace.space.scaling.majorisation import starts_at_best
from psyspace.space.scaling.pair_graph import squared_distances
from psyspace.space.scaling.smacof import Scaling


class SpaceFit(FittedSpace):
    """A space fitted to ratings. `stress` is Kruskal's Stress-1, and `.space` is the space alone.

    With dimension weights, `stress_unweighted` is the stress of the same ratings when all weights are equal.
    `level_rmse` holds each level's error on held-out pairs, where those chose the level, and `order_fails` is
    set where the ratings' order alone did not fix the space. `straightened` is set where the level changed
    to undo a horseshoe. A `degenerate` space has collapsed. At the saturating level, `start_stresses` are the
    roots of the share of the ratings' variance that each start left.
    """

    kind = "space.fit"
    stress: float
    rank_correlation: float
    n_pairs: int
    start_stresses: Floats
    item_fit: pd.DataFrame
    agreement: pd.DataFrame | None = None
    stress_unweighted: float | None = None
    level_rmse: Mapping[str, float] | None = None
    order_fails: bool = False
    straightened: bool = False
    degenerate: bool = False
    settings: ScalingSettings
    ratings: Ratings

    @staticmethod
    def from_format_1(saved: dict[str, Any]) -> dict[str, Any]:
        reached = np.array(saved["start_stresses"], dtype=float)
        degenerate = any("is degenerate" in warning for warning in saved.get("warnings", ()))
        return saved | {
            "n_starts": len(reached),
            "n_starts_at_best": starts_at_best(reached),
            "degenerate": degenerate,
        }

    def pairs(self) -> pd.DataFrame:
        """Each rated pair's mean dissimilarity, and its distance and disparity in the common space."""
        pairs = score(self.ratings, self.settings).pooled()
        distances = np.sqrt(squared_distances(self.coordinates, pairs.first, pairs.second))
        items = np.array(self.items, dtype=object)
        return pd.DataFrame(
            {
                "item_i": items[pairs.first],
                "item_j": items[pairs.second],
                "dissimilarity": pairs.values,
                "distance": distances,
                "disparity": Scaling(pairs, self.settings).transformation.project(distances),
            }
        )

    def title(self) -> str:
        return f"{len(self.dimensions)}-dimensional space of {len(self.items):,} items, from ratings"

    def sections(self) -> list[Section]:
        facts: dict[str, object] = {"Stress-1": f"{self.stress:.5f} at the {self.settings.describe()}"}
        facts |= outline.level_facts(self.settings, self._level_reason())
        if self.degenerate:
            facts["Degenerate"] = True
        if self.stress_unweighted is not None:
            facts["Stress-1 with equal weights"] = f"{self.stress_unweighted:.5f}"
        facts |= {
            "Rank correlation": f"{self.rank_correlation:.3f} between dissimilarity and distance",
            "Converged": self.converged,
            "Starts at the best fit": f"{self.n_starts_at_best} of {self.n_starts}",
        }
        facts |= outline.ratings_facts(self.ratings, self.settings, self.n_pairs)
        worst = self.item_fit.sort_values("stress_share", ascending=False, kind="stable")
        return [
            outline.health(facts),
            *self._prediction_sections(),
            outline.coordinates_section(self, self._orientation()),
            *self._uncertainty_sections(),
            *self._weight_sections("They are equal on average."),
            *self._rater_sections(),
            Section(
                "tables",
                "Items",
                [
                    Table(
                        "item_fit",
                        "Each item's share of the misfit, worst first",
                        worst,
                        headings={"stress_share": "share of stress"},
                    )
                ],
            ),
            self.ratings.provenance.section(),
            *self._test_sections(),
        ]

    def _rater_sections(self) -> list[Section]:
        if (agreement := self.agreement) is None:
            return []
        table = Table(
            "rater_agreement",
            "Agreement of each rater, lowest first",
            agreement.sort_values("r_others", kind="stable"),
            "The correlation with others is with the other raters' mean on shared pairs. That on retest is "
            "between a rater's first and last ratings of repeated pairs.",
            headings={
                "sd": "SD",
                "shared_pairs": "shared pairs",
                "r_others": "r with others",
                "r_retest": "r on retest",
            },
        )
        return [Section("tables", "Raters", [table])]

    def _orientation(self) -> str:
        axes = "the axes that the weights fix" if self.settings.by else "its principal axes"
        in_units = self.settings.level == "ratio" and not self.settings.by
        size = (
            "in the units of the dissimilarities"
            if in_units
            else "scaled to a root-mean-square distance of 1"
        )
        return f"The space is centred, lies on {axes} in order of variance, and is {size}."

    def _level_reason(self) -> str:
        return outline.level_reason(self.settings, self.level_rmse, self.order_fails, self.straightened)

    def methods(self) -> Methods:
        settings, count = self.settings, self.n_starts
        text = outline.ratings_methods(self.ratings, settings, self.n_pairs, self._level_reason())
        references = outline.SCALING_REFERENCES
        if settings.by:
            text += f" Each {settings.by} had its own transformation and weights (Carroll & Chang, 1970)."
            references = (INDSCAL_REFERENCE, *references)
        starts = f"The best of {count} starts (seed {self.seed})" if count > 1 else "A classical start"
        return Methods(
            f"{text} {starts} gave Stress-1 = {self.stress:.4f} for the {len(self.dimensions)}-dimensional "
            f"solution. {self._orientation()} {self._reliability_methods()}The analysis used psyspace "
            f"{self.psyspace_version}.",
            references,
        )
