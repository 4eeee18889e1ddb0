"""Audits that add up: what is carried, and what is read again."""

import shutil
from pathlib import Path

import pytest

from laneaudit import Life, Role, SetupError, Verdict, fix_findings, plan_audit, run_audit
from laneaudit.common.lines import Lines, LineSet
from laneaudit.testing import FakeAPI, Fault, ScriptedModel, calls, refuses

WEB = {
    "auth.py": "def login_required(view):\n    return check(view)\n\n\ndef check(view):\n    return view\n",
    "views.py": (
        "from flask import Flask\nfrom auth import login_required\nfrom store import load\n\napp = Flask('a')\n\n\n"
        "@app.route('/a')\n@login_required\ndef guarded():\n    return 1\n\n\n"
        "@app.route('/b')\ndef show():\n    return load()\n"
    ),
    "store.py": (
        "LIMIT = 5\n\n\ndef load():\n    return fetch()\n\n\ndef fetch():\n    return deep()\n\n\n"
        "def deep():\n    return 2\n\n\ndef capped(size):\n    return min(size, LIMIT)\n"
    ),
}


async def to_read(repo, since):
    plan = await plan_audit(repo, tier="quick", since=since)
    return "\n".join(
        line
        for each in plan.reading_order
        for line in (repo / each.path).read_text().split("\n")[each.start_line - 1 : each.end_line]
    )


async def test_an_unchanged_repository_costs_nothing_and_keeps_its_findings_from_the_report_alone(
    service, audit, lives, flaw, tmp_path
):
    first, _ = await audit(service, flaw, tier="standard")
    cached = shutil.copy(first.folder / "report.json", tmp_path / "cached.json")
    shutil.rmtree(first.folder)

    second, requests = await audit(service, since=cached, tier="standard")

    assert (requests, second.complete, second.coverage.percent) == ([], True, 100)
    assert second.coverage.lines_carried == second.coverage.lines
    assert lives(second) == [(first.findings[0].id, Life.STILL_THERE)]
    assert second.findings[0].verdict is Verdict.CONFIRMED


async def test_a_false_start_is_not_the_last_run(service, audit, lives, flaw):
    first, _ = await audit(service, flaw)
    with FakeAPI(ScriptedModel(), faults=lambda prompt: Fault.NO_CREDIT) as api:
        await run_audit(service, client=api.client())

    second, requests = await audit(service, since="last")

    assert (requests, lives(second)) == ([], [(first.findings[0].id, Life.STILL_THERE)])


async def test_code_and_findings_that_only_moved_are_carried_to_their_new_lines(service, audit, edit, lives, flaw):
    first, _ = await audit(service, flaw)
    (service / "orders.py").rename(service / "shop.py")
    edit(service / "shop.py", "def find", "\n\ndef find")

    second, requests = await audit(service, since="last")

    at = second.findings[0].locations[0]
    assert (requests, at.path, at.start_line, at.quote) == ([], "shop.py", 7, first.findings[0].locations[0].quote)
    assert lives(second) == [(first.findings[0].id, Life.STILL_THERE)]


@pytest.mark.parametrize(
    ("path", "old", "new", "again", "carried"),
    [
        ("store.py", "return fetch()", "return fetch() or 0", ["def show", "def load", "def fetch"], ["def deep"]),
        ("store.py", "return fetch()", "return 0", ["def fetch"], ["def deep", "def guarded"]),
        ("auth.py", "    return view", "    return None", ["def guarded"], ["def show"]),
        ("store.py", "LIMIT = 5", "LIMIT = 500", ["def capped"], ["def deep"]),
    ],
)
async def test_a_change_unsettles_what_is_tied_to_it_and_no_more(
    make_repo, audit, edit, path, old, new, again, carried
):
    repo = make_repo(WEB)
    first, _ = await audit(repo)
    edit(repo / path, old, new)

    text = await to_read(repo, first.folder)

    assert [name for name in (new, *again, *carried) if name in text] == [new, *again]


