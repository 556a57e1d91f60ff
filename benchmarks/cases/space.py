"""Scaling, and spaces from images.

Peers get the mean dissimilarities as a ready matrix and make one start, from classical scaling. So the
published data sets are timed with one start too, from ratings already read, and again with the defaults.
"""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from benchmarks import Case, python_peer, r_peer, real_data
from psyspace import space
from psyspace.io import write_table

PUBLISHED = {
    "Ekman": ("ekman1954_similarity.csv", "similarity", 2, "14 colours"),
    "Morse": ("morse_dissimilarity.csv", "dissimilarity", 2, "36 signals"),
    "faces100": ("faces100_similarity.csv", "similarity", 6, "100 faces"),
    "rocks360": ("rocks360_ratings.csv", "similarity", 8, "360 rocks"),
}
LEVELS = [("ratio", "primary"), ("ordinal", "primary"), ("ordinal", "secondary")]


class Problem(NamedTuple):
    path: Path
    ratings: space.Ratings
    matrix: Path
    settings: dict


class TripletProblem(NamedTuple):
    train_path: Path
    test_path: Path
    train: space.Triplets
    test: space.Triplets
    dims: int


def problem(path, folder, **settings):
    ratings = space.read_ratings(path)
    line = space.fit(ratings, scale=settings["scale"], dims=1, level="ratio", starts=1)
    pairs = line.pairs()
    first, second = line.space.indices(pairs["item_i"]), line.space.indices(pairs["item_j"])
    matrix = np.where(np.eye(len(line.items)), 0, np.nan)
    matrix[first, second] = matrix[second, first] = pairs["dissimilarity"]
    np.savetxt(folder / "matrix.txt", matrix, "%.10g")
    return Problem(path, ratings, folder / "matrix.txt", {"level": "ordinal", "ties": "primary"} | settings)


def simulated_ratings(folder, items, raters, pairs, **design):
    ratings = space.simulate_ratings(space.simulate_space(items, 6), raters=raters, pairs=pairs, **design)
    return write_table(ratings, folder / "ratings.csv")


def continuum_ratings(folder, scale):
    """A long strip, on a scale that saturates, which the default level has to straighten."""
    items, rng = 316 if scale > 1 else 100, np.random.default_rng(0)
    distances, (first, second) = pdist(rng.uniform(size=(items, 2)) * [14, 2]), np.triu_indices(items, 1)
    ratings = 1 + 8 * (1 - np.exp(-distances / 6)) + 0.4 * rng.normal(size=len(distances))
    table = pd.DataFrame({"item_i": first + 1, "item_j": second + 1, "rating": ratings.clip(1, 9).round(2)})
    return write_table(table, folder / "ratings.csv")


def sparse_problem(folder, scale):
    items = 2000 if scale > 1 else 630
    draws = -np.log(0.9) * items * (items - 1) / 2  # covers 10% of the pairs
    return problem(
        simulated_ratings(folder, items, 100, round(draws / 100)), folder, scale="dissimilarity", dims=6
    )


def chapter_ratings(folder, scale, spread=0.0):
    weights = np.exp(spread * np.random.default_rng(0).normal(size=(373 * scale, 6)))
    return simulated_ratings(folder, round(104 * scale**0.5), 373 * scale, 177, weights=weights)


def flags(settings):
    return [part for name, value in settings.items() for part in (f"--{name}", value)]


def scikit_learn_mds(inputs):
    from sklearn.manifold import ClassicalMDS, smacof

    matrix, dims = np.loadtxt(inputs.matrix), inputs.settings["dims"]
    start = ClassicalMDS(dims, metric="precomputed").fit_transform(matrix)
    metric = inputs.settings["level"] == "ratio"
    _, stress = smacof(matrix, metric=metric, init=start, n_init=1, normalized_stress=True)
    return f"stress {stress:.5f}"


SMACOF = r_peer(
    "smacof",
    "fit <- mds(delta, as.integer(args[2]), type = args[3], ties = args[4]); sprintf('stress %.5f', "
    "fit$stress)",
    lambda inputs: [inputs.matrix, *(inputs.settings[name] for name in ("dims", "level", "ties"))],
    setup="delta <- as.dist(as.matrix(read.table(args[1], na.strings = 'nan')))",
    large=False,
)
SCIKIT_LEARN = python_peer("scikit-learn", "sklearn.manifold", scikit_learn_mds)


