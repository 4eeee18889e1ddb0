import random

import pytest

from laneaudit.codebase.repository import Change, Removal, Scope, Snapshot, take_snapshot
from laneaudit.common.errors import SetupError, ToolError
from laneaudit.common.lines import Lines

DIFF = Scope(diff="main")
GUARDED = "def pay():\n    check()\n    send()\n"


def test_the_scope_is_what_changed_since_the_merge_base(make_checkout, make_repo, git, commit):
    root = make_checkout(dict.fromkeys(["committed.py", "staged.py", "edited.py", "same.py", "theirs.py"], "x\n"))
    for branch, path in (("main", "theirs.py"), ("work", "committed.py")):
        git(root, "switch", branch)
        commit(make_repo({path: "y\n"}))
    git(make_repo({"staged.py": "y\n"}), "add", "staged.py")
    make_repo({"edited.py": "y\n", 'new "ü"\t.conf': "y\n", "Dockerfile": "y\n"})

    snapshot = take_snapshot(root, DIFF)

    changed = ["Dockerfile", "committed.py", "edited.py", 'new "ü"\t.conf', "staged.py"]
    assert [source.path for source in snapshot.in_scope] == list(snapshot.changes) == changed
    assert snapshot.readable == {"same.py": "unchanged", "theirs.py": "unchanged"}


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_removed_lines_and_deleted_files_are_kept(make_checkout, make_repo, object_format):
    files = {"pay.py": GUARDED, "guard.py": "deny()\n", "tests/t.py": "x\n", "same.py": "x\n"}
    root = make_checkout(files, f"--object-format={object_format}")
    make_repo({"pay.py": "def pay():\n    send()\n    log()\n"})
    (root / "guard.py").unlink()
    (root / "tests/t.py").unlink()

    snapshot = take_snapshot(root, DIFF)

    assert snapshot.changes == {
        "guard.py": Change("guard.py", [], [Removal(1, ["deny()"])], deleted=True),
        "pay.py": Change("pay.py", [Lines("pay.py", 3, 3)], [Removal(2, ["    check()"])]),
    }
    loaded = Snapshot.load(snapshot.dump())
    assert (loaded.changes, loaded.digest) == (snapshot.changes, snapshot.digest)
    with pytest.raises(ToolError, match="was deleted"):
        snapshot.source("guard.py")


def test_undoing_any_change_gives_the_earlier_file(make_checkout, make_repo):
    rng = random.Random(0)
    words = ["a", "b", "c", "", "++ b/new/0", "@@ -1 +1 @@", "-- a", "\\ No newline", "x\fy"]
    old, new = ({f"{n}.py": rng.choices(words, k=rng.randrange(12)) for n in range(100)} for _ in range(2))
    make_checkout({path: "".join(f"{line}\n" for line in lines) for path, lines in old.items()})
    root = make_repo({path: "".join(f"{line}\n" for line in lines) for path, lines in new.items()})

    changes = take_snapshot(root, DIFF).changes

    assert changes.keys() == {path for path in old if old[path] != new[path]}
    for path, change in changes.items():
        assert list(change.undo(new[path])) == old[path]


def test_a_moved_file_has_only_its_edits_for_changes(make_checkout, make_repo, git):
    texts = {name: "".join(f"{name}_{n}()\n" for n in range(9)) for name in ("same", "edited", "test", "text")}
    paths = {"same": "same.py", "edited": "edited.py", "test": "tests/test_a.py", "text": "text.conf"}
    root = make_checkout({paths[name]: text for name, text in texts.items()})
    git(root, "rm", *paths.values())
    make_repo({f"new/{name}.py": text + "more()\n" * (name == "edited") for name, text in texts.items()})

    snapshot = Snapshot.load(take_snapshot(root, DIFF).dump())

    assert snapshot.moves == {"new/same.py": "same.py", "new/edited.py": "edited.py"}
    assert {path: sum(lines.size for lines in change.added) for path, change in snapshot.changes.items()} == {
        "new/edited.py": 1,
        "new/test.py": 9,
        "new/text.py": 9,
        "text.conf": 0,
    }


@pytest.mark.parametrize("attribute", ["ident", "text eol=crlf", "filter=upper", "working-tree-encoding=UTF-16LE"])
def test_what_git_converts_on_checkout_is_no_change(make_checkout, make_repo, git, attribute):
    root = make_checkout({"a.py": "# $Id$\n", "b.py": "x\n", "yarn.lock": "# $Id$\n"})
    make_repo({".git/info/attributes": f"a.py {attribute}\nyarn.lock {attribute}\n"})
    git(root, "config", "filter.upper.smudge", "tr a-z A-Z")
    for name in ("a.py", "yarn.lock"):
        (root / name).unlink()
    git(root, "checkout", ".")

    snapshot = take_snapshot(make_repo({"b.py": "y\n"}), DIFF)

    assert list(snapshot.changes) == ["b.py"]
    assert not any("Changed" in warning for warning in snapshot.warnings)


def test_a_linked_work_tree_has_its_own_diff(make_checkout, git, tmp_path):
    git(make_checkout({"a.py": "x\n", "b.py": "x\n"}), "worktree", "add", tmp_path / "linked")
    (tmp_path / "linked" / "a.py").write_text("y\n")

    assert list(take_snapshot(tmp_path / "linked", DIFF).changes) == ["a.py"]


