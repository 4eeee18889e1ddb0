"""Many lanes under rate limits: how much of the allowance they use, and how often they are turned away."""

from itertools import pairwise
from typing import NamedTuple

from laneaudit.testing import FakeAPI, RateLimits

from ..contenders import OURS, TUNED_RUNNER
from ..harness.inputs import Inputs
from ..harness.paging import paging_job, paging_script
from ..harness.result import Result, table
from ..harness.trial import Trial, attempt

LATENCY_S = 0.2
BURST_S = 1
LIMITS = {
    "Requests": RateLimits(requests=2_400, burst_s=BURST_S),
    "Input tokens": RateLimits(input_tokens=4_500_000, burst_s=BURST_S),
    "Output tokens": RateLimits(output_tokens=240_000, burst_s=BURST_S),
    "All three": RateLimits(requests=2_400, input_tokens=4_500_000, output_tokens=240_000, burst_s=BURST_S),
}


class Traffic(NamedTuple):
    used: float
    rejected: float
    longest_wait_rounds: float
    """A round is the time in which every lane would get one turn, were they served evenly."""


def measure(inputs: Inputs, quick: bool) -> Result:
    lanes, turns = (4, 2) if quick else (32, 12)
    rows = []
    for name, limits in list(LIMITS.items())[-1 if quick else 0 :]:
        for contender in (OURS, TUNED_RUNNER) if name == "All three" else (OURS,):
            api = FakeAPI(paging_script(turns), latency_s=LATENCY_S, limits=limits)
            seen = traffic(attempt(contender, paging_job(lanes), api, turns=turns), limits, turns)
            rows.append(
                [
                    name,
                    contender.label,
                    f"{seen.used:.0%}",
                    f"{seen.rejected:.1%}",
                    f"{seen.longest_wait_rounds:.1f} rounds",
                ]
            )
    return Result(
        table=table(["Limit on", "", "Allowance used", "Answered 429", "Longest wait of a lane"], rows, words=2),
    )


def traffic(trial: Trial, limits: RateLimits, turns: int) -> Traffic:
    first = trial.requests[0].started
    seconds = trial.replies[-1].started - first
    taken = (
        (len(trial.replies), limits.requests),
        (trial.fresh_tokens, limits.input_tokens),
        (trial.tokens("output_tokens"), limits.output_tokens),
    )
    used = max(amount / (limit / 60 * (seconds + limits.burst_s)) for amount, limit in taken if limit)
    starts = ([first, *(reply.started for reply in replies)] for replies in trial.lanes.values())
    longest_s = max(later - earlier for times in starts for earlier, later in pairwise(times))
    return Traffic(used, 1 - len(trial.replies) / len(trial.requests), longest_s / ((seconds + limits.burst_s) / turns))
