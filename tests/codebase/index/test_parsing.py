import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from laneaudit.codebase.index import build_index
from laneaudit.codebase.leads import find_leads, scan_ahead
from laneaudit.codebase.parsing import language_of
from laneaudit.codebase.repository import take_snapshot
from laneaudit.codebase.workspace import open_workspace

APP = {"app.py": "def pay(): ...\npay()"}
FLAWED = "from os import system as run\nfrom flask import request\nrun(request.data)\n"
CRASH = "".join(" " * depth + "if x:\n" for depth in range(600)) + " " * 600 + "'end'\n"


@pytest.fixture
def cache_file(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/laneaudit/parsed.sqlite"


@pytest.mark.parametrize(
    ("path", "language"), [("a/B.SOL", "solidity"), ("a.d.ts", "typescript"), ("go", None), ("a.py/notes", None)]
)
def test_the_extension_names_the_language(path, language):
    assert language_of(path) == language


def test_a_file_that_kills_or_stalls_the_parser_is_named_and_costs_no_other_file(index_of):
    index = index_of({
        "crash.py": CRASH,
        "stall.js": "/* \n" * 60_000,
        "nested.js": "f(() => \n" * 1000 + "1" + ")" * 1000,
        **APP,
    })  # fmt: skip

    assert index.unparsed == {
        "crash.py": "the parser crashed",
        "stall.js": "the parser ran out of time",
        "nested.js": "its analysis failed with ValueError: scopes are nested more than 400 deep",
    }
    assert len(index.edges) == 1


def test_workers_import_nothing_from_the_repository(make_repo, monkeypatch, tmp_path, cache_file):
    marker = tmp_path / "imported"
    names = ["tree_sitter", "tree_sitter_python", "laneaudit", "sitecustomize", "typing", "org"]
    repo = make_repo(APP | {f"{name}.py": f"open({str(marker)!r}, 'w')" for name in names})
    monkeypatch.chdir(repo)
    monkeypatch.setenv("PYTHONPATH", str(repo))
    monkeypatch.syspath_prepend(repo)

    assert len(build_index(take_snapshot(repo)).edges) == 1
    assert not marker.exists()


def test_a_second_run_needs_no_worker(index_of, cache_file, monkeypatch):
    first = index_of(APP)
    monkeypatch.setattr("sys.executable", "no-such-python")

    assert index_of(APP).to_json() == first.to_json()
    assert index_of({"notes.md": "Only the list of files changes."}).to_json() == first.to_json()
    assert stat.S_IMODE(cache_file.stat().st_mode) == 0o600


def test_the_rules_need_no_worker_of_their_own_after_the_index(make_repo, cache_file, monkeypatch):
    snapshot = take_snapshot(make_repo({"app.py": FLAWED}))
    index = build_index(snapshot, ahead=[scan_ahead(snapshot)])
    monkeypatch.setattr("sys.executable", "no-such-python")

    assert [(lead.cwe, lead.start_line) for lead in find_leads(snapshot, index)] == [("CWE-78", 3)]


@pytest.mark.parametrize("has_cache", [True, False])
def test_index_and_rules_each_get_their_own_result_for_each_file(make_repo, cache_file, has_cache):
    if not has_cache:
        cache_file.parents[1].write_text("a file where the folder should be")
    files = {"a.py": FLAWED, "twin.py": FLAWED, "broken.py": f"{FLAWED}x = $ 1\n", "crash.py": CRASH}

    workspace = open_workspace(make_repo(files | APP))

    assert {(lead.path, lead.cwe or lead.rule) for lead in workspace.leads} == {
        *((path, "CWE-78") for path in ("a.py", "twin.py", "broken.py")),
        ("crash.py", "code/unscanned"),
    }
    assert (sorted(workspace.index.unparsed), len(workspace.index.edges)) == (["broken.py", "crash.py"], 1)


def test_a_damaged_cache_is_replaced(index_of, cache_file):
    cache_file.parent.mkdir(parents=True)
    cache_file.write_bytes(b"not a database" * 100)

    assert len(index_of(APP).edges) == 1
    assert cache_file.read_bytes().startswith(b"SQLite")


def test_a_cache_that_cannot_be_written_is_done_without(index_of, cache_file):
    cache_file.parents[1].write_text("a file where the folder should be")

    assert len(index_of(APP).edges) == 1


def test_concurrent_runs_share_the_cache(make_repo, cache_file):
    snapshot = take_snapshot(make_repo(APP))

    with ThreadPoolExecutor(4) as threads:
        assert [len(index.edges) for index in threads.map(build_index, [snapshot] * 4)] == [1] * 4


@pytest.mark.parametrize(
    ("path", "text", "language"),
    [
        ("bin/deploy", "#!/usr/bin/env python3\n", "python"),
        ("form.cgi", "#! /usr/bin/python3.12 -u\n", "python"),
        ("bin/sync", "#!/usr/bin/env -S uv run --script\n", "python"),
        ("v1.2/tool", "#!/usr/bin/env -S node --no-warnings\n", "javascript"),
        ("bin/seed", "#!/usr/bin/env -S npx tsx\n", "typescript"),
        ("bin/rails", "#!/usr/bin/env ruby\n", "ruby"),
        ("Rakefile", "", "ruby"),
        ("artisan", "#!/usr/bin/env php\n<?php\n", "php"),
        ("shop.profile", "<?php\n", "php"),
        ("header.inc", "<h1><?= $title ?></h1>\n", "php"),
        ("macros.inc", "%define SIZE 4\n", None),
        ("bin/setup", "#!/bin/sh\npython app.py\n", None),
        ("guide.md", "Start with <?php \n", None),
    ],
)
def test_a_script_is_known_by_how_it_opens(path, text, language):
    assert language_of(path, text) == language


def test_a_file_of_which_the_parser_skipped_a_part_is_named_and_keeps_the_rest(make_repo):
    files = {"odd.py": "def a(): pass\nx = $ 1\n", "bin/tool": "#!/usr/bin/python3\ndef b(): pass\n"}

    index = build_index(take_snapshot(make_repo(files)))

    assert list(index.unparsed) == ["odd.py"]
    assert index.unparsed["odd.py"].endswith("line 2")
    assert [definition.path for name in "ab" for definition in index.find(name)] == ["odd.py", "bin/tool"]
