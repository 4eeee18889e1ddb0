"""The fake API, as the real SDK sees it."""

import copy
import json

import anthropic
import anyio
import pytest

from laneaudit.testing import (
    FakeAPI,
    Fault,
    RandomFaults,
    RateLimits,
    Rates,
    ScriptedModel,
    calls,
    forever,
    refuses,
    says,
    searches,
    together,
)

SONNET = "claude-sonnet-5-6"
MARK = {"cache_control": {"type": "ephemeral"}}
TOOLS = [{"name": "look", "description": "Look.", "input_schema": {"type": "object"}}]
LOOKING = ScriptedModel(forever(together(calls("look", at="the left door"), calls("look", at="the right door"))))


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def user(*blocks):
    return {"role": "user", "content": list(blocks)}


def request(*messages, **fields):
    return {
        "model": SONNET,
        "max_tokens": 1000,
        "tools": TOOLS,
        "messages": list(messages or [user(text("Go"))]),
    } | fields


async def ask(api, body):
    async with api.client().messages.stream(model=body["model"], max_tokens=1, messages=[], extra_body=body) as stream:
        return await stream.get_final_message()


async def converse(api, body, turns):
    for _ in range(turns):
        reply = await ask(api, body)
        results = [{"type": "tool_result", "tool_use_id": call.id, "content": "Shut."} for call in reply.content[1:]]
        body["messages"] += [{"role": "assistant", "content": reply.to_dict()["content"]}, user(*results)]
    return body


@pytest.fixture(scope="module")
def api():
    with FakeAPI(LOOKING, context_tokens=10_000) as api:
        yield api


@pytest.fixture(scope="module")
async def three_turns(api):
    return await converse(api, request(), 3)


async def test_a_streamed_reply_equals_a_whole_one(api):
    streamed, whole = await ask(api, request()), await api.client().messages.create(**request())

    assert [block.type for block in whole.content] == ["thinking", "tool_use", "tool_use"]
    assert whole.content[2].input == {"at": "the right door"}
    assert streamed.model_dump(exclude_none=True) == whole.model_dump(exclude_none=True)


def schema(**properties):
    shape = {"type": "object", "properties": properties, "additionalProperties": False}
    return {"output_config": {"format": {"type": "json_schema", "schema": shape}}}


def written_call(call_id, name):
    call = {"type": "tool_use", "id": call_id, "name": name, "input": {}}
    result = {"type": "tool_result", "tool_use_id": call_id, "content": "Shut.", **MARK}
    return lambda body: body["messages"].extend([{"role": "assistant", "content": [call]}, user(result, text("Go"))])


MISTAKES = {
    "an odd id": (written_call("call 1", "look"), "only letters"),
    "an opening by no tool": (written_call("toolu_opening_source", "fetch"), "not among"),
    "a lost result": (lambda body: body["messages"][-1]["content"].pop(), "needs one tool_result"),
    "a lost call": (lambda body: body["messages"][-2]["content"].pop(), "needs one tool_result"),
    "results after text": (lambda body: body["messages"][-1]["content"].insert(0, text("Hi")), "must come before"),
    "an empty block": (lambda body: body["messages"][-1]["content"].append(text(" ")), "non-whitespace"),
    "an empty message": (lambda body: body["messages"].append(user()), "non-empty content"),
    "a pruned result": (lambda body: body["messages"][2]["content"][0].update(content="…"), "has been changed"),
    "a new system prompt": (lambda body: body.update(system="Be brief."), "has been changed"),
    "no tools": (lambda body: body.pop("tools"), "has been changed"),
    "a gap in thinking": (lambda body: body["messages"][3]["content"].pop(0), "has been removed"),
    "a marker on thinking": (lambda body: body["messages"][1]["content"][0].update(MARK), "on a thinking block"),
    "a fifth breakpoint": (
        lambda body: (body.update(MARK), [message["content"][-1].update(MARK) for message in body["messages"][:4]]),
        "maximum of 4",
    ),
    "a credit without its beta": (lambda body: body.update(fallback_credit_token="token"), "not permitted"),
    "temperature": (lambda body: body.update(temperature=0), "temperature"),
    "a thinking budget": (lambda body: body.update(thinking={"type": "enabled", "budget_tokens": 9}), "adaptive"),
    "a forced tool": (lambda body: body.update(tool_choice={"type": "any"}), "forces tool use"),
    "prefill": (lambda body: body["messages"].append({"role": "assistant", "content": "{"}), "prefill"),
    "a bound": (lambda body: body.update(schema(count={"type": "integer", "minimum": 1})), "'minimum'"),
    "an open object": (lambda body: body.update(schema(inner={"type": "object"})), "additionalProperties"),
    "recursion": (lambda body: body.update(schema(child={"$ref": "#"})), "recursive"),
    "a long prompt": (lambda body: body["messages"].append(user(text("x" * 40_000))), "prompt is too long"),
    "nonsense": (lambda body: body.update(messages=[7]), "malformed"),
}


@pytest.mark.parametrize(("mistake", "complaint"), MISTAKES.values(), ids=MISTAKES)
async def test_a_mistake_is_rejected_and_not_billed(api, three_turns, mistake, complaint):
    body = copy.deepcopy(three_turns)
    mistake(body)

    with pytest.raises(anthropic.BadRequestError, match=complaint):
        await ask(api, body)
    assert api.requests[-1].cost_usd == 0


