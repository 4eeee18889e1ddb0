"""Audits that add up: what is carried, what is read again, and the life of a finding."""

import json
import random
import re
import shutil
from functools import partial
from pathlib import Path

import pytest

from laneaudit import (
    AgentRun,
    Lane,
    Life,
    Role,
    SetupError,
    Verdict,
    fix_findings,
    load_report,
    plan_audit,
    recheck_findings,
    render,
    resume_audit,
    run_audit,
    start_agent_audit,
)
from laneaudit.common.lines import Lines, LineSet
from laneaudit.testing import FakeAPI, Fault, ScriptedModel, answers, calls, refuses, reports, verdicts

FLAWED = '    return cursor.execute(f"SELECT * FROM orders WHERE id = {order_id}")'
GUARD = "    order_id = int(order_id)"
FLAW = reports("orders.py", line=5, cwe="CWE-89", title="SQL injection", quote=FLAWED)
FIXED = answers(
    verdict="fixed", reason="It is cast.", guard={"path": "orders.py", "start_line": 5, "end_line": 5, "quote": GUARD}
)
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


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


async def audit(repo, *steps, scripts=None, **options):
    """The report, and the requests that it took."""
    model = ScriptedModel(*steps, lanes=scripts)
    with FakeAPI(model) as api:
        return await run_audit(repo, client=api.client(), **{"tier": "quick"} | options), model.requests


async def to_read(repo, since):
    plan = await plan_audit(repo, tier="quick", since=since)
    return "\n".join(
        line
        for each in plan.reading_order
        for line in (repo / each.path).read_text().split("\n")[each.start_line - 1 : each.end_line]
    )


def lives(report):
    return [(finding.id, finding.life) for finding in (*report.findings, *report.absent)]


async def test_an_unchanged_repository_costs_nothing_and_keeps_its_findings_from_the_report_alone(service, tmp_path):
    first, _ = await audit(service, FLAW, tier="standard")
    cached = shutil.copy(first.folder / "report.json", tmp_path / "cached.json")
    shutil.rmtree(first.folder)

    second, requests = await audit(service, since=cached, tier="standard")

    assert (requests, second.complete, second.coverage.percent) == ([], True, 100)
    assert second.coverage.lines_carried == second.coverage.lines
    assert lives(second) == [(first.findings[0].id, Life.STILL_THERE)]
    assert second.findings[0].verdict is Verdict.CONFIRMED


async def test_a_false_start_is_not_the_last_run(service):
    first, _ = await audit(service, FLAW)
    with FakeAPI(ScriptedModel(), faults=lambda prompt: Fault.NO_CREDIT) as api:
        await run_audit(service, client=api.client())

    second, requests = await audit(service, since="last")

    assert (requests, lives(second)) == ([], [(first.findings[0].id, Life.STILL_THERE)])


async def test_code_and_findings_that_only_moved_are_carried_to_their_new_lines(service):
    first, _ = await audit(service, FLAW)
    (service / "orders.py").rename(service / "shop.py")
    edit(service / "shop.py", "def find", "\n\ndef find")

    second, requests = await audit(service, since="last")

    at = second.findings[0].locations[0]
    assert (requests, at.path, at.start_line, at.quote) == ([], "shop.py", 7, FLAWED)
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
async def test_a_change_unsettles_what_is_tied_to_it_and_no_more(make_repo, path, old, new, again, carried):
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
async def test_only_a_reading_that_is_as_good_stands_in(service, first, second, holds):
    earlier, _ = await audit(service, **first)
    later, requests = await audit(service, since=earlier.folder, **second)

    assert (later.complete, bool(later.coverage.lines_carried), bool(requests)) == (True, holds, not holds)


async def test_neither_rules_nor_a_hunter_that_refused_stand_in(service):
    by_rules = await run_audit(service, model="offline")
    refused, _ = await audit(service, calls("list_modules"), refuses("bio"))

    for earlier in (by_rules, refused):
        assert (await plan_audit(service, tier="quick", since=earlier.folder)).lines_carried == 0


