"""What is billed when many lanes that would never stop share one dollar cap."""

from laneaudit.testing import FakeAPI, ScriptedModel, forever

from ..contenders import OURS, TUNED_PYDANTIC_AI, TUNED_RUNNER
from ..harness.inputs import Inputs
from ..harness.paging import page_turn, paging_job
from ..harness.result import Panel, Result, table
from ..harness.trial import attempt

CONTENDERS = OURS, TUNED_RUNNER, TUNED_PYDANTIC_AI


def measure(inputs: Inputs, quick: bool) -> Result:
    lanes = 4 if quick else 32
    cases = [(0.1, False)] if quick else [(0.25, False), (2, False), (2, True)]
    bills = {contender.label: [] for contender in CONTENDERS}
    for cap, full_length in cases:
        for contender in CONTENDERS:
            api = FakeAPI(ScriptedModel(forever(page_turn())), latency_s=0.05, full_length=full_length)
            bills[contender.label].append(attempt(contender, paging_job(lanes, max_usd=cap), api).bill_usd)
    caps = [cap for cap, _ in cases]
    return Result(
        table=table(
            ["Billed", *(f"Cap of ${cap:.2f}{', longest replies' * full_length}" for cap, full_length in cases)],
            (
                [label, *(f"${bill:.2f} ({bill / cap - 1:+.0%})" for bill, cap in zip(row, caps, strict=True))]
                for label, row in bills.items()
            ),
        ),
        panel=Panel(
            title=f"Simulated bill under a ${caps[0]:.2f} cap, {lanes} lanes",
            bars={label: row[0] for label, row in bills.items()},
            unit="${:.2f}",
        ),
    )
