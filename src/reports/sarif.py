"""The report as SARIF 2.1.0, in the shape that GitHub code scanning needs."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, timedelta
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from ..common.visible import visible
from ..findings import Finding, Location, Severity
from . import wording
from .escapes import one_line
from .prose import paragraphs
from .report import Report
from .weaknesses import cwe_number, weakness

Object = dict[str, Any]

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# SARIF's level, and a score inside the band that GitHub shows under the same name.
_GRADES = {
    Severity.CRITICAL: ("error", "9.5"),
    Severity.HIGH: ("error", "8.0"),
    Severity.MEDIUM: ("warning", "5.5"),
    Severity.LOW: ("note", "2.0"),
    Severity.INFO: ("note", "0.0"),
}


def sarif(report: Report) -> Object:
    """Only findings in force are results, because GitHub opens an alert even for a result marked as suppressed."""
    worst: dict[str, Finding] = {}
    for finding in sorted(report.findings, key=lambda finding: finding.severity.rank):
        worst.setdefault(_rule_id(finding), finding)
    driver = {
        "name": "laneaudit",
        "version": version("laneaudit"),
        "rules": [_rule(worst[id_]) for id_ in sorted(worst)],
    }
    run = {
        "invocations": [_invocation(report)],
        "tool": {"driver": driver},
        "results": list(_results(report)),
        "properties": {
            "complete": report.complete,
            "offline": report.offline,
            "coveragePercent": report.coverage.percent,
            "rejected": len(report.rejected),
            "suppressed": len(report.suppressed),
            "costUsd": report.cost_usd,
        },
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _invocation(report: Report) -> Object:
    level = "note" if report.complete else "error"
    notes = [(level, text) for text in (wording.headline(report), *wording.cautions(report))]
    notes += [
        ("warning" if gap.serious else "note", f"{gap.heading}: {wording.some(gap.names, 20)}")
        for gap in wording.gaps(report)
    ]
    start = report.started_at.astimezone(UTC)
    return {
        "executionSuccessful": report.complete,
        "toolExecutionNotifications": [{"level": level, "message": _message(text)} for level, text in notes],
        "startTimeUtc": f"{start:%Y-%m-%dT%H:%M:%SZ}",
        "endTimeUtc": f"{start + timedelta(seconds=report.seconds):%Y-%m-%dT%H:%M:%SZ}",
    }


def _rule_id(finding: Finding) -> str:
    """The CWE alone: a title or a severity can differ between runs, and GitHub would then reopen the alert."""
    number = cwe_number(finding.cwe)
    return f"CWE-{number}" if number else "unclassified"


def _rule(worst: Finding) -> Object:
    level, score = _GRADES[worst.severity]
    number, name = cwe_number(worst.cwe), weakness(worst.cwe)
    rule = {
        "id": _rule_id(worst),
        "shortDescription": {"text": name},
        "fullDescription": {"text": f"{name}, as reported by laneaudit. The score is that of its most severe finding."},
        "help": {
            "text": "Each result gives its own attack path, impact and fix. Check it against the source it quotes."
        },
        "defaultConfiguration": {"level": level},
        "properties": {
            "security-severity": score,
            "tags": ["security", f"external/cwe/cwe-{number:03}"] if number else ["security"],
        },
    }
    return rule | {"helpUri": f"https://cwe.mitre.org/data/definitions/{number}.html"} if number else rule


def _results(report: Report) -> Iterator[Object]:
    seen: Counter[str] = Counter()
    for finding in report.findings:
        seen[finding.id] += 1
        text = [one_line(finding.title), finding.description]
        text += [f"{label}:\n{paragraph}" for label, paragraph in wording.details(finding)]
        yield {
            "ruleId": _rule_id(finding),
            "level": _GRADES[finding.severity][0],
            "message": _message(*text, wording.OFFLINE if report.offline else ""),
            "locations": [_location(location) for location in finding.locations[:1]],
            "relatedLocations": [{"id": id_} | _location(one) for id_, one in enumerate(finding.locations[1:], 1)],
            "partialFingerprints": {"primaryLocationLineHash": f"{finding.id}:{seen[finding.id]}"},
            "properties": {
                "id": finding.id,
                "severity": finding.severity,
                "verdict": finding.verdict,
                "lanes": [one_line(lane) for lane in finding.lanes],
                "duplicates": len(finding.duplicates),
            },
        }


def _location(location: Location) -> Object:
    region: Object = {"startLine": location.start_line, "endLine": max(location.start_line, location.end_line)}
    if location.quote:
        region["snippet"] = {"text": visible(location.quote)}
    artifact = {"uri": quote(location.path), "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _message(*texts: str) -> Object:
    """Viewers render even `text` as Markdown, and SARIF reads single braces as placeholders."""
    text = "\n\n".join(filter(None, map(paragraphs, texts)))
    return {"text": text.replace("{", "{{").replace("}", "}}") or "(no description)"}