@pytest.mark.parametrize(("unfinished", "is_carried"), [("round-*", True), ("injection*", False)])
async def test_an_unfinished_round_voids_no_reading_but_an_unfinished_preset_does(service, unfinished, is_carried):
    first = await run_audit(service, model=ScriptedModel(lanes={"blind": [FLAW], unfinished: [refuses("bio")]}))

    plan = await plan_audit(service, since=first.folder)

    assert not first.complete
    assert plan.lines_carried == (plan.lines if is_carried else 0)


async def test_runs_under_a_small_cap_add_up_and_read_changed_code_first(make_repo):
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


async def test_a_finding_is_new_then_fixed_then_reopened_in_every_format(service):
    clean, _ = await audit(service, tier="quick", lanes=["cryptography"])
    found, _ = await audit(service, FLAW, since=clean.folder)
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


async def test_a_flaw_keeps_its_id_through_other_words_and_another_quote(service):
    first, _ = await audit(service, FLAW)
    edit(service / "orders.py", FLAWED, FLAWED.replace("*", "total"))
    again = reports("orders.py", line=4, end_line=5, cwe="CWE-89", title="An order number reaches the database raw")

    second, _ = await audit(service, again, scripts={"recheck": [answers(verdict="undecided")]}, since=first.folder)

    assert lives(second) == [(first.findings[0].id, Life.STILL_THERE)]


@pytest.mark.parametrize("step", [answers(verdict="fixed"), FIXED, refuses("bio")])
async def test_a_changed_finding_stays_in_force_unless_a_real_guard_is_quoted(service, step):
    first, _ = await audit(service, FLAW)
    edit(service / "orders.py", FLAWED, "    return cursor.run(order_id)")

    second, _ = await audit(service, scripts={"recheck": [step] * 3}, since=first.folder)

    assert [(each.life, each.locations[0].quote) for each in second.findings] == [(Life.UNKNOWN, "def find(order_id):")]


async def test_a_finding_whose_file_was_deleted_is_fixed_and_one_left_out_of_scope_is_not(service):
    first, _ = await audit(service, FLAW)
    narrow, _ = await audit(service, since=first.folder, exclude=["orders.py"])
    (service / "orders.py").unlink()
    gone, _ = await audit(service, scripts={"recheck": [answers(verdict="undecided")]}, since=first.folder)

    assert [each.absent[0].life for each in (narrow, gone)] == [Life.UNKNOWN, Life.FIXED]


async def test_a_rejection_is_carried_until_its_guard_changes(service):
    guard = {"path": "orders.py", "start_line": 9, "end_line": 9, "quote": "if not order_id.isdigit():"}
    first, _ = await audit(service, FLAW, scripts={"verify": [verdicts("rejected", guard=guard)]})
    same, requests = await audit(service, since=first.folder)
    edit(service / "orders.py", "not order_id.isdigit()", "not order_id")
    changed, _ = await audit(service, scripts={"recheck": [answers(verdict="open")]}, since=same.folder)

    assert (len(same.rejected), requests) == (1, [])
    assert lives(changed) == [(first.rejected[0].id, Life.REOPENED)]


async def test_a_carried_finding_that_nobody_checked_is_verified_and_can_be_patched(service):
    first, _ = await audit(service, FLAW, verify=False)
    second, requests = await audit(service, since=first.folder)
    third, _ = await audit(service, since=second.folder)
    with FakeAPI(ScriptedModel()) as api:
        asked = await fix_findings(third.folder, client=api.client())

    assert {prompt.role for prompt in requests} == {Role.VERIFY}
    assert [(each.verdict, each.life) for each in second.findings] == [(Verdict.CONFIRMED, Life.STILL_THERE)]
    assert asked.findings[0].fix


