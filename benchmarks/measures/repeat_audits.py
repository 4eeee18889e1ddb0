"""What `--since` saves on a real repository: after a week of its commits, after a 1% change, and under a small cap.

It works on a copy of each git clone in `repeat_audits/`. Each hunter lists the modules and reports one flaw.
"""

import gc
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
        carry_s, size_mb = [], (week.folder / "report.json").stat().st_size / 1e6
        for name, files, lines in ("1% of the files rewritten", 0.01, 1), ("1% of the lines, scattered", 1, 0.01):
            changed = edit(repo, list(week.coverage.files), files=files, lines=lines)
            runs[f"{name}: {changed:,} lines"] = audit(repo, cap, week)
            carry_s.append(seconds_to_carry(repo, week))
            git(repo, "checkout", "--quiet", "--force", head)
        report = None
        for number in range(1, small_runs + 1):
            runs[f"Small cap, run {number}"] = report = audit(repo, first.cost_usd / 3, report)
            if report.complete:
                break
    return (
        f"{table(HEADINGS, ([name, *cells(report)] for name, report in runs.items()))}\n\n"
        f"The week of {clone.name}: {change}. Working out what to carry took {carry_s[0]:.2f} s of CPU after the "
        f"rewrite and {carry_s[1]:.2f} s after the scattered edits, and `report.json` has {size_mb:.1f} MB."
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


def edit(repo: Path, paths: list[str], *, files: float, lines: float) -> int:
    """Edit a seeded share of the lines, in a seeded share of the files. Returns how many lines that is."""
    dice, changed = random.Random(0), 0
    for path in dice.sample(sorted(paths), math.ceil(files * len(paths))):
        text = (repo / path).read_text().split("\n")
        for number in [number for number, line in enumerate(text) if dice.random() < lines and line.strip()]:
            text[number] += " "
            changed += 1
        (repo / path).write_text("\n".join(text))
    return changed


def seconds_to_carry(repo: Path, since: Report) -> float:
    """CPU time beyond the snapshot and the index, which every audit needs."""
    request, workspace = parse_request(repo, None, {"since": since.folder / "report.json"}), open_workspace(repo)
    manifest = ScopeManifest.of(workspace, read_sarif([], workspace.snapshot), None, offline=False)
    gc.collect()  # what the earlier audits left is not its work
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
