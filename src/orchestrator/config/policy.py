"""An operator's ceiling on what the clients of a service may ask for."""

from ...common.records import Amount, Count, Spec
from ...tools.tool import Tool

WEB_SEARCH = "web_search"


class Policy(Spec):
    """Limits that nothing in a request can raise.

    A tier, model or tool that is not listed, or too many lanes, raises `SetupError`. Dollars and lane budgets
    are lowered to fit: no lane gets more than its tier allows.
    """

    tiers: list[str] | None = None
    """By default, any."""
    models: list[str] | None = None
    """By default, those of the tier."""
    tools: list[str] | None = None
    """By default, those that only read. `report_finding` is always allowed. List `web_search` to allow it."""
    max_usd: Amount | None = None
    max_lanes: Count | None = None
    """The most hunting lanes in one audit, given or planned."""

    def permits(self, tool: Tool) -> bool:
        # Without `report_finding`, every audit would come back clean.
        return tool.access == "read" if self.tools is None else tool.name in self.tools or tool.keeps == "findings"

    def cap(self, max_usd: float) -> float:
        return max_usd if self.max_usd is None else min(max_usd, self.max_usd)
