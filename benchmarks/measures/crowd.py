"""Wall time and memory with very many lanes and slow replies."""

from laneaudit.testing import FakeAPI

from ..contenders import EMBEDDED, OURS, TUNED_RUNNER
from ..harness.inputs import Inputs
from ..harness.paging import paging_job, paging_script
from ..harness.result import Result, table
from ..harness.trial import attempt, start_afresh


def measure(inputs: Inputs, quick: bool) -> Result:
    lanes, turns, reply_s = (20, 2, 0.05) if quick else (1_000, 10, 5)
    trials = {}
    for contender in (OURS, EMBEDDED, TUNED_RUNNER):
        if not quick:
            start_afresh()
        api = FakeAPI(paging_script(turns), latency_s=reply_s)
        trials[contender.label] = attempt(contender, paging_job(lanes), api, turns=turns)
    excess = {label: trial.effort.lanes.wall_s / (turns * reply_s) - 1 for label, trial in trials.items()}
    rows = [
        [
            label,
            f"{trial.effort.lanes.wall_s:.1f} s",
            f"{excess[label]:.1%}",
            f"{trial.effort.whole.wall_s:.1f} s",
            f"{trial.effort.peak_mb:.0f} MB",
            f"${trial.bill_usd:.2f}",
        ]
        for label, trial in trials.items()
    ]
    return Result(
        table=table(["", "Lanes' wall time", "Over the ideal", "With set-up and reports", "Peak memory", "Bill"], rows),
    )