@pytest.mark.parametrize(
    ("first", "second", "holds"),
    [
        ({"tier": "deep"}, {}, True),
        ({}, {"tier": "standard"}, False),
        ({"model": "claude-haiku-5-5"}, {}, False),
        ({}, {"model": "claude-haiku-5-5"}, True),
        ({"lanes": ["injection"]}, {}, False),
        ({"lanes": ["injection"]}, {"lanes": ["injection"]}, True),
        ({"lanes": ["injection"]}, {"lanes": ["cryptography"]}, False),
    ],
)
async def test_only_a_reading_that_is_as_good_stands_in(service, audit, first, second, holds):
    earlier, _ = await audit(service, **first)
    later, requests = await audit(service, since=earlier.folder, **second)

    assert (later.complete, bool(later.coverage.lines_carried), bool(requests)) == (True, holds, not holds)


async def test_neither_rules_nor_a_hunter_that_refused_stand_in(service, audit):
    by_rules = await run_audit(service, model="offline")
    refused, _ = await audit(service, calls("list_modules"), refuses("bio"))

    for earlier in (by_rules, refused):
        assert (await plan_audit(service, tier="quick", since=earlier.folder)).lines_carried == 0


@pytest.mark.parametrize(("unfinished", "is_carried"), [("round-*", True), ("injection*", False)])
async def test_an_unfinished_round_voids_no_reading_but_an_unfinished_preset_does(
    service, flaw, unfinished, is_carried
):
    first = await run_audit(service, model=ScriptedModel(lanes={"blind": [flaw], unfinished: [refuses("bio")]}))

    plan = await plan_audit(service, since=first.folder)

    assert not first.complete
    assert plan.lines_carried == (plan.lines if is_carried else 0)


async def test_runs_under_a_small_cap_add_up_and_read_changed_code_first(make_repo, audit, edit):
    line = "def f{0}_{1}(a):\n    return a * {1}  # " + "x" * 450 + "\n"
    repo = make_repo({f"m{number}.py": "".join(line.format(number, n) for n in range(100)) for number in range(12)})
    report, _ = await audit(repo, max_usd=0.3)
    unread = [path for path, file in report.coverage.files.items() if not file.lines_read]
    edit(repo / unread[-1], "a * 7 ", "a * 777 ")

    second, requests = await audit(repo, max_usd=0.3, since="last")
    assert "a * 777" in requests[0].opening
    assert second.coverage.lines_read > second.coverage.lines_carried > 0
    for _ in range(4):
        report, _ = await audit(repo, max_usd=0.3, since="last")
    assert (report.complete, report.coverage.percent) == (True, 100)


async def test_a_carried_finding_that_nobody_checked_is_verified_and_can_be_patched(service, audit, flaw):
    first, _ = await audit(service, flaw, verify=False)
    second, requests = await audit(service, since=first.folder)
    third, _ = await audit(service, since=second.folder)
    with FakeAPI(ScriptedModel()) as api:
        asked = await fix_findings(third.folder, client=api.client())

    assert {prompt.role for prompt in requests} == {Role.VERIFY}
    assert [(each.verdict, each.life) for each in second.findings] == [(Verdict.CONFIRMED, Life.STILL_THERE)]
    assert asked.findings[0].fix


async def test_a_run_that_cannot_be_carried_gets_a_clear_message(service, audit, make_repo):
    other = await run_audit(make_repo(WEB, "other"), model="offline")
    released = next((Path(__file__).parents[1] / "formats").rglob("*report.json"))

    for since, message in ((other.folder, "another repository"), (released, "0.1.0"), ("last", "no audit of")):
        with pytest.raises(SetupError, match=message):
            await audit(service, since=since)


@pytest.mark.parametrize("random_repo", range(6), indirect=True)
async def test_no_changed_line_is_ever_counted_as_carried(random_repo):
    repo = random_repo.path
    random_repo.write()
    report = await run_audit(repo, model=ScriptedModel(), tier="quick")
    carried_in_all = 0
    for _ in range(6):
        written, model = random_repo.mutate(), ScriptedModel()
        places = random_repo.write()
        plan = await plan_audit(repo, tier="quick", since=report.folder)
        report = await run_audit(repo, model=model, tier="quick", since=report.folder)

        due = LineSet(Lines(each.path, each.start_line, each.end_line) for each in plan.reading_order)
        assert all(due.count(places[id(line)]) for line in written)
        assert all(line[0] in model.requests[0].opening for line in written)
        assert (report.complete, report.coverage.lines_carried) == (True, plan.lines_carried)
        carried_in_all += plan.lines_carried
    assert carried_in_all
