"""Each person's bias and sensitivity, and the likelihood of the signals once those are averaged out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array, vstack

from psyspace.frozen import Floats
from psyspace.memory.engine.tasks import ForcedChoice
from psyspace.memory.fitting.answers import Answers
from psyspace.memory.models.parameters import SPREADS
from psyspace.stats.variance_components import Component, VarianceComponents

FEWEST_PEOPLE, FEWEST_TRIALS = 3, 4
_MOST_FACE_AXES = 6
# A matrix with fewer cells than this many for each entry is faster dense.
_CELLS_AN_ENTRY, _ALWAYS_DENSE = 8, 100_000


@dataclass(frozen=True)
class Expansion:
    """The log-likelihood to second order, averaged over what is unknown of each row's person and faces.

    `gradient`, `information` and `cross` (against the bias and the sensitivity) are for the signals of each
    row's members, as its person has them. `gain` is the row's sensitivity, as it bears on information.
    `precision` and `pull` give each person's likelihood of their effects u as exp(pull·u − u·precision·u /
    2). `absorbed` is the part of that precision which the faces' residuals could account for.
    """

    gradient: Floats
    information: Floats
    cross: Floats
    gain: Floats
    precision: Floats
    pull: Floats
    absorbed: Floats


class Curvature:
    """The information on the probes' signals, less what the people's effects could account for."""

    def __init__(self, direct: csr_array, absorbed: csr_array | Floats) -> None:
        self._direct, self._absorbed, self._whole = direct, absorbed, None
        if isinstance(absorbed, np.ndarray) and direct.shape[0] <= 4 * len(absorbed):
            self._whole = direct.toarray() - absorbed.T @ absorbed

    def __matmul__(self, columns: Floats) -> Floats:
        if self._whole is not None:
            return self._whole @ columns
        return self._direct @ columns - self._absorbed.T @ (self._absorbed @ columns)

    def between(self, sums: csr_array) -> Floats:
        """The information on effects that act on the probes through the rows of `sums`."""
        if self._whole is not None:
            return sums @ (sums @ self._whole).T
        absorbed = _densest(sums @ self._absorbed.T)
        return self.given_people(sums) - _dense(absorbed @ absorbed.T)

    def given_people(self, sums: csr_array) -> Floats:
        """The same, were the people's effects known."""
        return _dense(sums @ self._direct @ sums.T)


def _dense(matrix: csr_array | Floats) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def _densest(matrix: csr_array | Floats) -> csr_array | Floats:
    cells = matrix.shape[0] * matrix.shape[1]
    return _dense(matrix) if cells <= _CELLS_AN_ENTRY * matrix.size + _ALWAYS_DENSE else matrix


def _root(covariances: Floats) -> Floats:
    """For each covariance matrix, an L with L·L′ equal to it."""
    if covariances.shape[-1] == 1:
        return np.sqrt(covariances.clip(0))
    values, vectors = np.linalg.eigh(covariances)
    return vectors * np.sqrt(values.clip(0))[..., None, :]


def _averaged_score(
    answers: Answers, middle: Floats, axes: Sequence[Floats]
) -> tuple[Floats, Floats, list[Floats]]:
    """The task's score over normal signals, by a cubature with two points on each of their `axes`.

    Last comes each row's mean place along each axis, in SDs, with the points weighted by their information.
    """
    if not axes:
        return *answers.task.score(middle, answers.counts), []
    gradient, information = np.zeros(middle.shape), np.zeros((*middle.shape, middle.shape[1]))
    reach, leans = np.sqrt(len(axes)), []
    for axis in axes:
        up, down = (answers.task.score(middle + side * reach * axis, answers.counts) for side in (1, -1))
        gradient += up[0] + down[0]
        information += up[1] + down[1]
        leans.append(np.einsum("rmm->r", up[1] - down[1]))
    per_information = reach / np.einsum("rmm->r", information).clip(1e-300)
    points = 2 * len(axes)
    return gradient / points, information / points, [(lean * per_information)[:, None] for lean in leans]