async def test_rule_matches_have_a_life_too(make_repo):
    flaw = 'import os\nfrom flask import request\n\n\ndef ping():\n    os.system("ping " + request.args["host"])\n'
    repo = make_repo({"a.py": flaw, "b.py": flaw.replace("ping", "dig")})
    first = await run_audit(repo, model="offline")
    (repo / "b.py").write_text("x = 1\n")
    (repo / "c.py").write_text(flaw.replace("ping", "host"))

    second = await run_audit(repo, model="offline", since=first.folder)

    by_path = {each.locations[0].path: each.life for each in (*second.findings, *second.absent)}
    assert by_path == {"a.py": Life.STILL_THERE, "b.py": Life.FIXED, "c.py": Life.NEW}


async def test_a_run_that_cannot_be_carried_gets_a_clear_message(service, make_repo):
    other = await run_audit(make_repo(WEB, "other"), model="offline")
    released = next((Path(__file__).parent / "formats").rglob("*report.json"))

    for since, message in ((other.folder, "another repository"), (released, "0.1.0"), ("last", "no audit of")):
        with pytest.raises(SetupError, match=message):
            await audit(service, since=since)


async def test_a_recheck_buys_one_lane_for_each_finding_named_and_leaves_the_run_as_it_was(service):
    first, _ = await audit(service, FLAW, reports("images.py", line=5, cwe="CWE-78", title="Shell"))
    name = next(each.id for each in first.findings if each.cwe == "CWE-89")
    edit(service / "orders.py", FLAWED, f"{GUARD}\n{FLAWED}")

    for run, options in ((first.folder, {}), (first.folder / "report.json", {"repo": service})):
        with FakeAPI(ScriptedModel(lanes={"recheck": [FIXED]})) as api:
            report = await recheck_findings(run, [name[:6]], client=api.client(), **options)
        assert (report.complete, report.fixed, len(api.requests)) == (True, [name], 1)
        assert [each.cwe for each in report.findings] == ["CWE-78"]
        assert render(report, "markdown").startswith("## Recheck complete")
    assert len(load_report(first.folder).findings) == 2


async def test_a_resume_after_an_edit_buys_again_only_what_the_edit_touched(service):
    first, _ = await audit(service, FLAW)
    edit(service / "images.py", "    os.system", "    # A comment.\n    os.system")
    edit(service / "orders.py", "def find", "\ndef find")
    model = ScriptedModel()
    with FakeAPI(model) as api:
        report = await resume_audit(first.folder, client=api.client())

    assert [("A comment" in prompt.opening, "SELECT" in prompt.opening) for prompt in model.requests] == [(True, False)]
    assert (report.complete, report.coverage.percent) == (True, 100)
    assert [(each.verdict, each.locations[0].start_line) for each in report.findings] == [(Verdict.CONFIRMED, 6)]
    assert load_report(first.folder).findings == report.findings


async def test_a_lane_that_saw_no_edited_file_goes_on_where_it_was(service):
    lanes = [Lane(name=name, focus="Find flaws.", paths=[f"{name}.py"]) for name in ("images", "orders")]
    model = ScriptedModel(lanes={"orders": [FLAW]})
    stops = iter([Fault.NO_CREDIT])
    with FakeAPI(model, faults=lambda prompt: next(stops, None) if prompt.turn else None) as api:
        first = await run_audit(service, lanes, client=api.client(), concurrency=1)
        edit(service / "images.py", "convert", "magick")
        asked = len(model.requests)
        report = await resume_audit(first.folder, client=api.client())

    assert [(prompt.lane, prompt.turn) for prompt in model.requests[asked:]] == [
        ("orders", 1),
        ("images-1", 0),
        ("verify-1", 0),
    ]
    assert (report.complete, report.coverage.percent, len(report.findings)) == (True, 100, 1)


