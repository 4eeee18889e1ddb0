"""The tools that keep something: findings and notes."""

import re
from typing import Annotated

from pydantic import BeforeValidator, Field, StringConstraints
from pydantic.json_schema import SkipJsonSchema

from ...codebase.repository import Standing
from ...codebase.workspace import Workspace
from ...common.errors import ToolError
from ...common.lines import Lines
from ...common.records import Record
from ...common.visible import visible
from ...findings import Finding, Location, Severity
from ..context import ToolContext
from ..evidence import as_named, count_twins_above, identify, locate, unmasked
from ..tool import tool
from .page import Offset, Page, remark

MAX_TITLE_CHARS = 300

_CWE = re.compile(r"(?:^|cwe[\W_]*|/definitions/)0*([1-9]\d{0,4})\b", re.IGNORECASE)


def _cwe(value: object) -> str:
    text = str(value).strip()
    if match := _CWE.search(text):
        return f"CWE-{match[1]}"
    if text.lower() in ("", "none", "null", "n/a", "unknown"):
        return ""
    raise ValueError("Give a number such as CWE-89, or leave it out")


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Place(Record):
    path: str
    start_line: int
    end_line: int
    quote: str


@tool(keeps="findings")
async def report_finding(
    context: ToolContext,
    title: Text,
    description: Text,
    severity: Severity,
    path: str,
    start_line: int,
    end_line: int,
    quote: str,
    cwe: Annotated[str, BeforeValidator(_cwe)] | None = None,
    attack_path: str | None = None,
    impact: str | None = None,
    recommendation: str | None = None,
    related: Annotated[list[Place], Field(max_length=20)] | None = None,
    rule: SkipJsonSchema[str] = "",  # for the offline model alone
) -> str:
    """Report one flaw; nothing else reaches the report. Call it as soon as you can point to the flaw, once for each
    root cause. `path`, the lines and `quote` (the few lines at fault, copied exactly) give the place to fix, and
    `related` other places that matter, such as where the input enters or the mistake is repeated. `attack_path` says
    how the harm comes about, `impact` what is lost, and `recommendation` the fix. Returns where it was recorded, or
    what to correct.
    """
    workspace, cwe = context.workspace, cwe or None
    quoted = locate(workspace, path, start_line, end_line, quote, removed=True)
    primary = as_named(workspace, quoted, start_line, end_line)
    source = workspace.snapshot.get(primary.path)
    if source and source.standing is not Standing.IN_SCOPE:
        raise ToolError(
            remark(
                f"{primary.path} is outside the audit's scope. If in-scope code calls or relies on it, report the "
                "flaw at that line and put this place in `related`. Otherwise make it an open question."
            )
        )
    others = [_related(workspace, number, place) for number, place in enumerate(related or ())]
    finding = Finding(
        id=identify(unmasked(workspace, quoted), cwe, count_twins_above(workspace, quoted)),
        title=" ".join(title.split())[:MAX_TITLE_CHARS],
        description=description,
        severity=severity,
        locations=list(dict.fromkeys([primary, *others])),
        cwe=cwe,
        rule=rule,
        attack_path=attack_path or "",
        impact=impact or "",
        recommendation=recommendation or "",
        lanes=[context.lane],
        fingerprint=workspace.fingerprints.of(Lines(primary.path, primary.start_line, primary.end_line)),
    )
    where = f"{primary.path}:{primary.start_line}-{primary.end_line}"
    # Rules do not repeat themselves, and can match thousands of times.
    if not rule and any((finding.id, finding.title) == (earlier.id, earlier.title) for earlier in context.findings):
        return remark(f"Already recorded at {where}.")
    context.effects.findings.append(finding)
    return remark(f"Recorded at {where}.")


def _related(workspace: Workspace, number: int, place: Place) -> Location:
    try:
        quoted = locate(workspace, place.path, place.start_line, place.end_line, place.quote, removed=True)
    except ToolError as error:
        raise ToolError(f"related.{number}: {error}") from None
    return as_named(workspace, quoted, place.start_line, place.end_line)


@tool(keeps="notes")
async def write_notes(context: ToolContext, text: Annotated[Text, Field(max_length=10_000)]) -> str:
    """Add facts about the repository to this lane's audit record: its architecture, invariants, what is checked
    and what is still open. Use it in a long audit, since the record is kept when the conversation restarts. `text`
    is a few short statements, with paths and lines. Flaws go to report_finding instead.
    """
    context.effects.notes.append(text)
    return "Saved."


@tool
async def read_notes(context: ToolContext, offset: Offset = None) -> str:
    """Read back the facts that write_notes saved in this lane. Use it when they are no longer in the conversation.
    Returns them oldest first.
    """
    page = Page(context)
    page.each(context.notes, lambda note: page.add("- " + visible(note).replace("\n", "\n  ")), offset)
    return str(page) or "There are no notes yet."
