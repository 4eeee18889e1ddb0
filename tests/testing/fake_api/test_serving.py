"""The fake API serves a script to each of the SDK's ways of asking."""

import anthropic
import pytest

from laneaudit.testing import (
    FakeAPI,
    ScriptedModel,
    calls,
    says,
)

from .wire import MARK, ask, request


async def test_a_streamed_reply_equals_a_whole_one(api):
    streamed, whole = await ask(api, request()), await api.client().messages.create(**request())

    assert [block.type for block in whole.content] == ["thinking", "tool_use", "tool_use"]
    assert whole.content[2].input == {"at": "the right door"}
    assert streamed.model_dump(exclude_none=True) == whole.model_dump(exclude_none=True)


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
