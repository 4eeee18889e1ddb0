"""Audit with a model that has no published price, on a server of your own. The fake API stands in for that server."""

import os
from pathlib import Path

from anthropic import AsyncAnthropic

from laneaudit import Price, run_audit_sync
from laneaudit.testing import FakeAPI, Rates

SHOP = Path(__file__).parent / "shop"

for name in [name for name in os.environ if name.startswith("ANTHROPIC_") or name.lower().endswith("_proxy")]:
    del os.environ[name]

with FakeAPI(rates={"my-local-model": Rates(0, 0, 0)}) as server:
    report = run_audit_sync(
        SHOP,
        ["injection"],
        client=AsyncAnthropic(base_url=server.url, api_key=server.env["ANTHROPIC_API_KEY"]),
        model="my-local-model",
        price=Price(input=0, output=0),
        context_tokens=32_768,
    )

print(f"complete: {report.complete}, for ${report.cost_usd:g}")
