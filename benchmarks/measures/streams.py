"""The client's CPU time for a turn whose reply arrives in thousands of events, as a long one does."""

from laneaudit.testing import FakeAPI, ScriptedModel, calls, says, together

from ..contenders import OURS, STREAMING_RUNNER, TUNED_RUNNER
from ..harness.inputs import Inputs
from ..harness.job import Job
from ..harness.paging import focuses
from ..harness.result import Result, table
from ..harness.trial import attempt

DELTA_CHARS = 12


async def keep(text: str) -> str:
    """Keep this text."""
    return "Kept."


def long_replies(turns: int, events: int) -> ScriptedModel:
    """Half of each is prose, and half a tool's input."""
    half = "order total " * (events // 2)
    return ScriptedModel(*[together(says(half), calls("keep", text=half))] * turns)


def measure(inputs: Inputs, quick: bool) -> Result:
    lanes, turns, runs, sizes = (1, 1, 1, [200]) if quick else (2, 4, 2, [200, 2_000])

    def milliseconds(contender, events):
        api = FakeAPI(long_replies(turns, events), delta_chars=DELTA_CHARS)
        effort = attempt(contender, Job(focuses(lanes), [keep]), api, turns=turns + 1).effort
        return 1000 * effort.lanes.cpu_s / (lanes * turns)

    rows = (
        [contender.label, *(f"{min(milliseconds(contender, events) for _ in range(runs)):.1f}" for events in sizes)]
        for contender in (OURS, TUNED_RUNNER, STREAMING_RUNNER)
    )
    return Result(table=table(["Milliseconds a turn", *(f"{events:,} events" for events in sizes)], rows))
