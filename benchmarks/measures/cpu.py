"""The client's CPU time for each turn."""

from math import inf
from statistics import median

from laneaudit.testing import FakeAPI

from ..contenders import (
    BARE,
    EMBEDDED,
    OURS,
    RUNNER,
    STREAMING_RUNNER,
    TUNED_LANGGRAPH,
    TUNED_PYDANTIC_AI,
    TUNED_RUNNER,
)
from ..harness.inputs import Inputs
from ..harness.paging import paging_job, paging_script
from ..harness.result import Panel, Result, table
from ..harness.trial import attempt

PEERS = RUNNER, TUNED_RUNNER, STREAMING_RUNNER, TUNED_PYDANTIC_AI, TUNED_LANGGRAPH
ALL_IN = "laneaudit, with its set-up and reports"


def measure(inputs: Inputs, quick: bool) -> Result:
    turns, runs_by_lanes = (2, {2: 1}) if quick else (20, {1: 5, 16: 3, 128: 1})
    contenders = OURS, EMBEDDED, BARE, *PEERS
    milliseconds = {label: {} for label in (OURS.label, ALL_IN, *(each.label for each in contenders))}

    def effort_of(contender, lanes, turns):
        return attempt(contender, paging_job(lanes), FakeAPI(paging_script(turns)), turns=turns).effort

    def note(label, lanes, stopwatch):
        milliseconds[label][lanes] = min(milliseconds[label].get(lanes, inf), 1000 * stopwatch.cpu_s / (lanes * turns))

    for contender in contenders:
        effort_of(contender, 1, 2)
    for lanes, runs in runs_by_lanes.items():
        # In turns, so that a busy spell of the machine does not fall on one contender alone.
        for contender in contenders * runs:
            effort = effort_of(contender, lanes, turns)
            note(contender.label, lanes, effort.lanes)
            if contender is OURS:
                note(ALL_IN, lanes, effort.whole)

    charted = median(runs_by_lanes)
    return Result(
        table=table(
            ["Milliseconds a turn", *(f"{lanes} lane{'s' * (lanes > 1)}" for lanes in runs_by_lanes)],
            ([label, *(f"{ms:.2f}" for ms in row.values())] for label, row in milliseconds.items()),
        ),
        panel=Panel(
            title=f"Client CPU a turn, {charted} lanes",
            bars={each.label: milliseconds[each.label][charted] for each in (OURS, *PEERS)},
            unit="{:.1f} ms",
        ),
    )
