"""Whatever a model replies, the conversation stays valid and the lane ends in a way that says what happened."""

import anyio
import pytest

from laneaudit import Budget, Ending, Lane, resume_audit, tool
from laneaudit.testing import FakeAPI, ScriptedModel, answers, calls, forever, reports, says, stops, together

FLAW = reports("prices.py", 2, quote="eval(order.formula)")


@tool
async def filler(size: int) -> str:
    """Return this many characters."""
    return "x" * size


@pytest.mark.parametrize("known", [True, False], ids=["window known", "window smaller than stated"])
@pytest.mark.parametrize("size", [2_000, 7_000, 30_000])
async def test_a_lane_that_outgrows_its_context_never_parts_a_call_from_its_result(audit, found, size, known):
    three_calls = together(*[calls("filler", size=size)] * 3)
    model = ScriptedModel(FLAW, forever(lambda prompt: answers() if prompt.wrapping_up else three_calls))
    lane = Lane(name="long", focus="Read on.", budget=Budget(max_turns=16))

    with FakeAPI(model, context_tokens=20_000) as api:
        report = await audit(api, [lane], tools=[filler], context_tokens=20_000 if known else None)

    assert all("too long" in exchange.error for exchange in api.requests if exchange.error)
    assert [exchange.turn for exchange in api.requests].count(0) > 1
    assert (report.lanes["long"].ending, found(report)) == (Ending.WRAPPED_UP, [("long", "prices.py", 2)])


async def test_empty_replies_and_results_are_never_sent_back(audit, found):
    nothing = calls("search_code", pattern="no such words")
    model = ScriptedModel(together(says(""), nothing), stops("end_turn"), together(says(" \n"), FLAW), says(""))

    with FakeAPI(model) as api:
        report = await audit(api)

    assert [exchange.status for exchange in api.requests] == [200] * 5
    assert model.requests[1].results[0].text.strip()
    assert (report.complete, len(found(report))) == (True, 1)


async def test_a_lone_surrogate_from_the_model_stops_nothing(audit, found):
    garbled = reports("prices.py", 2, quote="eval(order.formula)", title="Half a \ud83d character")

    with FakeAPI(ScriptedModel(together(says("\udc00"), garbled), answers(summary="\ud83d"))) as api:
        report = await audit(api, verify=True)

    assert (report.complete, len(found(report))) == (True, 1)


@pytest.mark.parametrize("reason", ["max_tokens", "schema_enforcement_failed"])
async def test_a_call_in_an_unfinished_reply_is_not_run_though_it_looks_whole(audit, reason):
    model = ScriptedModel(stops(reason, after=FLAW))

    with FakeAPI(model) as api:
        report = await audit(api)

    assert (report.findings, report.lanes["hunter"].tool_calls, report.complete) == ([], 0, True)
    assert model.requests[1].turn == 0
    assert ("cut off" if reason == "max_tokens" else "malformed") in model.requests[1].notices[0]


@pytest.mark.parametrize(
    "step",
    [stops("max_tokens", after=FLAW), stops("schema_enforcement_failed"), stops("tool_use"), says("All is well.")],
    ids=["cut off", "schema failed", "no call", "prose"],
)
async def test_a_model_that_repeats_its_mistake_fails_after_a_few_tries(audit, step):
    with FakeAPI(ScriptedModel(forever(step))) as api:
        report = await audit(api)

    assert (report.lanes["hunter"].ending, report.complete) == (Ending.FAILED, False)
    assert 1 < len(api.requests) <= 4


async def test_a_resumed_lane_sends_the_very_request_that_an_unbroken_one_does(audit, out, tmp_path):
    script = [together(says("Ünïcode \u2028 and “quotes”."), calls("search_code", pattern="eval")), FLAW, says("?")]
    unbroken, broken, stop = ScriptedModel(*script), ScriptedModel(*script), anyio.Event()

    def stop_at_a_finding(event):
        if hasattr(event, "finding"):
            stop.set()

    with FakeAPI(unbroken) as api:
        await audit(api, out=tmp_path / "unbroken")
    with FakeAPI(broken) as api:
        assert (await audit(api, stop=stop, on_event=stop_at_a_finding)).interrupted
    with FakeAPI(broken) as another_api:
        assert (await resume_audit(out, client=another_api.client())).complete

    assert [prompt.body for prompt in broken.requests] == [prompt.body for prompt in unbroken.requests]


async def test_a_refused_reply_runs_none_of_its_calls(audit):
    with FakeAPI(ScriptedModel(stops("refusal", after=FLAW))) as api:
        report = await audit(api)

    assert (report.findings, report.complete) == ([], False)


async def test_an_unknown_stop_reason_is_never_success(audit):
    with FakeAPI(ScriptedModel(stops("a_new_reason", after=says('{"summary": "Clean."}')))) as api:
        report = await audit(api)

    assert (report.lanes["hunter"].ending, report.complete) == (Ending.FAILED, False)
    assert "a_new_reason" in report.problems[0]


async def test_a_word_outside_the_enum_goes_back_to_the_model(audit, found):
    model = ScriptedModel(reports("prices.py", 2, quote="eval(order.formula)", severity="DoS"), FLAW)

    with FakeAPI(model) as api:
        report = await audit(api)

    (mistake,) = model.requests[1].results
    assert mistake.is_error
    assert all(word in mistake.text for word in ("severity", "critical"))
    assert (report.complete, len(found(report))) == (True, 1)


async def test_a_model_that_never_corrects_its_finding_is_stopped(audit):
    wrong = reports("prices.py", 2, quote="eval(order.formula)", severity="DoS")

    with FakeAPI(ScriptedModel(forever(wrong))) as api:
        report = await audit(api, [Lane(name="stuck", focus="Report.", budget=Budget(max_turns=5))])

    assert report.findings == []
    assert [prompt.wrapping_up for prompt in api.model.requests] == [False] * 5 + [True] * 3


async def test_eight_hundred_calls_in_a_turn_are_all_answered_and_only_the_allowed_ones_run(audit):
    ran = []

    @tool
    async def n() -> str:
        """Count."""
        ran.append(True)
        return "Counted."

    model = ScriptedModel(together(*[calls("n")] * 800))
    with FakeAPI(model) as api:
        report = await audit(api, [Lane(name="flood", focus="Count.", budget=Budget(max_tool_calls=6))], tools=[n])

    assert [result.is_error for result in model.requests[1].results] == [False] * 6 + [True] * 794
    assert len(ran) == report.lanes["flood"].tool_calls == 6


async def test_only_some_of_a_turns_calls_run_at_once(audit):
    running = most = 0

    @tool
    async def wait() -> str:
        """Wait."""
        nonlocal running, most
        running += 1
        most = max(most, running)
        await anyio.lowlevel.checkpoint()
        running -= 1
        return "Waited."

    with FakeAPI(ScriptedModel(together(*[calls("wait")] * 90))) as api:
        report = await audit(api, tools=[wait])

    assert 1 < most <= 32
    assert report.lanes["hunter"].tool_calls == 90
