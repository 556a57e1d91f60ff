"""Intervals and spreads, where a fit has much room to go wrong."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from psyspace import memory
from psyspace.memory.fitting.intervals.nonlinearity import bartlett_factor
from psyspace.space import simulate_space

quick_fit = partial(memory.fit, model="gcm", fixed={"weights": "equal"}, starts=2, folds=0)


def test_doubt_about_the_faces_does_not_hide_differences_between_people():
    space, rng = simulate_space(300, 6), np.random.default_rng(0)
    studied, new = np.split(np.array(space.items), 2)
    design = pd.DataFrame({"participant": np.repeat(np.arange(150), 30)})
    design["target"], design["foil"] = rng.choice(studied, len(design)), rng.choice(new, len(design))
    read = memory.read_recognition(design, study=pd.DataFrame({"item": studied}))
    known = {"c": 6, "k": 1, "weights": "equal"}
    truth = known | {"zeta": 4, "sensitivity_sd": 0.4, "face_sd": 0.8}
    studies = [memory.simulate(read, space, "gcm", truth, seed=seed) for seed in range(10)]
    found = [quick_fit(study.data, space, fixed=known).parameters["sensitivity_sd"] for study in studies]
    assert np.mean(found) == pytest.approx(0.4, abs=0.025)


@pytest.mark.parametrize("seed", range(4))
def test_lineups_with_very_different_faces_converge_to_a_likelihood(seed):
    space, rng = simulate_space(40, 3, seed=seed), np.random.default_rng(seed)
    members = [
        ";".join([rng.choice(space.items[:23]), *rng.choice(space.items[23:], 3, replace=False)])
        for _ in range(40)
    ]
    design = pd.DataFrame({"members": members, "studied": ";".join(space.items[:20]), "n": 15})
    truth = {"c": 3, "k": 0.8, "zeta": 8, "threshold": 0.8}
    spreads = {"bias_sd": 1, "sensitivity_sd": 0.5, "face_sd": 1.5}
    data = memory.simulate(design, space, "gcm", truth | spreads, seed=seed).data
    mixed, pooled = quick_fit(data, space), quick_fit(data, space, pooled=True)
    assert mixed.converged and pooled.log_likelihood < mixed.log_likelihood < 0
    assert mixed.parameters["bias_sd"] < 2.5


def test_a_few_people_with_many_trials_are_fitted_and_leave_the_faces_spread_in_doubt():
    space = simulate_space(200, 6)
    faces = pd.DataFrame({"item": space.items, "studied": np.arange(200) < 100, "n": 40})
    design = pd.DataFrame({"participant": range(5)}).merge(faces, how="cross")
    truth, errors = {"c": 6, "k": 1, "sensitivity_sd": 0.4, "face_sd": 0.6}, []
    for seed in range(8):
        data = memory.simulate(design, space, "gcm", truth, seed=seed).data
        fit = quick_fit(data, space)
        assert fit.converged and fit.parameters["c"] == pytest.approx(6, rel=0.15)
        row = fit.estimates.set_index("parameter").loc["new_face_sd"]
        errors.append((row["estimate"] - 0.6) / row["se"])
    assert 0.4 < np.sqrt(np.mean(np.square(errors))) < 1.6


def test_a_narrow_peak_that_fits_noise_does_not_rule_out_even_weights():
    design, space = memory.chapter_design()
    truth = {"c": 5, "k": 1.2, "zeta": 2.5, "face_sd": 0.45}
    data = memory.simulate(design, space, "gcm", truth, seed=4).data
    free, even = quick_fit(data, space, fixed=None, starts=15), quick_fit(data, space)
    assert free.log_likelihood > even.log_likelihood + 7 and free.parameters["c"] > 100
    assert free.estimates["low"].iloc[0] < 1.05 * even.estimates["low"].iloc[0]


def test_an_interval_finds_its_way_back_along_a_ridge():
    design, space = memory.chapter_design()
    truth = {"c": 4, "criterion": 0.15, "criterion_sd": 0.1, "zeta": 2.5, "face_sd": 0.45}
    data = memory.simulate(design, space, "simsample", truth).data
    row = quick_fit(data, space, model="simsample").estimates.set_index("parameter").loc["criterion_sd"]
    assert row["low"] < 0.1 and row["estimate"] > 0.5 and row["status"] == "undetermined"


def test_bartletts_factor_is_the_mean_likelihood_ratio_on_a_circle():
    radius = 6  # the correction is to first order in the curvature

    def on_circle(x):
        return radius * np.array([np.cos(x[0]), np.sin(x[0])]), radius * np.array([-np.sin(x), np.cos(x)])

    circle = SimpleNamespace(
        signals=on_circle, loss=lambda _, slopes: SimpleNamespace(curvature=slopes.T @ slopes)
    )
    noise = np.random.default_rng(0).normal(size=(2, 1_000_000))
    ratios = np.sum(noise**2, axis=0) - (np.hypot(radius + noise[0], noise[1]) - radius) ** 2
    excess = np.mean(ratios - noise[1] ** 2)
    assert bartlett_factor(circle, np.zeros(1), np.array([True]), 1.0) - 1 == pytest.approx(excess, rel=0.25)
