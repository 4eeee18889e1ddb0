"""A project's tests run in the sandbox as they do outside it, and nothing private comes along."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from laneaudit import Sandbox, take_snapshot

pytestmark = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


async def run(root, command):
    outcome = await Sandbox().run(take_snapshot(root), command)
    return outcome.exit_code, outcome.output.decode()


def install(root):
    """A virtual environment with one script, and the project as an editable install."""
    venv.create(root / ".venv", symlinks=True)
    packages = next(root.glob(".venv/lib/*/site-packages"))
    (packages / "project.pth").write_text(f"{root}/src\n")
    (root / ".venv/bin/check").write_text(f"#!{root}/.venv/bin/python\nimport app\nprint(app.ANSWER)\n")
    (root / ".venv/bin/check").chmod(0o755)
    return packages


async def test_an_environments_scripts_run_and_import_the_copy(make_repo):
    root = make_repo({"src/app.py": "ANSWER = 1\n"})
    packages = install(root)

    code, output = await run(root, f"check; echo 'ANSWER = 22' > src/app.py; .venv/bin/check; : > {packages}/new")

    assert (code, output.split()[:2]) == (1, ["1", "22"])
    assert "Read-only file system" in output
    assert (root / "src/app.py").read_text() == "ANSWER = 1\n"


async def test_the_pytest_on_the_users_path_runs(make_repo, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    root = make_repo(
        {"app.py": "a = 1", "test_app.py": "import getpass\n\ndef test():\n    assert getpass.getuser()\n"}
    )

    assert "1 passed" in (await run(root, "pytest -q"))[1]


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
async def test_npm_test_finds_the_installed_packages(make_repo):
    root = make_repo(
        {
            "package.json": '{"scripts": {"test": "runner"}}',
            "index.js": "",
            "node_modules/runner/cli": "#!/usr/bin/env node\nconsole.log(require('./data.json').said)\n",
            "node_modules/runner/data.json": '{"said": "all passed"}',
        }
    )
    (root / "node_modules/runner/cli").chmod(0o755)
    (root / "node_modules/.bin").mkdir()
    (root / "node_modules/.bin/runner").symlink_to("../runner/cli")

    assert "all passed" in (await run(root, "npm test"))[1]


async def test_fixtures_keep_their_bytes(make_repo):
    files = {"app.py": b"# caf\xe9\r\n", "tests/a.png": b"\x89PNG\0\1\2", "tests/a.csv": b"a,b\r\n1,2\r\n"}
    root = make_repo(files)
    (root / "tests/link.csv").symlink_to("a.csv")
    command = f"sha256sum {' '.join(files)} tests/link.csv"

    assert (await run(root, command))[1].encode() == subprocess.check_output(command.split(), cwd=root)  # noqa: ASYNC221


async def test_no_secret_comes_with_the_copy_or_the_environment(make_repo):
    root = make_repo(
        {
            "src/app.py": f"KEY = '{TOKEN}'\n",
            "requests.log": f"12:00 GET /?key={TOKEN} 200\n",
            "node_modules/private/.npmrc": f"_authToken={TOKEN}\n",
            "node_modules/private/.git/config": f"url = {TOKEN}\n",
            "node_modules/private/index.js": "present\n",
        }
    )
    install(root)
    (root / ".venv/pip.conf").write_text(f"index-url = {TOKEN}\n")

    _, output = await run(root, f"grep -rs {TOKEN} .; cat node_modules/private/index.js")

    assert output == "present\n"


async def test_a_made_up_environment_opens_no_folder_of_the_host(make_repo):
    private = make_repo({"bin/marker": "marker-secret", "lib/marker": "marker-secret"}, "private")
    root = make_repo({"app.py": "", ".venv/pyvenv.cfg": f"home = {private}/bin\n", ".venv/lib/a.py": "", "b.py": "b"})
    (root / ".venv/bin").mkdir()
    (root / ".venv/bin/python").symlink_to(private / "bin/marker")
    (root / "node_modules").symlink_to(private)

    assert "marker-secret" not in (await run(root, f"cat {private}/*/marker .venv/bin/python node_modules/*/*"))[1]


async def test_a_projects_own_programs_cannot_lift_the_limits(make_repo):
    root = make_repo({"index.js": "a", "node_modules/.bin/prlimit": "#!/bin/sh\necho posed\n"})
    (root / "node_modules/.bin/prlimit").chmod(0o755)

    assert await run(root, "ulimit -u") == (0, "256\n")
