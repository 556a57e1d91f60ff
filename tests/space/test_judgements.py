"""Spaces from triplets, arrangements and confusions."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.io import savemat
from scipy.optimize import approx_fprime
from scipy.spatial.distance import pdist, squareform

from psyspace import InputError, space
from psyspace.io import ReadOptions
from psyspace.space.embedding.lenient_choices import LenientChoiceLoss
from psyspace.space.embedding.model import Estimate, Model, Objective, Priors
from psyspace.space.embedding.posterior import mean_of_draws, posterior_mean
from psyspace.space.embedding.search import model_of
from psyspace.space.reliability.ceilings import accuracy_ceiling
from psyspace.stats.workers import Workers

SERIAL = Workers(jobs=1)
TRUTH = space.simulate_space(14, 2)
KINDS = {
    "triplets": (space.simulate_triplets, {"trials": 150}, space.read_triplets),
    "odd-one-out": (space.simulate_triplets, {"trials": 150, "odd_one_out": True}, space.read_triplets),
    "arrangements": (space.simulate_arrangements, {"trials": 3}, space.read_arrangements),
    "confusions": (space.simulate_confusions, {"trials": 300}, space.read_confusions),
}
each_kind = pytest.mark.parametrize("kind", KINDS)


def simulated(kind, truth=TRUTH, **design):
    simulate, usual, _ = KINDS[kind]
    return simulate(truth, **{"raters": 12} | usual | design)


def warned(result, words):
    return any(words in warning for warning in result.warnings)


@each_kind
@pytest.mark.parametrize("weighted", [False, True])
def test_the_gradient_is_that_of_the_objective(kind, weighted):
    data = KINDS[kind][2](simulated(kind, raters=3, trials=2 if kind == "arrangements" else 42))
    model, rng = model_of(data, data.rater if weighted else None), np.random.default_rng(0)
    if kind == "odd-one-out" and not weighted:
        model = Model(LenientChoiceLoss(data))
    logs = rng.normal(size=(3 if weighted else 0, 2))
    at = Estimate(
        rng.normal(size=(len(data.items), 2)), logs, rng.normal(size=model.loss.n_own), Priors(0.7, 0.3)
    )
    objective = Objective(model, at)
    numeric = approx_fprime(objective.start, lambda vector: objective(vector)[0], 1e-7)
    assert_allclose(objective(objective.start)[1], numeric, atol=1e-3)


@each_kind
def test_a_hidden_space_and_its_dimensions_are_recovered(kind):
    data = simulated(kind)
    result = space.fit(data, dims=2)
    assert (result.judgements, result.warnings) == (kind, ())
    assert space.align(result, TRUTH).disparity < 0.02
    assert space.dimensionality(data, max_dims=3, workers=SERIAL).dims == 2


def test_imprecise_placing_is_not_taken_for_a_dimension():
    data = simulated("arrangements", raters=60, noise=0.15)
    assert space.dimensionality(data, max_dims=3, workers=SERIAL).dims == 2


def test_lapses_are_not_taken_for_a_dimension():
    data = simulated("odd-one-out", raters=40)
    guessed = data.index % 8 == 0
    data.loc[guessed, "odd"] = data.loc[guessed, "item_1"]  # the order of the items is random
    assert space.dimensionality(data, max_dims=3, workers=SERIAL).dims == 2


def test_scores_follow_from_the_reported_coordinates_and_weights():
    weights = np.exp(np.random.default_rng(0).normal(size=(12, 2)))
    data, test = (simulated("triplets", weights=weights, seed=seed) for seed in (0, 1))
    result = space.fit(data, dims=2, by="rater", test=test)
    table = result.weights.set_index("rater").loc[test["rater"].astype(str)]
    own = table[["dim1", "dim2"]].to_numpy() * 2 * table[["sensitivity"]].to_numpy()
    anchor, chosen, other = (
        result.coordinates[result.space.indices(test[role])] for role in test.columns[1:]
    )
    margins = np.sum(own * ((anchor - other) ** 2 - (anchor - chosen) ** 2), axis=1)
    assert_allclose(result.test_accuracy, np.mean(margins > 0))
    assert_allclose(result.test_log_likelihood, -np.logaddexp(0, -margins).sum())
    assert result.test_log_likelihood > space.fit(data, dims=2, test=test).test_log_likelihood + 20
    matches = np.corrcoef(TRUTH.coordinates.T, result.coordinates.T)[:2, 2:]
    assert np.abs(matches).max(axis=1).min() > 0.98


def test_the_sampler_agrees_with_quadrature_over_one_rater_s_weight():
    line = space.Space(items=("a", "b", "c"), coordinates=[[0], [1], [2.5]])
    data = space.read_triplets(
        space.simulate_triplets(line, raters=2, trials=12), ReadOptions(reversed="keep")
    )
    model = model_of(data, data.rater)
    model.rates = lambda at: np.array([0, 0, 0, 0.1, 0.1])  # holds the points still
    start = Estimate(line.coordinates / 2, np.zeros((2, 1)), np.empty(0), Priors(1.0, 0.4))
    objective, grid = Objective(model, start), np.linspace(-2, 2, 201)
    density = np.exp([-objective(np.append(start.points, [v, -v]))[0] for v in grid])
    found = mean_of_draws(model, start, 300, np.random.default_rng(0))[0]
    assert_allclose(np.exp(found.log_weights[0, 0]), density @ np.exp(grid) / density.sum(), atol=0.05)


def test_the_space_that_stands_for_the_draws_keeps_their_predictions():
    truth, weights = space.simulate_space(14, 5), np.exp(0.3 * np.random.default_rng(0).normal(size=(12, 5)))
    data = space.read_triplets(simulated("triplets", truth, weights=weights))
    model = model_of(data, data.rater)
    start = Estimate(truth.coordinates, np.zeros((12, 5)), np.empty(0))
    mean, squares = mean_of_draws(model, start, 60, np.random.default_rng(0))
    found = posterior_mean(model, start, 60, np.random.default_rng(0))
    aim, blurred, kept = (
        np.exp(-model.loss.each(cells, start.own)) for cells in (squares, *map(model.squares, (mean, found)))
    )
    assert np.std(kept - aim) < np.std(blurred - aim)


def test_raters_who_are_alike_are_said_to_be():
    assert warned(space.fit(simulated("triplets"), dims=2, by="rater"), "dimension weights differ little")


def test_response_bias_is_not_taken_for_similarity():
    bias = np.exp(np.random.default_rng(0).normal(size=14))
    result = space.fit(simulated("confusions", bias=bias, trials=1000), dims=2)
    assert_allclose(result.item_fit["bias"], bias / bias.sum(), rtol=0.25)
    assert space.align(result, TRUTH).disparity < 0.01


def test_close_ups_are_not_taken_for_large_distances():
    points, rows = TRUTH.coordinates, []
    for trial, near in enumerate([np.arange(14), *squareform(pdist(points)).argsort(axis=1)[:, :4]]):
        shown = points[near] / pdist(points[near]).max()
        rows += [(trial, TRUTH.items[n], *place) for n, place in zip(near, shown, strict=True)]
    result = space.fit(pd.DataFrame(rows, columns=["trial", "item", "x", "y"]), dims=2)
    assert result.stress < 1e-3
    assert space.align(result, TRUTH).disparity < 1e-5


@pytest.mark.parametrize("kind", ["triplets", "arrangements", "confusions"])
def test_noise_is_called_noise(kind):
    data, rng = simulated(kind), np.random.default_rng(0)
    if kind == "triplets":
        data[["chosen", "other"]] = rng.permuted(data[["chosen", "other"]].to_numpy(), axis=1)
    else:
        data[data.columns[-2:]] = rng.permuted(data[data.columns[-2:]].to_numpy(), axis=0)
    assert warned(space.fit(data, dims=2, starts=1), "noise")
    assert "cannot settle" in space.dimensionality(data, max_dims=2, workers=SERIAL).summary()


@pytest.mark.parametrize("repeats", [2, 40])
def test_the_noise_ceiling_brackets_the_best_possible_accuracy(repeats):
    rng = np.random.default_rng(0)
    chances = rng.dirichlet([0.6] * 3, 4000)
    answers = (np.log(chances)[:, None] + rng.gumbel(size=(4000, repeats, 3))).argmax(axis=2)
    ceiling = accuracy_ceiling(np.repeat(np.arange(4000), repeats), answers.ravel(), 3)
    assert (
        ceiling.low
        < chances.max(axis=1).mean()
        < ceiling.high
        < ceiling.low + (0.2 if repeats == 2 else 0.02)
    )


@pytest.mark.parametrize("kind", ["ratings", *KINDS])
def test_regions_cover_the_truth_and_a_spare_dimension_is_unstable(kind):
    if kind == "ratings":
        data, options = space.simulate_ratings(TRUTH, raters=12, pairs=60), {"scale": "dissimilarity"}
    else:
        data, options = simulated(kind), {}
    options |= {"resamples": 20, "starts": 1, "workers": SERIAL}
    result = space.fit(data, dims=2, **options)
    errors, spread = space.align(TRUTH, result).coordinates - result.coordinates, result.uncertainty
    squares = np.einsum("ik,ikl,il->i", errors, np.linalg.inv(spread.covariances), errors)
    assert np.mean(squares < spread.radius() ** 2) > 0.85
    assert squares.mean() > 0.5  # 2 if the regions are just large enough
    assert spread.stability["stability"].min() > 0.9
    assert warned(space.fit(data, dims=3, **options), "below r = 0.7: dim3.")


def test_regions_allow_for_the_flatness_of_screens():
    truth = space.simulate_space(20, 3)
    data = simulated("arrangements", truth, raters=100)
    result = space.fit(data, dims=3, resamples=20, starts=1, workers=SERIAL)
    errors = space.align(truth, result).space.select(result.items).coordinates - result.coordinates
    squares = np.einsum("ik,ikl,il->i", errors, np.linalg.inv(result.uncertainty.covariances), errors)
    assert np.mean(squares < result.uncertainty.radius(3) ** 2) >= 0.9 and squares.mean() > 1
    assert "flat screen" in result.methods().text


def test_distances_that_lie_in_no_plane_are_not_taken_for_screens(tmp_path):
    distances, rng = pdist(space.simulate_space(10, 3).coordinates), np.random.default_rng(0)
    records = [{"name": f"s{n}", "RDM": squareform(distances * rng.lognormal(0, 0.1, 45))} for n in range(6)]
    savemat(tmp_path / "rdms.mat", {"RDMs": records})
    result = space.fit(tmp_path / "rdms.mat", dims=3, resamples=20, workers=SERIAL)
    assert not result.uncertainty.allows_for_screens


def test_ratings_are_scored_on_a_test_set_within_their_noise_ceiling():
    data, test = (space.simulate_ratings(TRUTH, raters=12, pairs=60, seed=seed) for seed in (0, 1))
    result = space.fit(data, scale="dissimilarity", dims=2, starts=1, test=test)
    assert result.noise_ceiling.low - 0.02 < result.test_correlation < result.noise_ceiling.high


def test_one_rater_s_trials_are_resampled_and_that_is_said():
    data = simulated("triplets", raters=1, trials=800)
    result = space.fit(data, dims=2, resamples=20, workers=SERIAL)
    assert (result.uncertainty.units, result.uncertainty.n_units) == ("trials", 800)
    assert warned(result, "differences between people")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"scale": "similarity"}, "only ratings take --scale"),
        ({"resamples": 3}, "resamples"),
        ({"kind": "sorting"}, "Unknown kind"),
        ({"by": "group"}, "does not give the group"),
        ({"linked_to": "nobody"}, "Unknown item"),
        ({"test": simulated("triplets")}, "very judgements"),
        ({"test": simulated("odd-one-out")}, "same kind"),
        ({"test": simulated("confusions")}, "cannot test"),
        ({"test": simulated("triplets", space.simulate_space(15, 2))}, "'face15'"),
    ],
)
def test_bad_settings_are_refused(settings, words):
    with pytest.raises(InputError, match=words):
        space.fit(simulated("triplets"), dims=2, **settings)


@each_kind
def test_items_that_nothing_links_are_refused_and_can_be_fitted_apart(kind):
    others = space.Space(items=tuple(f"rock{n}" for n in range(14)), coordinates=TRUTH.coordinates)
    data = pd.concat(
        [simulated(kind), simulated(kind, others, seed=1).eval("rater = rater + 12")], ignore_index=True
    )
    with pytest.raises(InputError, match=r"2 groups that no \w+ links.*--linked-to"):
        space.fit(data, dims=2)
    assert space.align(space.fit(data, dims=2, linked_to="rock3"), others).disparity < 0.02


def test_the_face_triplets_are_predicted_better_with_raters_weights(real_data):
    data, test = (
        space.read_triplets(real_data / f"space/cfd36_triplets_{part}.csv") for part in ("train", "test")
    )
    common, weighted = (space.fit(data, dims=8, test=test, by=by) for by in (None, "rater"))
    assert common.test_accuracy >= 0.735
    assert weighted.test_accuracy > common.test_accuracy + 0.025


def test_meadows_positions_give_the_distances_that_meadows_estimates(real_data):
    fits = [
        space.fit(real_data / "space" / name, dims=8, starts=1)
        for name in ("meadows_tree.json", "meadows_1D.mat")
    ]
    assert np.corrcoef(*(pdist(fit.coordinates) for fit in fits))[0, 1] > 0.75
    assert len(space.read_arrangements(real_data / "space/mur92_rdms.mat").raters) == 16
