"""Triplets, arrangements and confusions, as labs save them."""

import json

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat
from scipy.spatial.distance import pdist, squareform

from psyspace import InputError, space
from psyspace.io import ReadOptions

TRUTH = space.simulate_space(8, 2)
POINTS, NAMES = TRUTH.coordinates, list(TRUTH.items)


@pytest.fixture
def triplets():
    return space.simulate_triplets(TRUTH, raters=8, trials=80)


@pytest.mark.parametrize("answers", [None, ("left", "right"), (1, 2), (0, 1)])
def test_a_choice_of_side_is_the_same_triplet(triplets, answers):
    right = np.arange(len(triplets)) % 3 == 0
    sides = triplets[["rater", "anchor"]].assign(
        left=triplets["chosen"].mask(right, triplets["other"]),
        right=triplets["other"].mask(right, triplets["chosen"]),
        answer=np.array(answers)[right.astype(int)] if answers else triplets["chosen"],
    )
    assert_array_equal(space.read_triplets(sides).trials, space.read_triplets(triplets).trials)


def test_the_odd_one_is_named_by_label_or_by_position():
    data = space.simulate_triplets(TRUTH, raters=1, trials=40, odd_one_out=True)
    place = (data.filter(like="item").to_numpy() == data[["odd"]].to_numpy()).argmax(axis=1) + 1
    read = space.read_triplets(data)
    assert_array_equal(np.array(read.items)[read.trials[:, 2]], data["odd"])
    assert_array_equal(space.read_triplets(data.assign(odd=place)).trials, read.trials)
    data.loc[5, "odd"] = "face99"
    with pytest.raises(InputError, match=r"index 5.*'face99' is not one of the items on offer"):
        space.read_triplets(data)


def test_a_triplet_that_names_an_item_twice_is_refused_at_its_line(triplets, tmp_path, cli):
    triplets.loc[3, "other"] = triplets.loc[3, "anchor"]
    triplets.to_csv(tmp_path / "t.csv", index=False)
    message = cli.error("space", "fit", tmp_path / "t.csv", "--dims", 2)
    assert "line 5" in message
    assert "named twice" in message


def test_unanswered_trials_are_counted(triplets):
    triplets.loc[:2, ["chosen", "other"]] = None
    assert dict(space.read_triplets(triplets).provenance.dropped) == {"no answer": 3}


def test_a_rater_who_chose_the_less_similar_item_is_asked_about(triplets):
    turned, rows = triplets.copy(), triplets["rater"] == 3
    turned.loc[rows, ["chosen", "other"]] = triplets.loc[rows, ["other", "chosen"]].to_numpy()
    with pytest.raises(InputError, match="reversed for 3"):
        space.read_triplets(turned)
    recoded = space.read_triplets(turned, ReadOptions(reversed="recode"))
    assert_array_equal(recoded.trials, space.read_triplets(triplets).trials)
    excluded = space.read_triplets(turned, ReadOptions(reversed="exclude"))
    assert (len(excluded), "3" in excluded.raters) == (560, False)


def test_groups_are_not_pooled_unasked(triplets):
    triplets["group"] = np.where(triplets["rater"] > 4, "old", "young")
    with pytest.raises(InputError, match="--pool group"):
        space.fit(triplets, dims=2)
    assert list(space.fit(triplets, dims=2, by="group").weights["group"]) == ["old", "young"]


def meadows_task(**parts):
    stimuli = [{"id": f"id{n}", "name": name} for n, name in enumerate(NAMES)]
    return {"task": {"name": "arrangement"}, "stimuli": stimuli, **parts}


def test_every_form_of_one_arrangement_gives_its_distances(tmp_path):
    placed = [{"id": f"id{n}", "x": x, "y": y} for n, (x, y) in enumerate(POINTS)]
    task, distances = meadows_task(trials=[{"positions": placed}]), pdist(POINTS)
    trees = [task, {"tasks": [{"task": {"name": "consent"}}, task]}, {"ann": {"tasks": [task]}}]
    for n, tree in enumerate([*trees, meadows_task(rdm=distances.tolist())]):
        (tmp_path / f"{n}.json").write_text(json.dumps(tree))
    savemat(tmp_path / "one.mat", {"stimuli": NAMES, "rdmutv": distances})
    savemat(tmp_path / "named.mat", {"stimuli_ann": NAMES, "rdmutv_ann": distances})
    savemat(tmp_path / "toolbox.mat", {"RDMs": {"RDM": squareform(distances), "name": "ann"}})
    pd.DataFrame({"item": NAMES, "x": POINTS[:, 0], "y": POINTS[:, 1]}).to_csv(
        tmp_path / "table.csv", index=False
    )
    for path in tmp_path.iterdir():
        assert_allclose(space.read_arrangements(path).distances, distances)
        assert space.fit(path, dims=2).stress < 1e-3
    assert len(space.read_arrangements(tmp_path / "*.json").raters) == 4