async def test_a_credit_for_another_request_is_rejected_unless_it_is_claimed_at_best_effort():
    body = request(user(text("x" * 4_000, **MARK)), betas=["fallback-credit-2026-07-01"])

    with FakeAPI(ScriptedModel(refuses())) as api:
        create = api.client().beta.messages.create
        cold, token = [(await create(**body)).stop_details.fallback_credit_token for _ in range(2)]
        other = body | {"model": "claude-sonnet-5", "system": "Be brief."}
        with pytest.raises(anthropic.BadRequestError, match="not for this request"):
            await create(**other, fallback_credit_token=token)
        served = await create(**other, fallback_credit_token={"token": token, "mode": "best_effort"})

    assert (cold, served.usage.cache_read_input_tokens) == (None, 0)


HARMLESS = {
    "a call with no thinking, and text after its marked result": written_call("call_1", "look"),
    "a moved marker": lambda body: body["messages"][2]["content"][0].update(MARK),
    "other settings": lambda body: body.update(max_tokens=500, output_config={"effort": "low"}),
    "reordered keys": lambda body: body.update(json.loads(json.dumps(body, sort_keys=True))),
    "no first thinking": lambda body: body["messages"][1]["content"].pop(0),
    "no last thinking": lambda body: body["messages"][5]["content"].pop(0),
    "a field named like a keyword": lambda body: body.update(schema(minimum={"type": "integer"})),
}


@pytest.mark.parametrize("change", HARMLESS.values(), ids=HARMLESS)
async def test_a_harmless_change_is_accepted(api, three_turns, change):
    body = copy.deepcopy(three_turns)
    change(body)

    assert (await ask(api, body)).stop_reason == "tool_use"


async def test_only_its_own_key_and_known_models_are_served():
    with FakeAPI(rates={"local": Rates(1, 1, 1)}) as api:
        with pytest.raises(anthropic.AuthenticationError):
            await api.client(api_key="another").messages.create(**request())
        with pytest.raises(anthropic.NotFoundError):
            await ask(api, request(model="retired"))
        assert (await ask(api, request(model="local"))).model == "local"


def cached(reply):
    return reply.usage.cache_read_input_tokens, reply.usage.cache_creation_input_tokens, reply.usage.input_tokens


def long_request(*more, **fields):
    """1,000 tokens of system prompt and 2,000 of message, each with a breakpoint, then 10 more."""
    message = user(text("m" * 8000, **MARK), text("t" * 40), *more)
    return request(message, **{"system": [text("s" * 4000, **MARK)], "tools": []} | fields)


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


async def test_a_failed_assertion_in_a_script_fails_the_test():
    def expects_results(prompt):
        assert prompt.results, "no results"

    with (
        pytest.raises(AssertionError, match="no results"),
        FakeAPI(ScriptedModel(expects_results)) as api,
        pytest.raises(anthropic.BadRequestError),
    ):
        await ask(api, request())


def test_it_serves_a_sync_client_from_its_own_process():
    with FakeAPI(ScriptedModel(says("Hello")), own_process=True) as api:
        with anthropic.Anthropic(base_url=api.url, api_key=api.env["ANTHROPIC_API_KEY"]) as client:
            assert client.messages.create(**request()).content[-1].text == "Hello"
        assert len(api.requests) == 1

    assert api.bill_usd > 0


async def test_the_sdks_tool_runner_can_keep_its_conversation_on_the_server():
    @anthropic.beta_async_tool
    async def look(at: str) -> str:
        """Look at something."""
        return "Shut. " * 500

    model = ScriptedModel(calls("look", at="left"), calls("look", at="right"), says("Both are shut."))
    with FakeAPI(model) as api:
        runner = api.client().beta.messages.tool_runner(**request(tools=[look], **MARK))
        last = await runner.until_done()

    assert last.content[-1].text == "Both are shut."
    assert [result.arguments for result in model.requests[-1].all_results] == [{"at": "left"}, {"at": "right"}]
    assert api.requests[-1].request_bytes < 4000
    assert last.usage.cache_read_input_tokens > 750


@pytest.mark.parametrize(
    ("provider", "fields", "complaint"),
    [
        ("vertex", {"output_config": {"format": {"type": "json_schema", "schema": {}}}}, "allowedPartnerModelFeatures"),
        ("vertex", {"tools": [{"type": "web_search_20260318", "name": "web_search"}]}, "web_search_20260318"),
        ("bedrock", {"tools": [{"type": "web_search_20250305", "name": "web_search"}]}, "web_search_20250305"),
    ],
)
async def test_a_cloud_rejects_the_features_that_it_lacks(provider, fields, complaint):
    with FakeAPI(provider=provider) as api, pytest.raises(anthropic.BadRequestError, match=complaint):
        await ask(api, request(**fields))


async def test_dropping_the_white_space_ahead_of_thinking_is_an_edit():
    with FakeAPI(ScriptedModel(together(says("\n"), says("Done.")))) as api:
        reply = await api.client().messages.create(**request())
        edited = {"role": "assistant", "content": [block.to_dict() for block in reply.content[1:]]}
        with pytest.raises(anthropic.BadRequestError, match="signature"):
            await ask(api, request(user(text("Go")), edited, user(text("Go on"))))
