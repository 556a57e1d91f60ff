"""The number of dimensions for triplets, arrangements or confusions, chosen by held-out judgements."""

from functools import partial

import numpy as np
import pandas as pd

from psyspace.errors import InputError
from psyspace.frozen import Floats, Ints
from psyspace.io import Provenance
from psyspace.results import Methods, Result, Section, Table
from psyspace.space import outline
from psyspace.space.embedding import search
from psyspace.space.embedding.arrangements import ArrangementLoss
from psyspace.space.embedding.lenient_choices import LenientChoiceLoss
from psyspace.space.embedding.loss import AnswerLoss, cells_of
from psyspace.space.embedding.model import Model
from psyspace.space.embedding.posterior import posterior_mean
from psyspace.space.embedding.result import ACCOUNTS, Judged
from psyspace.space.embedding.run import judged, require_linked
from psyspace.space.embedding.screens import as_if_precise
from psyspace.space.fitting.cross_validation import (
    FEWEST_HELD_OUT,
    MOST_HELD_OUT,
    STANDARD_ERRORS,
    chosen_dims,
    standard_error,
    still_improving,
)
from psyspace.space.fitting.settings import By, require_weights
from psyspace.space.judgements.arrangements import Arrangements
from psyspace.space.judgements.base import sources_of
from psyspace.space.judgements.kinds import Behaviour
from psyspace.space.judgements.triplets import Triplets
from psyspace.space.reliability.ceilings import NoiseCeiling, accuracy_ceiling
from psyspace.space.scaling.eigenvalues import one_thread
from psyspace.space.scaling.majorisation import CLOSE
from psyspace.space.scaling.pair_graph import spanning_ranks
from psyspace.stats.seeds import stream
from psyspace.stats.workers import Workers, run_replicates

_DRAWS = 15
_GUESSES = "Each fit allowed for guesses, and raised the squared distances to a power of its own. "
_CORRECTED = "Distances on screens were first corrected for imprecise placing. "


class JudgementDimensionality(Result):
    """The loss on held-out judgements for each number of dimensions. `dims` is the number chosen.

    `predicts` says whether any space did clearly better than none, whose loss is `baseline_loss`. If
    `lenient`, choices had guesses and a power of distance, and screens were corrected for imprecise placing.
    """

    kind = "space.judgement_dimensionality"
    dims: int
    curve: pd.DataFrame
    predicts: bool
    baseline_loss: float
    noise_ceiling: NoiseCeiling | None
    judgements: Judged
    description: str
    by: By | None
    held_out: str
    n_held_out: int
    folds: int
    seed: int
    provenance: Provenance
    lenient: bool = False

    def title(self) -> str:
        return f"Number of dimensions, from {ACCOUNTS[self.judgements].name}"

    @property
    def loss_name(self) -> str:
        return "mean squared error" if self.judgements == "arrangements" else "−log L per judgement"

    def sections(self) -> list[Section]:
        facts: dict[str, object] = {
            "Data": self.description,
            "Held out": f"{self.n_held_out:,} {self.held_out} in {self.folds} folds",
            "Loss with equal distances": self.baseline_loss,
        }
        if self.by:
            facts["Dimension weights"] = f"for each {self.by}"
        if (ceiling := self.noise_ceiling) is not None:
            facts["Noise ceiling (accuracy)"] = f"{ceiling.low:.3f} to {ceiling.high:.3f}"
        note = f"The loss is the {self.loss_name}. {outline.EXCESS_NOTE}"
        table = Table("dimensionality", "Prediction", self.curve, note, headings=outline.CURVE_HEADINGS)
        return [
            outline.health(facts),
            outline.dimensions_verdict("judgements", self.dims if self.predicts else None),
            Section("tables", "Held-out judgements", [table]),
            self.provenance.section(),
        ]

    def methods(self) -> Methods:
        account = ACCOUNTS[self.judgements]
        weights = f", with dimension weights for each {self.by}," if self.by else ""
        leniency = _CORRECTED if self.judgements == "arrangements" else _GUESSES
        return Methods(
            f"The data were {self.description}. {account.model} Spaces of 1 to {len(self.curve)} dimensions"
            f"{weights} were compared by {self.folds}-fold cross-validation over {self.held_out} (seed "
            f"{self.seed}). {leniency if self.lenient else ''}"
            f"The smallest whose held-out {self.loss_name} was within {STANDARD_ERRORS} "
            f"standard errors of the lowest had {self.dims}. The analysis used psyspace "
            f"{self.psyspace_version}.",
            account.references,
        )


