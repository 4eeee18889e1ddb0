"""An operator's ceiling on what the clients of a service may ask for."""

from collections.abc import Collection, Iterable, Sequence

from ..common.errors import SetupError
from ..common.records import Amount, Count, Spec
from ..lanes.models.pricing import published_tariff
from ..lanes.spec import Lane, Role
from ..lanes.tiers import OFFLINE
from ..tools.tool import Tool
from .settings import Settings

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
        return tool.access == "read" if self.tools is None else tool.name in (*self.tools, "report_finding")

    def check(self, settings: Settings, lanes: Sequence[Lane], tools: Iterable[Tool]) -> None:
        """Raises `SetupError` for anything that the policy does not allow."""
        if self.tiers is not None:
            _require("tier", [settings.tier], self.tiers)
        # The tier's cheap judge comes with the tier, so only the roles that read code are checked.
        models = {settings.model_for(role) for role in (Role.PLAN, Role.HUNT, Role.VERIFY)}
        models |= {lane.model for lane in lanes if lane.model}
        _require(
            "model", models - {OFFLINE}, set(settings.limits.models.values() if self.models is None else self.models)
        )
        if settings.price and settings.model and published_tariff(settings.model, settings.provider):
            raise SetupError(f"The policy does not allow another price for {settings.model}.")
        named = [*settings.allow, *(name for lane in lanes for name in lane.tools or ())]
        named += [WEB_SEARCH for lane in lanes if lane.web_searches]
        _require("tool", named, {*(self.tools or ()), *(tool.name for tool in tools if self.permits(tool))})
        if self.max_lanes is not None and len(lanes) > self.max_lanes:
            raise SetupError(f"The policy allows {self.max_lanes} lanes, and this audit has {len(lanes)}.")

    def cap(self, max_usd: float) -> float:
        return max_usd if self.max_usd is None else min(max_usd, self.max_usd)


def _require(what: str, asked: Iterable[str], allowed: Collection[str]) -> None:
    if refused := sorted(set(asked) - set(allowed)):
        raise SetupError(
            f"The policy does not allow the {what} {refused[0]!r}. It allows: {', '.join(sorted(allowed)) or 'none'}."
        )
