"""The report as SARIF 2.1.0, in the shape that GitHub and GitLab need and within their limits."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, timedelta
from importlib.metadata import version
from itertools import groupby
from typing import Any, NamedTuple
from urllib.parse import quote

from ..codebase.secrets import MASK
from ..common.visible import visible
from ..findings import Finding, Life, Location, Replacement, Severity
from . import wording
from .escapes import json_text, one_line
from .prose import paragraphs
from .report import Report
from .weaknesses import cwe_number, weakness

Object = dict[str, Any]

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# SARIF's level, and a score inside the band that GitHub and GitLab show under the same name.
_GRADES = {
    Severity.CRITICAL: ("error", "9.5"),
    Severity.HIGH: ("error", "8.0"),
    Severity.MEDIUM: ("warning", "5.5"),
    Severity.LOW: ("note", "2.0"),
    Severity.INFO: ("note", "0.0"),
}
_BASELINE_STATES = {
    Life.NEW: "new",
    Life.REOPENED: "new",
    Life.STILL_THERE: "unchanged",
    Life.UNKNOWN: "updated",
    Life.FIXED: "absent",
}
# GitLab drops a result whose message is longer, reads no more results, and refuses a larger file.
_MAX_MESSAGE_CHARS = 2_048
_MAX_RESULTS = 5_000
_MAX_BYTES = 10_000_000


class _Detail(NamedTuple):
    message_chars: int
    related: int
    source: bool
    """Whether to give quotes, fixes and the whole of a message that was cut."""


_DETAILS = [
    _Detail(_MAX_MESSAGE_CHARS, related=20, source=True),
    _Detail(_MAX_MESSAGE_CHARS, related=3, source=False),
    _Detail(512, related=1, source=False),
    _Detail(128, related=0, source=False),
]


def sarif(report: Report) -> str:
    """In as much detail as fits. Detail goes before any result does, since a host closes the alerts that it misses."""
    for detail in _DETAILS:
        text = json_text(_log(report, detail), indent=2 if detail.source else None)
        if len(text) <= _MAX_BYTES:
            break
    return text


def _log(report: Report, detail: _Detail) -> Object:
    """Only findings in force are results, because GitHub opens an alert even for a result marked as suppressed."""
    worst: dict[str, Finding] = {}
    for finding in sorted(report.findings, key=lambda finding: finding.severity.rank):
        worst.setdefault(_rule_id(finding), finding)
    driver = {
        "name": "laneaudit",
        "version": version("laneaudit"),
        "rules": [_rule(worst[id_]) for id_ in sorted(worst)],
    }
    revision = report.revision
    run: Object = {
        "invocations": [_invocation(report)],
        "tool": {"driver": driver},
        "results": list(_results(report, detail)),
        "properties": {
            "complete": report.complete,
            "offline": report.offline,
            "coveragePercent": report.coverage.percent,
            "rejected": len(report.rejected),
            "suppressed": len(report.suppressed),
            **({"fixed": report.fixed, "unknown": report.unknown} if report.since else {}),
            "linesCarried": report.coverage.lines_carried,
            "costUsd": None if report.agent else report.cost_usd,
            "revision": revision and revision.model_dump(include={"commit", "branch", "dirty"}),
        },
    }
    if revision and revision.url:
        branch = {"branch": revision.branch} if revision.branch else {}
        run["versionControlProvenance"] = [{"repositoryUri": revision.url, "revisionId": revision.commit} | branch]
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _invocation(report: Report) -> Object:
    level = "note" if report.complete else "error"
    notes = [(level, text) for text in (wording.headline(report), *wording.cautions(report))]
    notes += [
        ("warning" if gap.serious else "note", f"{gap.heading}: {wording.some(gap.names, 20)}")
        for gap in wording.gaps(report)
    ]
    if (surplus := len(report.findings) - _MAX_RESULTS) > 0:
        notes.append(("warning", f"Code hosts show {_MAX_RESULTS:,} results. {surplus:,} more are in report.json."))
    start = report.started_at.astimezone(UTC)
    return {
        "executionSuccessful": report.complete,
        "toolExecutionNotifications": [{"level": level, "message": {"text": _text(text)}} for level, text in notes],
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


def _results(report: Report, detail: _Detail) -> Iterator[Object]:
    seen: Counter[str] = Counter()
    for finding in report.findings[:_MAX_RESULTS]:
        seen[finding.id] += 1
        level, score = _GRADES[finding.severity]
        related = finding.locations[1 : 1 + detail.related]
        result: Object = {
            "ruleId": _rule_id(finding),
            "level": level,
            "rank": 10 * float(score),
            "message": _message(finding, related, report.offline, detail),
            "locations": [_location(location, detail) for location in finding.locations[:1]],
            "relatedLocations": [{"id": id_} | _location(one, detail) for id_, one in enumerate(related, 1)],
            # `primaryLocationLineHash` is left to GitHub's uploader, which warns of any value but its own.
            "partialFingerprints": {"laneaudit/v1": f"{finding.id}:{seen[finding.id]}"},
            "properties": {
                "id": finding.id,
                "severity": finding.severity,
                "verdict": finding.verdict,
                "lanes": [one_line(lane) for lane in finding.lanes],
                "duplicates": len(finding.duplicates),
                **({"reproduced": fix.reproduced, "patch": fix.state} if (fix := finding.fix) else {}),
                "merged": list(dict.fromkeys(one_line(other.title) for other in finding.duplicates))[: detail.related],
            },
        }
        if finding.life:
            result |= {"baselineState": _BASELINE_STATES[finding.life]}
            result["properties"]["life"] = finding.life
        # A tool that applied a masked line would write the mask into the code.
        exact = not any(MASK in line for part in finding.replacements for line in part.lines)
        if finding.replacements and exact and detail.source:
            result["fixes"] = [_fix(finding.replacements)]
        yield result


def _location(location: Location, detail: _Detail) -> Object:
    region: Object = {"startLine": location.start_line, "endLine": max(location.start_line, location.end_line)}
    if location.quote and detail.source:
        region["snippet"] = {"text": visible(location.quote)}
    return {"physicalLocation": {"artifactLocation": _artifact(location.path), "region": region}}


def _artifact(path: str) -> Object:
    return {"uri": quote(path), "uriBaseId": "%SRCROOT%"}


def _fix(replacements: Sequence[Replacement]) -> Object:
    ordered = sorted(replacements, key=lambda part: (part.path, part.start_line))
    changes = [
        {"artifactLocation": _artifact(path), "replacements": [_replacement(part) for part in parts]}
        for path, parts in groupby(ordered, key=lambda part: part.path)
    ]
    return {"artifactChanges": changes}


def _replacement(part: Replacement) -> Object:
    """A region of lines stops short of its last line break, which has to go too when nothing takes their place."""
    region = {"startLine": part.start_line, "endLine": part.end_line}
    if part.lines:
        return {"deletedRegion": region, "insertedContent": {"text": "\n".join(part.lines)}}
    return {"deletedRegion": region | {"endLine": part.end_line + 1, "endColumn": 1}}


def _message(finding: Finding, related: Sequence[Location], offline: bool, detail: _Detail) -> Object:
    """The longest paragraphs are cut first, so that the fix at the end is not the one to go."""
    texts = [one_line(finding.title), finding.description]
    texts += [f"{label}:\n{paragraph}" for label, paragraph in wording.details(finding)]
    texts += [wording.OFFLINE] * offline
    # GitHub shows a related location only where the message links to it.
    links = ", ".join(f"[{_label(location)}]({id_})" for id_, location in enumerate(related, 1))
    ending = f"\n\nRelated: {links}" if links else ""
    text = whole = _text(*texts) + ending
    most = min(max(map(len, texts)), detail.message_chars)
    while len(text) > detail.message_chars and most:
        most = min(most - 1, most * detail.message_chars // len(text))
        text = _text(*(each if len(each) <= most else f"{each[:most]}..." for each in texts)) + ending
    return {"text": text, "markdown": whole} if text != whole and detail.source else {"text": text}


def _label(location: Location) -> str:
    name = re.sub(r"[^\w.-]", "_", location.path.rpartition("/")[2], flags=re.ASCII)[-40:]
    return f"`{name}:{location.start_line}`"


def _text(*texts: str) -> str:
    """Viewers render even `text` as Markdown, and SARIF reads single braces as placeholders."""
    text = "\n\n".join(filter(None, map(paragraphs, texts)))
    return text.replace("{", "{{").replace("}", "}}") or "(no description)"
