"""Files of every released format, one of each kind, must open in every release.

Those of format 1 lie beside this file, and those of format 2 in `format2`, where make.py writes them.
"""

import html
import json
import re
import warnings
from pathlib import Path

import pytest

import psyspace
from psyspace.results import Result, Table
from psyspace.results.base import _KINDS

HERE = Path(__file__).parent
FORMAT_1, FORMAT_2 = sorted(HERE.glob("*.json")), sorted(HERE.glob("format2/*.json"))
FILES = FORMAT_1 + FORMAT_2


def name_of(path):
    return path.relative_to(HERE).as_posix()


every_file = pytest.mark.parametrize("path", FILES, ids=name_of)


def holds(new, old):
    """Whether every value of `old` is in `new`, where keys may have been added or renamed."""
    if isinstance(old, dict):
        if not isinstance(new, dict):
            return False
        added = [value for key, value in new.items() if key not in old]
        return all(
            holds(new[key], value) if key in new else any(holds(other, value) for other in added)
            for key, value in old.items()
            if key != "table_columns"
        )
    if isinstance(old, list):
        return isinstance(new, list) and len(new) == len(old) and all(map(holds, new, old))
    return new == old


def kept(new, old):
    """`new` without the keys that were added since `old` was saved."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: kept(value, old[key]) for key, value in new.items() if key in old}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(kept, new, old))
    return new


def test_every_kind_has_a_file():
    opened = {psyspace.load(path).kind for path in FORMAT_1}
    kinds = {kind for kind, cls in _KINDS.items() if cls.__module__.startswith("psyspace.")}
    assert opened | {path.stem for path in FORMAT_2} == kinds, (
        "add a command to tests/saved/make.py, and run it"
    )


@pytest.mark.parametrize("path", FORMAT_1, ids=name_of)
def test_format_1_opens_whole(path):
    saved = json.loads(path.read_bytes(), parse_constant=pytest.fail)
    assert (saved.pop("format_version"), saved.pop("kind")) == (1, path.stem)
    migrated = psyspace.load(path).to_dict()
    if path.stem == "grt.awareness":  # the level of its intervals is now given as alpha
        saved["alpha"] = pytest.approx(1 - saved.pop("confidence"))
    assert holds(migrated, saved)
    assert Result.from_dict(migrated).to_dict() == migrated


def test_a_lost_or_changed_value_is_noticed():
    old = {"a": [{"x": 1}], "b": 2}
    assert holds({"a": [{"y": 1}], "b": 2, "c": 3}, old)
    assert not holds({"a": [{"x": 1}]}, old)
    assert not holds({"a": [{"x": 0}], "b": 2}, old)


@pytest.mark.parametrize("path", FORMAT_2, ids=name_of)
def test_format_2_opens_whole(path):
    saved = json.loads(path.read_bytes(), parse_constant=pytest.fail)
    assert (saved["format_version"], saved["kind"]) == (2, path.stem)
    assert kept(psyspace.load(path).to_dict(), saved) == saved


@every_file
def test_prints_and_displays_in_a_notebook(path):
    result = psyspace.load(path)
    text, shown = str(result), result._repr_html_()
    assert text.startswith(result.title())
    for section in result.summary_sections():
        assert section.title in text and section.title in html.unescape(shown)
    assert "<script" not in shown


@every_file
def test_gives_a_report(path, cli, tmp_path, cjk_font):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)  # a missing character or a collapsed layout
        cli("report", path, "--out", tmp_path)
    result, page = psyspace.load(path), (tmp_path / "report.html").read_text("utf-8")
    tables = [block for section in result.sections() for block in section.blocks if isinstance(block, Table)]
    assert page.count("<table") == len(tables) == len(list(tmp_path.glob("tables/*.csv")))
    assert all(section.title in html.unescape(page) for section in result.sections())
    assert page.count("<img") == len(result.figures()) == len(list(tmp_path.glob("figures/*.png")))
    assert result.methods().text.split("\n\n")[0] in html.unescape(page)
    assert "<script" not in page


@pytest.mark.parametrize("path", [path for path in FILES if path.stem.startswith("grt")], ids=name_of)
def test_grt_methods_cite_what_they_list_and_list_what_they_cite(path):
    methods = psyspace.load(path).methods()
    cited = re.findall(r"(\w+)(?: et al\.| & \w+| and \w+),? \(?(\d{4})", methods.text)
    assert set(cited) == {re.match(r"(\w+).*?\((\d{4})\)", work).groups() for work in methods.references}