async def test_coding_agents_carry_resume_and_recheck(service):
    async def work(folder, answer):
        briefs = []
        async with AgentRun(folder) as run:
            while (claim := await run.next_lane()).lane:
                briefs.append(claim.text)
                assert not (await run.finish(claim.lane, answer)).is_error
        return "".join(briefs)

    first, _ = await audit(service, FLAW)
    edit(service / "images.py", "convert", "magick")
    folder = await start_agent_audit(service, tier="quick", since=first.folder)
    edit(service / "images.py", "magick", "mogrify")
    with pytest.raises(SetupError, match="laneaudit resume"):
        await work(folder, {})
    await resume_audit(folder)
    briefs = await work(folder, {"summary": "Nothing."})
    recheck = await recheck_findings(folder)
    await work(recheck.folder, {"verdict": "open", "reason": "As before."})

    assert ("mogrify" in briefs, "SELECT" in briefs, load_report(folder).complete) == (True, False, True)
    assert [each.verdict_reason for each in load_report(recheck.folder).findings] == ["As before."]


def generated(rng):
    """Files as blocks of lines, with much that looks alike. Each line is a list, so that it has an identity."""

    def block(number):
        body = [f"    value = f{rng.randrange(12)}(value)" for _ in range(rng.randint(1, 3))]
        kinds = [
            [f"def f{number}(value):", *body, "    return value"],
            [f"class C{number}:", "    size = 1", "    def get(self):", "        return self.size"],
            [f"LIMIT = {rng.randrange(2)}"],
        ]
        return [[line] for line in rng.choice(kinds)]

    return {f"m{file}.py": [block(file * 4 + number) for number in range(4)] for file in range(3)}


def mutate(files, rng):
    """Returns the lines that it wrote."""
    path = rng.choice([path for path in files if files[path]])
    block = rng.choice(files[path])
    target, at = files[rng.choice(list(files))], rng.randrange(len(block))
    match rng.choice(["edit", "insert", "copy", "move", "delete", "rename"]):
        case "edit":
            block[at] = [f"{block[at][0]}  # {rng.random()}"]
            return [block[at]]
        case "insert":
            block.insert(at, list(block[at]))
            return [block[at]]
        case "copy":
            target.insert(rng.randint(0, len(target)), copy := [list(line) for line in block])
            return copy
        case "rename":
            files[f"n{rng.randrange(10**6)}.py"] = files.pop(path)
        case action:
            files[path][:] = [each for each in files[path] if each is not block]
            target.extend([block] * (action == "move"))
    return []


def write(files, repo):
    """Returns where each line now stands."""
    shutil.rmtree(repo, ignore_errors=True)
    repo.mkdir()
    places = {}
    for path, blocks in files.items():
        lines = [line for block in blocks for line in (*block, [""])]
        (repo / path).write_text("".join(f"{line[0]}\n" for line in lines))
        places |= {id(line): Lines(path, number, number) for number, line in enumerate(lines, 1) if line[0]}
    return places


@pytest.mark.parametrize("seed", range(6))
async def test_no_changed_line_is_ever_counted_as_carried(tmp_path, seed):
    rng, repo = random.Random(seed), tmp_path / "repo"
    files = generated(rng)
    write(files, repo)
    report = await run_audit(repo, model=ScriptedModel(), tier="quick")
    carried_in_all = 0
    for _ in range(6):
        written, model = mutate(files, rng), ScriptedModel()
        places = write(files, repo)
        plan = await plan_audit(repo, tier="quick", since=report.folder)
        report = await run_audit(repo, model=model, tier="quick", since=report.folder)

        due = LineSet(Lines(each.path, each.start_line, each.end_line) for each in plan.reading_order)
        assert all(due.count(places[id(line)]) for line in written)
        assert all(line[0] in model.requests[0].opening for line in written)
        assert (report.complete, report.coverage.lines_carried) == (True, plan.lines_carried)
        carried_in_all += plan.lines_carried
    assert carried_in_all


