"""Simulated people who differ in perception, bias, lapses and speed, for the studies of the classic tests.

Trials are drawn one by one, so nothing here rests on the likelihood that is being tested.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from psyspace.grt.data import Confusions

COLUMNS = ["participant", "stimulus_a", "stimulus_b", "response_a", "response_b"]


def confusions(trials):
    """The counts of simulated trials."""
    codes = trials[COLUMNS].to_numpy().T
    shape = codes.max(axis=1) + 1
    return Confusions.from_counts(
        np.bincount(np.ravel_multi_index(codes, shape), minlength=shape.prod()).reshape(shape)
    )


def _design(people, levels, trials):
    return np.repeat(np.indices((people, *levels)).reshape(3, -1), trials, axis=1)


def _lapses(mean, person, rng):
    """Which trials are lapses. The rates are exponential over people."""
    return rng.random(len(person)) < rng.exponential(mean, person.max() + 1)[person]


@dataclass(frozen=True)
class Identifiers:
    """Two parallel channels, each faster the farther its percept is from the middle; both must finish.

    Everyone has their own d′, speed and lapse rate, and lapses are fast guesses. `bias` and `spread` are the
    SDs of their criteria and of their departures from the shared means, correlations (half) and slopes. With
    a spread, hypotheses hold only on average; with a bias, timed invariance does.

    The violations: `change` in A's d′ from the first level of B to the last; a `correlation` that all stimuli
    share; one that is `crossed`, as lapses would make it; a `slowing` of A, in log time, at B's last level.
    """

    people: int = 20
    trials: int = 150
    d_prime: float = 1.5
    levels: tuple[int, int] = (2, 2)
    responses: tuple[int, int] = (2, 2)
    lapse: float = 0.06
    bias: float = 0.15
    spread: float = 0.0
    change: float = 0.0
    correlation: float = 0.0
    crossed: float = 0.0
    slowing: float = 0.0

    def draw(self, rng):
        """A row for each trial."""
        person, *levels = _design(self.people, self.levels, self.trials)
        n, own, sizes = len(person), (person, *levels), np.array(self.levels)[:, None]
        places = levels - (sizes - 1) / 2
        ends = places / (sizes - 1) * 2
        d_primes = self.d_prime * rng.lognormal(0, 0.15, (2, self.people))[:, person]
        departures = rng.normal(0, self.spread, (3, self.people, *self.levels))[:, *own]
        means = d_primes * places + departures[:2]
        means[0] += self.change * places[0] * ends[1] / 2
        rho = np.tanh(self.correlation + self.crossed * ends[0] * ends[1] + departures[2] / 2)
        noise = rng.normal(size=(2, n))
        percepts = means + np.array([noise[0], rho * noise[0] + np.sqrt(1 - rho**2) * noise[1]])
        slopes, biases = (rng.normal(0, sd, (2, self.people))[:, person] for sd in (self.spread, self.bias))
        evidence = percepts + slopes * percepts[::-1] + biases

        counts = np.array(self.responses)[:, None]
        answers = np.clip(np.floor((evidence / d_primes / sizes + 0.5) * counts), 0, counts - 1).astype(int)
        log_times = rng.normal(6.3 - 0.2 * np.abs(evidence), 0.3)
        log_times[0] += self.slowing * (ends[1] == 1)
        times = np.exp(log_times.max(axis=0))
        lapsed = _lapses(self.lapse, person, rng)
        answers = np.where(lapsed, rng.integers(0, counts, (2, n)), answers)
        times = np.where(lapsed, rng.lognormal(5.3, 0.5, n), times)
        times = np.rint((200 + times) * rng.lognormal(0, 0.3, self.people)[person])
        return pd.DataFrame(dict(zip(COLUMNS, (*own, *answers), strict=True))).assign(rt=times)


@dataclass(frozen=True)
class Detectors:
    """People who tell two features apart with d′ = `seen` once they see the stimulus, and else `unseen`.

    They differ in both, in detection, in their criteria and in their lapse rates. `slip` is the share of
    seen stimuli that they report as unseen. `spread` is the SD of each one's own unseen d′ around the mean.
    """

    people: int = 18
    trials: int = 140
    unseen: float = 0.0
    seen: float = 1.8
    detection: float = 1.5
    reports: int = 2
    lapse: float = 0.06
    slip: float = 0.0
    slips_differ: bool = False
    spread: float = 0.0

    def draw(self, rng):
        """A row for each trial."""
        person, feature, present = _design(self.people, (2, 2), self.trials)
        n = len(person)
        gain, detection = rng.lognormal(0, 0.25, (2, self.people))[:, person]
        bias, criterion, departure = rng.normal(0, [[0.2], [0.3], [self.spread]], (3, self.people))[:, person]
        visibility = rng.normal(self.detection * detection * present - 0.8 - criterion)
        report = np.clip(np.ceil(visibility), 0, self.reports - 1).astype(int)
        d_prime = present * np.where(report > 0, self.seen * gain, self.unseen * gain + departure)
        answer = (rng.normal(d_prime * (feature - 0.5) + bias) > 0).astype(int)
        report[_lapses(self.slip, person, rng) if self.slips_differ else rng.random(n) < self.slip] = 0
        lapsed = _lapses(self.lapse, person, rng)
        answers = np.where(lapsed, rng.integers(0, [[2], [self.reports]], (2, n)), [answer, report])
        return pd.DataFrame(dict(zip(COLUMNS, (person, feature, present, *answers), strict=True)))
