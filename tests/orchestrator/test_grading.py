"""A verdict and a severity belong to the report that was checked."""

import json

import pytest

from laneaudit import Lane, render, run_audit
from laneaudit.testing import ScriptedModel, answers, reports, says, together, verdicts

SEARCH = """\
def search(name, order):
    order = ORDERS[order]
    return run(f"SELECT * FROM items WHERE name = '{name}' ORDER BY {order}")
"""
GUARD = {"path": "search.py", "start_line": 2, "end_line": 2, "quote": "order = ORDERS[order]"}
LANES = [Lane(name=name, focus="Look.") for name in "ab"]


def injection(parameter, **fields):
    said = {
        "title": f"SQL injection through {parameter} in search",
        "description": f"{parameter} is joined to the query.",
    }
    return reports("search.py", 3, quote="return run(", cwe="CWE-89", **said | fields)


def rejects_order(prompt):
    def verdict(finding):
        if "order" in finding["title"]:
            return {"verdict": "rejected", "reason": "It is looked up.", "guard": GUARD}
        return {"verdict": "confirmed", "reason": "The name is not bound."}

    return answers(verdicts=[{"finding": number} | verdict(finding) for number, finding in prompt.findings.items()])


def joins_all(prompt):
    return answers(groups=[list(prompt.reports)])


@pytest.fixture
def repo(make_repo):
    return make_repo({"search.py": SEARCH, "README.md": "# Known issues\nSearch does not bind the name yet.\n"})


async def audit(repo, *, lanes=LANES[:1], script, **options):
    model = ScriptedModel(lanes=script)
    return await run_audit(repo, lanes, model=model, **options), model


@pytest.mark.parametrize("judge", [answers(), joins_all], ids=["kept apart", "wrongly joined"])
async def test_rejecting_one_of_two_flaws_on_a_line_leaves_the_other_with_its_own_evidence(repo, judge):
    script = {"a": [injection("order", severity="critical")], "b": [injection("name")]}

    report, _ = await audit(repo, lanes=LANES, script=script | {"merge": [judge], "verify": [rejects_order]})

    [finding] = report.findings
    assert (finding.title, finding.severity) == ("SQL injection through name in search", "high")
    assert (finding.verdict, finding.verdict_reason, finding.guard) == ("confirmed", "The name is not bound.", None)
    assert report.complete


async def test_what_a_judge_joins_is_checked_once_and_named_in_every_format(repo):
    script = {"a": [injection("name")], "b": [injection("the first argument", severity="low")], "merge": [joins_all]}

    report, model = await audit(repo, lanes=LANES, script=script)

    [finding] = report.findings
    assert [len(prompt.findings) for prompt in model.requests if prompt.role == "verify"] == [1]
    assert [other.verdict for other in (finding, *finding.duplicates)] == ["confirmed", "unverified"]
    for text in (render(report, "text"), *(file.read_text() for file in report.folder.glob("report.*"))):
        assert "through the first argument" in " ".join(text.split())


async def test_one_root_cause_is_one_finding_whose_instances_are_each_checked(make_repo):
    repo = make_repo({f"{name}.py": f"def {name}(id):\n    return load(id)\n" for name in "abcd"})
    said = {"title": "No owner check", "description": "A record is loaded by id with no owner.", "quote": "load(id)"}
    hunt = together(*(reports(f"{name}.py", 2, **said) for name in "abcd"))

    report, _ = await audit(repo, script={"a": [hunt], "merge": [lambda prompt: answers(same=list(prompt.pairs))]})

    [finding] = report.findings
    instances = [(each.locations[0].path, each.verdict) for each in (finding, *finding.duplicates)]
    assert sorted(instances) == [(f"{name}.py", "confirmed") for name in "abcd"]


@pytest.mark.parametrize(("verdict", "stands"), [("confirmed", "low"), ("undecided", "high")])
async def test_a_verifier_that_settles_a_finding_sets_its_severity(repo, verdict, stands):
    graded = verdicts(verdict, severity="Low", condition="The service is public.")

    report, _ = await audit(repo, script={"a": [injection("name")], "verify": [graded]})

    [finding] = report.findings
    assert (finding.severity, finding.condition) == (stands, "The service is public.")
    assert (
        ("the hunter said high" in render(report, "markdown"))
        == (finding.reported_severity == "high")
        == (stands == "low")
    )


