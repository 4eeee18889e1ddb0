"""The scripts of the manual's GitLab recipe, run as a runner would."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from laneaudit.testing import answers, refuses, reports


@pytest.mark.parametrize(
    ("steps", "code", "ranks"),
    [
        ([answers()], 0, []),
        ([reports("cart.py", 1)], 1, [80]),
        ([reports("cart.py", 1), refuses()], 1, None),
        ([refuses()], 3, None),
    ],
)
def test_the_audit_job_succeeds_and_the_gate_fails_in_its_place(project, app, serve, steps, code, ranks):
    def run(script, **env):
        env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        return subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script], cwd=app, env=os.environ | env, capture_output=True
        )

    serve(*steps)
    [recipe] = re.findall(r"```yml\n(.*?)```", (project / "docs" / "pull-requests.md").read_text(), re.DOTALL)
    audit, gate = map(dedent, re.findall(r"- \|\n((?: {6}.*\n)+)", recipe))
    commit = (
        "git add . && git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm change"
    )
    run(f"git init -q && {commit} && echo 'eval(input())' >cart.py && {commit}").check_returncode()

    jobs = run(audit, CI_MERGE_REQUEST_DIFF_BASE_SHA="HEAD~"), run(gate)

    assert [job.returncode for job in jobs] == [0, code]
    sarif = app / re.search(r"sarif: (.+)", recipe)[1]
    results = json.loads(sarif.read_text())["runs"][0]["results"] if sarif.exists() else None
    assert (results and [result["rank"] for result in results]) == ranks