def stress(result):
    return f"stress {result.stress:.5f}"


def published_case(name, level, ties, starts):
    file, scale, dims, size = PUBLISHED[name]
    settings = {"scale": scale, "dims": dims, "level": level, "ties": ties} | (
        {"starts": 1} if starts else {}
    )
    # scikit-learn takes neither missing pairs nor primary ties.
    comparable = name != "rocks360" and (level == "ratio" or ties == "secondary")
    peers = [SMACOF, SCIKIT_LEARN] if comparable else [SMACOF]
    kind = f"{ties} ties" if level == "ordinal" else level
    return Case(
        name=f"space fit, {name}, {kind}, {'one start' if starts else 'default starts'}",
        prepare=lambda folder, _: problem(real_data(f"space/{file}"), folder, **settings),
        sizes=[size],
        api=lambda inputs: space.fit(inputs.ratings, **inputs.settings),
        cli=None if starts else lambda inputs: ["space", "fit", inputs.path, *flags(inputs.settings)],
        quality=stress,
        target=2.5 if starts and (name, kind) == ("rocks360", "primary ties") else None,
        peers=peers if starts else [],
    )


def spaces(folder, scale):
    first, second = (space.simulate_space(1000 * scale, 6, seed=seed).to_frame() for seed in (0, 1))
    return write_table(first, folder / "first.csv"), write_table(second, folder / "second.csv")


def images(folder, scale):
    drawn = space.simulate_space(200 * scale, 6)
    rated = write_table(drawn.to_frame()[: 100 * scale], folder / "rated.csv")
    return space.draw_faces(drawn, folder / "faces", size=256), rated


def scikit_learn_pca(inputs):
    from PIL import Image
    from sklearn.decomposition import PCA

    pixels = np.array(
        [np.asarray(Image.open(path)).ravel() for path in inputs[0].iterdir()], dtype=np.float32
    )
    return (
        f"variance kept {PCA(10, copy=False, random_state=0).fit(pixels).explained_variance_ratio_.sum():.5f}"
    )


def variance_kept(result):
    return f"variance kept {result.explained.sum():.5f}"


def face_triplets(folder, scale, dims):
    train, test = (real_data(f"space/cfd36_triplets_{part}.csv") for part in ("train", "test"))
    return TripletProblem(train, test, space.read_triplets(train), space.read_triplets(test), dims)


def cblearn_ste(inputs):
    from cblearn.embedding import STE

    fitted = STE(inputs.dims, random_state=0).fit(inputs.train.trials.copy())
    return f"test accuracy {fitted.score(inputs.test.trials.copy()):.4f}"


def triplets_case(dims, by=None):
    weights = {"by": by} if by else {}
    return Case(
        name=f"space fit, face triplets, {dims} dimensions" + (", raters' weights" if by else ""),
        prepare=partial(face_triplets, dims=dims),
        sizes=["29,657 triplets"],
        api=lambda inputs: space.fit(inputs.train, dims=dims, test=inputs.test, by=by),
        cli=lambda inputs: [
            "space",
            "fit",
            inputs.train_path,
            *flags({"dims": dims, "test": inputs.test_path} | weights),
        ],
        quality=lambda result: f"test accuracy {result.test_accuracy:.4f}",
        peers=[] if by else [python_peer("cblearn STE", "cblearn.embedding", cblearn_ste)],
    )


def many_choices(folder, scale):
    drawn = space.simulate_space(1854 if scale > 1 else 586, 50)
    truth = space.Space(items=drawn.items, coordinates=drawn.coordinates * 0.585 * np.arange(1, 51) ** -0.25)
    choices = space.simulate_triplets(truth, raters=470 * scale, trials=1000, odd_one_out=True)
    choices.to_csv(folder / "choices.csv", index=False)
    return folder / "choices.csv"


