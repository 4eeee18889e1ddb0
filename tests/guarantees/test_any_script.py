"""The promises hold for any mix of replies, faults, billing, caps and interruptions."""

import tempfile
from pathlib import Path

import anyio
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from laneaudit import Budget, Lane, load_report, resume_audit
from laneaudit.testing import (
    FakeAPI,
    Fault,
    RandomFaults,
    ScriptedModel,
    answers,
    calls,
    forever,
    refuses,
    reports,
    says,
    searches,
    stops,
    together,
)

FLAW = reports("prices.py", 2, quote="eval(order.formula)")
STEPS = [
    calls("search_code", pattern="OPTION"),
    calls("no_such_tool"),
    calls("write_notes", text="語" * 3000),
    together(says(""), FLAW, calls("read_file", path="orders.py")),
    reports("orders.py", 4),
    searches("flaw", {"https://example.org": "An advisory"}),
    says("Not JSON."),
    answers(),
    refuses(),
    stops("end_turn"),
    stops("end_turn", after=FLAW),
    stops("max_tokens", after=FLAW),
    stops("model_context_window_exceeded"),
    stops("tool_use"),
]
scripts = st.lists(st.sampled_from(STEPS) | st.sampled_from(STEPS).map(forever), max_size=5)
billing = st.fixed_dictionaries(
    {
        "bytes_per_token": st.sampled_from([4, 1]),
        "cache_ttl_s": st.sampled_from([300, 0]),
        "full_length": st.booleans(),
        "context_tokens": st.sampled_from([1_000_000, 40_000]),
    }
)
budgets = st.builds(
    Budget,
    max_turns=st.integers(0, 6),
    max_tool_calls=st.none() | st.integers(0, 4),
    max_usd=st.sampled_from([None, 0.05, 0.3]),
)
PROMPT_FAULTS = [Fault.RATE_LIMITED, Fault.OVERLOADED, Fault.TRUNCATED_CALL]


@settings(max_examples=30, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    lanes=st.lists(st.tuples(scripts, budgets), min_size=1, max_size=3),
    billing=billing,
    cap=st.sampled_from([0.06, 0.15, 0.5, 5]),
    faults=st.builds(RandomFaults, st.sampled_from([0, 0.3]), st.integers(0, 9), st.just(PROMPT_FAULTS)),
    cancel_after=st.integers(1, 40),
)
async def test_the_cap_holds_every_request_is_valid_and_nothing_stored_is_lost(
    audit, found, tmp_path, lanes, billing, cap, faults, cancel_after
):
    out, scope, events = Path(tempfile.mkdtemp(dir=tmp_path)), anyio.CancelScope(), []
    model = ScriptedModel(lanes={f"lane-{number}": script for number, (script, _) in enumerate(lanes)})
    lanes = [
        Lane(name=f"lane-{n}", focus="Look.", budget=budget, web_searches=1) for n, (_, budget) in enumerate(lanes)
    ]

    def on_event(event):
        events.append(event)
        if len(events) == cancel_after:
            scope.cancel()

    with FakeAPI(model, faults=faults, **billing) as api:
        with scope:
            await audit(api, lanes, out=out, max_usd=cap, verify=True, on_event=on_event)
        first = load_report(out / "report.json")
        assert api.bill_usd <= round(first.cost_usd + first.unconfirmed_usd, 9) <= cap
        last = await resume_audit(out, client=api.client(), max_usd=2 * cap)

    assert api.bill_usd <= round(last.cost_usd + last.unconfirmed_usd, 9) <= 2 * cap
    for lane in lanes:
        billed = sum(each.cost_usd for each in api.requests if each.lane == lane.name)
        assert billed <= (lane.budget.max_usd or 2 * cap)
    assert [each.error for each in api.requests if each.status == 400 and "too long" not in each.error] == []
    assert [lane.reason for lane in last.lanes.values() if "crashed" in lane.reason] == []
    assert set(found(first)) <= set(found(last))
    assert not last.complete or all(lane.ending.complete for lane in last.lanes.values())
