"""The one test that reaches the real API. It runs only when given a key of its own, and spends at most 25 cents."""

import os

import pytest
from anthropic import AsyncAnthropic

from laneaudit import Budget, Ending, Lane, run_audit
from laneaudit.testing import FakeAPI, ScriptedModel, calls, forever

KEY = os.environ.get("LANEAUDIT_LIVE_KEY")
MAX_USD = 0.25


async def check_wire_cache_and_bill(repo, client):
    """Each lane makes a tool call, is told to wrap up, and gives a typed answer, with its thinking echoed."""
    focus = "First call search_code once for `execute`. Then answer with a one-sentence summary, and report nothing."
    lanes = [Lane(name=name, focus=focus, budget=Budget(max_turns=1)) for name in ("first", "second")]

    report = await run_audit(repo, lanes, client=client, tier="quick", max_usd=MAX_USD, verify=False, concurrency=1)

    first, second = report.lanes.values()
    assert (report.problems, report.unconfirmed_usd) == ([], 0)
    assert (first.ending, first.tool_calls > 0, bool(first.summary)) == (Ending.WRAPPED_UP, True, True)
    assert first.cache_read_tokens > 0
    assert second.cache_read_tokens > second.cache_write_tokens
    assert 0 < report.cost_usd <= MAX_USD
    return report


@pytest.mark.skipif(not KEY, reason="set LANEAUDIT_LIVE_KEY to spend a few cents on the real API")
async def test_the_real_api_takes_our_requests_and_caches_them(service):
    async with AsyncAnthropic(api_key=KEY) as client:
        report = await check_wire_cache_and_bill(service, client)

    print(f"Compare with your console: ${report.cost_usd:.4f}, {report.input_tokens} in, {report.output_tokens} out.")


async def test_the_live_check_passes_against_the_fake_api(service):
    with FakeAPI(ScriptedModel(forever(calls("search_code", pattern="execute")))) as api:
        report = await check_wire_cache_and_bill(service, api.client())

    assert report.cost_usd == pytest.approx(api.bill_usd)