def test_a_submodule_has_changed_only_if_git_says_so(make_checkout, make_repo, git, commit):
    library = make_repo({"a.py": "x\n", "b.py": "x\n"}, "library")
    git(library, "init")
    commit(library)
    root = make_checkout({"main.py": "x\n"})
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", library, "lib")
    commit(root)
    assert take_snapshot(root, Scope(diff="HEAD")).warnings == []

    commit(make_repo({"lib/a.py": "y\n"}) / "lib")

    assert take_snapshot(root, Scope(diff="HEAD")).warnings == ["Changed but not audited: lib."]
    assert list(take_snapshot(root, Scope(diff="HEAD", include=["lib/**"])).changes) == ["lib/a.py"]


def test_whatever_changed_and_is_not_audited_is_named(make_checkout, make_repo, git, commit):
    names = ["go.mod", "vendor/a.go", "vendor/gone.go", "vendor/same.go", "a_test.go", "old/a.go", "web/a.js"]
    root = make_checkout(dict.fromkeys(names, "x\n"))
    commit(make_repo({"web/a.js": "y\n"}))
    git(root, "sparse-checkout", "set", "vendor", "old")
    (root / "vendor/gone.go").unlink()
    make_repo({"vendor/a.go": "y\n", "a_test.go": "y\n", "old/a.go": "y\n", "go.sum": "y\n"})

    assert take_snapshot(root, Scope(diff="main", exclude=["old"])).warnings == [
        "Changed but not audited: go.sum, vendor/a.go, vendor/gone.go, web/a.js, a_test.go, old/a.go."
    ]


def test_a_diff_with_nothing_in_scope_is_empty_and_no_error(make_checkout, make_repo):
    make_checkout({"pay.py": GUARDED, "baseline.toml": "x"})
    root = make_repo({"pay.py": GUARDED.replace("\n", "\r\n"), "README.md": "new"})

    snapshot = take_snapshot(root, DIFF, skip=[root / "baseline.toml"])

    assert (snapshot.in_scope, snapshot.changes, snapshot.warnings) == ([], {}, [])


def test_globs_apply_to_changed_and_deleted_files_alike(make_checkout, make_repo):
    root = make_checkout(dict.fromkeys(["a/edit.py", "a/gone.py", "a/gone.js", "b/edit.py", "b/gone.py"], "x\n"))
    make_repo({"a/edit.py": "y\n", "b/edit.py": "y\n"})
    for file in root.glob("*/gone.*"):
        file.unlink()

    snapshot = take_snapshot(root, Scope(diff="main", include=["a"], exclude=["*.js"]))

    assert list(snapshot.changes) == ["a/edit.py", "a/gone.py"]
    with pytest.raises(SetupError, match="matches no file"):
        take_snapshot(root, Scope(diff="main", include=["typo"]))


def test_a_folder_of_a_checkout_has_its_own_diff(make_checkout, make_repo):
    files = dict.fromkeys(["api/a.py", "api/same.py", "api/gone.py", "web/a.js"], "x\n")
    root = make_checkout(files | {".gitignore": "*.tmp"})
    make_repo({"api/a.py": "y\n", "api/a.tmp": "y\n", "web/a.js": "y\n"})
    (root / "api/gone.py").unlink()

    assert list(take_snapshot(root / "api", DIFF).changes) == ["a.py", "gone.py"]


def test_what_a_sparse_checkout_leaves_out_is_not_deleted(make_checkout, git):
    root = make_checkout({"api/a.py": "x\n", "web/a.js": "x\n"})
    git(root, "sparse-checkout", "set", "api")

    assert take_snapshot(root, DIFF).changes == {}


def test_changes_that_no_lane_will_see_are_pointed_out(make_checkout, make_repo, commit):
    root = make_checkout({"go.mod": "x", "vendor/x/x.go": "x", "a.go": "x"})
    (root / "link.go").symlink_to("a.go")
    commit(make_repo({"vendor/x/x.go": "y", "app.min.js": "y;" * 200}))

    assert take_snapshot(root, DIFF).warnings == ["Changed but not audited: app.min.js, link.go, vendor/x/x.go."]


@pytest.mark.parametrize("ref", ["missing", "", "--output=written", "main..work", "main:a.py", "a\0b"])
def test_a_bad_ref_says_how_to_fix_it(make_checkout, ref):
    root = make_checkout({"a.py": "x"})

    with pytest.raises(SetupError, match="git fetch"):
        take_snapshot(root, Scope(diff=ref))
    assert not (root / "written").exists()


@pytest.mark.parametrize(
    ("option", "advice"), [("--depth=1", "--unshallow"), ("--filter=blob:none", "without --filter")]
)
def test_an_incomplete_clone_says_how_to_fix_it(make_checkout, make_repo, git, commit, tmp_path, option, advice):
    root = make_checkout({"a.py": "x"})
    commit(make_repo({"a.py": "y"}))
    git(root, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", option, "--no-single-branch", root.as_uri(), "clone")

    with pytest.raises(SetupError, match=advice):
        take_snapshot(tmp_path / "clone", Scope(diff="origin/main"))


def test_a_diff_needs_a_checkout(make_repo):
    with pytest.raises(SetupError, match="needs a git checkout"):
        take_snapshot(make_repo({"a.py": "x"}), DIFF)
