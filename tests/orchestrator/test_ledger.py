import anyio
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from laneaudit import Budget, Ending, Lane, Price, SetupError, resume_audit, run_audit
from laneaudit.testing import FakeAPI, Fault, RandomFaults, ScriptedModel, calls, forever, reports

READ = calls("read_file", path="orders.py")


def lanes(count, **budget):
    return [Lane(name=f"lane-{number}", focus="Look.", budget=Budget(**budget)) for number in range(count)]


@settings(max_examples=15, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(
    cap=st.floats(0, 1),
    more=st.floats(0, 0.5),
    count=st.integers(1, 12),
    own_cap=st.none() | st.floats(0, 0.4),
    bytes_per_token=st.sampled_from([1, 4]),
    full_length=st.booleans(),
    cache_ttl_s=st.sampled_from([0, 300]),
    fault_rate=st.sampled_from([0, 0.3]),
)
async def test_no_bill_passes_a_cap_and_the_ledger_is_never_below_the_bill(
    service, cap, more, count, own_cap, fault_rate, **server
):
    model = ScriptedModel(reports("orders.py", 5), forever(READ))
    faults = RandomFaults(fault_rate, kinds=[Fault.SERVER_ERROR, Fault.OVERLOADED])

    with FakeAPI(model, faults=faults, **server) as api:
        first = await run_audit(service, lanes(count, max_turns=4, max_usd=own_cap), client=api.client(), max_usd=cap)
        assert api.bill_usd - 1e-9 <= first.cost_usd + first.unconfirmed_usd <= cap + 1e-9
        last = await resume_audit(first.folder, client=api.client(), max_usd=cap + more)

    assert api.bill_usd - 1e-9 <= last.cost_usd + last.unconfirmed_usd <= cap + more + 1e-9
    for lane in lanes(count) if own_cap is not None else ():
        assert sum(exchange.cost_usd for exchange in api.requests if exchange.lane == lane.name) <= own_cap + 1e-9


async def test_the_oldest_lanes_finish_when_there_is_not_enough_for_all(service):
    with FakeAPI(ScriptedModel(READ, READ, READ), cache=False) as api:
        report = await run_audit(service, lanes(32), client=api.client(), max_usd=0.6, concurrency=32, verify=False)

    endings = [lane.ending for lane in report.lanes.values()]
    assert endings.count(Ending.FINISHED) >= 8
    assert (endings[0], endings[-1]) == (Ending.FINISHED, Ending.OUT_OF_MONEY)
    assert report.usd_to_finish > 0


async def test_hunters_leave_enough_to_verify_what_they_found(service):
    with FakeAPI(ScriptedModel(reports("orders.py", 5), forever(READ)), cache=False) as api:
        report = await run_audit(service, lanes(4), client=api.client(), max_usd=0.8)

    assert report.lanes["lane-0"].ending is Ending.OUT_OF_MONEY
    assert [finding.verdict for finding in report.findings] == ["confirmed"]


async def test_a_higher_cap_tells_a_lane_that_was_cut_short_to_go_on(service):
    model = ScriptedModel(forever(READ))
    with FakeAPI(model, cache=False) as api:
        first = await run_audit(service, lanes(1, max_turns=20), client=api.client(), max_usd=0.15, verify=False)
        same = await resume_audit(first.folder, client=api.client())
        last = await resume_audit(first.folder, client=api.client(), max_usd=5)

    assert (first.lanes["lane-0"].ending, same.cost_usd) == (Ending.OUT_OF_MONEY, first.cost_usd)
    assert (last.lanes["lane-0"].reason, last.complete, last.max_usd) == ("limit of 20 turns", True, 5)
    assert any("tools are open again" in notice for prompt in model.requests for notice in prompt.notices)


async def test_a_new_cap_below_what_is_spent_is_refused(service):
    model = ScriptedModel(forever(READ))
    first = await run_audit(service, lanes(1), model=model, max_usd=0.15)

    with pytest.raises(SetupError, match="already spent"):
        await resume_audit(first.folder, model=model, max_usd=0.0001)


async def test_a_given_price_is_what_is_charged(service):
    model = ScriptedModel(READ, name="local-model")

    report = await run_audit(service, lanes(1), model=model, price=Price(input=0, output=1000), max_usd=100)

    assert report.cost_usd == pytest.approx(report.output_tokens / 1000)


async def test_a_shared_opening_is_written_to_the_cache_once(service):
    with FakeAPI(latency_s=0.02) as api, anyio.fail_after(30):
        await run_audit(service, lanes(8), client=api.client())

    reads = [exchange.usage["cache_read_input_tokens"] for exchange in api.requests]
    assert reads[0] == 0
    assert len(set(reads[1:])) == 1
    assert reads[1] > 0.95 * api.requests[0].usage["cache_creation_input_tokens"]
