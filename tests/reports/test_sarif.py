import json
import os
from pathlib import Path
from urllib.parse import unquote, urlsplit

import jsonschema
import pytest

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
    validator = jsonschema.Draft4Validator(
        json.loads(Path(schema).read_bytes()), format_checker=jsonschema.FormatChecker()
    )

    for report in (make_report(), make_report(findings=findings), report_saying(hostile)):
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
