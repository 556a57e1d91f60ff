"""The parts of scaling, each against a general-purpose solver or its definition."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime, nnls

from psyspace import space
from psyspace.space.fitting.settings import ScalingSettings
from psyspace.space.judgements.dissimilarities import score
from psyspace.space.scaling.disparities import transformation
from psyspace.space.scaling.indscal import WeightedScaling
from psyspace.space.scaling.pair_graph import PairGraph
from psyspace.space.scaling.saturation import Saturation
from psyspace.space.scaling.smacof import Scaling

LEVELS = [("ratio", "primary"), ("interval", "primary"), ("ordinal", "primary"), ("ordinal", "secondary")]


def allowed_shapes(level, ties, values):
    """Columns whose non-negative combinations are all the disparities that the level allows."""
    if level == "ratio":
        return values[:, None]
    if level == "interval":
        return np.column_stack([np.ones(len(values)), values - values.min()])
    if ties == "secondary":
        return values[:, None] >= np.unique(values)
    sets = (np.array(bits) for bits in itertools.product([False, True], repeat=len(values)))
    return np.column_stack([s for s in sets if s.any() and values[s].min() >= values[~s].max(initial=0)])


@pytest.mark.parametrize(("level", "ties"), LEVELS)
@given(seed=st.integers(0, 10**6), sources=st.integers(1, 3))
def test_disparities_are_the_nearest_allowed_values(level, ties, seed, sources):
    rng = np.random.default_rng(seed)
    values = np.array([rng.permutation([1.0, 4.0, *rng.integers(1, 5, 5)]) for _ in range(sources)])
    distances, weights = rng.uniform(0.1, 3, (2, sources, 7))
    owner = np.repeat(np.arange(sources), 7)
    found = transformation(level, ties, values.ravel(), weights.ravel(), owner).project(distances.ravel())
    for n in range(sources):
        shapes, root = allowed_shapes(level, ties, values[n]), np.sqrt(weights[n])
        expected = shapes @ nnls(root[:, None] * shapes, root * distances[n])[0]
        assert_allclose(found[owner == n], expected, atol=1e-9)


@pytest.mark.parametrize("share", [0.12, 0.5, 1.0])
@pytest.mark.parametrize("equal", [True, False])
def test_graph_algebra_matches_the_laplacian(share, equal):
    rng = np.random.default_rng(0)
    first, second = np.triu_indices(60, 1)
    kept = (rng.random(len(first)) < share - 0.03) | (second == first + 1) | (share == 1)
    first, second = first[kept], second[kept]
    graph = PairGraph(60, first, second, np.ones(len(first)) if equal else rng.uniform(1, 3, len(first)))
    points = rng.normal(size=(60, 3))
    incidence = np.eye(60)[first] - np.eye(60)[second]
    laplacian = incidence.T @ (graph.weights[:, None] * incidence)
    assert_allclose(graph.distances(points), np.linalg.norm(incidence @ points, axis=1))
    assert_allclose(graph.pull(graph.weights, points), laplacian @ points, atol=1e-12)
    assert_allclose(graph.solve(laplacian @ points), points - points.mean(axis=0), atol=1e-9)


@pytest.mark.parametrize(("level", "ties"), LEVELS)
def test_solution_is_no_worse_than_plain_guttman_iterations(ratings, level, ties):
    settings = ScalingSettings(scale="dissimilarity", level=level, ties=ties, weighting="count")
    scaling = Scaling(score(space.read_ratings(ratings[::4]), settings).pooled(), settings)
    graph, points = scaling.graph, scaling.classical_start(3)
    incidence = np.eye(24)[graph.first] - np.eye(24)[graph.second]
    inverse = np.linalg.pinv(incidence.T @ (graph.weights[:, None] * incidence))
    for _ in range(600):
        lengths = np.linalg.norm(incidence @ points, axis=1)
        targets = scaling.transformation.normalized(lengths)
        points = inverse @ incidence.T @ ((graph.weights * targets / lengths)[:, None] * (incidence @ points))
    plain = np.sqrt(graph.weights @ (lengths - targets) ** 2)
    assert 0.97 * plain < np.sqrt(scaling.solve(3, None, 0)[0].loss) < plain + 1e-6


def weighted_problem(level, ties="primary"):
    data = space.read_ratings(space.simulate_ratings(space.simulate_space(7, 2), raters=3, pairs=18))
    settings = ScalingSettings(scale="dissimilarity", level=level, ties=ties, by="rater")
    unknowns = np.vstack([space.simulate_space(7, 2).coordinates, [[1, 0.5], [0.7, 0.9], [1.2, 1]]])
    return WeightedScaling(score(data, settings).by_source()[0], settings), unknowns


@given(shape=st.tuples(st.floats(0.2, 0.9), st.floats(-0.5, 0.5), st.floats(-2, 0)))
def test_gradient_of_the_saturating_level(shape):
    problem, unknowns = weighted_problem("saturating")

    def evaluate(joined):
        return problem.objective.evaluate(problem.geometry, joined[:-3].reshape(-1, 2), joined[-3:])

    joined = np.append(unknowns, shape)
    assert_allclose(2 * evaluate(joined)[1], approx_fprime(joined, lambda v: evaluate(v)[0], 1e-7), atol=1e-4)


def test_the_saturating_curve_runs_from_a_line_to_shepards_law():
    distances = np.linspace(0.01, 4, 50)
    assert_allclose(Saturation(distances, np.array([0, 0, 0])).rise, distances, rtol=1e-3)
    assert_allclose(Saturation(distances, np.array([1, 0, -9])).rise, 1 - np.exp(-distances), atol=1e-3)


@pytest.mark.parametrize(("level", "ties"), LEVELS)
def test_gradient_with_dimension_weights(level, ties):
    problem, unknowns = weighted_problem(level, ties)

    def evaluate(flat):
        return problem.objective.evaluate(problem.geometry, flat.reshape(-1, 2))

    numeric = approx_fprime(unknowns.ravel(), lambda v: evaluate(v)[0], 1e-7)
    assert_allclose(2 * evaluate(unknowns)[1].ravel(), numeric, atol=1e-5)
