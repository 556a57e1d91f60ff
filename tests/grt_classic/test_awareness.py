from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from psyspace import InputError, grt
from psyspace.grt.designs.awareness_curve import awareness_at, sensitivity
from psyspace.grt.designs.awareness_levels import MAX_SLIP, level_tables, unaware_test


def population(bounds=([0], [0.8]), sd_b=1.0):
    return grt.Population(
        means=[[[0, 0], [-0.7, 1.5]], [[0, 0], [0.7, 1.5]]],
        sds=[[[1, 1], [1, sd_b]]] * 2,
        rho=[[0, -0.4], [0, 0.4]],
        bounds=bounds,
        spread=0,
        attention_sd=0,
    )


def experiment(participants=8, trials=200, **design):
    return grt.simulate(population(**design), participants=participants, trials=trials).data


def test_the_curve_agrees_with_sampled_percepts():
    means, sds, rho = (
        np.array([[-0.5, 1.2], [0.9, 1.6]]),
        np.array([[1.1, 1.3], [0.8, 1.2]]),
        np.array([-0.3, 0.5]),
    )
    space = np.zeros((2, 2, 5))
    space[:, 1] = np.column_stack([means, np.log(sds), np.arctanh(rho)])
    y = awareness_at(space, np.log([2.0]))
    assert (stats.norm.pdf(y) / stats.norm.pdf(y, means[:, 1], sds[:, 1])).mean() == pytest.approx(
        2, rel=1e-3
    )

    rng, slices = np.random.default_rng(0), []
    for mean, sd, r in zip(means, sds, rho, strict=True):
        percepts = rng.multivariate_normal(mean, np.outer(sd, sd) * [[1, r], [r, 1]], 500_000)
        slices.append(percepts[np.abs(percepts[:, 1] - y) < 0.05, 0])
    sampled = (slices[1].mean() - slices[0].mean()) / np.sqrt((slices[0].var() + slices[1].var()) / 2)
    assert sensitivity(space, y)[0] == pytest.approx(sampled, abs=0.05)


@pytest.mark.parametrize(
    ("design", "midpoint"),
    [
        ({}, 0.75),
        ({"bounds": ([-0.5, 0.5], [0.8])}, 0.75),
        ({"bounds": ([0], [0.4, 1.3]), "sd_b": 1.3}, 0.87263),
    ],
)
def test_the_truth_is_recovered(design, midpoint):
    sd_b = design.get("sd_b", 1)
    assert stats.norm.pdf(midpoint) == pytest.approx(stats.norm.pdf(midpoint, 1.5, sd_b), rel=0.01)
    truth = 2 * (0.7 + 0.4 * (midpoint - 1.5) / sd_b) / np.sqrt(1 - 0.4**2)
    result = grt.awareness(experiment(trials=100_000, **design), resamples=50)
    assert result.benchmark["d_prime"] == pytest.approx(truth, abs=0.02)
    assert result.participants["d_prime"].to_numpy() == pytest.approx(truth, abs=0.05)
    absent = result.stimuli.query("b == '1'").drop(columns="a")
    assert len(absent.drop_duplicates()) == 1


@pytest.mark.parametrize(("participants", "resampled"), [(1, "trials"), (12, "participants")])
def test_the_band_is_as_wide_as_estimates_scatter(participants, resampled):
    experiments = [
        grt.simulate(population(), participants=participants, seed=seed).data for seed in range(30)
    ]
    results = [grt.awareness(data, resamples=50) for data in experiments]
    assert results[0].resampled == resampled
    scatter = np.std([result.benchmark["d_prime"] for result in results], ddof=1)
    assert np.mean([result.benchmark["se"] for result in results]) == pytest.approx(scatter, rel=0.3)


def test_the_absent_level_may_come_second():
    data = experiment()
    turned = replace(data, counts=data.counts[:, :, ::-1, :, ::-1])
    with pytest.raises(InputError, match="--absent"):
        grt.awareness(turned)
    assert grt.awareness(turned, absent="2", resamples=50).curve.equals(
        grt.awareness(data, resamples=50).curve
    )


def test_reversed_responses_are_noticed():
    data = experiment()
    with pytest.raises(InputError, match="--response-levels-b"):
        grt.awareness(replace(data, counts=data.counts[..., ::-1]))
    (warning,) = grt.awareness(replace(data, counts=data.counts[..., ::-1, :]), resamples=50).warnings
    assert "--response-levels-a" in warning


