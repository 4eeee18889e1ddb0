"""The cache's lifetime follows the pace of the turns. The clock skips ahead while the model writes."""

import time

import pytest

from laneaudit import Budget, Lane, run_audit
from laneaudit.testing import FakeAPI, ScriptedModel, calls

TURNS = 10


@pytest.fixture
def takes(monkeypatch):
    """A step whose reply takes this long."""
    skipped, monotonic = [], time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: monotonic() + sum(skipped))
    return lambda seconds: lambda prompt: skipped.append(seconds) or calls("list_modules")


async def exchanges_of(service, step):
    lane = Lane(name="lane", focus="Find flaws.", budget=Budget(max_seconds=10_000))
    with FakeAPI(ScriptedModel(*[step] * TURNS)) as api:
        report = await run_audit(service, [lane], client=api.client(timeout=10_000), verify=False)

    assert report.complete
    assert report.cost_usd == pytest.approx(api.bill_usd)
    return api.requests


async def test_slow_replies_lose_the_cache_only_once(service, takes):
    exchanges = await exchanges_of(service, takes(400))

    assert [bool(each.usage["cache_read_input_tokens"]) for each in exchanges] == [False] * 2 + [True] * (TURNS - 1)


async def test_quick_replies_never_pay_for_an_hour(service, takes):
    exchanges = await exchanges_of(service, takes(100))

    assert not any(each.usage["cache_creation"]["ephemeral_1h_input_tokens"] for each in exchanges)
