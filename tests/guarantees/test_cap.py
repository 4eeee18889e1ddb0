"""The cap holds. The judge is always the fake API's own bill."""

import pytest

from laneaudit import Budget, Ending, Lane, SetupError, resume_audit
from laneaudit.testing import (
    FakeAPI,
    Fault,
    RandomFaults,
    ScriptedModel,
    answers,
    calls,
    forever,
    reports,
    searches,
    together,
)

READING = together(calls("search_code", pattern="OPTION"), calls("get_skeleton", path="orders.py"))
ENDLESS = Budget(max_turns=10_000, max_tool_calls=10_000)
LANES = [Lane(name=f"lane-{number}", focus="Never stop.", budget=ENDLESS) for number in range(32)]
DEAREST = {"bytes_per_token": 1, "cache_ttl_s": 0, "full_length": True}


@pytest.mark.parametrize(
    "conditions",
    [{"bytes_per_token": 1}, {"cache": False}, {"cache_ttl_s": 0}, {"full_length": True}, DEAREST],
    ids=["dense tokens", "no cache", "cache never read", "full-length replies", "all at once"],
)
async def test_32_lanes_that_never_stop_never_pass_the_cap(audit, conditions):
    with FakeAPI(ScriptedModel(forever(READING)), **conditions) as api:
        report = await audit(api, LANES, concurrency=32, max_usd=1.5)

    assert 0.75 < api.bill_usd <= 1.5
    assert report.cost_usd == pytest.approx(api.bill_usd)
    assert {lane.ending for lane in report.lanes.values()} == {Ending.OUT_OF_MONEY}
    assert not report.complete


@pytest.mark.parametrize("heeds", [False, True], ids=["deaf to the wrap-up", "heeding it"])
async def test_in_the_usual_case_most_of_the_cap_is_put_to_use(audit, heeds):
    model = ScriptedModel(forever(lambda prompt: answers() if heeds and prompt.wrapping_up else READING))

    with FakeAPI(model) as api:
        await audit(api, LANES, concurrency=32, max_usd=1)

    assert 0.85 <= api.bill_usd <= 1


@pytest.mark.parametrize("model", ["claude-haiku-5-5", "claude-opus-5-6"])
async def test_the_cap_holds_across_faults_and_resumes(audit, out, model):
    faults = RandomFaults(0.2, kinds=[Fault.TRUNCATED_CALL, Fault.RATE_LIMITED, Fault.CUT_STREAM])
    cap = 0.2 if "haiku" in model else 3

    with FakeAPI(ScriptedModel(forever(READING)), faults=faults, **DEAREST) as api:
        await audit(api, LANES[:4], model=model, max_usd=cap)
        await resume_audit(out, client=api.client())
        assert api.bill_usd <= cap
        report = await resume_audit(out, client=api.client(), max_usd=2 * cap)

    assert cap < api.bill_usd <= round(report.cost_usd + report.unconfirmed_usd, 9) <= 2 * cap


@pytest.mark.parametrize(("cap", "requests"), [(0, 0), (0.001, 0), (0.1, 1)])
async def test_with_money_for_one_request_eight_lanes_send_one(audit, cap, requests):
    with FakeAPI(**DEAREST) as api:
        report = await audit(api, LANES[:8], max_usd=cap)

    assert len(api.requests) == requests
    assert api.bill_usd <= cap
    assert not report.complete


async def test_a_lane_short_of_money_keeps_enough_to_report_what_it_has(audit, found):
    flaw = reports("prices.py", 2, quote="eval(order.formula)")
    model = ScriptedModel(forever(lambda prompt: flaw if prompt.wrapping_up else READING))

    with FakeAPI(model) as api:
        report = await audit(api, LANES[:1], max_usd=0.2)

    assert found(report) == [("lane-0", "prices.py", 2)]
    assert (report.lanes["lane-0"].ending, report.complete) == (Ending.OUT_OF_MONEY, False)


async def test_a_lanes_own_cap_is_as_hard_as_the_runs(audit):
    lane = Lane(name="thrifty", focus="Never stop.", budget=Budget(max_usd=0.4))

    with FakeAPI(ScriptedModel(forever(READING)), **DEAREST) as api:
        await audit(api, [lane])

    assert 0 < api.bill_usd <= 0.4


async def test_web_searches_count_against_the_cap(audit):
    lane = Lane(name="searcher", focus="Look it up.", web_searches=3, budget=ENDLESS)

    with FakeAPI(ScriptedModel(forever(searches("flaw", {"https://example.org": "An advisory"})))) as api:
        report = await audit(api, [lane], max_usd=2)

    assert api.requests[0].usage["server_tool_use"]["web_search_requests"] == 1
    assert report.cost_usd == pytest.approx(api.bill_usd)
    assert api.bill_usd <= 2


@pytest.mark.parametrize(
    "options",
    [{"model": "claude-unpriced"}, {"max_usd": float("nan")}, {"max_usd": float("inf")}, {"max_usd": -1}],
    ids=str,
)
async def test_nothing_starts_without_a_price_and_a_finite_cap(audit, options):
    with FakeAPI() as api, pytest.raises(SetupError, match=r"price|max_usd"):
        await audit(api, **options)

    assert api.requests == []


async def test_each_kind_of_token_is_counted_once(audit):
    with FakeAPI(ScriptedModel(READING, READING)) as api:
        report = await audit(api)

    def billed(kind):
        return sum(exchange.usage[kind] for exchange in api.requests)

    assert report.cache_read_tokens == billed("cache_read_input_tokens") > 0
    assert report.cache_write_tokens == billed("cache_creation_input_tokens") > 0
    assert report.output_tokens == billed("output_tokens")
    assert report.input_tokens == billed("input_tokens") + report.cache_read_tokens + report.cache_write_tokens
    assert report.cost_usd == pytest.approx(api.bill_usd)
