"""What an offline audit makes of leads, from the first result to the report."""

import json

import pytest

from laneaudit import run_audit, write_baseline
from laneaudit.reports import wording

pytestmark = pytest.mark.anyio


@pytest.fixture
def sarif(tmp_path):
    def write(name, *results):
        def spelled(rule, text, path, line):
            place = {"artifactLocation": {"uri": path}, "region": {"startLine": line}}
            return {"ruleId": rule, "message": {"text": text}, "locations": [{"physicalLocation": place}]}

        (tmp_path / name).write_text(json.dumps({"runs": [{"results": [spelled(*each) for each in results]}]}))
        return tmp_path / name

    return write


async def test_every_result_of_every_file_is_a_finding_or_is_counted_as_left_out(make_repo, sarif):
    repo = make_repo({"app.py": "\nx = 1\n\n", "empty.py": "\n", "package-lock.json": "{}\n"})
    first = sarif("a.sarif", ("A", "No licence", "app.py", 1), ("B", "Old package", "package-lock.json", 1))
    second = sarif(
        "b.sarif",
        ("C", "Blank", "app.py", 3),
        ("D", "Empty", "empty.py", 1),
        ("E", "Gone", "old.py", 7),
        ("F", "", "", 0),
    )

    report = await run_audit(repo, model="offline", leads=[first, second, first])

    assert report.complete
    assert sorted((finding.rule, finding.locations[0].start_line) for finding in report.findings) == [
        ("A", 2),
        ("C", 2),
    ]
    assert report.coverage.dropped_leads == {
        "lock file": ["B at package-lock.json:1"],
        "empty file": ["D at empty.py:1"],
        "no such file here": ["E at old.py:7"],
        "names no file": ["F"],
    }
    assert "1 analyzer result left out (lock file)" in [gap.heading for gap in wording.gaps(report)]


async def test_results_on_one_line_stay_apart_however_alike_their_words(make_repo, sarif):
    said = "Make sure that the storage bucket has {} turned on"
    results = [("R1", said.format("replication")), ("R2", said.format("logging")), ("R3", said.format("logging"))]
    leads = sarif("a.sarif", *((rule, text, "bucket.tf", 1) for rule, text in results))

    report = await run_audit(make_repo({"bucket.tf": 'resource "bucket" "b" {}\n'}), model="offline", leads=leads)

    assert sorted(finding.rule for finding in report.findings) == ["R1", "R2", "R3"]
    assert len({finding.id for finding in report.findings}) == 3


async def test_a_baseline_hides_no_new_repeat_of_what_it_accepts(make_repo):
    view = "@csrf_exempt\ndef {}(): ...\n".format
    repo = make_repo({"views.py": view("hook")})
    accepted = (await run_audit(repo, model="offline")).folder / "report.json"
    (repo / "views.py").write_text(view("hook") + view("pay"))

    report = await run_audit(repo, model="offline", baseline=accepted)

    assert [finding.locations[0].function for finding in report.findings] == ["pay"]
    assert [finding.locations[0].function for finding in report.suppressed] == ["hook"]


@pytest.mark.parametrize(("others", "percent"), [({"app.py": "x = 1\n"}, 25), ({}, 0)])
async def test_a_file_that_no_rule_saw_counts_as_unread(make_repo, others, percent):
    report = await run_audit(make_repo({"shop.ex": "defmodule Shop do\n  @x 1\nend\n"} | others), model="offline")

    assert (report.complete, report.coverage.percent, report.coverage.unscanned) == (True, percent, ["shop.ex"])
    assert "No rule scanned 1 file in scope: shop.ex." in wording.cautions(report)


async def test_repeats_with_one_cause_are_one_finding_and_a_baseline_takes_each(make_repo, tmp_path):
    def views(*names):
        return {"views.py": "".join(f"@csrf_exempt\ndef {name}(): ...\n" for name in names)}

    first = await run_audit(make_repo(views("hook", "ping")), model="offline")
    write_baseline(first, tmp_path / "baseline.toml")

    for baseline in (tmp_path / "baseline.toml", first.folder / "report.json"):
        later = await run_audit(make_repo(views("hook", "pay", "ping")), model="offline", baseline=baseline)
        assert ([finding.locations[0].function for finding in later.findings], len(later.suppressed)) == (["pay"], 2)
    assert [len(finding.duplicates) for finding in first.findings] == [1]
