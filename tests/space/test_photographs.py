"""Faces found and aligned, networks, embeddings, and maps that are learned from triplets."""

import shutil

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PIL import Image, PngImagePlugin
from scipy.spatial.distance import cdist, pdist

from psyspace import InputError, space
from psyspace.space.images.folder import list_images

PEOPLE = ("001", "002", "003", "004")


@pytest.fixture
def photographs(real_data, tmp_path):
    """A subfolder for each of four people."""
    for person in PEOPLE:
        (tmp_path / "people" / person).mkdir(parents=True)
        for kind in ("neutral", "smiling"):
            shutil.copy(
                real_data / f"space/london/{kind}/{person}.jpg", tmp_path / f"people/{person}/{kind}.jpg"
            )
    return tmp_path / "people"


def nearest_is_the_same_person(result):
    return list(cdist(result.coordinates[1::2], result.coordinates[::2]).argmin(axis=1)) == [0, 1, 2, 3]


def test_faces_are_found_however_they_lie(photographs, tmp_path, cli):
    for n, path in enumerate(sorted(photographs.glob("*/smiling.jpg"))):
        canvas = Image.new("RGB", (700, 500), "lightgrey")
        canvas.paste(Image.open(path).resize((300 + 50 * n,) * 2), (80 * n, 20))
        canvas.rotate(8 * n - 12, fillcolor="lightgrey").save(path, quality=95)
    outputs = ["--save-faces", tmp_path / "crops", "--save-identities", tmp_path / "who.csv"]
    cli("space", "from-images", photographs, "--features", "gabor", "--json", tmp_path / "r.json", *outputs)
    result = space.ImageSpace.load(tmp_path / "r.json")
    assert nearest_is_the_same_person(result)
    assert list_images(tmp_path / "crops").files.keys() == set(result.items)
    assert pd.read_csv(tmp_path / "who.csv", dtype=str).iloc[1].tolist() == ["001/smiling", "001"]
    assert_allclose(space.place(result, photographs / "002").coordinates, result.coordinates[2:4], atol=1e-3)


def test_no_face_and_several_faces_are_named(photographs):
    Image.new("RGB", (200, 200), "grey").save(photographs / "001" / "wall.jpg")
    pair = np.hstack([Image.open(photographs / f"{person}/neutral.jpg") for person in PEOPLE[:2]])
    Image.fromarray(pair).save(photographs / "002" / "pair.jpg")
    with pytest.raises(InputError, match=r"No face was found in \S+wall.jpg.*Several .* \S+pair.jpg \(2\)"):
        space.from_images(photographs)


def test_a_network_knows_people_again_and_resumes(photographs, tmp_path, monkeypatch):
    pytest.importorskip("transformers")
    from psyspace.space.images.network import Network

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with pytest.raises(InputError, match="cannot be loaded"):
        space.from_images(photographs, features="network", model=tmp_path, align="none")
    result = space.from_images(photographs, features="network", model="facebook/dinov2-small")
    assert nearest_is_the_same_person(result)
    monkeypatch.setattr(Network, "_run", lambda *_: pytest.fail("an image was embedded twice"))
    assert_allclose(space.place(result, photographs / "002").coordinates, result.coordinates[2:4], atol=1e-3)


def test_a_model_of_images_and_text_gives_its_own_image_embedding(faces, tmp_path, monkeypatch):
    transformers = pytest.importorskip("transformers")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    tiny = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.CLIPConfig(text_config=tiny, vision_config=tiny, projection_dim=6)
    transformers.CLIPModel(config).save_pretrained(tmp_path / "clip")
    transformers.CLIPImageProcessor().save_pretrained(tmp_path / "clip")
    space.from_images(faces[0], features="network", model=tmp_path / "clip", align="none", dims=2)
    assert {np.load(path).shape for path in (tmp_path / "cache").rglob("*.npy")} == {(6,)}


def test_drawings_are_used_as_they_are(faces):
    assert space.from_images(faces[0], size=8).projection.recipe.template == ()


