"""The answers as a fit sees them: rows of counts, each for one display, group and person."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from psyspace.frozen import Bools, Floats, Ints
from psyspace.memory.data import NOBODY, RecognitionData
from psyspace.memory.engine.experiment import Faces, number_probes
from psyspace.memory.engine.tasks import LEAST_PROBABILITY, TASKS, ForcedChoice, Task


def log_likelihoods(counts: Floats | Ints, answers: Floats) -> Floats:
    """Σ count·ln p of each row. An answer that the model rules out is given a tiny probability."""
    return np.einsum("ra,ra->r", counts, np.log(np.maximum(answers, LEAST_PROBABILITY)))


@dataclass(frozen=True)
class ProbeLabels:
    """For each probe, its `face` among `faces`, its study list and its group. Each group has every probe."""

    faces: Faces
    face: Ints
    study_list: Ints
    group: Ints

    def __len__(self) -> int:
        return len(self.face)

    @property
    def n_groups(self) -> int:
        return int(self.group[-1]) + 1

    @cached_property
    def item(self) -> Ints:
        return self.faces.item[self.face]

    @cached_property
    def studied(self) -> Bools:
        return self.faces.repetitions[self.face] > 0


@dataclass(frozen=True)
class Answers:
    """Row r holds the `counts` of one `display`, whose members are the probes `probe[r]` where `shown[r]`."""

    task: Task
    probes: ProbeLabels
    display: Ints
    probe: Ints
    shown: Bools
    counts: Floats
    group: Ints
    person: Ints
    n_people: int

    @classmethod
    def of(cls, data: RecognitionData, by: str | None = None, *, people: bool = False) -> Self:
        """The data's answers: trial by trial if `people` or the groups of the column `by` are kept apart."""
        counts, trials = data.answers().astype(float), data.trials
        display = np.arange(len(counts))
        group = person = np.zeros(len(counts), dtype=np.int64)
        if trials is not None and (people or by):
            display = trials.display
            counts = np.zeros((len(display), counts.shape[1]))
            counts[np.arange(len(display)), trials.answer] = trials.count
            group = data.condition(by).codes if by else np.zeros_like(display)
            person = trials.participant if people and trials.participant is not None else 0 * display
        probe, lists, _ = number_probes(data)
        faces, shown, groups = Faces(data), data.members != NOBODY, int(group.max()) + 1
        face = np.zeros_like(lists)
        face[probe[shown]] = faces.index[shown]
        labels = ProbeLabels(
            faces, np.tile(face, groups), np.tile(lists, groups), np.repeat(np.arange(groups), len(lists))
        )
        probe = probe[display] + len(lists) * group[:, None]
        n_people = len(data.participants) if people else 0
        answers = cls(
            TASKS[data.task], labels, display, probe, shown[display], counts, group, person, n_people
        )
        return answers.pooled() if by and not people else answers

    @cached_property
    def n(self) -> Floats:
        return self.counts.sum(axis=1)

    @cached_property
    def trials_by_probe(self) -> Floats:
        return self.by_probe(np.broadcast_to(self.n[:, None], self.shown.shape))

    def select(self, rows: Bools | Ints) -> Self:
        names = "display", "probe", "shown", "counts", "group", "person"
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    def pooled(self) -> Self:
        """One row for each display in each group, whoever answered."""
        keys = self.display * self.probes.n_groups + self.group
        _, first, row = np.unique(keys, return_index=True, return_inverse=True)
        counts = np.column_stack([np.bincount(row, column) for column in self.counts.T]).astype(float)
        return replace(self.select(first), counts=counts, person=np.zeros_like(first), n_people=0)

    def members(self, by_probe: Floats) -> Floats:
        """A value for each member of each row, with −inf for a member that the display lacks."""
        return np.where(self.shown, by_probe[self.probe], -np.inf)

    def by_probe(self, by_member: Floats) -> Floats:
        """Sums over the rows in which each probe appeared."""
        shown = np.where(self.shown, by_member, 0)
        return np.bincount(self.probe.ravel(), shown.ravel(), len(self.probes)).astype(float)

    def probe_matrix(self, by_pair: Floats) -> csr_array:
        """The sum over rows of a value for each pair of members, as a matrix of probes."""
        size = len(self.probes)
        if self.probe.shape[1] == 1:
            places = np.arange(size + 1)
            return csr_array((self.by_probe(by_pair[:, 0]), places[:-1], places))
        first, second = np.broadcast_arrays(self.probe[:, :, None], self.probe[:, None])
        return csr_array((by_pair.ravel(), (first.ravel(), second.ravel())), shape=(size, size))

    def levelled(self, change: Floats) -> Floats:
        """A change in the signals, less the shifts that a forced choice is blind to."""
        if not isinstance(self.task, ForcedChoice):
            return change
        return change - (np.bincount(self._rivals, change) / np.bincount(self._rivals))[self._rivals]

    @cached_property
    def _rivals(self) -> Ints:
        """A number for each set of probes that displays link."""
        together = self.shown[:, :, None] & self.shown[:, None]
        return connected_components(self.probe_matrix(together.astype(float)) > 0)[1]

    def by_display(self, answers: Floats, displays: int) -> Floats:
        """The mean probability of each answer to each of so many `displays`, over its trials."""
        totals = [np.bincount(self.display, self.n * column, displays) for column in answers.T]
        return np.column_stack(totals) / np.bincount(self.display, self.n, displays).clip(1e-300)[:, None]
