"""Let one lane use a tool that writes, and approve each call."""

from pathlib import Path

from laneaudit import Lane, ToolCall, run_audit_sync, tool
from laneaudit.testing import ScriptedModel, calls

SHOP = Path(__file__).parent / "shop"


@tool(access="write")
async def open_ticket(title: str, public: bool) -> str:
    """Open a ticket in the team's tracker. Use it for a flaw that cannot wait. Returns a confirmation."""
    print("opened:", title)
    return "The ticket is open."


async def approve(call: ToolCall) -> bool:
    return not (call.name == "open_ticket" and call.arguments.get("public"))


lane = Lane(name="urgent", focus="Find what cannot wait.", tools=["read_file", "report_finding", "open_ticket"])
model = ScriptedModel(
    calls("open_ticket", title="Anyone can read any invoice", public=True),
    calls("open_ticket", title="Invoices need an ownership check", public=False),
)

run_audit_sync(SHOP, [lane], tools=[open_ticket], approve=approve, model=model)
