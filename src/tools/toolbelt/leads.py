"""Showing a lane what the rules and outside analyzers found in its scope."""

from ..leads import Lead
from ..tool import tool
from ..workspace import ToolContext
from .page import Offset, Page


@tool
async def list_leads(context: ToolContext, offset: Offset = None) -> str:
    """List the places in your scope that pattern rules or an outside analyzer flagged. Use them as starting points:
    many are harmless, and most real flaws match no rule. Returns them by rule, the most severe first, each
    with its code.
    """
    workspace, page = context.workspace, Page(context)
    heading = ""

    def write(lead: Lead) -> None:
        nonlocal heading
        kind = f"Leads ({', '.join(filter(None, [lead.severity, lead.cwe]))}): {lead.title}. {lead.description}"
        if kind != heading:
            page.say(heading := kind)
        enclosing = workspace.index.enclosing(lead.path, lead.start_line)
        page.say(f"At {lead.path}:{lead.start_line}{f' in {enclosing.qualified}' if enclosing else ''}")
        source = workspace.snapshot.source(lead.path)
        lines = range(lead.start_line, min(lead.end_line, lead.start_line + 2, source.line_count) + 1)
        page.excerpt(source, lines, {lead.start_line: 0})

    page.each(leads_of(context), write, offset)
    return str(page) or "No leads. That says nothing about whether the code is safe."


def leads_of(context: ToolContext) -> list[Lead]:
    """The leads in a lane's scope and topics, the most severe first. One with no topic belongs to every lane."""
    own = (
        lead
        for lead in context.workspace.leads
        if lead.path in context.scope and (not context.topics or not lead.topic or lead.topic in context.topics)
    )
    return sorted(own, key=lambda lead: (lead.severity.rank, lead.rule, lead.path, lead.start_line))
