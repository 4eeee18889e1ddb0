"""Showing a lane what the rules and outside analyzers found in its scope."""

import re

from ...codebase.leads import Lead
from ..context import ToolContext
from ..tool import tool
from .page import Offset, Page


@tool
async def list_leads(context: ToolContext, offset: Offset = None) -> str:
    """List the places in your scope that pattern rules or an outside analyzer flagged. Use them as starting points:
    many are harmless, and most real flaws match no rule. Returns each one's place, title and code, the
    most severe first.
    """
    workspace, page = context.workspace, Page(context)
    said: set[str] = set()

    def write(lead: Lead) -> None:
        enclosing = workspace.index.enclosing(lead.path, lead.start_line)
        place = f"{lead.path}:{lead.start_line}{f' in {enclosing.qualified}' if enclosing else ''}"
        page.say(f"Lead {place} ({', '.join(filter(None, [lead.severity, lead.cwe]))}): {lead.title}")
        # The leads of one rule share most of their description.
        if news := [sentence for sentence in re.split(r"(?<=\.) ", lead.description) if sentence not in said]:
            said.update(news)
            page.say(f"  {' '.join(news)}")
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
