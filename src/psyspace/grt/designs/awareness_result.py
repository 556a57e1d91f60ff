"""The result of the awareness design."""

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
import pandas as pd

from psyspace.errors import InputError
from psyspace.grt.classic_references import POURNAGHDALI_2023
from psyspace.grt.data import Confusions
from psyspace.grt.designs.awareness_levels import FEWEST_AS_UNITS
from psyspace.grt.group.parameter_names import parameter_headings
from psyspace.grt.model.hypotheses import claim
from psyspace.grt.references import SOTO_2015
from psyspace.grt.summaries.battery import with_participant_column
from psyspace.results import Facts, Methods, Result, Section, Table, Verdict
from psyspace.results.text import format_level, format_p

_CLAIM = "{} is discriminated on trials with the lowest report of awareness"
_HEADINGS = {
    "share_absent": "share of absent trials",
    "share_present": "share of present trials",
    "relative_likelihood": "relative likelihood of no awareness",
}


class AwarenessCurve(Result):
    """Sensitivity against awareness.

    `sensitivity_without_awareness` says whether the null of none on present trials with the lowest report
    was rejected, by the one-sided `p_value`. It would not be if the share `overturning_slip` of the seen
    stimuli had been reported as unseen by mistake. `levels` gives the group's d′ = z(H) − z(F) at each
    report, and `participant_levels` everyone's own. Results of the first release have None for these.

    The rest describes a Gaussian model, in which d′ is linear in awareness. `curve` gives a typical
    participant's d′, with a pointwise band, at each relative likelihood of no awareness. At 1, the
    benchmark, a percept is as likely without the stimulus as with it; above 1 it is likelier without.
    The curve is empty where detection is at chance.
    """

    kind = "grt.awareness"

    sensitivity_without_awareness: bool | None = None
    statistic: float = np.nan
    p_value: float = np.nan
    overturning_slip: float = np.nan
    levels: pd.DataFrame | None = None
    participant_levels: pd.DataFrame | None = None
    curve: pd.DataFrame
    stimuli: pd.DataFrame
    participants: pd.DataFrame
    log_likelihood: float
    n_parameters: int
    r_squared: float
    converged: bool
    assume: tuple[str, ...]
    free_sds: bool
    resampled: Literal["participants", "trials"]
    resamples: int
    failed_resamples: int
    alpha: float
    max_slip: float = 0.0
    seed: int
    data: Confusions

    @staticmethod
    def from_format_1(saved: dict[str, Any]) -> dict[str, Any]:
        saved["alpha"] = round(1 - saved.pop("confidence"), 12)
        return with_participant_column(saved, "participants")

    @property
    def benchmark(self) -> pd.Series:
        """The row of `curve` where the relative likelihood is 1."""
        curve = self.curve
        if curve.empty:
            raise InputError("Detection is at chance, so the model has no curve. Read `levels` instead.")
        return curve[curve["relative_likelihood"] == 1].iloc[0]

    def title(self) -> str:
        return "Sensitivity against awareness"

    def diagnose(self) -> Iterator[str]:
        if not self.converged:
            yield "The Gaussian model's fit did not converge. The test and the observed d′ do not rest on it."
        if self.failed_resamples > 0.02 * self.resamples:
            yield (
                "The Gaussian model's band leaves out the resamples that had no curve, so it is too narrow. "
                "Detection may be near chance."
            )
        if self.resampled == "trials":
            yield (
                f"With fewer than {FEWEST_AS_UNITS} participants the trials are the unit, so these results "
                "speak of these participants only."
            )

    def sections(self) -> list[Section]:
        curve, headings = self.curve, _HEADINGS | parameter_headings(self.data)
        doublings = curve[np.log2(curve["relative_likelihood"]).round(6) % 1 == 0]
        criteria = (
            "d′ is the participant's at the benchmark. criterion is the relative likelihood above which they "
            "give the lowest report of awareness."
        )
        shared = "The two absent stimuli share one."
        tables = [
            Table("stimuli", "The model's perceptual distributions", self.stimuli, shared, headings),
            Table("participants", "The model's participants", self.participants, criteria),
        ]
        if len(curve):
            tables.insert(
                0, Table("curve_steps", "The model's curve at each doubling", doublings, "", headings)
            )
        if (own := self.participant_levels) is not None:
            tables.insert(0, Table("participant_levels", "Each participant's observed d′", own))
        *top, reading = self.summary_sections()
        return [*top, Section("tables", "Estimates", tables), reading]

    def summary_sections(self) -> list[Section]:
        return [
            Section("verdicts", "Sensitivity without awareness", list(self._verdict())),
            Section("tables", "The Gaussian model", list(self._model())),
            self.data.provenance.section(),
        ]

    def _verdict(self) -> Iterator[str | Verdict | Table]:
        if (levels := self.levels) is None:
            yield (
                "This result was saved before sensitivity without awareness was tested, and its curve is no "
                "evidence of it. Run the analysis again."
            )
            return
        lowest, sentence = levels.iloc[0], _CLAIM.format(self.data.dimensions[0])
        if np.isnan(self.p_value):
            reason = "Nobody gave that report to both features with both responses, so nothing can be tested."
            yield Verdict("undetermined", sentence, reason, "open")
        else:
            reason = (
                f"On the {lowest['trials']:,} present trials reported as {lowest['report']}, "
                f"{self._estimate(lowest)}. Against none, but for slips on {format_level(self.max_slip)} of "
                f"the seen trials: {format_p(self.p_value)}, one-sided."
            )
            if self.sensitivity_without_awareness:
                reason += f" The finding stands unless slips were over {self.overturning_slip:.1%}."
                yield Verdict("shown", sentence, reason, "rejected")
            elif self.overturning_slip > 0:
                reason += (
                    f" Without slips it would be shown, but slips on {self.overturning_slip:.1%} explain it."
                )
                yield Verdict("undetermined", sentence, reason, "open")
            else:
                yield Verdict("not shown", sentence, reason, "open")
        note = (
            "d′ is the mean over participants, weighted by their trials. Unaware here means giving the "
            "lowest report: people who are slow to say that they saw something give it to faint percepts too."
        )
        yield Table("levels", "Observed sensitivity at each report of awareness", levels, note, _HEADINGS)

    def _estimate(self, row: pd.Series) -> str:
        return (
            f"d′ = {row['d_prime']:z.2f}, {format_level(1 - self.alpha)} interval {row['low']:z.2f} to "
            f"{row['high']:z.2f}"
        )

    def _model(self) -> Iterator[str | Facts]:
        if self.curve.empty:
            yield "Detection is at chance, so the model has no scale of awareness and no curve."
        else:
            yield (
                "Where a percept is as likely without the stimulus as with it, the model has "
                f"{self._estimate(self.benchmark)}. That is no test: the model's d′ is a straight line in "
                "awareness, so it is above 0 there even for people who discriminate only what they see."
            )
        facts = {
            "Converged": self.converged,
            "Log-likelihood": self.log_likelihood,
            "Parameters": self.n_parameters,
            "R²": self.r_squared,
            "Taken as absent": f"{self.data.dimensions[1]} = {self.data.stimulus_levels[1][0]}",
        }
        if len(self.curve):
            facts["Resamples"] = f"{self.resamples:,} of {self.resampled}; {self.failed_resamples:,} failed"
        yield Facts(facts)
        if "ds_b" not in self.assume:
            yield (
                "Without ds_b the direction of the awareness axis is weakly determined, and the curve with "
                "it."
            )
        if self.free_sds and 2 in map(len, self.data.response_levels):
            yield "Two responses cannot determine the SDs on a dimension, so the penalty settles them."

    def methods(self) -> Methods:
        text, level = "", format_level(1 - self.alpha)
        if (levels := self.levels) is not None:
            units = "participants" if levels["participants"].iloc[0] >= FEWEST_AS_UNITS else "trials"
            text += (
                "For each report of awareness we computed each participant's d′ on stimulus-present trials, "
                f"with 0.5 added to each cell, and its mean weighted by trials, with a {level} interval. "
                "Sensitivity without awareness was tested at the lowest report, by a one-sided test of the "
                f"excess of correct responses over chance with {units} as the unit (α = {self.alpha:g}). The "
                f"null allowed {format_level(self.max_slip)} of the other trials to have been given that "
                "report by mistake. "
            )
        text += (
            "To describe the data we fitted general recognition theory with individual differences (Soto et "
            "al., 2015) by penalised maximum likelihood, with one distribution for both stimulus-absent "
            "conditions (Pournaghdali et al., 2023). "
        )
        assumed = [claim(name, self.data.dimensions) for name in self.assume]
        if not self.free_sds and 2 in map(len, self.data.response_levels):
            assumed.append("variances are equal on any dimension with two responses")
        if assumed:
            text += f"It assumed that {'; '.join(assumed)}. "
        if len(self.curve):
            source = (
                "resamples of participants" if self.resampled == "participants" else "simulated data sets"
            )
            text += (
                "From it we computed d′ conditional on awareness, against the relative likelihood of no "
                f"awareness, with a pointwise {level} band from the SD of {self.resamples:,} {source} "
                f"(seed {self.seed}). "
            )
        text += f"The analysis used psyspace {self.psyspace_version}."
        return Methods(text, [POURNAGHDALI_2023, SOTO_2015])