class People:
    """The normal posterior of each person's effects: the bias, and the sensitivity less 1.

    A person who was tested in several conditions has such a pair for each, and the pairs are correlated.
    """

    def __init__(self, answers: Answers, held: Mapping[str, float], centre: float) -> None:
        self.answers, self.centre = answers, centre
        groups = answers.probes.n_groups
        seen = np.unique(answers.person * groups + answers.group)
        self.n_tested = len(np.unique(seen // groups))
        self.conditions = groups if len(seen) > self.n_tested else 1
        self._pair = answers.person * self.conditions + answers.group % self.conditions
        size = 2 * self.conditions
        self.means = np.zeros((answers.n_people, size))
        self.covariances = np.zeros((answers.n_people, size, size))
        self.too_few = self.n_tested < FEWEST_PEOPLE or answers.n.sum() < FEWEST_TRIALS * self.n_tested
        self.spreads, self._patterns = self._components(held)

    def _components(self, held: Mapping[str, float]) -> tuple[VarianceComponents, Floats]:
        bias, sensitivity, both = np.diag([1.0, 0]), np.diag([0, 1.0]), 1 - np.eye(2)
        components = [Component(p.name, self.n_tested, p.high) for p in SPREADS[:2]]
        components.append(Component("correlation", between=(0, 1)))
        patterns = [np.kron(np.ones((self.conditions,) * 2), part) for part in (bias, sensitivity, both)]
        if self.conditions > 1:
            components += [Component(f"condition_{p.name}", self.n_tested, p.high) for p in SPREADS[:2]]
            patterns += [np.kron(np.eye(self.conditions), part) for part in (bias, sensitivity)]
        absent = {c.name: 0.0 for c in components if self.too_few}
        if isinstance(self.answers.task, ForcedChoice):  # a bias raises every member alike
            held = {**held, "bias_sd": 0.0, "condition_bias_sd": 0.0}
        return VarianceComponents(components, {**absent, **held}), np.array(patterns)

    @property
    def by_condition(self) -> Floats:
        """The means, with the axes person, condition and effect."""
        return self.means.reshape(-1, self.conditions, 2)

    @property
    def prior(self) -> Floats:
        return np.tensordot(self.spreads.values, self._patterns, 1)

    def _blocks(self, matrices: Floats) -> Floats:
        """A view of the 2 × 2 block of each person's matrix in each condition."""
        return np.einsum(
            "pcicj->pcij", matrices.reshape(len(matrices), self.conditions, 2, self.conditions, 2)
        )

    def expand(self, signals: Floats, doubt: Floats) -> Expansion:
        """Expand about these probes' `signals`. `doubt` is the covariance of each row's members' signals."""
        answers, pair, pairs = self.answers, self._pair, self.means.size // 2
        gaps = np.where(answers.shown, signals[answers.probe] - self.centre, 0)
        origin = np.where(answers.shown, self.centre, -np.inf)
        means = self.means.reshape(-1, 2) + np.array([0, 1])
        sensitivity = self._of_rows(means[:, 1])
        middle = origin + self._of_rows(means[:, 0]) + sensitivity * gaps
        roots = _root(self._blocks(self.covariances).reshape(-1, 2, 2)).transpose(2, 1, 0)
        of_people = [(self._of_rows(axis[0]), self._of_rows(axis[1])) for axis in roots if axis.any()]
        of_faces = [axis for axis in _root(doubt).transpose(2, 0, 1)[-_MOST_FACE_AXES:] if axis.any()]
        axes = [bias + factor * gaps for bias, factor in of_people] + [sensitivity * a for a in of_faces]
        by_member, information, leans = _averaged_score(answers, middle, axes)
        # Answers tell most where signals are small, so the doubtful factors count for less than their means.
        gain = sensitivity + sum(lean * axis[1] for lean, axis in zip(leans, of_people, strict=False))
        levers = gaps + sum(lean * axis for lean, axis in zip(leans[len(of_people) :], of_faces, strict=True))

        def summed(by_member: Floats) -> Floats:
            return np.bincount(pair, np.einsum("rm->r", by_member), pairs).astype(float)

        def matrices(first: Floats, mixed: Floats, second: Floats) -> Floats:
            blocks = np.column_stack([summed(first), *[summed(mixed)] * 2, summed(second)])
            whole = np.zeros(self.covariances.shape)
            self._blocks(whole)[:] = blocks.reshape(-1, self.conditions, 2, 2)
            return whole

        cross = np.stack([np.einsum("rml->rm", information), np.einsum("rml,rl->rm", information, levers)])
        precision = matrices(cross[0], cross[1], cross[1] * levers)
        through = gain**2 * np.einsum("rml,arl->arm", doubt, cross)
        absorbed = matrices(cross[0] * through[0], cross[0] * through[1], cross[1] * through[1])
        # The residuals were fitted to these very answers, which would flatter the sensitivity by this much.
        flattery = summed(np.einsum("rml,rml->rm", information, doubt))
        pull = np.column_stack([summed(by_member), summed(by_member * gaps) - means[:, 1] * flattery])
        pull = pull.reshape(self.means.shape) + np.einsum("pij,pj->pi", precision, self.means)
        return Expansion(by_member, information, cross, gain, precision, pull, absorbed)

    def _of_rows(self, by_pair: Floats) -> Floats:
        return by_pair.ravel().take(self._pair)[:, None]

    def gradient(self, expansion: Expansion) -> Floats:
        """The gradient against each probe's signal. Doubt about a sensitivity counts against its size."""
        with_bias, variance = np.moveaxis(self._blocks(self.covariances)[..., 1], -1, 0)
        by_member = self._of_rows(1 + self.means[:, 1::2]) * expansion.gradient
        by_member -= (
            self._of_rows(with_bias) * expansion.cross[0] + self._of_rows(variance) * expansion.cross[1]
        )
        return self.answers.by_probe(by_member)

    def _observed(self, expansion: Expansion) -> tuple[Floats, Floats]:
        """The inverse of the covariance of each person's effects as observed, and its product with them."""
        inverse = np.linalg.inv(np.eye(self.means.shape[1]) + expansion.precision @ self.prior)
        return inverse @ expansion.precision, np.einsum("pij,pj->pi", inverse, expansion.pull)

    def improve_spreads(self, expansion: Expansion) -> float:
        """One step of restricted maximum likelihood, which returns the gain expected."""
        # The residuals take up a little of each person's effects, and would make people seem more alike.
        precision = expansion.precision - expansion.absorbed
        pull = expansion.pull - np.einsum("pij,pj->pi", expansion.absorbed, self.means)
        weights, scores = self._observed(replace(expansion, precision=precision, pull=pull))
        of_mean = np.linalg.pinv(weights.sum(axis=0), 1e-10)
        scores = scores - weights @ (of_mean @ scores.sum(axis=0))
        weights = weights - weights @ of_mean @ weights
        score = np.tensordot(self._patterns, scores.T @ scores - weights.sum(axis=0), 2) / 2
        products = weights[:, None] @ self._patterns
        return self.spreads.improve(score, np.einsum("paij,pbji->ab", products, products) / 2)

    def coupling(self, expansion: Expansion) -> csr_array | Floats:
        """The information that each effect (rows) shares with each probe's signal (columns)."""
        answers = self.answers
        shape = self.means.size, len(answers.probes)
        rows = (2 * self._pair + np.arange(2)[:, None])[:, :, None]
        cross = (expansion.cross * expansion.gain).ravel()
        if shape[0] * shape[1] <= _CELLS_AN_ENTRY * cross.size + _ALWAYS_DENSE:
            cells = (rows * shape[1] + answers.probe).ravel()
            return np.bincount(cells, cross, shape[0] * shape[1]).reshape(shape)
        places = tuple(part.ravel() for part in np.broadcast_arrays(rows, answers.probe))
        return csr_array((cross, places), shape=shape)

    def settle(self, expansion: Expansion) -> Floats:
        """Update the covariances, and return the step that the means would take if the signals stayed."""
        prior = self.prior
        self.covariances = prior @ np.linalg.inv(np.eye(len(prior)) + expansion.precision @ prior)
        return np.einsum("pij,pj->pi", self.covariances, expansion.pull) - self.means

    def given_signals(self, step: Floats, signal_pull: Floats) -> Floats:
        """The `step`, less what a change in the signals has already done, which is `signal_pull`."""
        return step - np.einsum("pij,pj->pi", self.covariances, signal_pull.reshape(step.shape))

    def curvature(self, expansion: Expansion, coupling: csr_array | Floats, *, final: bool) -> Curvature:
        """The information on the signals. The `final` one, for intervals, allows for unknown spreads."""
        size = self.means.shape[1]
        direct = self.answers.probe_matrix(expansion.information * expansion.gain[:, None] ** 2)
        roots = _root(self.covariances).transpose(0, 2, 1)
        columns = np.broadcast_to(np.arange(self.means.size).reshape(-1, 1, size), roots.shape).ravel()
        factors = csr_array((roots.ravel(), columns, np.arange(0, roots.size + 1, size)))
        if final:
            factors = vstack([factors, csr_array(self._unknown_spreads(expansion))], format="csr")
        return Curvature(direct, factors @ coupling)

    def _unknown_spreads(self, expansion: Expansion) -> Floats:
        """Rows that free the effects to change in proportion to the sensitivities' deviations from 1.

        That is a change in their SD or their correlation, which would pass for information on the size and
        the level of the signals if it were ruled out.
        """
        deviations = self.means[:, 1::2].mean(axis=1)
        directions = deviations[:, None, None] * np.tile(np.eye(2), (self.conditions, 1))
        weights = self._observed(expansion)[0]
        information = np.einsum("pia,pij,pjb->ab", directions, weights, directions, optimize=True)
        unexplained = directions - self.covariances @ expansion.precision @ directions
        return _root(np.linalg.pinv(information, 1e-10)).T @ unexplained.reshape(-1, 2).T

    def evidence(self, expansion: Expansion) -> float:
        """What integrating over the effects adds to the log-likelihood at their means."""
        prior = self.prior
        volumes = np.linalg.slogdet(np.eye(len(prior)) + expansion.precision @ prior)[1]
        return -float(volumes.sum() + np.einsum("pi,pi->", self._observed(expansion)[1], self.means)) / 2
