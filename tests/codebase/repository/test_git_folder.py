"""A `.git` that leads elsewhere is followed only where the other side links back, or the user vouches for it."""

import shutil

import pytest

from laneaudit import SetupError, run_audit_sync


@pytest.fixture(autouse=True)
def settings(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    return tmp_path / "gitconfig"


@pytest.fixture
def private(make_checkout, git):
    root = make_checkout({"private.py": "x = 1\n", ".gitignore": "local.py\n"})
    git(root, "remote", "add", "origin", "https://example.invalid/team/private")
    return root


def audit(root, **options):
    return run_audit_sync(root, model="offline", **options)


def gitfile(own, other):
    shutil.rmtree(own)
    own.write_text(f"gitdir: {other}\n")


def link(own, other):
    shutil.rmtree(own)
    own.symlink_to(other)


def commondir(own, other):
    (own / "commondir").write_text(f"{other}\n")


def forged_worktree(own, other):
    """With a link back, from a folder that came in the same archive."""
    commondir(own, other)
    (own / "gitdir").write_text(f"{own}\n")
    (own.parent.parent / "worktrees").mkdir()
    own.write_text(f"gitdir: {own.rename(own.parent.parent / 'worktrees/a')}\n")


def alternates(own, other):
    (own / "objects/info/alternates").write_text(f"# Shared\n{other}/objects\n")


def linked_objects(own, other):
    link(own / "objects", other / "objects")


def linked_files(own, other):
    for file in other.glob("objects/??/*"):
        (own / "objects" / file.parent.name).mkdir(exist_ok=True)
        (own / file.relative_to(other)).symlink_to(file)


def linked_by_way_of_hooks(own, other):
    (own / "hooks").mkdir()
    (own / "objects").rename(own / "hooks/objects")
    (own / "objects").symlink_to("hooks/objects")
    linked_files(own, other)


@pytest.mark.parametrize(
    "point",
    [gitfile, link, commondir, forged_worktree, alternates, linked_objects, linked_files, linked_by_way_of_hooks],
)
def test_another_repository_is_not_read_through_a_planted_git_folder(private, make_repo, git, settings, point):
    root = make_repo({"a.py": "y = 2\n"}, name="unpacked")
    git(root, "init", "--initial-branch=main", "--template=")
    shutil.copy(private / ".git/refs/heads/main", root / ".git/refs/heads")
    point(root / ".git", private / ".git")
    settings.write_text("[safe]\ndirectory = *\n")
    assert git(root, "show", "main:private.py") == "x = 1\n"

    with pytest.raises(SetupError, match="nothing there shows that it belongs"):
        audit(root, diff="main")
    report = audit(root)

    assert (report.complete, report.revision) == (True, None)
    assert "No commit is named" in report.warnings[0]
    assert "private" not in report.model_dump_json(exclude={"folder"})


def test_a_link_to_the_git_file_of_a_real_worktree_is_refused(private, make_repo, git, tmp_path):
    git(private, "worktree", "add", tmp_path / "real")
    root = make_repo({"a.py": "y = 2\n"}, name="unpacked")
    (root / ".git").symlink_to(tmp_path / "real/.git")

    with pytest.raises(SetupError, match="nothing there shows that it belongs"):
        audit(root, diff="main")


def test_the_remote_of_another_repository_is_not_included(private, make_repo, git, commit):
    root = make_repo({"a.py": "y = 2\n"}, name="unpacked")
    git(root, "init")
    commit(root)
    git(root, "config", "include.path", private / ".git/config")

    assert audit(root).revision.url is None


@pytest.mark.parametrize("kind", ["worktree", "submodule"])
def test_a_checkout_that_its_repository_links_back_to_is_diffed(private, make_repo, git, tmp_path, kind):
    outer = make_repo({"a.py": "y = 2\n"}, name="outer")
    root = outer / "inner"
    if kind == "worktree":
        git(private, "worktree", "add", root)
    else:
        git(outer, "init")
        git(outer, "-c", "protocol.file.allow=always", "submodule", "add", private, "inner")
    (root / "private.py").write_text("x = 2\n")

    report = audit(root, diff="HEAD")

    assert (list(report.coverage.files), report.warnings) == (["private.py"], [])
    assert report.revision.commit == git(private, "rev-parse", "HEAD").strip()


@pytest.mark.parametrize("option", ["--shared", "--reference=repo", "--separate-git-dir=apart"])
def test_a_clone_with_no_link_back_keeps_its_ignores_and_is_diffed_once_vouched_for(
    private, git, tmp_path, settings, option
):
    git(tmp_path, "clone", option, private, "clone")
    root = tmp_path / "clone"
    for name in ("private.py", "local.py"):
        (root / name).write_text("x = 2\n")

    assert "local.py" not in audit(root).coverage.files
    with pytest.raises(SetupError, match=f"git config --global --add safe.directory {root}"):
        audit(root, diff="HEAD")
    git(root, "config", "--file", settings, "--add", "safe.directory", root)

    assert list(audit(root, diff="HEAD").coverage.files) == ["private.py"]
