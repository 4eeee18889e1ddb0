import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from laneaudit import fix_findings, run_audit
from laneaudit.testing import ScriptedModel, answers, calls, reports

NAMES = "def is_safe(name):\n    return not name.startswith('/')\n\n\ndef shout(name):\n    return name.upper()\n"
TESTS = "import names\n\n\ndef test_plain():\n    assert names.is_safe('a.b')\n\n\ndef test_shout():\n    assert names.shout('a') == 'A'\n"  # noqa: E501


class Fixing:
    """A project with one flaw, and the steps of a lane that fixes it."""

    EDIT = {"path": "names.py", "old": "startswith('/')", "new": "startswith('/') and '..' not in name"}  # noqa: RUF012
    TEST = "import names\n\n\ndef test_parent():\n    assert not names.is_safe('../a')\n"

    def __init__(self, make_repo):
        self._make_repo = make_repo

    async def audit(self, files=None, at=("names.py", 2), **options):
        self.root = self._make_repo(files or {"names.py": NAMES, "tests/test_names.py": TESTS})
        model = ScriptedModel(reports(*at, cwe="CWE-22"))
        self.report = await run_audit(self.root, ["injection"], **{"model": model} | options)
        self.folder = self.report.folder
        return self.report

    def submits(self, *edits, test=TEST, path="tests/test_parent.py"):
        return calls("submit_fix", edits=list(edits), **({"test": {"path": path, "content": test}} if test else {}))

    async def fix(self, *steps, recheck=None, **options):
        """The finding's fix, once a lane has taken these steps."""
        self.model = ScriptedModel(lanes={"fix": steps, "recheck": recheck or [answers(verdict="undecided")]})
        self.report = await fix_findings(self.folder, model=self.model, **options)
        return self.report.findings[0].fix

    @property
    def results(self):
        return [prompt for prompt in self.model.requests if prompt.role == "fix"][-1].all_results

    def apply(self):
        patch = self.folder / self.report.findings[0].fix.file
        subprocess.run(["git", "apply", "--whitespace=nowarn", patch], cwd=self.root, check=True)
        return patch.read_bytes()


@pytest.fixture
def fixing(make_repo):
    return Fixing(make_repo)


@pytest.fixture
def sandboxed(monkeypatch):
    if not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
