"""`fix` as a part of the run: its journal, cap, recheck and reports."""

import json

import pytest

from laneaudit import AgentRun, Policy, SetupError, fix_findings, load_report, render, resume_audit
from laneaudit.cli import main
from laneaudit.testing import FakeAPI, ScriptedModel, answers, calls, refuses

GUARD = {"path": "names.py", "start_line": 2, "end_line": 2, "quote": "and '..' not in name"}
PING = 'import os\nfrom flask import request\n\n\ndef ping():\n    os.system("ping " + request.args["host"])\n'
PING_EDIT = {"path": "app.py", "old": ' + request.args["host"]', "new": ""}


async def test_without_commands_a_patch_is_untested_and_every_report_shows_it(fixing):
    await fixing.audit()

    fix = await fixing.fix(calls("run_command", command="true"), fixing.submits(fixing.EDIT))

    assert (fix.state, fix.reproduced, fixing.report.complete) == ("untested", False, True)
    assert "no tool named run_command" in fixing.results[0].text
    (fixing.folder / fix.file).unlink()
    assert load_report(fixing.folder).findings == fixing.report.findings
    assert fixing.apply().startswith(b"# Untested")
    assert all("not in name" in (fixing.folder / name).read_text() for name in ("report.md", "report.html"))
    (change,) = json.loads(render(fixing.report, "sarif"))["runs"][0]["results"][0]["fixes"][0]["artifactChanges"]
    assert change["replacements"] == [
        {
            "deletedRegion": {"startLine": 2, "endLine": 2},
            "insertedContent": {"text": "    return not name.startswith('/') and '..' not in name"},
        }
    ]


async def test_a_fresh_lane_reads_the_patched_code_and_must_quote_its_guard(fixing):
    await fixing.audit()
    recheck = [calls("read_file", path="names.py"), answers(verdict="fixed"), answers(verdict="fixed", guard=GUARD)]

    fix = await fixing.fix(fixing.submits(fixing.EDIT), recheck=recheck)

    _, read, corrected = (prompt for prompt in fixing.model.requests if prompt.role == "recheck")
    assert "not in name" in read.results[0].text
    assert "Quote the code" in corrected.notices[0]
    assert (fix.state, fix.recheck) == ("untested", "fixed")


async def test_a_patch_that_leaves_a_route_open_fails_and_the_next_lane_is_told_why(fixing):
    await fixing.audit()

    first = await fixing.fix(fixing.submits(fixing.EDIT), recheck=[answers(verdict="open", reason="By a backslash.")])
    assert (first.state, fixing.report.findings[0].replacements) == ("failed", [])
    second = await fixing.fix(fixing.submits(fixing.EDIT))

    assert "By a backslash." in fixing.model.requests[0].brief
    assert second.state == "untested"


async def test_asking_again_buys_nothing_and_never_loses_a_better_patch(fixing):
    report = await fixing.audit()
    first = await fixing.fix(fixing.submits(fixing.EDIT), fixing.submits())

    assert (await fixing.fix(), fixing.model.requests) == (first, [])
    again = await fix_findings(
        fixing.folder, [report.findings[0].id[:6]], model=ScriptedModel(lanes={"fix": [refuses()]})
    )
    assert (again.findings[0].fix, again.complete, first.state) == (first, True, "untested")


async def test_fixes_are_paid_from_the_runs_cap_and_resume_under_a_higher_one(fixing):
    audited = await fixing.audit()
    model = ScriptedModel(lanes={"fix": [fixing.submits(fixing.EDIT)], "recheck": [answers(verdict="undecided")]})

    with FakeAPI(model) as api:
        short = await fix_findings(fixing.folder, client=api.client(), max_usd=audited.cost_usd + 0.001)
        assert (short.complete, api.requests) == (False, [])
        resumed = await resume_audit(fixing.folder, client=api.client(), max_usd=5)

    assert (resumed.complete, resumed.findings[0].fix.state) == (True, "untested")
    assert resumed.cost_usd == pytest.approx(audited.cost_usd + api.bill_usd)


async def test_an_offline_runs_findings_are_fixed_by_a_model_and_stay_labelled(fixing):
    audited = await fixing.audit({"app.py": PING}, model="offline")
    with pytest.raises(SetupError, match="--model"):
        await fix_findings(fixing.folder)

    fix = await fixing.fix(fixing.submits(PING_EDIT))

    assert (fix.state, fixing.report.offline, fixing.report.coverage) == ("untested", True, audited.coverage)
    assert [lane.model == "offline" for lane in fixing.report.lanes.values()] == [True, False, False]
    assert "No cost" not in render(fixing.report, "markdown")


def test_for_agents_the_command_only_queues_and_each_call_stands_alone(make_repo, tmp_path, capsys):
    def laneaudit(*arguments):
        assert main([json.dumps(each) if isinstance(each, dict) else str(each) for each in arguments]) == 0
        return capsys.readouterr().out

    root = make_repo({"app.py": PING})
    run = root / "run"
    laneaudit("audit", root, "--offline", "--out", run)

    assert "laneaudit agent next" in laneaudit("fix", run, "--agent")
    lane = json.loads(laneaudit("agent", "next", run, "--format", "json"))["lane"]
    test = {"path": "test_ping.py", "content": "def test():\n    pass\n"}
    laneaudit("agent", "call", run, lane, "submit_fix", {"edits": [], "test": test})
    laneaudit("agent", "call", run, lane, "submit_fix", {"edits": [PING_EDIT]})
    laneaudit("agent", "finish", run, lane, {"summary": "Pings nothing."})
    lane = json.loads(laneaudit("agent", "next", run, "--format", "json"))["lane"]
    assert "request.args" not in laneaudit("agent", "call", run, lane, "read_file", {"path": "app.py"})
    assert "is done" in laneaudit("agent", "finish", run, lane, {"verdict": "undecided", "reason": "Unsure."})

    (patch,) = (run / "fixes").iterdir()
    assert "test_ping.py" in patch.read_text()
    assert "patch untested" in laneaudit("report", run)
    assert "patch untested" in laneaudit("fix", run)


@pytest.mark.parametrize(
    ("ids", "options", "why"),
    [
        (["zz"], {}, "no finding 'zz'"),
        ([], {"tests": ["tests"]}, "--allow-commands"),
        ([], {"tests": ["absent"], "allow_commands": True}, "not in the repository"),
        ([], {"agent": True}, "Leave out model"),
        ([], {"max_usd": 0}, "already spent"),
        ([], {"allow_commands": True, "policy": Policy()}, "policy does not allow"),
    ],
)
async def test_a_request_that_cannot_work_changes_nothing(fixing, ids, options, why):
    audited = await fixing.audit()

    with pytest.raises(SetupError, match=why):
        await fix_findings(fixing.folder, ids, model=ScriptedModel(), **options)
    assert load_report(fixing.folder) == audited


async def test_a_run_that_is_under_way_or_whose_source_changed_is_refused(fixing):
    await fixing.audit()
    original = (fixing.root / "names.py").read_text()
    (fixing.root / "names.py").write_text("changed = 1\n")
    with pytest.raises(SetupError, match="source has changed"):
        await fixing.fix()

    (fixing.root / "names.py").write_text(original)
    await fix_findings(fixing.folder, agent=True)
    with pytest.raises(SetupError, match="Finish it first"):
        await fix_findings(fixing.folder)
    async with AgentRun(fixing.folder) as run:
        assert len((await run.status()).due) == 1
