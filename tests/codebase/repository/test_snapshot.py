import contextlib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from laneaudit.codebase.repository import Scope, take_snapshot
from laneaudit.common.errors import SetupError, ToolError

FILES = dict.fromkeys(["shop/orders.py", "shop/views.py", "admin/views.py", "tests/t.py", ".env", "a.png"], "x\n")


@pytest.fixture
def snapshot(make_repo):
    return take_snapshot(make_repo(FILES))


@pytest.mark.parametrize(
    "path",
    [
        "./shop/orders.py",
        "/shop/orders.py",
        " shop\\orders.py ",
        "shop//Orders.py",
        "admin/../shop/orders.py",
        "orders.py",
        "repo/shop/orders.py",
        "{root}/shop/orders.py",
    ],
)
def test_a_path_from_a_model_is_taken_as_it_was_meant(snapshot, path):
    assert snapshot.source(path.format(root=snapshot.root)).path == "shop/orders.py"


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("shop/order.py", "Nearest: shop/orders.py"),
        ("views.py", "Nearest: shop/views.py, admin/views.py"),
        ("shop", "is a folder. It holds shop/orders.py, shop/views.py"),
        (".env", "may hold secrets"),
        ("../repo/shop/orders.py", "outside the repository"),
        ("/etc/hostname", "outside the repository"),
        ("zzz\0\ud800", "There is no file"),
    ],
)
def test_a_path_that_cannot_be_read_gets_the_reason_or_the_nearest(snapshot, path, message):
    with pytest.raises(ToolError, match=message):
        snapshot.source(path)


@settings(derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([*"*?[]{},!#\\/.- \0\n\ud800é", "**", "..", "shop", ".env", "a-z"])).map("".join))
def test_no_path_or_glob_crashes_or_reaches_what_is_ignored(snapshot, text):
    assert set(snapshot.select([text])) <= set(snapshot.in_scope)
    with contextlib.suppress(ToolError):
        assert snapshot.source(text).path in snapshot.sources


def test_an_enormous_path_or_glob_is_turned_down(snapshot):
    for glob in ("*a" * 50_000, "{a,b}" * 300, "{a," * 400 + "}" * 400):
        assert snapshot.select([glob]) == []
        with pytest.raises(SetupError, match="over the limit"):
            take_snapshot(snapshot.root, Scope(exclude=[glob]))
    with pytest.raises(ToolError, match="too long"):
        snapshot.source("a/" * 50_000)


def test_select_gives_each_file_in_scope_once(snapshot):
    assert [source.path for source in snapshot.select(["views.py", "admin", "tests"])] == [
        "admin/views.py",
        "shop/views.py",
    ]


def test_the_digest_ignores_what_is_not_the_projects_source(make_repo, snapshot):
    noise = {".env": "y", "run/report.json": "{}", "node_modules/p/i.js": "x", "shop/orders.py": "x\r\n"}
    copy = make_repo(FILES | noise, name="copy")

    again = take_snapshot(copy, skip=[copy / "run", copy.parent / "elsewhere"])

    assert again.digest == snapshot.digest
    assert again.differences(snapshot.fingerprints) == []
    assert "run/" not in again.ignored


def test_the_digest_changes_with_the_source_or_the_scope_and_the_files_are_named(make_repo, snapshot):
    narrowed = take_snapshot(snapshot.root, Scope(include=["shop"]))
    (snapshot.root / "shop/views.py").unlink()
    edited = take_snapshot(make_repo({"new.py": "x", "tests/t.py": "y"}))

    assert len({snapshot.digest, narrowed.digest, edited.digest}) == 3
    assert narrowed.differences(snapshot.fingerprints) == ["admin/views.py"]
    assert edited.differences(snapshot.fingerprints) == ["new.py", "shop/views.py", "tests/t.py"]
    assert snapshot.source("shop/views.py").text == "x\n"


def test_a_run_keeps_the_scope_that_it_began_with_but_notices_an_edit(make_repo):
    root = make_repo({"a.py": "x", "b.py": "x", "c.py": "x"})
    earlier = take_snapshot(root, Scope(include=["a.py"])).fingerprints
    make_repo({"c.py": "y"})

    snapshot = take_snapshot(root).scoped_as(earlier)

    assert [source.path for source in snapshot.in_scope] == ["a.py", "c.py"]
    assert snapshot.differences(earlier) == ["c.py"]
