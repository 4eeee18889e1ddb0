"""A failed request keeps no more of the cap than it can have cost, and never less than it did."""

import pytest

from laneaudit import Lane
from laneaudit.testing import FakeAPI, Fault, RandomFaults, ScriptedModel, calls, says

LOOK = calls("read_file", path="settings.py")
OUTPUT_USD = 10 / 1e6


async def test_a_cut_stream_keeps_its_counted_input_and_the_room_of_its_reply(audit):
    with FakeAPI(ScriptedModel(LOOK), faults=[None, Fault.CUT_STREAM]) as api:
        report = await audit(api)

    cut = api.requests[1]
    unused = api.model.requests[1].body["max_tokens"] - cut.usage["output_tokens"]
    assert report.unconfirmed_usd == pytest.approx(cut.cost_usd + unused * OUTPUT_USD)


@pytest.mark.parametrize("dearest", [{}, {"full_length": True, "bytes_per_token": 1}])
async def test_an_error_after_some_output_keeps_a_bound_on_what_was_written(audit, dearest):
    with FakeAPI(ScriptedModel(says("Prose. " * 200)), faults=[Fault.OVERLOADED_IN_STREAM], **dearest) as api:
        report = await audit(api)

    assert api.requests[0].cost_usd <= report.unconfirmed_usd < api.requests[0].cost_usd + 0.01


async def test_overloads_in_one_request_of_ten_forfeit_under_a_tenth_of_the_cap(audit):
    faults = RandomFaults(0.1, kinds=[Fault.OVERLOADED_IN_STREAM])

    with FakeAPI(ScriptedModel(*[LOOK] * 10), faults=faults) as api:
        report = await audit(api, [f"lane-{number}" for number in range(12)], max_usd=2)

    assert sum(bool(exchange.fault) for exchange in api.requests) >= 8
    assert report.complete
    assert api.bill_usd - report.cost_usd <= report.unconfirmed_usd < 0.2


@pytest.mark.parametrize(
    ("effort", "full_length", "first", "last"),
    [("medium", False, 16_000, 8_000), ("medium", True, 16_000, 16_000), ("max", False, 64_000, 64_000)],
)
async def test_a_reply_gets_the_room_that_its_effort_and_earlier_replies_call_for(
    audit, effort, full_length, first, last
):
    model = ScriptedModel(*[LOOK] * 5)

    with FakeAPI(model, full_length=full_length) as api:
        await audit(api, [Lane(name="lane", focus="Look.", effort=effort)])

    assert [model.requests[turn].body["max_tokens"] for turn in (0, -1)] == [first, last]


async def test_the_surcharge_for_inference_in_the_us_counts_against_the_cap(audit):
    with FakeAPI(ScriptedModel(*[LOOK] * 5), inference_geo="us", full_length=True, bytes_per_token=1) as api:
        report = await audit(api, max_usd=0.15)

    assert report.cost_usd == pytest.approx(api.bill_usd)
    assert 0.1 < api.bill_usd <= 0.15