def toolbox_file(path, patterns, matrices, measure="euclidean"):
    with h5py.File(path, "w") as file:
        file.attrs["dissimilarity_measure"] = measure
        file["dissimilarities"] = np.outer([1, 2], pdist(POINTS))
        for key, values in (patterns | {"index": np.arange(len(POINTS))}).items():
            file[f"pattern_descriptors/{key}"] = values
        for key, values in (matrices | {"index": [0, 1]}).items():
            file[f"rdm_descriptors/{key}"] = values
    return path


def test_hdf5_files_of_the_toolbox_keep_their_names(tmp_path):
    patterns = {"face": np.array(NAMES, dtype="S"), "sex": np.array(["f"] * len(NAMES), dtype="S")}
    named = toolbox_file(tmp_path / "named.hdf5", patterns, {"subj": np.array(["ann", "bo"], dtype="S")})
    found = space.read_arrangements(named)
    assert (found.items, found.raters) == (tuple(NAMES), ("ann", "bo"))
    assert_allclose(found.distances, np.append(pdist(POINTS), 2 * pdist(POINTS)))
    assert space.fit(named, dims=2).stress < 1e-3
    bare = space.read_arrangements(toolbox_file(tmp_path / "bare.h5", {}, {}))
    assert (bare.items[:2], bare.raters) == (("0", "1"), ("0", "1"))


def test_hdf5_files_that_hold_no_arrangements_are_refused(tmp_path):
    with pytest.raises(InputError, match="plain distances"):
        space.fit(toolbox_file(tmp_path / "a.h5", {}, {}, "squared euclidean"), dims=2)
    with pytest.raises(InputError, match="3 stimuli"):
        space.fit(toolbox_file(tmp_path / "b.h5", {"conds": [1, 2, 3]}, {}), dims=2)
    (tmp_path / "cut.h5").write_bytes((tmp_path / "a.h5").read_bytes()[:900])
    with pytest.raises(InputError, match=r"cut\.h5 cannot be read"):
        space.fit(tmp_path / "cut.h5", dims=2)


def test_damaged_arrangements_are_refused(tmp_path):
    (tmp_path / "m.json").write_text(
        json.dumps(meadows_task(trials=[{"positions": [{"id": "id0", "x": 1}]}]))
    )
    with pytest.raises(InputError, match="missing or malformed"):
        space.fit(tmp_path / "m.json", dims=2)
    with pytest.raises(InputError, match="placed twice"):
        space.read_arrangements(space.simulate_arrangements(TRUTH, raters=1).drop(columns="trial"))


@pytest.fixture
def identifications():
    return space.simulate_confusions(TRUTH, raters=1, trials=1600)


def test_trials_counts_and_a_matrix_give_one_space(identifications):
    counts = identifications.value_counts(["stimulus", "response"]).reset_index()
    matrix = pd.crosstab(identifications["stimulus"], identifications["response"]).rename_axis(index=None)
    fits = [space.fit(data, dims=2).log_likelihood for data in (identifications, counts, matrix)]
    assert_allclose(fits, fits[0])
    with pytest.raises(InputError, match="columns seem to be the stimuli"):
        space.fit(matrix.T, dims=2, kind="confusions")
    with pytest.raises(InputError, match="not proportions"):
        space.fit(matrix / 200, dims=2, kind="confusions")
    with pytest.raises(InputError, match="--kind confusions"):
        space.fit(matrix / 200, dims=2)


def test_answers_that_were_not_on_offer_do_not_count_as_never_confused():
    parts = []
    for n, chosen in enumerate([NAMES[:6], NAMES[2:], NAMES[::2] + NAMES[1:2]]):
        trials = space.simulate_confusions(TRUTH.select(chosen), raters=1, trials=6000, seed=n)
        parts.append(trials.assign(set=n))
    data = pd.concat(parts, ignore_index=True)
    offered, ignored = (
        space.align(space.fit(d, dims=2), TRUTH).disparity for d in (data, data.drop(columns="set"))
    )
    assert offered < 0.01 < ignored
