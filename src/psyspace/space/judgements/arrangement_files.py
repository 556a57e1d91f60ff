"""The files of Meadows and of the RSA toolbox, which hold arrangements but are not tables."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.distance import pdist, squareform

from psyspace.errors import InputError
from psyspace.frozen import Floats
from psyspace.io.cells import label
from psyspace.io.limits import MOST_STRUCTURED_BYTES, require_size
from psyspace.io.writing import remember_input
from psyspace.space.judgements.toolbox_hdf5 import toolbox_matrices


class Screen(NamedTuple):
    """The distances between some items, in the order of `scipy.spatial.distance.pdist`."""

    rater: str
    items: Sequence[str]
    distances: Floats


def screens_in(path: Path) -> list[Screen]:
    """The arrangements in a file, or none if it is of another kind. Raters are "" where it names nobody."""
    suffix = path.suffix.lower()
    if suffix not in (".json", ".mat", ".h5", ".hdf5") or not path.is_file():
        return []
    require_size(str(path), path.stat().st_size, MOST_STRUCTURED_BYTES, "bytes")
    try:
        screens = list(_screens_of(path, suffix))
    except InputError:
        raise
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} looks like a file from Meadows or the RSA toolbox, but a part is missing or malformed "
            f"({error}). Export it again, or give a table rater, trial, item, x, y."
        ) from error
    if screens:
        remember_input(path)
    return screens


def _screens_of(path: Path, suffix: str) -> Iterator[Screen]:
    if suffix == ".json":
        yield from _meadows_trials(_content(lambda: json.loads(path.read_bytes())), "")
    elif suffix == ".mat":
        from scipy.io import loadmat

        yield from _matrices(_content(lambda: loadmat(path, simplify_cells=True)))
    else:
        raters, items, triangles = toolbox_matrices(path)
        for rater, triangle in zip(raters, triangles, strict=True):
            yield from _screens(rater, triangle, items)


def _content(load: Callable[[], Any]) -> Any:
    """A file that does not open is left to the general reader, which says what is wrong with it."""
    with suppress(Exception):
        return load()
    return {}


def _meadows_trials(node: Any, rater: str) -> Iterator[Screen]:
    """A tree is one task, one participant's list of `tasks`, or such lists by the participants' names."""
    if not isinstance(node, Mapping):
        return
    tasks = [task for task in _listed(node.get("tasks", node)) if _is_arrangement(task)]
    for task in tasks:
        names = {stimulus["id"]: label(stimulus["name"]) for stimulus in task["stimuli"]}
        owner = f"{rater} {task['task']['name']}".strip() if len(tasks) > 1 else rater
        if not _has_positions(task):
            yield from _screens(owner, task["rdm"], list(names.values()))
            continue
        for placed in (trial["positions"] for trial in task["trials"]):
            points = np.array([[item["x"], item["y"]] for item in placed], dtype=float).reshape(-1, 2)
            yield Screen(owner, [names[item["id"]] for item in placed], pdist(points))
    if not tasks and not rater:
        for name, branch in node.items():
            yield from _meadows_trials(branch, label(name))


def _is_arrangement(task: Any) -> bool:
    return isinstance(task, Mapping) and "stimuli" in task and (_has_positions(task) or bool(task.get("rdm")))


def _has_positions(task: Mapping[str, Any]) -> bool:
    return any(isinstance(trial, Mapping) and "positions" in trial for trial in _listed(task.get("trials")))


def _matrices(variables: Mapping[str, Any]) -> Iterator[Screen]:
    for name, value in variables.items():
        if name.startswith("rdmutv"):
            items = [label(item) for item in variables[name.replace("rdmutv", "stimuli", 1)]]
            yield from _screens(name.removeprefix("rdmutv").strip("_"), value, items)
        for record in np.ravel(np.array(_listed(value), dtype=object)) if _has_records(value) else ():
            fields = record if isinstance(record, Mapping) else getattr(record, "__dict__", {})
            if "RDM" in fields:
                yield from _screens(label(str(fields.get("name", ""))), fields["RDM"], None)


def _has_records(value: Any) -> bool:
    return isinstance(value, Mapping | list) or (isinstance(value, np.ndarray) and value.dtype == object)


def _screens(rater: str, values: Any, items: list[str] | None) -> Iterator[Screen]:
    """A square matrix, a vector of its upper triangle, or a row of that kind for each of several tasks."""
    values = np.asarray(values, dtype=float)
    if items is None and values.ndim == 2:
        if not np.allclose(values, values.T, equal_nan=True):
            raise ValueError(f"the matrix {rater!r} is not symmetric")
        values = squareform(values, checks=False)
    for distances in np.atleast_2d(values):
        size = len(squareform(distances))
        if items is not None and len(items) != size:
            raise ValueError(f"there are {len(items)} stimuli, but distances for {size}")
        yield Screen(rater, items or [str(n + 1) for n in range(size)], distances)


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | np.ndarray) else [value]
