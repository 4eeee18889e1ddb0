"""What a crash would forfeit, and how long lanes wait for money, under an ample cap and a tight one."""

from statistics import mean

from laneaudit.testing import FakeAPI

from ..contenders import OURS
from ..harness.inputs import Inputs
from ..harness.paging import paging_job, paging_script
from ..harness.result import Result, table
from ..harness.trial import attempt

REPLY_S = 0.05
CACHE_S = 30 * REPLY_S
"""As five minutes are to a reply of ten seconds, so that a long wait for money loses the cache here too."""


def measure(inputs: Inputs, quick: bool) -> Result:
    turns, cases = (2, [(2, 1)]) if quick else (10, [(16, 10), (32, 2)])
    rows = []
    for lanes, cap in cases:
        api = FakeAPI(paging_script(turns), latency_s=REPLY_S, cache_ttl_s=CACHE_S)
        trial = attempt(OURS, paging_job(lanes, max_usd=cap), api)
        rows.append(
            [
                f"{lanes} lanes, ${cap}",
                f"{trial.effort.lanes.wall_s:.1f} s",
                f"${mean(trial.effort.held_usd):.2f}",
                f"${max(trial.effort.held_usd):.2f}",
                sum(len(replies) == turns for replies in trial.lanes.values()),
                f"{trial.cache_hit_rate:.0%}",
                f"${trial.bill_usd:.2f}",
            ]
        )
    headings = ["Run", "Wall time", "Usual crash loss", "Worst", "Lanes finished", "From cache", "Bill"]
    return Result(table=table(headings, rows))
