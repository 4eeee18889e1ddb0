"""The life of a finding from audit to audit: new, still there, fixed, reopened or unknown."""

import json

import pytest

from laneaudit import Life, load_report, recheck_findings, render, run_audit
from laneaudit.testing import FakeAPI, ScriptedModel, answers, refuses, reports, verdicts

FLAWED = '    return cursor.execute(f"SELECT * FROM orders WHERE id = {order_id}")'
GUARD = "    order_id = int(order_id)"
FIXED = answers(
    verdict="fixed", reason="It is cast.", guard={"path": "orders.py", "start_line": 5, "end_line": 5, "quote": GUARD}
)
OPEN, UNDECIDED = answers(verdict="open"), answers(verdict="undecided")
BOUND = '    return cursor.execute("SELECT * FROM orders WHERE id = ?", [order_id])'
REWRITTEN = '    return cursor.execute("SELECT total FROM orders WHERE id = " + order_id)'
FIXES = {
    "guarded": (lambda text: text.replace(FLAWED, f"{GUARD}\n{FLAWED}"), FIXED),
    "rewritten": (
        lambda text: text.replace(FLAWED, BOUND),
        answers(verdict="fixed", guard={"path": "orders.py", "start_line": 5, "end_line": 5, "quote": BOUND}),
    ),
    "deleted": (lambda text: "VERSION = 2\n", UNDECIDED),
}
RETURNS = {
    "as it was": ("orders.py", lambda text: text, FLAWED),
    "in other lines": ("orders.py", lambda text: text.replace(FLAWED, REWRITTEN), REWRITTEN),
    "renamed": ("orders.py", lambda text: text.replace("find", "lookup"), FLAWED),
    "in another file": ("shop.py", lambda text: text, FLAWED),
    "moved and rewritten": ("shop.py", lambda text: text.replace(FLAWED, REWRITTEN), REWRITTEN),
}


async def test_a_finding_is_new_then_fixed_then_reopened_in_every_format(service, audit, edit, lives, flaw):
    clean, _ = await audit(service, tier="quick", lanes=["cryptography"])
    found, _ = await audit(service, flaw, since=clean.folder)
    edit(service / "orders.py", FLAWED, f"{GUARD}\n{FLAWED}")
    fixed, _ = await audit(service, scripts={"recheck": [FIXED]}, since=found.folder)
    later, requests = await audit(service, since=fixed.folder)
    edit(service / "orders.py", f"{GUARD}\n", "")
    back, _ = await audit(service, scripts={"recheck": [answers(verdict="open")]}, since=later.folder)

    name = found.findings[0].id
    expected = Life.NEW, Life.FIXED, Life.FIXED, Life.REOPENED
    assert [lives(each) for each in (found, fixed, later, back)] == [[(name, life)] for life in expected]
    assert (fixed.fixed, fixed.findings, later.fixed, requests) == ([name], [], [], [])
    for report, word in ((found, "new"), (fixed, "It is cast"), (back, "reopened")):
        for file in ("report.json", "report.md", "report.html"):
            assert word in (report.folder / file).read_text()
    assert json.loads(render(back, "sarif"))["runs"][0]["results"][0]["properties"]["life"] == "reopened"


async def test_a_flaw_keeps_its_id_through_other_words_and_another_quote(service, audit, edit, lives, flaw):
    first, _ = await audit(service, flaw)
    edit(service / "orders.py", FLAWED, FLAWED.replace("*", "total"))
    again = reports("orders.py", line=4, end_line=5, cwe="CWE-89", title="An order number reaches the database raw")

    second, _ = await audit(service, again, scripts={"recheck": [answers(verdict="undecided")]}, since=first.folder)

    assert lives(second) == [(first.findings[0].id, Life.STILL_THERE)]


@pytest.mark.parametrize("step", [answers(verdict="fixed"), FIXED, refuses("bio")])
async def test_a_changed_finding_stays_in_force_unless_a_real_guard_is_quoted(service, audit, edit, flaw, step):
    first, _ = await audit(service, flaw)
    edit(service / "orders.py", FLAWED, "    return cursor.run(order_id)")

    second, _ = await audit(service, scripts={"recheck": [step] * 3}, since=first.folder)

    assert [(each.life, each.locations[0].quote) for each in second.findings] == [(Life.UNKNOWN, "def find(order_id):")]


async def test_a_finding_whose_file_was_deleted_is_fixed_and_one_left_out_of_scope_is_not(service, audit, flaw):
    first, _ = await audit(service, flaw)
    narrow, _ = await audit(service, since=first.folder, exclude=["orders.py"])
    (service / "orders.py").unlink()
    gone, _ = await audit(service, scripts={"recheck": [answers(verdict="undecided")]}, since=first.folder)

    assert [each.absent[0].life for each in (narrow, gone)] == [Life.UNKNOWN, Life.FIXED]


