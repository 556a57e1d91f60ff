"""How often a space of 25 items comes back in the wrong shape, at the ordinal level and by default.

python -m benchmarks.studies.space_horseshoe [RUNS]
"""

import itertools
import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist, squareform

from psyspace import space
from psyspace.stats.seeds import stream

ITEMS, RATERS, WRONG = 25, 12, 0.1
ALONG = np.linspace(0, 1, ITEMS)
SHAPES = {
    "line": lambda rng: np.column_stack([ALONG, 0 * ALONG]),
    "wavy line": lambda rng: np.column_stack([14 * ALONG, 1.2 * np.cos(18.2 * ALONG)]),
    "strip": lambda rng: rng.uniform(size=(ITEMS, 2)) * [14, 2.5],
    "oblong": lambda rng: rng.uniform(size=(ITEMS, 2)) * [14, 6],
    "square": lambda rng: rng.uniform(size=(ITEMS, 2)),
    "half circle": lambda rng: np.column_stack([np.cos(np.pi * ALONG), np.sin(np.pi * ALONG)]),
    "three-quarter circle": lambda rng: np.column_stack([np.cos(4.7 * ALONG), np.sin(4.7 * ALONG)]),
    "3-D cloud": lambda rng: rng.normal(size=(ITEMS, 3)) * [2, 1, 0.6],
}
SCALES = {
    "linear": lambda d: d,
    "exponential": lambda d: 1 - np.exp(-2.3 * d),
    "Gaussian": lambda d: 1 - np.exp(-((2.2 * d) ** 2)),
    "hard ceiling": lambda d: np.minimum(d, 0.55),
    "hyperbolic": lambda d: d / (d + 0.3),
    "root": np.sqrt,
    "square": np.square,
}
NOISES = ("ratings", "percepts", "nine-point scale")


def rated(distances, scale, noise, rng):
    if noise == "percepts":
        return scale(distances * np.exp(0.12 * rng.normal(size=len(distances))))
    if noise == "ratings":
        values = scale(distances)
        return np.abs(values + 0.1 * values.std() * rng.normal(size=len(values)))
    stretches = np.exp(0.25 * rng.normal(size=(RATERS, 1)) + 0.15 * rng.normal(size=(RATERS, len(distances))))
    values = 1 + 8 * scale(distances * stretches) / scale(1.0) + rng.normal(size=stretches.shape)
    return values.round().clip(1, 9).mean(axis=0)


def run(shape, scale, noise, seed):
    rng = stream(seed, f"{shape} {scale} {noise}")
    truth = SHAPES[shape](rng)
    matrix = squareform(rated(pdist(truth) / pdist(truth).max(), SCALES[scale], noise, rng))
    ordinal, default = (
        space.fit(matrix, scale="dissimilarity", dims=truth.shape[1], level=level)
        for level in ("ordinal", "auto")
    )
    wrong = [procrustes(truth, fit.coordinates)[2] > WRONG for fit in (ordinal, default)]
    warned = any("not its bend" in warning for warning in default.warnings)
    return {
        "shape": shape,
        "scale": scale,
        "noise": noise,
        "runs": 1,
        "ordinal wrong": wrong[0],
        "default wrong": wrong[1],
        "wrong, no warning": wrong[1] and not warned,
        "warned": warned,
    }


if __name__ == "__main__":
    cells = itertools.product(SHAPES, SCALES, NOISES, range(int(sys.argv[1]) if len(sys.argv) > 1 else 5))
    table = pd.DataFrame(Parallel(-1)(delayed(run)(*cell) for cell in cells))
    for factor in ("shape", "scale", "noise"):
        print(table.groupby(factor, sort=False).sum(numeric_only=True).to_string(), end="\n\n")