def simulated_case(kind, command, **settings):
    def prepare(folder, scale):
        study = space.simulate(round(40 * scale**0.5), 3, kind=kind, raters=30 * scale)
        return write_table(study.data, folder / "data.csv")

    analyse = space.fit if command == "fit" else space.dimensionality
    return Case(
        name=" ".join(["space", command, *map(str, flags(settings))]) + f", {kind}",
        prepare=prepare,
        sizes=("40 items, 30 raters", "126 items, 300 raters"),
        api=lambda path: analyse(path, **settings),
        cli=lambda path: ["space", command, path, *flags(settings)],
    )


RATINGS = ("104 items, 66,021 ratings", "329 items, 660,210 ratings")
ITEMS = ("1,000 items", "10,000 items")
IMAGES = ("200 images of 256 × 256", "2,000 images of 256 × 256")

CASES = [
    *(published_case(name, *level, starts=1) for name in PUBLISHED for level in LEVELS),
    *(published_case(name, "ordinal", "primary", starts=None) for name in ("faces100", "rocks360")),
    Case(
        name="space fit, 10% of pairs rated",
        prepare=sparse_problem,
        sizes=("630 items", "2,000 items"),
        api=lambda inputs: space.fit(inputs.path, **inputs.settings),
        cli=lambda inputs: ["space", "fit", inputs.path, *flags(inputs.settings)],
        quality=stress,
        target=(None, 60),
        peers=[SMACOF],
    ),
    Case(
        name="space fit, a horseshoe",
        prepare=continuum_ratings,
        sizes=("100 items", "316 items"),
        api=lambda path: space.fit(path, scale="dissimilarity", dims=2),
        cli=lambda path: ["space", "fit", path, "--scale", "dissimilarity", "--dims", 2],
        quality=lambda result: f"{result.settings.level} level",
    ),
    Case(
        name="space fit --by rater, one start",
        prepare=partial(chapter_ratings, spread=0.7),
        sizes=RATINGS,
        api=lambda path: space.fit(path, scale="dissimilarity", dims=6, by="rater", starts=1),
        cli=lambda path: [
            "space",
            "fit",
            path,
            *flags({"scale": "dissimilarity", "dims": 6, "by": "rater", "starts": 1}),
        ],
        quality=stress,
    ),
    Case(
        name="space dims",
        prepare=chapter_ratings,
        sizes=RATINGS,
        api=lambda path: space.dimensionality(path, scale="dissimilarity"),
        cli=lambda path: ["space", "dims", path, "--scale", "dissimilarity"],
        quality=lambda result: f"chose {result.dims}, truly 6",
    ),
    *(triplets_case(dims) for dims in (2, 4, 8)),
    triplets_case(8, "rater"),
    Case(
        name="space fit, odd one out, 50 dimensions",
        prepare=many_choices,
        sizes=("586 items, 470,000 choices", "1,854 items, 4,700,000 choices"),
        cli=lambda path: ["space", "fit", path, "--dims", 50],
        target=(None, 120),
    ),
    *(simulated_case(kind, "fit", dims=3) for kind in ("arrangements", "confusions")),
    simulated_case("triplets", "fit", dims=3, resamples=100),
    simulated_case("triplets", "dims"),
    *(
        Case(
            name=f"space {name}",
            prepare=spaces,
            sizes=ITEMS,
            api=lambda paths, name=name, count=count: getattr(space, name)(*paths[:count]),
            cli=lambda paths, name=name, count=count: ["space", name, *paths[:count]],
        )
        for name, count in (("align", 2), ("relate", 2), ("typicality", 1))
    ),
    Case(
        name="space from-images --size 256",
        prepare=images,
        sizes=IMAGES,
        api=lambda inputs: space.from_images(inputs[0], size=256),
        cli=lambda inputs: ["space", "from-images", inputs[0], "--size", 256],
        quality=variance_kept,
        target=(None, 30),
        peers=[python_peer("scikit-learn", "sklearn.decomposition", scikit_learn_pca)],
    ),
    Case(
        name="space from-images --features gabor --rated",
        prepare=images,
        sizes=IMAGES,
        api=lambda inputs: space.from_images(inputs[0], features="gabor", rated=inputs[1]),
        cli=lambda inputs: ["space", "from-images", inputs[0], "--features", "gabor", "--rated", inputs[1]],
        quality=lambda result: f"held-out R² {result.variance_explained:.3f}",
    ),
]
