import pytest

from laneaudit import Lane, Role, run_audit
from laneaudit.testing import ScriptedModel, answers, calls, forever, refuses, reports, verdicts

SQL = reports("orders.py", 5, title="SQL injection in find", description="The id is put into the query.", cwe="CWE-89")
SHELL = reports("images.py", 5, title="Shell injection", description="A name reaches the shell.", severity="critical")
GUARD = {"path": "orders.py", "start_line": 8, "end_line": 8, "quote": "if not order_id.isdigit():"}


def lanes(*names):
    return [Lane(name=name, focus="Look.") for name in names]


async def test_a_flaw_found_twice_is_reported_and_checked_once(service):
    model = ScriptedModel(SQL)

    report = await run_audit(service, lanes("a", "b", "c"), model=model)

    [finding] = report.findings
    assert (finding.lanes, len(finding.duplicates), finding.verdict) == (["a", "b", "c"], 2, "confirmed")
    assert [lane.role for lane in report.lanes.values()].count(Role.VERIFY) == 1


async def test_verifiers_start_afresh_and_share_a_lane_across_files(service):
    model = ScriptedModel(calls("write_notes", text="a hunch"), SQL, SHELL)

    await run_audit(service, lanes("a"), model=model, concurrency=1)

    checks = [prompt for prompt in model.requests if prompt.role is Role.VERIFY]
    assert [[f["title"] for f in check.findings.values()] for check in checks] == [
        ["Shell injection", "SQL injection in find"]
    ]
    assert not any("a hunch" in str(check.body) for check in checks)


async def test_a_rejected_finding_stays_in_the_report_with_its_guard(service):
    model = ScriptedModel(SQL, lanes={"verify": [verdicts("Rejected", "Only digits get through.", GUARD)]})

    report = await run_audit(service, lanes("a"), model=model)

    [rejected] = report.rejected
    assert (report.findings, report.complete) == ([], True)
    assert (rejected.verdict_reason, rejected.guard.start_line) == ("Only digits get through.", 9)


@pytest.mark.parametrize("guard", [None, GUARD | {"quote": "order_id = escape(order_id)"}])
async def test_a_rejection_without_a_real_guard_is_sent_back_and_then_counts_as_undecided(service, guard):
    model = ScriptedModel(SQL, lanes={"verify": [forever(verdicts("rejected", guard=guard))]})

    report = await run_audit(service, lanes("a"), model=model)

    assert ([finding.verdict for finding in report.findings], report.rejected) == (["undecided"], [])
    assert report.lanes["verify-1"].turns == 3


@pytest.mark.parametrize("verifier", [answers(verdicts=[]), refuses()])
async def test_a_check_that_fails_leaves_the_finding_in_force(service, verifier):
    report = await run_audit(service, lanes("a"), model=ScriptedModel(SQL, lanes={"verify": [forever(verifier)]}))

    [finding] = report.findings
    assert (finding.verdict, report.rejected, report.complete) == ("unverified", [], False)
    assert "did not complete" in finding.verdict_reason


async def test_an_undecided_finding_stays_in_force_in_a_complete_audit(service):
    report = await run_audit(service, lanes("a"), model=ScriptedModel(SQL, lanes={"verify": [verdicts("undecided")]}))

    assert ([finding.verdict for finding in report.findings], report.complete) == (["undecided"], True)


async def test_a_verifier_cannot_add_findings(service):
    report = await run_audit(service, lanes("a"), model=ScriptedModel(SQL, lanes={"verify": [SHELL]}))

    assert [finding.title for finding in report.findings] == ["SQL injection in find"]


NEIGHBOURS = {
    "a": [SQL],
    "b": [reports("orders.py", 11, title="Caller passes text to find", description="The id reaches the query.")],
}


@pytest.mark.parametrize(("same", "findings"), [([1], 1), ([], 2)])
async def test_the_judge_decides_near_neighbours(service, same, findings):
    model = ScriptedModel(lanes=NEIGHBOURS | {"merge": [answers(same=same)]})

    report = await run_audit(service, lanes("a", "b"), model=model)

    assert (len(report.findings), report.lanes["judge-1"].role, report.complete) == (findings, Role.MERGE, True)


async def test_without_verification_no_model_runs_after_the_hunt(service):
    report = await run_audit(service, lanes("a", "b"), model=ScriptedModel(lanes=NEIGHBOURS), verify=False)

    assert (list(report.lanes), report.complete) == (["a", "b"], True)


async def test_a_finding_in_the_baseline_is_suppressed_and_not_paid_for_again(service):
    first = await run_audit(service, lanes("a"), model=ScriptedModel(SQL))
    model = ScriptedModel(SQL, SHELL)

    second = await run_audit(service, lanes("a"), model=model, baseline=first.folder / "report.json")

    assert [finding.id for finding in second.suppressed] == [first.findings[0].id]
    assert [f["title"] for prompt in model.requests for f in prompt.findings.values()] == ["Shell injection"]
    assert second.complete


async def test_only_a_complete_planned_audit_calls_an_absent_finding_fixed(service):
    first = await run_audit(service, lanes("a"), model=ScriptedModel(SQL))
    baseline, ids = first.folder / "report.json", [first.findings[0].id]
    (service / "orders.py").write_text("def find(order_id):\n    return None\n")

    whole = await run_audit(service, model=ScriptedModel(), baseline=baseline)
    partial = await run_audit(service, model=ScriptedModel(lanes={"blind": [refuses()]}), baseline=baseline)

    assert (whole.fixed, whole.unknown) == (ids, [])
    assert (partial.fixed, partial.unknown) == ([], ids)


@pytest.mark.parametrize(("padding", "shared"), [(10, True), (20_000, False)])
async def test_verifiers_share_all_of_a_small_scope_and_get_excerpts_of_a_large_one(tmp_path, padding, shared):
    repo = tmp_path / "repo"
    repo.mkdir()
    for number in range(14):
        (repo / f"job{number}.py").write_text(f"def run{number}(code):\n    eval(code)\n")
    (repo / "limits.py").write_text("".join(f"LIMIT_{number} = 1\n" for number in range(padding)))
    flaws = [reports(f"job{number}.py", 2, title=f"Code injection in run{number}") for number in range(14)]
    model = ScriptedModel(*flaws)

    report = await run_audit(repo, lanes("a"), model=model, out=tmp_path / "run")

    checks = [str(prompt.body) for prompt in model.requests if prompt.role is Role.VERIFY]
    assert [finding.verdict for finding in report.findings] == ["confirmed"] * 14
    assert ["LIMIT_9 = 1" in check for check in checks] == [shared, shared]
