"""The fit of a model together with its people and faces.

Each round expands the likelihood about the present signals, integrates the effects out of that expansion,
and takes a step on their spreads. What is left is a quadratic loss on the model's signals, which costs the
same however many people took part, and on which the model is searched as in a pooled fit.
"""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from psyspace.frozen import Floats
from psyspace.memory.engine.population import face_spreads, personal
from psyspace.memory.fitting.answers import Answers, log_likelihoods
from psyspace.memory.fitting.effects.faces import FaceResiduals
from psyspace.memory.fitting.effects.forecast import Forecast, effects_of_rows
from psyspace.memory.fitting.effects.people import Curvature, Expansion, People
from psyspace.memory.fitting.objective import Objective
from psyspace.memory.fitting.search import BoxDescent, Local
from psyspace.memory.fitting.signals import Signals

_MOST_ROUNDS, _STEPS_A_ROUND = 60, 15
_LONGEST_STEP, _LONGEST_TRADE, _SLOWEST = 1.5, 0.15, 0.1


@dataclass(frozen=True)
class IntegratedLoss:
    """−log L as a quadratic in the model's signals, up to a constant, with all effects integrated out.

    `pull` is the gradient of log L against the signals at `origin`, were the faces' residuals 0. `sums` adds
    the probes of each residual, and `covariance` is that of the residuals.
    """

    origin: Floats
    pull: Floats
    curvature: Curvature
    sums: csr_array
    covariance: Floats

    def __call__(self, signals: Floats, slopes: Floats) -> Local:
        columns = np.column_stack([signals - self.origin, slopes])
        weighted = self.curvature @ columns
        weighted[:, 0] -= self.pull
        by_face = self.sums @ weighted
        products = columns.T @ weighted - by_face.T @ (self.covariance @ by_face)
        value = (products[0, 0] - self.pull @ columns[:, 0]) / 2
        return Local(float(value), products[1:, 0], products[1:, 1:])

    def residuals(self, signals: Floats) -> Floats:
        """The faces' residuals that go best with these `signals`."""
        return self.covariance @ (self.sums @ (self.pull - self.curvature @ (signals - self.origin)))

    def residual_slopes(self, slopes: Floats) -> Floats:
        """Their derivatives, from those of the signals."""
        return -self.covariance @ (self.sums @ (self.curvature @ slopes))


