"""Rotations of a set of points. Distances do not fix the axes, so every space gets them by one rule."""

import numpy as np

from psyspace.frozen import Floats

FLAT = 0.02
"""A dimension is flat if its SD is below this share of the largest."""


def principal_rotation(centered: Floats) -> Floats:
    """The rotation to axes of falling variance, each with its longer tail on the positive side."""
    axes = np.linalg.eigh(centered.T @ centered)[1][:, ::-1]
    return axes * tail_signs(centered @ axes)


def principal_axes(points: Floats) -> Floats:
    centered = points - points.mean(axis=0)
    return centered @ principal_rotation(centered)


def tail_signs(centered: Floats) -> Floats:
    """The sign of each column's skew or, where it has none, of its first value that is clearly not 0."""
    cubes = centered**3
    clear = np.abs(centered) >= 0.01 * np.abs(centered).max(axis=0)
    leading = centered[clear.argmax(axis=0), np.arange(centered.shape[1])]
    skewed = np.abs(cubes.sum(axis=0)) > 1e-4 * np.abs(cubes).sum(axis=0)
    return np.where(np.where(skewed, cubes.sum(axis=0), leading) < 0, -1.0, 1.0)


def nearest_orthonormal(matrix: Floats) -> Floats:
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    return left @ right


def disparity(points: Floats, others: Floats) -> float:
    """The share of variance that two sets of points do not share, however they are turned and sized."""
    points, others = points - points.mean(axis=0), others - others.mean(axis=0)
    shared = np.linalg.svd(points.T @ others, compute_uv=False).sum()
    return float(1 - shared**2 / (np.sum(points**2) * np.sum(others**2)))


def leading_share(points: Floats) -> float:
    """The share of the points' variance that lies on their first principal axis."""
    squares = np.linalg.svd(points - points.mean(axis=0), compute_uv=False) ** 2
    return float(squares[0] / squares.sum())


def rms_distance(points: Floats) -> float:
    """The root mean square of the distances between all the points."""
    return float(np.sqrt(2 * points.var(axis=0, ddof=1).sum()))


def completed_rotation(leading: Floats, centered: Floats) -> Floats:
    """A rotation that begins with these orthonormal axes and goes on with the principal axes of the rest."""
    rest = np.linalg.svd(leading)[0][:, leading.shape[1] :]
    return np.hstack([leading, rest @ principal_rotation(centered @ rest)]) if rest.size else leading
