"""Every stage of a planned audit goes through the ledger, and none can fail and leave the audit looking clean."""

import json
from contextlib import suppress

import pytest

from laneaudit import Report, Role, SetupError, Verdict
from laneaudit.testing import FakeAPI, Fault, ScriptedModel, answers, forever, refuses, reports, says, together

ALIKE = together(
    reports(
        "orders.py", 4, quote="db.execute(", title="SQL injection in find", description="The name joins the query."
    ),
    reports("orders.py", 4, quote="db.execute(", title="Orders leak from find", description="No owner in the query."),
)
ROLES = Role.PLAN, Role.HUNT, Role.MERGE, Role.VERIFY, Role.REMEMBER
HUNT = {"plan": [answers(lanes=[{"name": "queries", "focus": "Read the queries.", "paths": []}])], "narrow-*": [ALIKE]}


@pytest.fixture
def planned_audit(command, repo, out, tmp_path):
    def run(api):
        exit_code = command(api, "audit", repo, "--out", out, "--memory", tmp_path / "memory.md")
        return exit_code, Report.model_validate_json((out / "report.json").read_bytes())

    return run


def assert_incomplete_in_every_format(out):
    report = json.loads((out / "report.json").read_bytes())
    (invocation,) = json.loads((out / "report.sarif").read_bytes())["runs"][0]["invocations"]
    assert (report["complete"], bool(report["problems"]), invocation["executionSuccessful"]) == (False, True, False)
    assert "incomplete" in (out / "report.md").read_text().lower()[:300]
    assert "incomplete" in (out / "report.html").read_text().lower().partition("<body")[2][:2000]


def test_the_ledger_equals_the_bill_in_every_stage(planned_audit):
    with FakeAPI(ScriptedModel(lanes=HUNT)) as api:
        exit_code, report = planned_audit(api)

    assert (exit_code, report.complete, set(report.stages)) == (0, True, set(ROLES))
    for role, stage in report.stages.items():
        assert stage.cost_usd == pytest.approx(sum(each.cost_usd for each in api.requests if each.role is role))
    assert report.cost_usd == pytest.approx(api.bill_usd)


@pytest.mark.parametrize(
    "trouble",
    [Fault.SERVER_ERROR, Fault.NO_CREDIT, refuses(), says("Fine.")],
    ids=["500", "no credit", "refusal", "no answer"],
)
@pytest.mark.parametrize("stage", ROLES)
def test_no_trouble_in_any_stage_reads_as_clean(planned_audit, out, capsys, stage, trouble):
    if isinstance(trouble, Fault):
        api = FakeAPI(ScriptedModel(lanes=HUNT), faults=lambda prompt: trouble if prompt.role is stage else None)
    else:
        api = FakeAPI(ScriptedModel(lanes=HUNT | {stage: [forever(trouble)]}))

    with api:
        exit_code, _ = planned_audit(api)

    assert exit_code == 3
    assert "incomplete" in capsys.readouterr().out.lower()
    assert_incomplete_in_every_format(out)


def test_an_audit_whose_every_request_fails_is_not_a_clean_one(planned_audit, out):
    with FakeAPI(faults=Fault.OVERLOADED) as api:
        exit_code, report = planned_audit(api)

    assert (exit_code, report.findings, report.coverage.percent) == (3, [], 0)
    assert_incomplete_in_every_format(out)


async def test_a_kill_could_not_leave_an_earlier_clean_report_in_the_folder(audit, out):
    def what_a_kill_would_leave(prompt):
        left.extend(file.name for file in out.glob("report.*") if file.read_bytes() == earlier[file.name])
        return answers()

    with FakeAPI() as api:
        assert (await audit(api)).complete
    earlier, left = {file.name: file.read_bytes() for file in out.glob("report.*")}, []
    for file in [*out.glob("journal.*"), out / "trace.jsonl"]:
        file.unlink()
    with FakeAPI(ScriptedModel(what_a_kill_would_leave)) as api, suppress(SetupError):
        await audit(api)

    assert left == []


def test_an_empty_scope_does_not_start(command, make_repo, out):
    with FakeAPI() as api:
        exit_code = command(api, "audit", make_repo({"logo.png": b"\x89PNG\0\0"}, "empty"), "--out", out)

    assert (exit_code, api.requests, (out / "report.sarif").exists()) == (2, [], False)


def test_a_verifier_whose_model_is_gone_leaves_findings_in_force_and_says_why(planned_audit):
    def retired(prompt):
        return Fault.UNKNOWN_MODEL if prompt.role is Role.VERIFY else None

    with FakeAPI(ScriptedModel(lanes=HUNT), faults=retired) as api:
        exit_code, report = planned_audit(api)

    assert exit_code == 3
    assert {finding.verdict for finding in report.findings} == {Verdict.UNVERIFIED}
    assert all("404" in finding.verdict_reason for finding in report.findings)


async def test_a_lane_that_reads_nothing_has_covered_nothing(audit, repo):
    for number in range(8):
        (repo / f"table_{number}.py").write_text(f"ROW = 'one of the many rows of table {number}'\n" * 1000)

    with FakeAPI() as api:
        report = await audit(api)

    assert report.lanes["hunter"].ending == "finished"
    assert (report.coverage.lines_read, report.coverage.lines, report.complete) == (0, 8137, False)