class CrossedEffects:
    """The people and faces of some `answers`, about the model's `signals`. `held` fixes spreads by name.

    The likelihood is expanded about `totals`, which settle on each probe's signal with its face's residual.
    """

    def __init__(self, answers: Answers, signals: Floats, held: Mapping[str, float]) -> None:
        self.answers, self.signals, self.totals = answers, signals, signals
        self.centre = float(np.average(signals, weights=answers.trials_by_probe))
        self.people, self.faces = People(answers, held, self.centre), FaceResiduals(answers, held)
        self.converged = False

    def fork(self) -> "CrossedEffects":
        """A copy from which another model can go on."""
        twin = copy(self)
        twin.people, twin.faces = copy(self.people), copy(self.faces)
        twin.people.spreads, twin.faces.spreads = (
            self.people.spreads.restarted(),
            self.faces.spreads.restarted(),
        )
        return twin

    @property
    def spreads(self) -> dict[str, float]:
        """Every SD by name."""
        return self.people.spreads.sds() | self.faces.spreads.sds()

    @property
    def n_parameters(self) -> int:
        return int(self.people.spreads.free.sum() + self.faces.spreads.free.sum())

    def fit(self, signals: Signals, x: Floats, tolerance: float) -> Floats:
        """Improve `x`, the effects and their spreads, until a round gains less than `tolerance`."""
        self.converged, self._pace, self._last_change = False, 1.0, np.zeros(len(self.signals))
        for _ in range(_MOST_ROUNDS):
            x, gain = self._round(signals, x, tolerance)
            if gain < tolerance:
                self.converged = True
                break
        return x

    def _round(self, model: Signals, x: Floats, tolerance: float) -> tuple[Floats, float]:
        people, faces, totals = self.people, self.faces, self.totals
        expansion, covariances = people.expand(totals, faces.doubt), people.covariances
        gain = people.improve_spreads(expansion)
        step, coupling = people.settle(expansion), people.coupling(expansion)
        curvature = people.curvature(expansion, coupling, final=False)
        signals, slopes = model(x)
        pull = self._pull(expansion, coupling, step) + curvature @ (totals - signals)
        information, weighted = curvature.between(faces.sums), curvature @ slopes
        gain += faces.improve_spreads(
            information, faces.sums @ pull, faces.sums @ weighted, slopes.T @ weighted, slopes.T @ pull
        )
        faces.settle(information)
        self.loss = IntegratedLoss(signals, pull, curvature, faces.sums, faces.covariance)
        aim = BoxDescent(Objective(model, self.loss), x, tolerance / 10).advance(_STEPS_A_ROUND).x
        self.signals = model(aim)[0]
        faces.means = self.loss.residuals(self.signals)
        change = self.answers.levelled(self.signals + faces.sums.T @ faces.means - totals)
        squares = change @ (curvature @ change) + np.einsum("pi,pij,pj->", step, expansion.precision, step)
        # Sensitivities multiply signals, so a step that trades all of one against the other must be short.
        trade = abs(people.given_signals(step, coupling @ change)[:, 1::2].mean())
        pace = min(self._best_pace(change, curvature), _LONGEST_TRADE / max(trade, 1e-9))
        self._pace, self._last_change = pace, change
        # An expansion holds only nearby: it would send a rarely chosen face far past its place.
        self.totals = totals + (pace * change).clip(-_LONGEST_STEP, _LONGEST_STEP)
        step = people.given_signals(pace * step, coupling @ (self.totals - totals))
        people.means = people.means + step.clip(-_LONGEST_STEP, _LONGEST_STEP)
        people.covariances = covariances + pace * (people.covariances - covariances)
        doubt = faces.doubt_given_people(curvature.given_people(faces.sums))
        faces.doubt = faces.doubt + pace * (doubt - faces.doubt)
        return aim, abs(gain) + abs(float(squares)) / 2

    def _best_pace(self, change: Floats, curvature: Curvature) -> float:
        """Where full steps overshoot, the last two changes show what share of one is needed (Aitken)."""
        turn = self._last_change - change
        weighted = curvature @ turn
        if not (self._last_change.any() and turn @ weighted > 0):
            return 1.0
        share = self._pace * (self._last_change @ weighted) / (turn @ weighted)
        return float(np.clip(share if share > 0 else 2 * self._pace, _SLOWEST, 1))

    def _pull(self, expansion: Expansion, coupling: csr_array | Floats, step: Floats) -> Floats:
        return self.people.gradient(expansion) - coupling.T @ step.ravel()

    def conclude(self) -> float:
        """Make `loss` the one on which intervals rest, and return the marginal log-likelihood (Laplace's)."""
        people, faces, totals = self.people, self.faces, self.totals
        expansion = people.expand(totals, faces.doubt)
        step, coupling = people.settle(expansion), people.coupling(expansion)
        curvature = people.curvature(expansion, coupling, final=True)
        pull = self._pull(expansion, coupling, step) + curvature @ (totals - self.signals)
        information = curvature.between(faces.sums)
        faces.settle(information)
        self.loss = IntegratedLoss(self.signals, pull, curvature, faces.sums, faces.covariance)
        at_means = log_likelihoods(self.answers.counts, self.answers.task.answers(self.trial_signals())).sum()
        return float(at_means) + people.evidence(expansion) + faces.evidence(information)

    def trial_signals(self) -> Floats:
        """The signals of each row's members, with the effects of its person and its faces."""
        answers = self.answers
        effects = effects_of_rows(self.people.by_condition, answers)
        return personal(answers.members(self.totals), answers.shown, effects, self.centre)

    def forecast(self, signals: Floats) -> Forecast:
        """What is needed to predict these people's answers to faces of which only the `signals` are known."""
        spreads = self.spreads
        face_sd = np.hypot(
            face_spreads(spreads, self.answers.probes.studied), spreads.get("condition_face_sd", 0)
        )
        return Forecast(signals, self.people.by_condition, face_sd, self.centre)
