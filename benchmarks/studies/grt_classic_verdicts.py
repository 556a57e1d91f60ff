"""How often awareness, summary, individual and times make a claim: falsely, and when it is true.

Run as `python -m benchmarks.studies.grt_classic_verdicts [STUDY ...] [--runs N]`.
"""

import argparse
from dataclasses import replace

import pandas as pd

from benchmarks.studies.grt_observers import Detectors, Identifiers, confusions
from psyspace import grt
from psyspace.grt.designs.awareness_levels import MAX_SLIP, level_tables, unaware_test
from psyspace.stats.seeds import stream

USUAL = Identifiers()
NULLS = {
    "no lapses": replace(USUAL, lapse=0),
    "6% lapses": USUAL,
    "6% lapses, d′ 3": replace(USUAL, d_prime=3),
    "6% lapses, 40 trials": replace(USUAL, trials=40),
    "6% lapses, 3 × 3": replace(USUAL, levels=(3, 3), responses=(3, 3), trials=80),
    "6% lapses, 4 × 4 ratings": replace(USUAL, responses=(4, 4)),
}
EFFECTS = {
    "d′ changes by 0.3": replace(USUAL, change=0.3),
    "d′ changes by 0.8": replace(USUAL, change=0.8),
    "correlation 0.15": replace(USUAL, correlation=0.15),
    "correlation 0.4": replace(USUAL, correlation=0.4),
    "crossed correlation 0.15": replace(USUAL, crossed=0.15),
    "crossed correlation 0.4": replace(USUAL, crossed=0.4),
}
DETECTORS = {
    "none": Detectors(),
    "none, no lapses": Detectors(lapse=0),
    "none, 3% slips": Detectors(slip=0.03),
    "none, 3% slips, no lapses": Detectors(slip=0.03, lapse=0),
    "none, 3% slips on average": Detectors(slip=0.03, slips_differ=True),
    "none on average, SD 0.3, 3% slips": Detectors(slip=0.03, spread=0.3),
    "none, 3% slips, 60 people, 4 reports": Detectors(slip=0.03, people=60, reports=4),
    "none, 3% slips, 6 people × 35": Detectors(slip=0.03, people=6, trials=35),
    "none, 3% slips, 1 person × 500": Detectors(slip=0.03, people=1, trials=500),
    "none, 5% slips": Detectors(slip=0.05),
    "d′ 0.2": Detectors(unseen=0.2),
    "d′ 0.4": Detectors(unseen=0.4),
    "d′ 0.4, 1% slips": Detectors(unseen=0.4, slip=0.01),
    "d′ 0.4, faint": Detectors(unseen=0.4, detection=0.7),
    "d′ 0.4, 35 trials": Detectors(unseen=0.4, trials=35),
    "d′ 0.4, 35 trials, faint": Detectors(unseen=0.4, trials=35, detection=0.7),
}


def awareness(runs):
    def once(people, rng):
        data = confusions(people.draw(rng))
        lowest = level_tables(data, 0.05)[0].iloc[0]
        return {
            "claimed": unaware_test(data.counts, MAX_SLIP).p_value < 0.05,
            "interval holds 0": lowest["low"] <= 0 <= lowest["high"],
            "100 d′": lowest["d_prime"],
        }

    return rates(DETECTORS, once, runs)


def summary(runs):
    def once(people, rng):
        verdicts = grt.summary(confusions(people.draw(rng))).group_conclusions
        violated = {name: word == "violated" for name, word in verdicts.items()}
        return violated | {"pi undetermined": verdicts["pi"] == "undetermined"}

    return rates(differing(NULLS | EFFECTS), once, runs)


def single(runs):
    """Each run is one participant, by `individual` and by `summary`."""

    def once(people, rng):
        data = confusions(replace(people, people=runs).draw(rng))
        fits = grt.individual(data)
        chosen = fits.overview()[["best", "stepwise"]] != "ps_a+ps_b+pi"
        modelled = fits.verdicts.drop(columns="id") == "violated"
        free = grt.summary(data).conclusions.drop(columns="participant") == "violated"
        return chosen.join(modelled).join(free.add_prefix("summary ")).mean()

    return rates(NULLS | EFFECTS, once, 1)


def timed(runs):
    """Rejections at an uncorrected 5%, by the group and then by single participants."""
    cells = {name: NULLS[name] for name in list(NULLS)[:4]} | {"A slows by 10%": replace(USUAL, slowing=0.1)}
    cells |= {
        name: EFFECTS[name] for name in EFFECTS if "correlation 0.4" in name or name == "correlation 0.15"
    }

    def group(people, rng):
        return grt.times(people.draw(rng)).group.set_index("test")["p_value"] < 0.05

    def each(people, rng):
        own = grt.times(replace(people, people=runs, bias=0).draw(rng)).participants
        return (own["p_value"] < 0.05).groupby(own["test"], sort=False).mean()

    return rates(differing(cells), group, runs).join(rates(cells, each, 1).add_prefix("one person: "))


def differing(cells):
    return {name: replace(people, spread=0.2) for name, people in cells.items()}


def rates(cells, once, runs):
    rows = {
        name: pd.DataFrame([once(people, stream(0, name, run)) for run in range(runs)]).mean()
        for name, people in cells.items()
    }
    return 100 * pd.DataFrame(rows).T


def main():
    studies = {study.__name__: study for study in (awareness, summary, single, timed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=list(studies), help=", ".join(studies))
    parser.add_argument("--runs", type=int, default=500)
    arguments = parser.parse_args()
    for name in arguments.studies:
        print(name, studies[name](arguments.runs).round(1).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main()