@pytest.mark.parametrize("seed", range(8))
async def test_a_run_that_is_stopped_and_edited_again_and_again_is_finished_on_the_last_source(tmp_path, seed):
    rng, repo, folder = random.Random(seed), tmp_path / "repo", tmp_path / "run"
    files, shown = generated(rng), []
    files["flaw.py"] = [[["def risky(text):"], ["    return eval(text)"]]]

    def hunts(prompt):
        shown.append(prompt.opening)
        flaw = re.search(r"File (\S+),.*\n(?:\d+\t.*\n)*?(\d+)\t(    return eval.*)", prompt.opening)
        said = {"title": "Code injection", "description": "It runs its input.", "cwe": "CWE-95"}
        return reports(flaw[1], line=int(flaw[2]), quote=flaw[3], **said) if flaw else answers()

    model, written = ScriptedModel(calls("list_modules"), hunts, lanes={"recheck": [answers(verdict="open")]}), []
    for attempt in range(4):
        places = write(files, repo)
        faults = [*[None] * rng.randrange(9), Fault.NO_CREDIT] if attempt < 3 else []
        with FakeAPI(model, faults=faults) as api:
            start = partial(resume_audit, folder) if attempt else partial(run_audit, repo, out=folder, concurrency=2)
            report = await start(client=api.client())
        written += mutate({path: files[path] for path in files if path != "flaw.py"}, rng) if attempt < 3 else []
        files["flaw.py"].insert(0, [[f"STEP = {attempt}"]])

    assert (report.complete, report.coverage.percent) == (True, 100)
    assert all(line[0] in "".join(shown) for line in written if id(line) in places)
    assert [(each.verdict, each.locations[0].start_line) for each in report.findings] == [(Verdict.CONFIRMED, 8)]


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


@pytest.mark.parametrize("comes_back", RETURNS)
@pytest.mark.parametrize("fix", FIXES)
async def test_a_fixed_flaw_that_comes_back_is_reopened(service, fix, comes_back):
    file, (mend, answer), (path, rewrite, quote) = service / "orders.py", FIXES[fix], RETURNS[comes_back]
    flawed = file.read_text()
    first, _ = await audit(service, FLAW)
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
async def test_a_fixed_flaw_is_reopened_with_no_hunters_help_and_after_a_run_that_could_not_tell(service, fix):
    file, (mend, answer) = service / "orders.py", FIXES[fix]
    flawed = file.read_text()
    first, _ = await audit(service, FLAW)
    file.write_text(mend(flawed))
    await audit(service, scripts={"recheck": [answer]}, since="last")
    file.write_text(flawed)

    unsure, _ = await audit(service, scripts={"recheck": [UNDECIDED]}, since="last")
    back, _ = await audit(service, scripts={"recheck": [OPEN]}, since="last")

    name = first.findings[0].id
    assert (lives(unsure), lives(back)) == ([(name, Life.UNKNOWN)], [(name, Life.REOPENED)])


@pytest.mark.parametrize("mended", ["x = 1\n", "def ping():\n    return 1\n", None])
async def test_a_rule_match_that_comes_back_is_reopened(make_repo, mended):
    flaw = 'import os\nfrom flask import request\n\n\ndef ping():\n    os.system("ping " + request.args["host"])\n'
    repo = make_repo({"a.py": flaw, "b.py": "y = 1\n"})
    runs = [await run_audit(repo, model="offline")]
    for text in (mended, mended, flaw, flaw):
        (repo / "a.py").write_text(text) if text else (repo / "a.py").unlink(missing_ok=True)
        runs.append(await run_audit(repo, model="offline", since=runs[-1].folder / "report.json"))

    expected = Life.FIXED, Life.FIXED, Life.REOPENED, Life.STILL_THERE
    assert list(map(lives, runs[1:])) == [[(runs[0].findings[0].id, life)] for life in expected]