@pytest.mark.parametrize("form", ["eyes", "columns", "rows", "tem", "pts"])
def test_landmarks_undo_a_turn_a_shift_and_a_zoom(faces, tmp_path, form):
    marks = np.array([23 + 27j, 41 + 27j, 32 + 49j])
    points = {}
    for name, source, step in [("a", 1, 1), ("b", 1, 0.5 * np.exp(0.4j)), ("c", 3, 1)]:
        corner = -25 - 40j if name == "b" else 0j
        matrix = (step.real, -step.imag, corner.real, step.imag, step.real, corner.imag)
        face = Image.open(faces[0] / f"face{source}.png")
        moved = face.transform(
            (300, 260), Image.Transform.AFFINE, matrix, Image.Resampling.BICUBIC, fillcolor=255
        )
        moved.save(tmp_path / f"{name}.png")
        points[name] = (marks - corner) / step
        lines = "\n".join(f"{point.real} {point.imag}" for point in points[name])
        if form in ("tem", "pts"):
            text = f"3\n{lines}\n0\n" if form == "tem" else f"version: 1\nn_points: 3\n{{\n{lines}\n}}\n"
            (tmp_path / f"{name}.{form}").write_text(text)
    wide = pd.DataFrame(
        np.array(list(points.values())).view(float), columns=["x1", "y1", "x2", "y2", "x3", "y3"]
    )
    wide["item"] = ["a.png", "b.png", "c.png"]
    eyes = {"x1": "right_eye_x", "y1": "right_eye_y", "x2": "left_eye_x", "y2": "left_eye_y"}
    tables = {
        "eyes": wide.drop(columns=["x3", "y3"]).rename(columns=eyes),
        "columns": wide,
        "rows": pd.wide_to_long(wide, ["x", "y"], "item", "point").reset_index(),
    }
    result = space.from_images(tmp_path, landmarks=tables.get(form, tmp_path), size=32)
    same, other, _ = pdist(result.coordinates)
    assert same < 0.25 * other
    assert not result.warnings
    with pytest.raises(InputError, match="do not fit"):
        space.from_images(tmp_path, landmarks=wide.drop(columns="item").div(300).assign(item=wide["item"]))


def test_deep_inverted_clear_and_turned_images_look_as_in_a_viewer(tmp_path):
    grey = np.random.default_rng(0).integers(40, 256, (60, 40))
    grey[0] = 255
    deep = (grey * 257).astype(np.uint16)
    Image.fromarray((grey / 254.9).astype(np.float32)).save(tmp_path / "float.tif")
    Image.fromarray(grey.astype(np.int32)).save(tmp_path / "wide.tif")
    Image.fromarray(deep >> 4).save(tmp_path / "twelve.tif")
    Image.fromarray(65535 - deep).save(tmp_path / "inverted.tif", tiffinfo={262: 0})
    Image.fromarray(np.where(grey == 255, 0, deep).astype(np.uint16)).save(
        tmp_path / "clear.png", transparency=0
    )
    notes = PngImagePlugin.PngInfo()
    notes.add_itxt("XML:com.adobe.xmp", '<x:xmpmeta><rdf:Description tiff:Orientation="6"/></x:xmpmeta>')
    Image.fromarray(np.rot90(grey).astype(np.uint8)).save(tmp_path / "turned.png", pnginfo=notes)
    images = list_images(tmp_path)
    assert set(images.shapes()) == {(40, 60)}
    for label, pixels in zip(images.files, images.read(40, 60, lambda _, pixels: pixels), strict=True):
        assert_allclose(255 * pixels, grey, atol=1, err_msg=label)


def test_embeddings_are_reduced_and_new_ones_placed(truth, tmp_path, cli):
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(40, 3)))[0]
    np.save(tmp_path / "e.npy", truth.coordinates @ turn.T)
    (tmp_path / "names.txt").write_text("\n".join(truth.items))
    labelled = [tmp_path / "e.npy", "--labels", tmp_path / "names.txt"]
    cli("space", "from-features", *labelled, "--dims", 3, "--json", tmp_path / "r.json")
    placed = cli.json("space", "place", tmp_path / "r.json", *labelled)
    distances = pdist(truth.coordinates)
    assert tuple(placed["items"]) == truth.items
    assert_allclose(pdist(placed["coordinates"]), distances / np.sqrt(np.mean(distances**2)), atol=1e-6)


def choices_about(points, judged, rng, count=4000):
    trials = rng.random((count, judged)).argsort(axis=1)[:, :3]
    near, far = (((points[trials[:, 0]] - points[trials[:, n]]) ** 2).sum(axis=1) for n in (1, 2))
    swapped = rng.logistic(size=count) > far - near
    trials[swapped] = trials[swapped][:, [0, 2, 1]]
    return pd.DataFrame(trials + 1, columns=["anchor", "chosen", "other"])


def test_a_map_from_triplets_places_unjudged_items_and_is_not_credited_for_noise():
    rng = np.random.default_rng(0)
    points, nuisance = rng.normal(size=(60, 2)), 2 * rng.normal(size=(60, 6))
    train, test = choices_about(points, 45, rng), choices_about(points, 60, rng)
    settings = {"labels": list(range(1, 61)), "triplets": train, "test": test, "dims": 2}
    result = space.from_features(np.hstack([points, nuisance]), **settings)
    assert np.corrcoef(pdist(result.coordinates[45:]), pdist(points[45:]))[0, 1] > 0.98
    assert result.unseen_accuracy > 0.8 > 0.65 > result.unmapped_accuracy
    assert (len(result.placed), result.warnings) == (15, ())
    assert result.test_accuracy > 0.8
    noise = space.from_features(rng.normal(size=(60, 100)), **settings)
    assert noise.accuracy > 0.7 > 0.56 > noise.unseen_accuracy
    assert "not reliably" in noise.warnings[0]
    with pytest.raises(InputError, match="no features for 41"):
        space.from_features(points[:40], triplets=train)
