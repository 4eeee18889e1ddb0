"""The fake API's rate limits and faults, as the real SDK sees them."""

import anthropic
import pytest

from laneaudit.testing import (
    FakeAPI,
    Fault,
    RandomFaults,
    RateLimits,
)

from .wire import LOOKING, ask, long_request, request


@pytest.mark.parametrize(
    ("limits", "name", "left"),
    [
        (RateLimits(requests=1), "requests", 0),
        (RateLimits(input_tokens=4000), "input-tokens", 990),
        (RateLimits(output_tokens=20), "output-tokens", 0),
    ],
)
async def test_a_rate_limit_answers_429_with_its_headers(limits, name, left):
    with FakeAPI(limits=limits, cache=False) as api:
        await ask(api, long_request())
        with pytest.raises(anthropic.RateLimitError) as caught:
            await ask(api, long_request())

    headers = caught.value.response.headers
    assert left <= int(headers[f"anthropic-ratelimit-{name}-remaining"]) <= left * 1.5
    assert headers[f"anthropic-ratelimit-{name}-reset"].endswith("Z")
    assert int(headers["retry-after"]) > 10


@pytest.mark.parametrize(
    ("fault", "error", "billed"),
    [
        (Fault.RATE_LIMITED, anthropic.RateLimitError, False),
        (Fault.SERVER_ERROR, anthropic.InternalServerError, False),
        (Fault.OVERLOADED, anthropic.OverloadedError, False),
        (Fault.NO_CREDIT, anthropic.BadRequestError, False),
        (Fault.SPEND_LIMIT, anthropic.types.shared.EnforcedSpendLimitReachedError, False),
        (Fault.OVERLOADED_IN_STREAM, anthropic.APIStatusError, True),
        (Fault.DROPPED_CONNECTION, anthropic.APIConnectionError, True),
        (Fault.STALL, anthropic.APIConnectionError, True),
        (Fault.PINGS_ONLY, anthropic.APIConnectionError, True),
    ],
)
async def test_a_fault_raises_what_the_sdk_would_and_then_passes(fault, error, billed):
    with FakeAPI(LOOKING, faults=[fault], stall_s=0.01) as api:
        with pytest.raises(error):
            await ask(api, request())
        assert (api.bill_usd > 0) == billed
        assert (await ask(api, request())).stop_reason == "tool_use"

    assert [exchange.attempt for exchange in api.requests] == [1, 2]


async def test_some_faults_look_like_replies_to_the_sdk():
    with FakeAPI(LOOKING, faults=[Fault.CUT_STREAM, Fault.TRUNCATED_CALL, Fault.HTML_PAGE]) as api:
        cut, truncated = await ask(api, request()), await ask(api, request())
        page = await api.client().messages.create(**request())

    assert (cut.stop_reason, cut.content[-1].input) == (None, {})
    assert (truncated.stop_reason, truncated.content[-1].input) == ("max_tokens", {})
    assert page.startswith("<html>")


async def test_a_request_that_is_abandoned_is_billed_all_the_same():
    with FakeAPI(faults=Fault.STALL) as api:
        async with api.client().messages.stream(**request()) as stream:
            await anext(stream)

    assert api.bill_usd > 0


async def test_a_seed_faults_the_same_attempts_every_time():
    async def faults(seed):
        with FakeAPI(faults=RandomFaults(0.5, seed, [Fault.TRUNCATED_CALL])) as api:
            return [(await ask(api, request())).stop_reason for _ in range(8)]

    assert await faults(1) == await faults(1) != await faults(2)
