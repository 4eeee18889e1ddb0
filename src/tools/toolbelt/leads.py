"""Showing a lane what the rules and outside analyzers found in its scope."""

from ..leads import Lead
from ..tool import tool
from ..workspace import ToolContext
from .page import Offset, Page


@tool
async def list_leads(context: ToolContext, offset: Offset = None) -> str:
    """List the places in your scope that pattern rules or an outside analyzer flagged. Use them as starting points:
    many are harmless, and most real flaws match no rule. Returns each one's place, severity, title and line of
    code, the most severe first.
    """
    workspace, page = context.workspace, Page(context)
    explained: set[str] = set()

    def write(lead: Lead) -> None:
        enclosing = workspace.index.enclosing(lead.path, lead.start_line)
        within = f" in {enclosing.qualified}" if enclosing else ""
        kind = ", ".join(filter(None, [lead.severity, lead.cwe, lead.rule]))
        page.say(f"Lead {lead.path}:{lead.start_line}-{lead.end_line}{within} ({kind}): {lead.title}")
        if lead.description not in explained:
            explained.add(lead.description)
            page.say(f"  {lead.description}")
        source = workspace.snapshot.source(lead.path)
        if lead.start_line <= source.line_count:
            page.excerpt(source, [lead.start_line], {lead.start_line: 0})

    page.each(leads_of(context), write, offset)
    return str(page) or "No leads. That says nothing about whether the code is safe."


def leads_of(context: ToolContext) -> list[Lead]:
    """The leads in a lane's scope and topics, the most severe first. One with no topic belongs to every lane."""
    own = (
        lead
        for lead in context.workspace.leads
        if lead.path in context.scope and (not context.topics or not lead.topic or lead.topic in context.topics)
    )
    return sorted(own, key=lambda lead: (lead.severity.rank, lead.path, lead.start_line))
