import os
import subprocess

import pytest


@pytest.fixture
def git():
    """Run git in a folder, apart from the user's own settings."""
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]

    def run(folder, *arguments):
        command = ["git", *identity, *map(str, arguments)]
        return subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True, text=True).stdout

    return run


@pytest.fixture
def commit(git):
    """Commit everything in a folder, even what git would ignore."""

    def run(root):
        git(root, "add", "--all", "--force")
        git(root, "commit", "--allow-empty", "--message", "Change")

    return run


@pytest.fixture
def make_checkout(make_repo, git, commit):
    """A repository whose files are committed on `main`, with the branch `work` checked out."""

    def make(files, *options):
        root = make_repo(files)
        git(root, "init", "--initial-branch=main", "--template=", *options)
        commit(root)
        git(root, "switch", "--create", "work")
        return root

    return make
