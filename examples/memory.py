"""Carry what one audit learnt into the next."""

from pathlib import Path
from tempfile import TemporaryDirectory

from laneaudit import run_audit_sync
from laneaudit.testing import ScriptedModel, answers, calls

SHOP = Path(__file__).parent / "shop"
FACT = "Every query goes through shop/db.py."

with TemporaryDirectory() as folder:
    memory = Path(folder) / "memory.md"

    first = ScriptedModel(calls("write_notes", text=FACT), lanes={"remember": [answers(summary=f"- {FACT}")]})
    run_audit_sync(SHOP, ["injection"], memory=memory, model=first)
    print(memory.read_text(), end="")

    second = ScriptedModel()
    run_audit_sync(SHOP, ["access-control"], memory=memory, model=second)
    print("The next audit starts from it:", FACT in second.requests[0].brief)