async def test_a_rejection_is_carried_until_its_guard_changes(service, audit, edit, lives, flaw):
    guard = {"path": "orders.py", "start_line": 9, "end_line": 9, "quote": "if not order_id.isdigit():"}
    first, _ = await audit(service, flaw, scripts={"verify": [verdicts("rejected", guard=guard)]})
    same, requests = await audit(service, since=first.folder)
    edit(service / "orders.py", "not order_id.isdigit()", "not order_id")
    changed, _ = await audit(service, scripts={"recheck": [answers(verdict="open")]}, since=same.folder)

    assert (len(same.rejected), requests) == (1, [])
    assert lives(changed) == [(first.rejected[0].id, Life.REOPENED)]


async def test_rule_matches_have_a_life_too(make_repo):
    flaw = 'import os\nfrom flask import request\n\n\ndef ping():\n    os.system("ping " + request.args["host"])\n'
    repo = make_repo({"a.py": flaw, "b.py": flaw.replace("ping", "dig")})
    first = await run_audit(repo, model="offline")
    (repo / "b.py").write_text("x = 1\n")
    (repo / "c.py").write_text(flaw.replace("ping", "host"))

    second = await run_audit(repo, model="offline", since=first.folder)

    by_path = {each.locations[0].path: each.life for each in (*second.findings, *second.absent)}
    assert by_path == {"a.py": Life.STILL_THERE, "b.py": Life.FIXED, "c.py": Life.NEW}


async def test_a_recheck_buys_one_lane_for_each_finding_named_and_leaves_the_run_as_it_was(service, audit, edit, flaw):
    first, _ = await audit(service, flaw, reports("images.py", line=5, cwe="CWE-78", title="Shell"))
    name = next(each.id for each in first.findings if each.cwe == "CWE-89")
    edit(service / "orders.py", FLAWED, f"{GUARD}\n{FLAWED}")

    for run, options in ((first.folder, {}), (first.folder / "report.json", {"repo": service})):
        with FakeAPI(ScriptedModel(lanes={"recheck": [FIXED]})) as api:
            report = await recheck_findings(run, [name[:6]], client=api.client(), **options)
        assert (report.complete, report.fixed, len(api.requests)) == (True, [name], 1)
        assert [each.cwe for each in report.findings] == ["CWE-78"]
        assert render(report, "markdown").startswith("## Recheck complete")
    assert len(load_report(first.folder).findings) == 2


@pytest.mark.parametrize("comes_back", RETURNS)
@pytest.mark.parametrize("fix", FIXES)
async def test_a_fixed_flaw_that_comes_back_is_reopened(service, audit, lives, flaw, fix, comes_back):
    file, (mend, answer), (path, rewrite, quote) = service / "orders.py", FIXES[fix], RETURNS[comes_back]
    flawed = file.read_text()
    first, _ = await audit(service, flaw)
    file.write_text(mend(flawed))
    fixed, _ = await audit(service, scripts={"recheck": [answer]}, since="last")
    await audit(service, since="last")
    file.unlink()
    (service / path).write_text(rewrite(flawed))
    again = reports(path, line=5, cwe="CWE-89", title="An order number reaches the database raw", quote=quote)

    back, _ = await audit(service, again, scripts={"recheck": [UNDECIDED]}, since="last")

    name = first.findings[0].id
    assert (lives(fixed), lives(back)) == ([(name, Life.FIXED)], [(name, Life.REOPENED)])


@pytest.mark.parametrize("fix", FIXES)
async def test_a_fixed_flaw_is_reopened_with_no_hunters_help_and_after_a_run_that_could_not_tell(
    service, audit, lives, flaw, fix
):
    file, (mend, answer) = service / "orders.py", FIXES[fix]
    flawed = file.read_text()
    first, _ = await audit(service, flaw)
    file.write_text(mend(flawed))
    await audit(service, scripts={"recheck": [answer]}, since="last")
    file.write_text(flawed)

    unsure, _ = await audit(service, scripts={"recheck": [UNDECIDED]}, since="last")
    back, _ = await audit(service, scripts={"recheck": [OPEN]}, since="last")

    name = first.findings[0].id
    assert (lives(unsure), lives(back)) == ([(name, Life.UNKNOWN)], [(name, Life.REOPENED)])


@pytest.mark.parametrize("mended", ["x = 1\n", "def ping():\n    return 1\n", None])
async def test_a_rule_match_that_comes_back_is_reopened(make_repo, lives, mended):
    flaw = 'import os\nfrom flask import request\n\n\ndef ping():\n    os.system("ping " + request.args["host"])\n'
    repo = make_repo({"a.py": flaw, "b.py": "y = 1\n"})
    runs = [await run_audit(repo, model="offline")]
    for text in (mended, mended, flaw, flaw):
        (repo / "a.py").write_text(text) if text else (repo / "a.py").unlink(missing_ok=True)
        runs.append(await run_audit(repo, model="offline", since=runs[-1].folder / "report.json"))

    expected = Life.FIXED, Life.FIXED, Life.REOPENED, Life.STILL_THERE
    assert list(map(lives, runs[1:])) == [[(runs[0].findings[0].id, life)] for life in expected]
