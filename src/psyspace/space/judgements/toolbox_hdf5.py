"""The HDF5 files in which the RSA toolbox for Python saves dissimilarity matrices."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from psyspace.errors import InputError
from psyspace.frozen import Floats
from psyspace.io.cells import label
from psyspace.io.formats.parsing import needing, parsing
from psyspace.io.limits import MOST_STRUCTURED_BYTES, require_size

_KIND = "an HDF5 file of the RSA toolbox"
_RATER_KEYS = ("participant", "subj", "subject", "rater", "name")
_NOT_DISTANCES = ("squared", "correlation", "cosine", "mahalanobis", "crossnobis", "poisson", "rank")


def toolbox_matrices(path: Path) -> tuple[list[str], list[str], Floats]:
    """The rater of each matrix, the items, and a row with each matrix's upper triangle."""
    with needing("rsa", str(path), _KIND):
        import h5py

    with parsing(str(path), _KIND, "Save it again with RDMs.save()."), h5py.File(path) as file:
        _require_distances(path, str(file.attrs.get("dissimilarity_measure", "")))
        # Compressed arrays can be far larger than their file.
        require_size(str(path), file["dissimilarities"].nbytes, MOST_STRUCTURED_BYTES, "bytes")
        triangles = np.asarray(file["dissimilarities"], dtype=float)
        matrices, patterns = (
            {key: _texts(values) for key, values in file[group].items() if getattr(values, "ndim", 0) == 1}
            for group in ("rdm_descriptors", "pattern_descriptors")
        )
        unnamed = matrices["index"] if len(triangles) > 1 else [""]
        raters = next((matrices[key] for key in _RATER_KEYS if key in matrices), unnamed)
        return raters, _item_names(patterns), triangles


def _texts(values: Any) -> list[str]:
    return [label(value.decode() if isinstance(value, bytes) else value) for value in values[:].tolist()]


def _item_names(descriptors: Mapping[str, list[str]]) -> list[str]:
    """`conds`, or else the first descriptor that tells the items apart, or else the toolbox's own index."""
    given = [key for key, texts in descriptors.items() if key != "index" and len(set(texts)) == len(texts)]
    return descriptors["conds" if "conds" in given else min(given, default="index")]


def _require_distances(path: Path, measure: str) -> None:
    if any(word in measure.lower() for word in _NOT_DISTANCES):
        raise InputError(
            f"{path} holds the measure {measure!r}, and an arrangement gives plain distances. Save the "
            "values as a table item_i, item_j, rating, and fit them with --scale dissimilarity."
        )
