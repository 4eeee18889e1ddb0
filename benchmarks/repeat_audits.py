"""What `--since` saves on a real repository: after a week of its commits, after a 1% change, and under a small cap.

python benchmarks/repeat_audits.py CLONE [--days 7] [--small-cap USD]

CLONE is a git checkout that it may move to an earlier commit and edit; it is put back at the end. A scripted model
stands behind the fake API, so dollars are simulated. Each hunter makes one search and reports one flaw in its part.
"""

import argparse
import gc
import math
import os
import random
import re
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

RETURN = re.compile(r"^File (\S+\.py),.*\n(?:\d+\t.*\n)*?(\d+)\t(\s+return \w.*)$", re.MULTILINE)


def one_flaw(prompt):
    found = RETURN.search(prompt.opening)
    return reports(found[1], line=int(found[2]), quote=found[3]) if found else answers()


def audit(label: str, repo: Path, cap: float, since: Report | None = None) -> Report:
    model = ScriptedModel(calls("list_modules"), one_flaw, lanes={"recheck": [answers(verdict="open")]})
    with FakeAPI(model) as api:
        earlier = since and since.folder / "report.json"
        report = run_audit_sync(repo, client=api.client(), max_usd=cap, since=earlier)
    coverage = report.coverage
    print(
        f"| {label} | ${cap:.2f} | ${report.cost_usd:.2f} | {coverage.percent:g}% | "
        f"{coverage.lines_read - coverage.lines_carried:,} | {coverage.lines_carried:,} | {len(report.lanes)} | "
        f"{len(report.findings)} |",
        flush=True,
    )
    return report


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--days", type=float, default=7)
    parser.add_argument("--small-cap", type=float, help="by default, a third of the first bill")
    arguments = parser.parse_args()
    repo = arguments.clone

    def git(*words: str) -> str:
        return subprocess.run(["git", *words], cwd=repo, check=True, capture_output=True, text=True).stdout.strip()

    head, when = git("log", "-1", "--format=%H %ct").split()
    before = git("rev-list", "-1", "--first-parent", f"--before={int(when) - int(arguments.days * 86_400)}", head)
    print(f"{git('rev-list', '--count', f'{before}..{head}')} commits: {git('diff', '--shortstat', before, head)}")
    print("| Run | Cap | Bill | Read | Lines now | Lines carried | Lanes | Findings |")
    try:
        git("checkout", "--quiet", before)
        cap = math.ceil(anyio.run(plan_audit, repo).usd_for_all)
        first = audit("The first", repo, cap)
        git("checkout", "--quiet", head)
        week = audit(f"{arguments.days:g} days later", repo, cap, first)
        changed = edit_files(repo, list(week.coverage.files), 0.01)
        audit(f"Then 1% of the files edited, in {changed} lines", repo, cap, week)
        print(f"Working out what to carry: {seconds_to_carry(repo, week):.2f} s of CPU", flush=True)
        print(f"report.json: {(week.folder / 'report.json').stat().st_size / 1e6:.1f} MB", flush=True)
    finally:
        git("checkout", "--quiet", "--force", head)
    report = None
    for number in range(1, 7):
        report = audit(f"Small cap, run {number}", repo, arguments.small_cap or first.cost_usd / 3, report)
        if report.complete:
            break


if __name__ == "__main__":
    gc.set_threshold(50_000)  # as the command does
    for name in [
        name for name in os.environ if name.upper().startswith("ANTHROPIC_") or name.upper().endswith("_PROXY")
    ]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as state:
        os.environ["XDG_STATE_HOME"] = state
        main()