def judgement_dimensionality(
    data: Behaviour, most: int, by: By | None, folds: int, seed: int, workers: Workers | None
) -> JudgementDimensionality:
    """The work of `psyspace.space.dimensionality`, once the data are read."""
    require_linked(data)
    source, names = sources_of(data, by) if by else (None, ())
    if by:
        require_weights(by, len(names), most)
    held_out, cluster, fold = _folds(data, by, folds, stream(seed, "folds"))
    count = len(np.unique(cluster[fold >= 0]))
    if (fold >= 0).sum() < FEWEST_HELD_OUT or count < folds:
        raise InputError(
            f"{data.provenance.name}: only {count} {held_out} can be held out, which is too few for {folds} "
            "folds. Collect more judgements."
        )
    lenient = isinstance(data, Triplets) and not by
    if isinstance(data, Arrangements) and (precise := as_if_precise(data, _least_noise(data, most))):
        data, lenient = precise, True
    by_fold = run_replicates(
        partial(_replicate, data, source, len(names), fold, most, seed),
        fold.max() + 1,
        workers,
        label="Folds",
        identity=(data, by, fold, most, seed),
        prefer="processes",
    )
    rows = np.concatenate([found[:, : (fold == n).sum()] for n, found in enumerate(by_fold)], axis=1)
    owner = np.unique(np.concatenate([cluster[fold == n] for n in range(len(by_fold))]), return_inverse=True)[
        1
    ]
    weights, baseline, *sums = (np.bincount(owner, row) for row in rows)
    losses, baseline = np.array(sums[:most]) / weights.mean(), baseline / weights.mean()
    excess = losses - losses[losses.mean(axis=1).argmin()]
    curve = pd.DataFrame({"dims": np.arange(1, most + 1), "held_out_loss": losses.mean(axis=1)})
    ceiling = None
    if not isinstance(data, Arrangements):
        curve["held_out_accuracy"] = np.mean(sums[most:], axis=1)
        asked, answers = data.questions()
        ceiling = accuracy_ceiling(
            asked if source is None else asked * len(names) + source, answers, data.options
        )
    curve["excess"], curve["excess_se"] = excess.mean(axis=1), standard_error(excess)
    dims, gains = chosen_dims(curve), baseline - losses[losses.mean(axis=1).argmin()]
    predicts = bool(gains.mean() > STANDARD_ERRORS * standard_error(gains))
    useless = (
        "No space predicts held-out judgements clearly better than none does, so they cannot settle the "
        "number of dimensions. Check the columns and the raters, or collect more judgements."
    )
    return JudgementDimensionality(
        dims=dims,
        curve=curve,
        predicts=predicts,
        baseline_loss=float(baseline.mean()),
        noise_ceiling=ceiling,
        judgements=judged(data),
        description=data.describe(),
        by=by,
        held_out=held_out,
        n_held_out=count,
        folds=folds,
        seed=seed,
        warnings=still_improving(dims, most) if predicts else (useless,),
        provenance=data.provenance,
        lenient=lenient,
    )


def _least_noise(data: Arrangements, most: int) -> float:
    """The noise that no space explains. A spare dimension would imitate the length that it adds."""
    model = search.model_of(data)
    with one_thread(len(data)):
        return search.with_settled_priors(model, search.spectral_start(model, most)).priors.noise


def _folds(data: Behaviour, by: By | None, folds: int, rng: np.random.Generator) -> tuple[str, Ints, Ints]:
    """What is held out together, its number for each judgement, and each judgement's fold or −1."""
    if not isinstance(data, Arrangements):
        ranks = rng.permutation(len(data))
        fold = ranks % folds
        # One large fold says as much as all of them would.
        return "trials", ranks, np.where(fold <= MOST_HELD_OUT * folds // len(data), fold, -1)
    # The pairs of one arrangement share its errors, so whole arrangements are held out where there are
    # enough.
    cells, pair = cells_of(len(data.items), data.pair_codes())
    trials = np.unique(data.trial, return_inverse=True)[1]
    whole = trials.max() >= max(2 * folds, 2 * len(data.raters) if by == "rater" else 0)
    cluster = trials if whole else pair
    ranks = rng.permutation(cluster.max() + 1)[cluster]
    lowest = np.full(len(cells.first), ranks.max())
    np.minimum.at(lowest, pair, ranks)
    spare = ~np.isin(ranks, spanning_ranks(cells.size, cells.first, cells.second, lowest))
    fold = np.full(len(data), -1)
    fold[spare] = np.unique(ranks[spare], return_inverse=True)[1] % folds
    return "arrangements" if whole else "pairs", ranks, fold


def _replicate(
    data: Behaviour, source: Ints | None, sources: int, fold: Ints, most: int, seed: int, index: int
) -> Floats:
    """For each judgement of one fold: its weight, its loss without a space, then its losses and its hits."""
    fitted, tested = data.select(fold != index), data.select(fold == index)
    common = search.model_of(fitted)
    weighted = None if source is None else search.model_of(fitted, source[fold != index])
    test = search.model_of(tested, None if source is None else source[fold == index])
    if weighted is None and isinstance(fitted, Triplets) and isinstance(tested, Triplets):
        common, test = Model(LenientChoiceLoss(fitted)), Model(LenientChoiceLoss(tested))
    rows = np.zeros((2 + 2 * most, np.bincount(fold[fold >= 0]).max()))
    filled, loss = rows[:, : len(tested)], test.loss
    with one_thread(len(data)):
        larger = search.spectral_start(common, min(most + 1, len(data.items) - 1))
        for dims in range(most, 0, -1):
            found = larger = common.improve(
                search.with_settled_priors(common, search.flattened(larger, dims)), CLOSE
            )
            if weighted:
                found = search.with_settled_priors(weighted, search.equally_weighted(found, sources))
                found = weighted.improve(found, CLOSE)
            if weighted and isinstance(loss, AnswerLoss):
                found = posterior_mean(weighted, found, _DRAWS, stream(seed, "posterior", index, dims))
            squares = test.squares(found)
            filled[1 + dims] = loss.each(squares, found.own)
            if isinstance(loss, AnswerLoss):
                filled[1 + most + dims] = loss.hits(squares, found.own)
    filled[0] = loss.weights if isinstance(loss, ArrangementLoss) else 1
    filled[1] = loss.each_without_space(*common.loss.without_space())
    return rows
