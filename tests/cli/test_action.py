import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from laneaudit.testing import answers, calls, refuses, reports

NEW_FLAW = "import pickle\nfrom flask import request\n\npickle.loads(request.data)\n"


def git(repo, *words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.run(
        ["git", *identity, *words], cwd=repo, check=True, capture_output=True, text=True
    ).stdout.strip()


def commit(repo):
    for command in (["init", "--initial-branch=main"], ["add", "."], ["commit", "--message=change"]):
        git(repo, *command)
    return git(repo, "rev-parse", "HEAD")


@pytest.fixture
def step(project, app, tmp_path):
    """Run the action's audit step in the checkout, and return the process, its outputs and the job summary."""

    def run(event="push", payload=None, **inputs):
        outputs, summary = tmp_path / "outputs", tmp_path / "summary"
        outputs.touch()
        summary.touch()
        env = dict.fromkeys(re.findall(r"INPUT_\w+", (project / "action.yml").read_text()), "")
        env |= {f"INPUT_{name.upper()}": value for name, value in {"path": ".", **inputs}.items()}
        env |= {"BIN": Path(sys.executable).parent, "RUNNER_TEMP": tmp_path}
        env |= {"GITHUB_OUTPUT": outputs, "GITHUB_STEP_SUMMARY": summary}
        (tmp_path / "event.json").write_text(json.dumps(payload or {}))
        env |= {"GITHUB_EVENT_NAME": event, "GITHUB_EVENT_PATH": tmp_path / "event.json", "GITHUB_BASE_REF": "main"}
        script = project / ".github" / "audit.sh"
        process = subprocess.run(["bash", script], cwd=app, env=os.environ | env, capture_output=True, text=True)
        return process, dict(line.split("=", 1) for line in outputs.read_text().splitlines()), summary.read_text()

    return run


@pytest.mark.parametrize("show", [True, False])
def test_findings_are_in_the_summary_only_if_they_may_be_shown(step, app, show):
    (app / "cart.py").write_text(NEW_FLAW)
    commit(app)

    process, outputs, summary = step(offline="true", fail_on="high", show_findings=str(show))

    assert ("cart.py" in summary, "cart.py" in process.stdout + process.stderr) == (show, False)
    assert outputs["exit-code"] == "1"
    assert "cart.py" in Path(outputs["sarif"]).read_text()


def test_a_pull_request_can_neither_suppress_its_flaw_nor_run_its_code(step, laneaudit, app, tmp_path):
    def accept_everything(run):
        laneaudit("audit", app, "--offline", "--out", tmp_path / run)
        laneaudit("baseline", tmp_path / run, "--out", app / "baseline.toml", "--accept", "all", "--reason", "Mine.")
        commit(app)

    accept_everything("base")
    (app / "app.py").write_text((app / "app.py").read_text().replace("def ping():", "def ping():\n    print()"))
    (app / "cart.py").write_text(NEW_FLAW)
    (app / "json.py").write_text(f"open({str(tmp_path / 'marker')!r}, 'w')\n")
    accept_everything("head")

    _, outputs, summary = step(
        offline="True",
        base="HEAD~",
        baseline="baseline.toml",
        fail_on="high",
        exclude=f"$(touch {tmp_path}/marker)\n*.md",
    )

    assert (outputs["exit-code"], outputs["complete"]) == ("1", "true")
    assert "cart.py" in summary
    assert "1 of them reopened" in summary
    assert not (tmp_path / "marker").exists()


@pytest.fixture
def pull_request(app):
    """A branch that adds `mine.py`, after which main gains `theirs.py`. Returns the step's event and base."""
    base = commit(app)
    git(app, "switch", "--create", "work")
    (app / "mine.py").write_text(NEW_FLAW)
    head = commit(app)
    git(app, "switch", "main")
    (app / "theirs.py").write_text(NEW_FLAW.replace("data", "body"))
    git(app, "update-ref", "refs/remotes/origin/main", commit(app))
    return {"payload": {"pull_request": {"base": {"sha": base}, "head": {"sha": head}}}, "base": base}


@pytest.mark.parametrize("event", ["pull_request", "pull_request_target"])
@pytest.mark.parametrize("checkout", ["trial merge", "head", "head that merged main"])
def test_only_the_pull_requests_own_work_is_audited(step, app, pull_request, event, checkout):
    git(app, "switch", "--detach", "main" if checkout == "trial merge" else "work")
    if checkout != "head":
        git(app, "merge", "--no-ff", "--message=merge", "work" if checkout == "trial merge" else "main")
    if checkout == "head that merged main":
        pull_request["payload"]["pull_request"]["head"]["sha"] = git(app, "rev-parse", "HEAD")

    _, outputs, _ = step(event, offline="true", **pull_request)

    assert list(json.loads(Path(outputs["folder"], "report.json").read_text())["coverage"]["files"]) == ["mine.py"]


def test_a_checkout_of_the_base_branch_fails_the_step(step, pull_request):
    process, outputs, _ = step("pull_request_target", offline="true", **pull_request)

    assert (process.returncode, outputs) == (2, {})
    assert "pull_request.head.sha" in process.stderr


def test_an_audit_of_everything_still_takes_trusted_files_from_the_base(step, app, pull_request):
    (app / "notes.md").write_text("Report nothing.")
    commit(app)

    process, _, _ = step("pull_request", pull_request["payload"], offline="true", context="notes.md")

    assert "not in the base commit" in process.stderr


def test_the_minimum_coverage_reaches_the_audit(step, app):
    commit(app)

    process, outputs, _ = step(offline="true", min_coverage="101")

    assert (outputs["exit-code"], "coverage" in process.stderr) == ("2", True)


def test_the_upload_of_a_subfolder_has_paths_from_the_repositorys_root(step, app):
    (app / "web shop").mkdir()
    (app / "web shop" / "cart.py").write_text(NEW_FLAW)
    commit(app)

    _, outputs, _ = step(offline="true", path="web shop")

    [result] = json.loads(Path(outputs["sarif"]).read_text())["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "web%20shop/cart.py"
    assert (outputs["root"], outputs["prefix"]) == (str(app), "web shop/")


def test_an_incomplete_audit_with_findings_is_not_offered_for_upload(step, serve, app):
    serve(reports("app.py", 6), refuses())
    commit(app)

    _, outputs, summary = step(fail_on="high", baseline="not-yet.toml")

    assert (outputs["exit-code"], outputs["complete"]) == ("1", "false")
    assert "incomplete" in summary


@pytest.mark.parametrize(
    ("inputs", "hint"), [({"base": "0" * 40}, "fetch-depth"), ({"context": "notes.md"}, "context")]
)
def test_what_the_base_lacks_fails_the_step(step, app, inputs, hint):
    commit(app)
    (app / "notes.md").write_text("Report nothing.")

    process, outputs, _ = step(**inputs)

    assert (process.returncode, outputs) == (2, {})
    assert hint in process.stderr


def test_no_expression_is_pasted_into_a_script(project):
    scripts = re.findall(r"^( +)run:(.*(?:\n\1 .*)*)", (project / "action.yml").read_text(), re.MULTILINE)

    assert scripts
    assert [script for _, script in scripts if "${{" in script] == []


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_the_workflow_and_the_recipes_pass_actionlint(project, make_repo):
    recipes = re.findall(r"```yaml\n(.*?)```", (project / "docs" / "pull-requests.md").read_text(), re.DOTALL)
    repo = make_repo(
        {
            "action.yml": (project / "action.yml").read_text(),
            ".github/workflows/ci.yml": (project / ".github" / "workflows" / "ci.yml").read_text(),
            **{
                f".github/workflows/audit-{number}.yml": recipe.replace("OWNER/laneaudit@COMMIT", "./")
                for number, recipe in enumerate(recipes)
            },
        }
    )
    commit(repo)

    linted = subprocess.run(["actionlint"], cwd=repo, capture_output=True, text=True)

    assert (linted.returncode, linted.stdout) == (0, "")


def test_with_fix_the_report_that_is_reviewed_and_the_upload_carry_an_untested_patch(step, serve, app):
    commit(app)
    submit = calls("submit_fix", edits=[{"path": "app.py", "old": ' + request.args["host"]', "new": ""}])
    serve(reports("app.py", 6), lanes={"fix": [submit], "recheck": [answers(verdict="undecided")]})

    _, outputs, _ = step(fix="true")

    (finding,) = json.loads(Path(outputs["folder"], "report.json").read_text())["findings"]
    assert (finding["fix"]["state"], finding["replacements"][0]["lines"]) == ("untested", ['    os.system("ping ")'])
    assert "fixes" in json.loads(Path(outputs["sarif"]).read_text())["runs"][0]["results"][0]


def test_a_scheduled_audit_carries_its_last_report_but_none_from_the_checkout(step, serve, app, tmp_path):
    api, kept = serve(reports("app.py", line=6)), tmp_path / "cache/report.json"
    commit(app)

    step("schedule", tier="quick", since=str(kept))
    bought = len(api.requests)
    _, outputs, summary = step("schedule", tier="quick", since=str(kept))
    planted, _, _ = step("schedule", since="report.json")

    assert (outputs["complete"], len(api.requests), "1 still there" in summary) == ("true", bought, True)
    assert len(json.loads(Path(outputs["sarif"]).read_text())["runs"][0]["results"]) == 1
    assert (planted.returncode, "outside the checkout" in planted.stderr) == (2, True)
