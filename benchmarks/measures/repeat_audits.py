"""What `--since` saves on a real repository: after a week of its commits, after a 1% change, and under a small cap.

It works on a copy of each git clone in `repeat_audits/`. Each hunter makes one search and reports one flaw in its part.
"""

import math
import os
import random
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import anyio

from laneaudit import Report, plan_audit, run_audit_sync
from laneaudit.codebase.leads import read_sarif
from laneaudit.codebase.passages import passages_of
from laneaudit.codebase.workspace import open_workspace
from laneaudit.orchestrator.config.request import parse_request
from laneaudit.orchestrator.coverage.manifest import ScopeManifest
from laneaudit.orchestrator.source.since import carry, report_to_carry
from laneaudit.testing import FakeAPI, ScriptedModel, answers, calls, reports

from ..harness.inputs import EXAMPLE, Inputs
from ..harness.result import Result, table

RETURN = re.compile(r"^File (\S+\.py),.*\n(?:\d+\t.*\n)*?(\d+)\t(\s+return \w.*)$", re.MULTILINE)
WEEK_S = 7 * 86_400
HEADINGS = "Run", "Cap", "Bill", "Read", "Lines now", "Lines carried", "Lanes", "Findings"


def measure(inputs: Inputs, quick: bool) -> Result:
    clones = [toy_history(inputs.folder / "shop")] if quick else inputs.repositories("repeat_audits")
    return Result(table="\n\n".join(compare(clone, 1 if quick else 6) for clone in clones))


def compare(clone: Path, small_runs: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        repo = Path(folder, clone.name)
        git(clone, "clone", "--quiet", "--shared", ".", str(repo))
        head, when = git(repo, "log", "-1", "--format=%H %ct").split()
        before = git(repo, "rev-list", "-1", "--first-parent", f"--before=@{int(when) - WEEK_S} +0000", head)
        change = git(repo, "diff", "--shortstat", before, head)
        git(repo, "checkout", "--quiet", before)
        cap = math.ceil(anyio.run(plan_audit, repo).usd_for_all)
        runs = {"The first": (first := audit(repo, cap))}
        git(repo, "checkout", "--quiet", head)
        runs["7 days later"] = week = audit(repo, cap, first)
        changed = edit_files(repo, list(week.coverage.files), 0.01)
        runs[f"Then 1% of the files edited, in {changed} lines"] = audit(repo, cap, week)
        carry_s, size_mb = seconds_to_carry(repo, week), (week.folder / "report.json").stat().st_size / 1e6
        git(repo, "checkout", "--quiet", "--force", head)
        report = None
        for number in range(1, small_runs + 1):
            runs[f"Small cap, run {number}"] = report = audit(repo, first.cost_usd / 3, report)
            if report.complete:
                break
    return (
        f"{table(HEADINGS, ([name, *cells(report)] for name, report in runs.items()))}\n\n"
        f"The week of {clone.name}: {change}. Working out what to carry took {carry_s:.2f} s of CPU, "
        f"and `report.json` has {size_mb:.1f} MB."
    )


def one_flaw(prompt):
    found = RETURN.search(prompt.opening)
    return reports(found[1], line=int(found[2]), quote=found[3]) if found else answers()


def audit(repo: Path, cap: float, since: Report | None = None) -> Report:
    model = ScriptedModel(calls("list_modules"), one_flaw, lanes={"recheck": [answers(verdict="open")]})
    with FakeAPI(model) as api:
        earlier = since and since.folder / "report.json"
        return run_audit_sync(repo, client=api.client(), max_usd=cap, since=earlier)


def cells(report: Report) -> list[object]:
    coverage = report.coverage
    lines = f"{coverage.lines_read - coverage.lines_carried:,}", f"{coverage.lines_carried:,}"
    money = f"${report.max_usd:.2f}", f"${report.cost_usd:.2f}"
    return [*money, f"{coverage.percent:g}%", *lines, len(report.lanes), len(report.findings)]


def edit_files(repo: Path, paths: list[str], share: float) -> int:
    """Edit one line in every 50, in a seeded share of the files. Returns how many lines that is."""
    changed = 0
    for path in random.Random(0).sample(sorted(paths), math.ceil(share * len(paths))):
        lines = (repo / path).read_text().split("\n")
        for start in range(0, len(lines), 50):
            for number in [n for n in range(start, min(start + 50, len(lines))) if lines[n].strip()][:1]:
                lines[number] += "  # edited" if path.endswith(".py") else " "
                changed += 1
        (repo / path).write_text("\n".join(lines))
    return changed


def seconds_to_carry(repo: Path, since: Report) -> float:
    """CPU time beyond the snapshot and the index, which every audit needs."""
    request, workspace = parse_request(repo, None, {"since": since.folder / "report.json"}), open_workspace(repo)
    manifest = ScopeManifest.of(workspace, read_sarif([], workspace.snapshot), None, offline=False)
    began = time.process_time()
    manifest = manifest.model_copy(update={"passages": passages_of(workspace)})
    carry(report_to_carry(request), request, workspace, manifest, None)
    return time.process_time() - began


def toy_history(repo: Path) -> Path:
    shutil.copytree(EXAMPLE / "shop", repo)
    git(repo, "init", "--quiet")
    for day in "2020-01-01", "2020-01-09":
        (repo / "version.py").write_text(f"RELEASED = {day!r}\n")
        git(repo, "add", ".")
        author = "-c", "user.name=Shop", "-c", "user.email=shop@example.com"
        git(repo, *author, "commit", "--quiet", "--no-gpg-sign", "--message", day, GIT_COMMITTER_DATE=f"{day} 12:00")
    return repo


def git(repo: Path, *arguments: str, **variables: str) -> str:
    return subprocess.check_output(["git", *arguments], cwd=repo, env=os.environ | variables, text=True).strip()
