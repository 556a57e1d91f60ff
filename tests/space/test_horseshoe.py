"""Long, thin spaces come back straight, and spaces that are really curved or round stay so."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist, squareform

import psyspace
from psyspace import space

ALONG = np.linspace(0, 14, 25)
WAVY = np.column_stack([ALONG, 1.2 * np.cos(1.3 * ALONG)])
SCALES = {
    "exponential": lambda d: 1 - np.exp(-2.3 * d),
    "gaussian": lambda d: 1 - np.exp(-((2.2 * d) ** 2)),
    "ceiling": lambda d: np.minimum(d, 0.55),
    "root": np.sqrt,
    "linear": lambda d: d,
}


def arc(angle):
    return np.column_stack([np.cos(ALONG / 14 * angle), np.sin(ALONG / 14 * angle)])


def rated(points, scale, noise=0.08, seed=0):
    values = SCALES[scale](pdist(points) / pdist(points).max())
    noise = noise * values.std() * np.random.default_rng(seed).normal(size=len(values))
    return squareform(np.abs(values + noise))


def fit(data, **settings):
    return space.fit(data, **{"scale": "dissimilarity", "dims": 2} | settings)


def error(points, result):
    return procrustes(
        points[[int(item) - int(min(result.items)) for item in result.items]], result.coordinates
    )[2]


@pytest.mark.parametrize("scale", ["exponential", "gaussian", "ceiling"])
def test_noisy_saturating_ratings_give_no_horseshoe(scale):
    matrix = rated(WAVY, scale)
    result = fit(matrix)
    assert error(WAVY, fit(matrix, level="ordinal", starts=2)) > 0.15
    assert error(WAVY, result) < 0.03
    assert result.straightened
    assert result.settings.level == "saturating"
    assert any("not its bend" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("angle", "scale"), [(np.pi, "linear"), (4.7, "linear"), (4.7, "exponential"), (6, "gaussian")]
)
def test_a_true_arc_stays_an_arc(angle, scale):
    assert error(arc(angle), fit(rated(arc(angle), scale, noise=0.03))) < 0.02


@pytest.mark.parametrize("scale", SCALES)
def test_a_round_space_keeps_the_ordinal_level(scale):
    result = fit(rated(np.random.default_rng(0).uniform(size=(25, 2)), scale))
    assert (result.settings.level, result.straightened) == ("ordinal", False)


def test_random_ratings_are_called_noisy_at_the_saturating_level():
    result = fit(squareform(np.random.default_rng(0).integers(1, 10, 300)), level="saturating")
    assert any("noisy for the saturating level" in warning for warning in result.warnings)


@pytest.mark.parametrize("dims", [2, 4])
def test_a_collapsed_space_does_not_pass_for_a_straighter_one(dims):
    group = np.arange(32) % 4
    for seed in range(3):
        counts = np.random.default_rng(seed).integers(1, 12, (32, 32)) * (
            group[:, None] == group
        ) + 20 * np.eye(32)
        assert not fit(counts, scale="similarity", dims=dims).degenerate


def test_the_result_says_how_it_was_fitted_and_reopens(tmp_path):
    result = fit(rated(WAVY, "exponential"))
    assert "bent the space" in result.summary()
    assert "rises to a ceiling" in result.methods().text
    pairs = result.pairs()
    misfit = np.sum((pairs["distance"] - pairs["disparity"]) ** 2) / np.sum(pairs["distance"] ** 2)
    assert result.stress == pytest.approx(np.sqrt(misfit))
    result.save(tmp_path / "fit.json")
    assert psyspace.load(tmp_path / "fit.json").to_dict() == result.to_dict()


def test_raters_who_differ_on_a_nine_point_scale():
    rng, (first, second) = np.random.default_rng(0), np.triu_indices(len(WAVY), 1)
    weights, tables = np.exp(0.7 * rng.normal(size=(12, 2))), []
    for rater, own in enumerate(weights):
        values = 1 + 8 * SCALES["exponential"](pdist(WAVY * np.sqrt(own)) / 14) + rng.normal(size=len(first))
        columns = {"rater": rater, "item_i": first, "item_j": second, "rating": values.round().clip(1, 9)}
        tables.append(pd.DataFrame(columns))
    result = fit(pd.concat(tables), by="rater", starts=4)
    assert error(WAVY, result) < 0.03
    found = result.weights.set_index("rater").loc[map(str, range(12))]
    assert np.corrcoef(found["dim1"], weights[:, 0] / weights.sum(axis=1))[0, 1] > 0.8


@pytest.mark.parametrize("seed", range(6))
def test_a_horseshoe_does_not_hide_a_dimension(seed):
    matrix = rated(WAVY, "exponential", noise=0.03, seed=seed)
    assert space.dimensionality(matrix, scale="dissimilarity", max_dims=3).dims == 2


def test_squared_distances_with_noise_that_grows_give_no_horseshoe():
    distances = pdist(WAVY) * np.exp(0.12 * np.random.default_rng(0).normal(size=300))
    assert error(WAVY, fit(squareform(distances**2))) < 0.06


def test_a_kink_that_the_ordinal_search_cannot_undo_is_straightened():
    assert error(WAVY, fit(rated(WAVY, "root", seed=1))) < 0.01


@given(seed=st.integers(0, 10**6), size=st.integers(3, 7))
def test_any_small_matrix_gives_a_finite_saturating_space(seed, size):
    rng = np.random.default_rng(seed)
    values = rng.permutation([0, 2, *rng.integers(0, 3, size * (size - 1) // 2 - 2)])
    result = fit(squareform(values), dims=int(rng.integers(1, size)), level="saturating", starts=2)
    assert np.isfinite(result.coordinates).all()
    assert 0 <= result.stress < 1
