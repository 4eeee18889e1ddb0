"""Faults on the wire are retried within bounds, through the ledger, and neither lose nor invent a finding."""

from collections import Counter

import pytest
from anthropic import DefaultAioHttpClient

from laneaudit import Ending, resume_audit
from laneaudit.testing import (
    ACCOUNT_FAULTS,
    PASSING_FAULTS,
    FakeAPI,
    Fault,
    RandomFaults,
    RateLimits,
    ScriptedModel,
    calls,
    reports,
)

FLAW = reports("prices.py", 2, quote="eval(order.formula)")
EIGHT = [f"lane-{number}" for number in range(8)]


@pytest.fixture(params=["aiohttp", "httpx"])
async def client_of(request):
    """The two HTTP clients fail in different ways. The command uses the first, and the SDK's default is the second."""
    async with DefaultAioHttpClient() as aiohttp_client:
        chosen = {"http_client": aiohttp_client} if request.param == "aiohttp" else {}
        yield lambda api, **options: api.client(**chosen, **options)


async def test_each_passing_fault_is_retried_and_half_a_reply_runs_no_tool(audit, found, client_of):
    def the_fault_that_the_lane_is_named_for(prompt):
        return Fault(prompt.lane) if (prompt.turn, prompt.attempt, prompt.notices) == (0, 1, []) else None

    with FakeAPI(ScriptedModel(FLAW), faults=the_fault_that_the_lane_is_named_for, stall_s=0.01) as api:
        report = await audit(api, [fault.value for fault in PASSING_FAULTS], client=client_of(api))

    assert report.complete
    assert found(report) == sorted((fault, "prices.py", 2) for fault in PASSING_FAULTS)
    for name, lane in report.lanes.items():
        first, *retried = exchanges = [exchange for exchange in api.requests if exchange.lane == name]
        assert (first.fault, len(retried), lane.tool_calls) == (name, 2, 1)
        assert lane.cost_usd + lane.unconfirmed_usd >= round(sum(each.cost_usd for each in exchanges), 9), name
        assert (lane.unconfirmed_usd > 0) == (first.cost_usd > 0 and name != Fault.TRUNCATED_CALL), name


@pytest.mark.parametrize("fault", [Fault.STALL, Fault.PINGS_ONLY])
async def test_a_stream_that_never_ends_is_given_up_and_tried_again(audit, client_of, fault):
    with FakeAPI(faults=[fault], ping_s=0.02) as api:
        report = await audit(api, client=client_of(api, timeout=0.15))

    assert report.complete
    assert report.unconfirmed_usd >= api.requests[0].cost_usd > 0


async def test_pings_keep_a_slow_reply_alive_past_the_read_timeout(audit, client_of):
    with FakeAPI(output_tokens_per_s=40, ping_s=0.02) as api:
        report = await audit(api, client=client_of(api, timeout=0.8))

    (exchange,) = api.requests
    assert report.complete
    assert exchange.ended - exchange.started > 1


@pytest.mark.parametrize("fault", [Fault.RATE_LIMITED, Fault.OVERLOADED, Fault.SERVER_ERROR])
async def test_retries_do_not_multiply_with_those_of_the_client(audit, fault):
    with FakeAPI(faults=fault) as api:
        report = await audit(api, EIGHT, client=api.client(max_retries=5))

    assert max(Counter(exchange.lane for exchange in api.requests).values()) <= 8
    assert {lane.ending for lane in report.lanes.values()} == {Ending.FAILED}
    assert (report.complete, report.cost_usd, report.unconfirmed_usd) == (False, 0, 0)


async def test_one_429_pauses_every_lane(audit):
    with FakeAPI(faults=[Fault.RATE_LIMITED], retry_after_s=0.3) as api:
        report = await audit(api, EIGHT)

    limited, *later = api.requests
    assert report.complete
    assert min(exchange.started for exchange in later) - limited.started >= 0.3


async def test_lanes_under_a_rate_limit_all_finish(audit):
    with FakeAPI(ScriptedModel(*[calls("list_modules")] * 4), limits=RateLimits(requests=3000, burst_s=0.1)) as api:
        report = await audit(api, EIGHT)

    assert report.complete
    assert Counter(exchange.status for exchange in api.requests)[200] == 40


async def test_a_wait_of_days_stops_the_run_so_that_it_can_be_resumed(audit, out):
    with FakeAPI(faults=[Fault.RATE_LIMITED], retry_after_s=3 * 86_400) as api:
        stopped = await audit(api, EIGHT)
        resumed = await resume_audit(out, client=api.client())

    assert (stopped.complete, resumed.complete) == (False, True)
    assert "wait" in stopped.problems[0]


@pytest.mark.parametrize("fault", ACCOUNT_FAULTS)
async def test_trouble_with_the_account_stops_every_lane_with_one_message(audit, out, found, fault):
    model = ScriptedModel(FLAW, *[calls("list_modules")] * 3)

    with FakeAPI(model, faults=lambda prompt: fault if prompt.turn else None) as api:
        stopped = await audit(api, EIGHT, concurrency=2)
        rejected = [exchange for exchange in api.requests if exchange.fault]
        api.faults = None
        resumed = await resume_audit(out, client=api.client())

    (problem,) = stopped.problems
    assert rejected[0].error.rstrip(".") in problem
    assert len(rejected) <= 2
    assert (stopped.complete, stopped.interrupted, stopped.unconfirmed_usd) == (False, False, 0)
    assert found(stopped)
    assert (resumed.complete, len(found(resumed))) == (True, 8)


async def test_with_three_in_ten_requests_faulted_64_lanes_lose_and_invent_nothing(audit, found):
    lines = {f"lane-{line}": line for line in range(1, 65)}
    scripts = {name: [reports("settings.py", line, quote=f"OPTION_{line} = {line}")] for name, line in lines.items()}

    with FakeAPI(ScriptedModel(lanes=scripts), faults=RandomFaults(0.3, seed=1), stall_s=0.01) as api:
        report = await audit(api, list(lines), concurrency=64, max_usd=100)

    assert {exchange.fault for exchange in api.requests} == {None, *PASSING_FAULTS}
    assert found(report) == sorted((name, "settings.py", line) for name, line in lines.items())
    assert report.complete
    assert report.cost_usd <= api.bill_usd <= report.cost_usd + report.unconfirmed_usd