def test_the_command(cli, counts_file):
    path = counts_file(experiment())
    one, two = (cli.json("grt", "awareness", path, "--resamples", 50, "--jobs", jobs) for jobs in (1, 2))
    assert one == two
    assert one["sensitivity_without_awareness"] is True and one["max_slip"] == MAX_SLIP
    assert one["n_parameters"] == 7 + 4 * 8 - 2
    free = cli.json("grt", "awareness", path, "--resamples", 50, "--assume", "none", "--free-sds")
    assert free["n_parameters"] == 11 + 6 * 8 - 2
    assert "Leave it out" in cli.error("grt", "awareness", path, "--assume", "ps_a")
    assert "cannot determine" in cli.error("grt", "awareness", counts_file(experiment(1)), "--assume", "none")


def test_no_claim_is_made_for_people_who_discriminate_only_what_they_see(people):
    result = grt.awareness(people.Detectors(lapse=0).draw(np.random.default_rng(0)), resamples=50)
    assert result.benchmark["low"] > 0.2  # the Gaussian model cannot express this truth
    assert result.sensitivity_without_awareness is False
    assert "not shown" in result.summary()


@pytest.mark.parametrize(
    ("truth", "least", "most"),
    [({}, 0, 0.05), ({"slip": 0.03, "spread": 0.3}, 0, 0.08), ({"unseen": 0.4, "slip": 0.01}, 0.9, 1)],
)
def test_claims_are_rare_without_unaware_sensitivity_and_usual_with_it(people, truth, least, most):
    rng = np.random.default_rng(0)
    experiments = (
        people.confusions(people.Detectors(**truth).draw(rng))
        for _ in range(300 if truth.get("spread") else 60)
    )
    assert (
        least <= np.mean([unaware_test(data.counts, MAX_SLIP).p_value < 0.05 for data in experiments]) <= most
    )


def test_the_observed_d_prime_is_recovered_at_each_report(people):
    truth = people.Detectors(people=60, trials=1500, unseen=0.4, reports=3, lapse=0)
    levels, own = level_tables(people.confusions(truth.draw(np.random.default_rng(0))), 0.01)
    expected = np.array([0.4, 1.8, 1.8]) * np.exp(0.25**2 / 2)
    assert ((levels["low"] < expected) & (expected < levels["high"])).all()
    assert (levels["high"] - levels["low"] < 0.45).all()
    assert own["trials"].sum() == levels["trials"].sum() == 60 * 2 * 1500


def test_one_participant_is_tested_by_pearsons_chi_squared():
    counts = np.full((1, 2, 2, 2, 2), 30.0)
    counts[0, :, 1, :, 0] = [[40, 25], [22, 41]]
    pearson = stats.chi2_contingency(counts[0, :, 1, :, 0], correction=False).statistic
    assert unaware_test(counts, 0).statistic ** 2 == pytest.approx(pearson * 127 / 128)


def test_a_finding_says_how_many_slips_would_overturn_it(people):
    trials = people.Detectors(people=40, trials=2000, slip=0.05).draw(np.random.default_rng(0))
    trials = people.confusions(trials)
    result = grt.awareness(trials, resamples=50)
    assert 0.03 < result.overturning_slip < 0.06
    allowed = grt.awareness(trials, resamples=50, max_slip=0.06)
    assert not allowed.sensitivity_without_awareness
    assert (
        "undetermined" in allowed.summary() and f"{allowed.overturning_slip:.1%} explain" in allowed.summary()
    )


def test_nothing_is_claimed_where_slips_could_be_all_of_the_unseen_trials():
    counts = np.zeros((8, 2, 2, 2, 2))
    counts[:, :, 1, :, 1], counts[:, :, 1, :, 0] = [[480, 20], [20, 480]], [[6, 0], [0, 6]]
    assert unaware_test(counts, 0).p_value < 0.001 and unaware_test(counts, MAX_SLIP).p_value == 1


def test_stimuli_that_nobody_detects_are_tested_without_a_curve(people):
    result = grt.awareness(people.Detectors(detection=0, unseen=0.4).draw(np.random.default_rng(3)))
    assert result.sensitivity_without_awareness and result.curve.empty
    assert [figure.name for figure in result.figures()] == ["levels"]
    assert grt.AwarenessCurve.from_dict(result.to_dict()).summary() == result.summary()


def test_nothing_is_claimed_where_every_stimulus_was_seen():
    counts = experiment().counts.copy()
    counts[:, :, 1, :, 0] = 0
    result = grt.awareness(grt.Confusions.from_counts(counts), resamples=50)
    assert result.sensitivity_without_awareness is False
    assert "undetermined" in result.summary()
