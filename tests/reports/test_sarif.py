import json
import os
from pathlib import Path
from urllib.parse import unquote, urlsplit

import jsonschema
import pytest

from laneaudit import Replacement, Revision
from laneaudit.reports.formats import render


def run_of(report):
    [run] = json.loads(render(report, "sarif"))["runs"]
    return run


def test_it_passes_the_official_schema(make_report, make_finding, report_saying, hostile, pytestconfig):
    beside = pytestconfig.rootpath.parent.glob("*/data/sarif-schema-2.1.0.json")
    schema = os.environ.get("SARIF_SCHEMA") or next(beside, None)
    if not schema:
        pytest.skip("set SARIF_SCHEMA to a copy of OASIS's sarif-schema-2.1.0.json")
    findings = [make_finding(), make_finding(cwe=None, locations=[]), make_finding(path="a b/#1.py", severity="info")]
    findings.append(make_finding(replacements=[Replacement(path="a.py", start_line=1, end_line=1, lines=["x"])]))
    revision = Revision(commit="0" * 40, branch="main", url="https://github.example/acme/shop")
    validator = jsonschema.Draft4Validator(
        json.loads(Path(schema).read_bytes()), format_checker=jsonschema.FormatChecker()
    )

    for report in (make_report(), make_report(findings=findings, revision=revision), report_saying(hostile)):
        validator.validate(json.loads(render(report, "sarif")))


@pytest.mark.parametrize("complete", [True, False])
def test_only_a_complete_audit_claims_success(make_report, complete):
    assert run_of(make_report(complete=complete))["invocations"][0]["executionSuccessful"] is complete


def test_every_result_has_a_rule_with_what_github_needs(make_report, make_finding):
    findings = [make_finding(severity="low"), make_finding(severity="critical"), make_finding(cwe=None)]

    run = run_of(make_report(findings=findings))

    rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}
    assert [(result["ruleId"], result["level"]) for result in run["results"]] == [
        ("CWE-89", "note"),
        ("CWE-89", "error"),
        ("unclassified", "error"),
    ]
    assert {id_: rule["properties"]["security-severity"] for id_, rule in rules.items()} == {
        "CWE-89": "9.5",
        "unclassified": "8.0",
    }
    assert all(rule[key]["text"] for rule in rules.values() for key in ("shortDescription", "fullDescription", "help"))
    assert len({result["partialFingerprints"]["laneaudit/v1"] for result in run["results"]}) == 3


def test_an_alert_keeps_its_identity_when_it_is_reworded_moved_or_regraded(make_report, make_finding):
    [before] = run_of(make_report(findings=[make_finding(id="same")]))["results"]
    [after] = run_of(make_report(findings=[make_finding("Other words", line=90, id="same", severity="low")]))["results"]

    assert (before["ruleId"], before["partialFingerprints"]) == (after["ruleId"], after["partialFingerprints"])


@pytest.mark.parametrize("path", ["a b/#1?.py", "c:d.py", "注文/100%.py"])
def test_a_path_becomes_a_relative_uri(make_report, make_finding, path):
    [result] = run_of(make_report(findings=[make_finding(path=path)]))["results"]

    uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert uri.isascii()
    assert " " not in uri
    assert unquote(urlsplit(uri).path) == path


def test_rejected_and_suppressed_findings_open_no_alert(make_report, make_finding):
    run = run_of(make_report(rejected=[make_finding()], suppressed=[make_finding()]))

    assert (run["results"], run["properties"]["rejected"], run["properties"]["suppressed"]) == ([], 1, 1)


def test_braces_in_a_message_are_not_taken_for_placeholders(make_report, make_finding):
    [result] = run_of(make_report(findings=[make_finding("Uses {0}")]))["results"]

    assert result["message"]["text"].startswith("Uses {{0}}")


def test_each_result_has_its_own_rank_and_no_hash_for_github_to_warn_of(make_report, make_finding):
    grades = ["critical", "high", "medium", "low", "info"]

    results = run_of(make_report(findings=[make_finding(severity=grade) for grade in grades]))["results"]

    assert [result["rank"] for result in results] == [95, 80, 55, 20, 0]
    assert not any("primaryLocationLineHash" in result["partialFingerprints"] for result in results)


@pytest.mark.parametrize("filler", ["word ", "{", "<", "a\n```\n"])
def test_a_long_message_is_cut_for_gitlab_but_keeps_its_fix_and_its_links(make_report, make_finding, filler):
    places = [make_finding(path=f"[a]/{'b' * 90}.py", line=line).locations[0] for line in range(1, 22)]
    finding = make_finding(description=filler * 3_000 + "The end.", impact=filler * 3_000, locations=places)

    [result] = run_of(make_report(findings=[finding]))["results"]

    text = result["message"]["text"]
    assert len(text) <= 2_048
    assert "Bind it as a parameter." in text
    assert all(f"]({place['id']})" in text for place in result["relatedLocations"])
    assert "The end." in result["message"]["markdown"]


def test_a_huge_report_keeps_within_gitlabs_limits_and_says_what_it_lacks(make_report, make_finding):
    text = render(make_report(findings=[make_finding(quote="x" * 2_000)] * 5_003), "sarif")

    assert len(text.encode()) <= 10_000_000
    assert len(json.loads(text)["runs"][0]["results"]) == 5_000
    assert "3 more are in report.json" in text


def test_a_patch_becomes_a_fix(make_report, make_finding):
    parts = [Replacement(path="a.py", start_line=3, end_line=4, lines=lines) for lines in (["x", "y"], [])]

    results = run_of(make_report(findings=[make_finding(replacements=[part]) for part in parts]))["results"]

    assert [result["fixes"][0]["artifactChanges"][0]["replacements"] for result in results] == [
        [{"deletedRegion": {"startLine": 3, "endLine": 4}, "insertedContent": {"text": "x\ny"}}],
        [{"deletedRegion": {"startLine": 3, "endLine": 5, "endColumn": 1}}],
    ]
