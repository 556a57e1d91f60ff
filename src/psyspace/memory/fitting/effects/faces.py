"""Each face's residual: how far its signal lies from the one that the model gives it."""

from collections.abc import Mapping

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import lsqr

from psyspace.errors import InputError
from psyspace.frozen import Floats
from psyspace.memory.fitting.answers import Answers
from psyspace.memory.models.parameters import SPREADS
from psyspace.stats.variance_components import Component, VarianceComponents

MOST_RESIDUALS = 5_000
FEWEST_SHOWINGS = 2


class FaceResiduals:
    """The joint normal posterior of the residuals.

    An item has one residual as a studied face and one as a new face, which may be correlated. Where groups
    are compared, it has them in each group, as a shared part and the group's own.
    """

    def __init__(self, answers: Answers, held: Mapping[str, float]) -> None:
        probes = answers.probes
        tested = np.flatnonzero(answers.trials_by_probe)
        shape = int(probes.item.max()) + 1, 2, probes.n_groups
        keys = np.ravel_multi_index((probes.item, probes.studied, probes.group), shape)[tested]
        self.of_probe = np.zeros(len(probes), dtype=np.int64)
        keys, self.of_probe[tested] = np.unique(keys, return_inverse=True)
        if len(keys) > MOST_RESIDUALS:
            raise InputError(
                f"These data need {len(keys):,} residuals, one for each face as studied and as new in each "
                f"group, and the limit is {MOST_RESIDUALS:,}. Analyse fewer faces at a time, or give "
                "--pooled."
            )
        self.item, studied, self.group = np.unravel_index(keys, shape)
        self.studied = studied > 0
        self.sums = csr_array(
            (np.ones(len(tested)), (self.of_probe[tested], tested)), (len(keys), len(probes))
        )
        self.means, self.covariance = np.zeros(len(keys)), np.zeros((len(keys), len(keys)))
        self.too_few = answers.trials_by_probe.sum() < FEWEST_SHOWINGS * len(keys)
        self.spreads, self._patterns = self._components(held)
        self.prior = self._weighted_patterns()
        self._members = self.of_probe[answers.probe]
        self.doubt = np.zeros((*answers.probe.shape, answers.probe.shape[1]))

    def _components(self, held: Mapping[str, float]) -> tuple[VarianceComponents, list[csr_array]]:
        count = len(self.item)
        old, new = (
            csr_array((marked.astype(float), (np.arange(count), self.item)))
            for marked in (self.studied, ~self.studied)
        )
        patterns = [old @ old.T, new @ new.T, old @ new.T + new @ old.T]
        items = [len(np.unique(self.item[marked])) for marked in (self.studied, ~self.studied)]
        components = [Component(p.name, units, p.high) for p, units in zip(SPREADS[2:], items, strict=True)]
        components.append(Component("correlation", between=(0, 1)))
        if count > sum(items):
            patterns.append(diags_array(np.ones(count), format="csr"))
            components.append(Component("condition_face_sd", count - sum(items), SPREADS[2].high))
        absent = [
            c.name
            for c, pattern in zip(components, patterns, strict=True)
            if self.too_few or not pattern.sum()
        ]
        return VarianceComponents(components, {**dict.fromkeys(absent, 0.0), **held}), patterns

    def _weighted_patterns(self) -> csr_array:
        return sum(
            value * pattern for value, pattern in zip(self.spreads.values, self._patterns, strict=True)
        )

    def doubt_given_people(self, information: Floats) -> Floats:
        """The covariance of the residuals of each row's members, were the people's effects known.

        Doubt that the two share, such as whether all faces or all people are extreme, alters no answer.
        """
        covariance = self._covariance(information)
        return covariance.take(self._members[:, :, None] * len(self.means) + self._members[:, None])

    def settle(self, information: Floats) -> None:
        """Update the covariance, given the `information` that the answers hold on the residuals."""
        self.covariance = self._covariance(information)

    def _covariance(self, information: Floats) -> Floats:
        return self.prior @ np.linalg.inv(np.eye(len(information)) + (self.prior @ information).T)

    def improve_spreads(
        self, information: Floats, pull: Floats, slopes: Floats, of_parameters: Floats, gradient: Floats
    ) -> float:
        """One step of restricted maximum likelihood, which returns the gain expected.

        `information` and `pull` describe the likelihood of the residuals, `of_parameters` and `gradient` that
        of the model's parameters, and `slopes` is the information that the two share.
        """
        prior = self.prior
        inverse = np.linalg.inv(np.eye(len(information)) + (prior @ information).T)
        weights, scores, shared = inverse @ information, inverse @ pull, inverse @ slopes
        remaining = of_parameters - slopes.T @ (prior @ shared)
        size = np.sqrt(remaining.diagonal().clip(1e-12))
        spread = np.linalg.pinv(remaining / np.outer(size, size), 1e-8, hermitian=True) / np.outer(size, size)
        scores -= shared @ (spread @ (gradient - slopes.T @ (prior @ scores)))
        weights -= shared @ spread @ shared.T
        products = [pattern @ weights for pattern in self._patterns]
        score = [scores @ (b @ scores) - np.trace(p) for b, p in zip(self._patterns, products, strict=True)]
        turned = [np.ascontiguousarray(product.T) for product in products]
        fisher = [[np.vdot(first, second) for second in turned] for first in products]
        gain = self.spreads.improve(np.array(score) / 2, np.array(fisher) / 2)
        self.prior = self._weighted_patterns()
        return gain

    def evidence(self, information: Floats) -> float:
        """What integrating over the residuals adds to the log-likelihood at their means."""
        prior = self.prior
        volume = np.linalg.slogdet(np.eye(len(information)) + prior @ information)[1]
        return -float(volume + self.means @ lsqr(prior, self.means, atol=1e-10, btol=1e-10)[0]) / 2
