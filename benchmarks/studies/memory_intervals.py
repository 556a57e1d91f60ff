"""How often the 95% intervals hold the true value, where people and faces differ.

python -m benchmarks.studies.memory_intervals [RUNS [TASK [MODEL [mild|steep|equal]]]]

The answers are drawn here, and not by the simulator of psyspace, on the chapter's simulated faces.
Equal weights are held so in the fit too.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from psyspace import memory
from psyspace.stats.seeds import stream

SPREADS = {"bias_sd": 0.45, "sensitivity_sd": 0.3, "studied_face_sd": 0.45, "new_face_sd": 0.45}
WEIGHTS = {"mild": [0.3, 0.25, 0.15, 0.1, 0.1, 0.1], "steep": [0.05, 0.6, 0, 0.3, 0.05, 0], "equal": "equal"}
TRUTHS = {
    "gcm": {"c": 5, "k": 1.2},
    "identification": {"c": 5, "beta": 5, "theta": 5},
    "simsample": {"c": 4, "criterion": 0.15, "criterion_sd": 0.1},
}
OLD_NEW_PEOPLE, STARTS = 40, 15


def designs():
    choices, space = memory.chapter_design()
    studied = np.isin(np.arange(len(space.items)), choices.study[:, 1])
    faces = pd.DataFrame({"item": space.items, "studied": studied})
    trials = pd.DataFrame({"participant": range(OLD_NEW_PEOPLE)}).merge(faces, how="cross")
    return space, {
        "old_new": (memory.read_recognition(trials), {}),
        "forced_choice": (choices, {"zeta": 2.5}),
    }


def answered(design, p_old, zeta, rng):
    """The design with answers. `p_old` is that of each item, and a choice is between two."""
    trials = design.trials
    signal = logit(p_old) if zeta is None else zeta * p_old
    shown = design.members[trials.display]
    centre = signal[shown].mean()
    own = (signal + rng.normal(0, SPREADS["new_face_sd"], len(signal)))[shown]
    bias = rng.normal(0, SPREADS["bias_sd"], len(trials.participants))[trials.participant]
    sensitivity = rng.normal(1, SPREADS["sensitivity_sd"], len(trials.participants))[trials.participant]
    if zeta is None:
        first = centre + bias + sensitivity * (own[:, 0] - centre)
    else:
        first = sensitivity * (own[:, 0] - own[:, 1])
    return design.with_trials(replace(trials, answer=(rng.random(len(first)) > expit(first)).astype(int)))


def intervals(design, space, model, truth, runs):
    exact = memory.simulate(design.pooled(), space, model, truth)
    p_old = exact.predictions.set_index("item").loc[list(design.items), "p_old"].to_numpy()
    values, tables = exact.observer.values | SPREADS, []
    fixed = {"weights": "equal"} if truth["weights"] == "equal" else None
    for run in range(runs):
        data = answered(design, p_old, truth.get("zeta"), stream(0, design.task, model, run))
        fit = memory.fit(data, space, model, fixed=fixed, starts=STARTS, folds=0)
        tables.append(
            fit.estimates.query("status != 'fixed'").assign(converged=fit.converged, rough=fit.rough)
        )
    table = pd.concat(tables)
    return table.assign(held=table["parameter"].map(values).between(table["low"], table["high"]))


def main(runs=100, tasks="old_new,forced_choice", models="gcm,identification,simsample", weights="mild"):
    space, by_task = designs()
    for task in tasks.split(","):
        design, own = by_task[task]
        for model in models.split(","):
            truth = {**TRUTHS[model], **own, "weights": WEIGHTS[weights]}
            table = intervals(design, space, model, truth, int(runs))
            summary = table.groupby("parameter", sort=False).agg(
                coverage=("held", "mean"),
                median=("estimate", "median"),
                low=("low", "median"),
                high=("high", "median"),
                undetermined=("status", lambda status: (status == "undetermined").mean()),
            )
            print(
                f"{task}, {model}, {weights} weights: {runs} runs, "
                f"{table['converged'].mean():.0%} converged, {table['rough'].mean():.0%} rough"
            )
            print(summary.round(3).to_string(), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
