"""What the fake API caches, counts and charges."""

import anyio
import pytest

from laneaudit.testing import (
    FakeAPI,
    ScriptedModel,
    calls,
    refuses,
    says,
    searches,
    together,
)

from .wire import LOOKING, MARK, ask, converse, long_request, request, schema, text, user


def cached(reply):
    return reply.usage.cache_read_input_tokens, reply.usage.cache_creation_input_tokens, reply.usage.input_tokens


@pytest.mark.parametrize(
    ("settings", "second", "expected"),
    [
        ({}, {}, (3000, 0, 10)),
        ({}, MARK, (3000, 10, 0)),
        ({}, {"tool_choice": {"type": "none"}}, (1000, 2000, 10)),
        ({}, {"output_config": {"effort": "low"}}, (1000, 2000, 10)),
        ({}, schema(), (1000, 2000, 10)),
        ({}, {"system": [text("S" * 4000, **MARK)]}, (0, 3000, 10)),
        ({}, {"model": "claude-opus-5-6"}, (0, 3000, 10)),
        ({"cache_ttl_s": 0}, {}, (0, 3000, 10)),
        ({"cache": False}, {}, (0, 0, 3010)),
        ({"bytes_per_token": 1}, {}, (12_000, 0, 40)),
        ({"bytes_per_token": 40}, {}, (0, 0, 301)),
    ],
)
async def test_the_cache_serves_only_an_unchanged_live_prefix_of_some_length(settings, second, expected):
    with FakeAPI(**settings) as api:
        await ask(api, long_request())
        assert cached(await ask(api, long_request(**second))) == expected


@pytest.mark.parametrize(("blocks", "read"), [(19, 1000), (20, 0)])
async def test_the_cache_looks_back_twenty_positions(api, blocks, read):
    first = text(f"{blocks}" * 2000)
    await ask(api, request(user(first), tools=[], **MARK))

    assert cached(await ask(api, request(user(first, *[text("More")] * blocks), tools=[], **MARK)))[0] == read


async def test_a_run_of_calls_is_one_position_in_the_cache():
    with FakeAPI(ScriptedModel(together(*[calls("look")] * 30))) as api:
        reply = await ask(api, await converse(api, long_request(max_tokens=2000, **MARK), 1))

    assert cached(reply)[0] == 3010


async def test_an_entry_is_readable_only_once_its_reply_starts():
    async def waits_for_the_other(prompt):
        while len(api.requests) < 2:  # noqa: ASYNC110
            await anyio.sleep(0.001)
        return says("Hi")

    with FakeAPI(ScriptedModel(waits_for_the_other)) as api:
        async with anyio.create_task_group() as group:
            group.start_soon(ask, api, long_request())
            group.start_soon(ask, api, long_request())

    assert [exchange.usage["cache_read_input_tokens"] for exchange in api.requests] == [0, 0]


async def test_the_bill_prices_each_kind_of_token_apart():
    with FakeAPI(full_length=True) as api:
        await ask(api, long_request())
        await ask(api, long_request())
        await ask(api, long_request(system=[text("h" * 4000, cache_control={"type": "ephemeral", "ttl": "1h"})]))
        await ask(api, request(user(text("x" * 800_000)), model="claude-haiku-5-5", tools=[]))

    assert [exchange.cost_usd * 1e6 for exchange in api.requests] == pytest.approx(
        [
            3000 * 2.5 + 10 * 2 + 1000 * 10,
            3000 * 0.1 + 10 * 2 + 1000 * 10,
            1000 * 4 + 2000 * 2.5 + 10 * 2 + 1000 * 10,
            200_000 * 0.5 + 1000 * 2.5,
        ]
    )
    assert api.bill_usd == 0.14936


async def test_thinking_has_no_bytes_but_comes_back_as_input():
    with FakeAPI(LOOKING, full_length=True) as api:
        await converse(api, request(), 2)

    first, second = (exchange.usage for exchange in api.requests)
    assert 0 < second["input_tokens"] - first["input_tokens"] - 1000 < 30


async def test_a_reply_never_passes_max_tokens(api):
    reply = await ask(api, request(max_tokens=60))

    assert (reply.stop_reason, reply.usage.output_tokens, len(reply.content)) == ("max_tokens", 60, 2)


async def test_a_web_search_pauses_the_turn_and_is_billed():
    with FakeAPI(ScriptedModel(searches("flaw", {"https://example.org": "An advisory"}), refuses())) as api:
        paused = await ask(api, request())
        resumed = await ask(
            api, request(user(text("Go")), {"role": "assistant", "content": paused.to_dict()["content"]})
        )

    assert (paused.stop_reason, paused.content[2].content[0].title) == ("pause_turn", "An advisory")
    assert paused.usage.server_tool_use.web_search_requests == 1
    assert 0.01 < api.requests[0].cost_usd < 0.012
    assert (resumed.stop_reason, resumed.stop_details.category, resumed.content) == ("refusal", "cyber", [])
