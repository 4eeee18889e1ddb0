"""How long a turn's slow tools hold a lane up."""

from itertools import pairwise
from statistics import median

import anyio

from laneaudit.testing import FakeAPI, ScriptedModel, calls, together

from ..contenders import OURS, TUNED
from ..harness.inputs import Inputs
from ..harness.job import Job
from ..harness.paging import focuses
from ..harness.result import Result, table
from ..harness.trial import attempt


async def look_up(key: int) -> str:
    """Ask a slow service about a key."""
    await anyio.sleep(0.2)
    return f"Nothing is known of {key}."


def measure(inputs: Inputs, quick: bool) -> Result:
    steps = [together(*(calls("look_up", key=key) for key in range(4)))] * (1 if quick else 5)
    milliseconds = {}
    for contender in (OURS, *TUNED):
        trial = attempt(contender, Job(focuses(1), [look_up]), FakeAPI(ScriptedModel(*steps)), turns=len(steps) + 1)
        gaps = (request.started - reply.ended for reply, request in pairwise(trial.replies))
        milliseconds[contender.label] = 1000 * median(gaps)
    return Result(
        table=table(["", "From a reply to the next request"], ([k, f"{ms:.0f} ms"] for k, ms in milliseconds.items())),
    )
