"""Serve audits to clients who choose their own tier and lanes, under a ceiling that they cannot raise."""

from pathlib import Path

import anyio
from pydantic import BaseModel

from laneaudit import Lane, Policy, SetupError, run_audit
from laneaudit.testing import ScriptedModel

SHOP = Path(__file__).parent / "shop"
POLICY = Policy(tiers=["quick", "standard"], max_usd=3, max_lanes=4)


class AuditRequest(BaseModel):
    """Take only such fields from a client. Options that name files or code are the operator's to give."""

    tier: str
    max_usd: float
    lanes: list[str | Lane]


async def serve(body: str) -> str:
    request = AuditRequest.model_validate_json(body)
    try:
        report = await run_audit(
            SHOP, request.lanes, tier=request.tier, max_usd=request.max_usd, policy=POLICY, model=ScriptedModel()
        )
    except SetupError as refusal:
        return f"refused: {refusal}"
    return f"complete: {report.complete}, under a cap of ${report.max_usd:g}"


print(anyio.run(serve, '{"tier": "quick", "max_usd": 1000, "lanes": ["injection"]}'))
print(anyio.run(serve, '{"tier": "deep", "max_usd": 1, "lanes": ["injection"]}'))
