"""Let hunters and verifiers run commands in a sandbox. It needs bubblewrap."""

from pathlib import Path

from laneaudit import run_audit_sync
from laneaudit.testing import ScriptedModel, calls, reports, verdicts

SHOP = Path(__file__).parent / "shop"

model = ScriptedModel(
    reports("shop/catalog.py", 44, title="The size reaches a shell"),
    lanes={
        "verify": [
            calls("run_command", command="grep -c 'shell=True' shop/catalog.py"),
            lambda prompt: verdicts("confirmed", reason=prompt.results[0].text),
        ]
    },
)

report = run_audit_sync(SHOP, ["injection"], allow=["run_command"], model=model)

print(report.findings[0].verdict, report.findings[0].verdict_reason)
