"""The fitted people and faces, as tables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import ndtri

from psyspace.frozen import Floats
from psyspace.memory.engine.tasks import ForcedChoice
from psyspace.memory.fitting.effects.crossed import CrossedEffects
from psyspace.memory.fitting.effects.faces import FEWEST_SHOWINGS
from psyspace.memory.fitting.effects.people import FEWEST_PEOPLE, FEWEST_TRIALS


def spread_rows(effects: CrossedEffects, alpha: float, of_faces: float) -> list[tuple]:
    """The rows of the table of estimates for the spreads that the task has.

    Those of the faces trade against the model's fit, so their intervals take its α, `of_faces`.
    """
    rows = [*effects.people.spreads.estimates(alpha), *effects.faces.spreads.estimates(of_faces)]
    if isinstance(effects.answers.task, ForcedChoice):
        rows = [row for row in rows if "bias" not in row[0]]
    of_mean = effects.spreads["sensitivity_sd"] / np.sqrt(effects.people.n_tested)
    return [row if "bias" in row[0] else _in_doubtful_units(row, of_mean, alpha) for row in rows]


def _in_doubtful_units(row: tuple, of_mean: float, alpha: float) -> tuple:
    """These SDs are in units of the population's mean sensitivity, which has the SE `of_mean`."""
    name, sd, error, low, high, status = row
    reach = ndtri(1 - alpha / 2) * of_mean * sd
    low, high = np.maximum(sd - np.hypot(sd - low, reach), 0), sd + np.hypot(high - sd, reach)
    return name, sd, np.hypot(error, of_mean * sd), low, high, status


def unestimated(effects: CrossedEffects) -> list[str]:
    """Warnings on the spreads that the design cannot show."""
    warnings = []
    if effects.people.too_few and effects.people.n_tested > 1:
        warnings.append(
            f"Differences between people were not estimated: that takes {FEWEST_PEOPLE} people with "
            f"{FEWEST_TRIALS} trials each."
        )
    if effects.faces.too_few and effects.people.n_tested > 1:
        warnings.append(
            f"Differences between faces were not estimated: that takes {FEWEST_SHOWINGS} trials on each face."
        )
    return warnings


def participant_table(effects: CrossedEffects, names: Sequence[str]) -> pd.DataFrame:
    """Each person's posterior mean and SD, averaged over any conditions. A forced choice shows no bias."""
    people, answers = effects.people, effects.answers
    mean = np.tile(np.eye(2), people.conditions) / people.conditions
    bias, sensitivity = mean @ people.means.T
    errors = np.sqrt(np.einsum("ai,pij,aj->ap", mean, people.covariances, mean).clip(0))
    unknown = isinstance(answers.task, ForcedChoice)
    columns = {
        "id": list(names),
        "n": np.bincount(answers.person, answers.n, len(names)).astype(np.int64),
        "bias": np.nan if unknown else bias,
        "bias_se": np.nan if unknown else errors[0],
        "sensitivity": 1 + sensitivity,
        "sensitivity_se": errors[1],
    }
    return pd.DataFrame(columns)


def memorability_table(
    effects: CrossedEffects, labels: Sequence[str], slopes: Floats, covariance: Floats, alpha: float
) -> pd.DataFrame:
    """Each face's memorability beyond the model, from the most memorable down.

    It is the mean of the residual as a studied face and minus that as a new face, of those that were tested.
    The intervals allow for the doubt about the parameters, from the signals' `slopes` and their `covariance`.
    """
    faces = effects.faces
    items, row = np.unique(faces.item, return_inverse=True)
    weights = np.where(faces.studied, 1, -1) / np.bincount(row)[row]
    contrasts = csr_array((weights, (row, np.arange(len(row)))))
    through = contrasts @ effects.loss.residual_slopes(slopes)
    variance = (contrasts @ (contrasts @ faces.covariance).T).diagonal() + np.einsum(
        "ik,ik->i", through @ covariance, through
    )
    estimate, reach = contrasts @ faces.means, ndtri(1 - alpha / 2) * np.sqrt(variance.clip(0))
    residuals = (
        pd.Series(faces.means).groupby([row, faces.studied]).mean().unstack().reindex(columns=[True, False])
    )
    columns = {
        "item": [labels[item] for item in items],
        "memorability": estimate,
        "low": estimate - reach,
        "high": estimate + reach,
        "verdict": np.select([estimate > reach, estimate < -reach], ["more", "less"], "as predicted").astype(
            object
        ),
        "residual_studied": residuals[True].to_numpy(),
        "residual_new": residuals[False].to_numpy(),
    }
    return pd.DataFrame(columns).sort_values("memorability", ascending=False, kind="stable")
