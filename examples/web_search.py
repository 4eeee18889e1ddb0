"""Let one lane search the web. Its queries, which may quote your code, go to the provider's search engine."""

from pathlib import Path

from laneaudit import Lane, run_audit_sync
from laneaudit.testing import ScriptedModel, searches

SHOP = Path(__file__).parent / "shop"

lane = Lane(name="advisories", focus="Do the shop's dependencies have known flaws?", web_searches=2)
model = ScriptedModel(searches("flask security advisories", {"https://example.com/advisories": "Advisories"}))

report = run_audit_sync(SHOP, [lane], model=model)

print(f"{report.lanes['advisories'].ending} for a simulated ${report.cost_usd:.2f}, the search included")