async def test_the_repositorys_word_labels_a_finding_and_takes_nothing_out_of_force(repo):
    admitted = {"path": "README.md", "start_line": 2, "end_line": 2, "quote": "Search does not bind the name yet."}
    tries = [verdicts("rejected", guard=admitted), verdicts("confirmed", known=admitted, accepted=admitted["quote"])]

    report, model = await audit(repo, script={"a": [injection("name")], "verify": tries})

    [finding] = report.findings
    assert (finding.known.path, finding.suppression) == ("README.md", None)
    assert all("Search does not bind the name yet." in prompt.opening for prompt in model.requests)
    assert "Search does not bind" not in json.dumps(model.requests[0].body["system"])


async def test_the_users_own_notes_can_accept_a_finding(repo, tmp_path):
    (tmp_path / "notes.md").write_text("Only staff can search,\nso we accept its injection.")
    accepts = verdicts("confirmed", accepted="Only staff can search, so we accept its injection.")

    report, _ = await audit(repo, script={"a": [injection("name")], "verify": [accepts]}, context=tmp_path / "notes.md")

    assert (report.findings, "Only staff" in report.suppressed[0].suppression) == ([], True)


async def test_twenty_findings_take_two_verifiers_which_start_with_callers_and_callees(make_repo):
    files = {f"m{n}.py": f"from db import run\n\n\ndef step{n}(x):\n    return run(x, {n})\n" for n in range(20)}
    files |= {
        "db.py": "def run(x, n):\n    return cursor.execute(x)\n",
        "api.py": "from m0 import step0\n\n\ndef view():\n    step0(ask())\n",
    }
    hunt = together(*(reports(f"m{n}.py", 5, quote="return run(") for n in range(20)))

    report, model = await audit(make_repo(files), script={"a": [hunt]})

    openings = [prompt.opening for prompt in model.requests if prompt.role == "verify"]
    assert (len(report.findings), len(openings)) == (20, 2)
    assert all("cursor.execute(x)" in opening for opening in openings)
    assert any("step0(ask())" in opening for opening in openings)


async def test_a_finding_keeps_the_range_that_was_named_and_its_id_stays_that_of_the_quote(repo):
    ranges = [(3, 3), (1, 3), (1, 900)]
    hunts = [reports("search.py", start, end_line=end, quote="return run(") for start, end in ranges]

    found = [(await audit(repo, script={"a": [hunt]}))[0].findings[0] for hunt in hunts]

    assert [(each.locations[0].start_line, each.locations[0].end_line) for each in found] == [(3, 3), (1, 3), (3, 3)]
    assert (found[1].locations[0].quote, len({each.id for each in found})) == (SEARCH.rstrip(), 1)


async def test_a_hunter_that_writes_prose_is_reminded_to_report_and_its_open_questions_are_kept(repo):
    hunt = [says("The name {name} is injectable."), answers(open_questions=["Is `run` given a read-only role?"])]

    report, model = await audit(repo, script={"a": hunt})

    assert "call report_finding" in model.requests[1].notices[0]
    assert [(each.lane, each.text) for each in report.open_questions] == [("a", "Is `run` given a read-only role?")]
    assert "read-only role" in render(report, "text")


async def test_reports_too_many_for_one_judge_meet_in_another(make_repo):
    repo = make_repo({"a.py": "".join(f"def f{n}(id):\n    return load(id)\n" for n in range(130))})
    said = {"title": "No owner check", "description": "A record is loaded by id with no owner.", "quote": "load(id)"}
    hunt = together(*(reports("a.py", 2 * n + 2, **said) for n in range(130)))

    report, model = await audit(repo, script={"a": [hunt], "merge": [joins_all]})

    assert (len(report.findings), len(report.findings[0].duplicates), report.complete) == (1, 129, True)
    assert [len(prompt.reports) for prompt in model.requests if prompt.role == "merge"][2:] == [2]


async def test_a_report_that_was_merged_by_mistake_does_not_speak_for_the_many(make_repo):
    repo = make_repo({"a.py": "def pay(user):\n    take(user)\n\n\ndef sign(order):\n    permit(order)\n"})
    odd = reports("a.py", 6, quote="permit(order)", title="A signature binds no terms", description="At length. " * 50)
    many = [
        reports("a.py", 2, quote="take(user)", title=f"pay takes funds from {whom}") for whom in ("anyone", "others")
    ]

    report, _ = await audit(repo, script={"a": [together(odd, *many)], "merge": [joins_all]})

    [finding] = report.findings
    assert finding.title.startswith("pay takes funds")
