"""The requests that the fake API turns down, and those that it accepts."""

import copy
import json

import anthropic
import pytest

from laneaudit.testing import (
    FakeAPI,
    Rates,
    ScriptedModel,
    refuses,
    says,
    together,
)

from .wire import MARK, ask, converse, request, schema, text, user


@pytest.fixture(scope="module")
async def three_turns(api):
    return await converse(api, request(), 3)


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
