"""What is sent and what is made of the response, where the fake API has no fault to show it."""

import asyncio
import json

import anyio
import httpx2
import pytest
from anthropic import AsyncAnthropic

from laneaudit import Budget, Ending, Lane, run_audit
from laneaudit.lanes.models.interface import ErrorKind, ModelError
from laneaudit.testing import FakeAPI, Fault, RateLimits, ScriptedModel, calls, forever

LANE = Lane(name="lane", focus="Find flaws.")


def stream(*events):
    text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return httpx2.Response(200, text=text, headers={"content-type": "text/event-stream"})


def failure(kind, message="No."):
    return {"type": "error", "error": {"type": kind, "message": message}}


async def audit_with(repo, respond):
    """The report, and the body of each request."""
    bodies = []

    def handle(request):
        bodies.append(json.loads(request.content))
        return respond()

    http_client = httpx2.AsyncClient(transport=httpx2.MockTransport(handle))
    async with AsyncAnthropic(api_key="dummy", base_url="http://127.0.0.1", http_client=http_client) as client:
        return await run_audit(repo, [LANE], client=client, verify=False), bodies


async def test_a_signature_that_is_streamed_replaces_the_one_that_its_block_began_with(service):
    thinking = {"type": "thinking", "thinking": "", "signature": "SIG"}
    call = {"type": "tool_use", "id": "call", "name": "list_modules", "input": {}}
    responses = [
        stream(failure("invalid_request_error")),
        stream(
            {"type": "message_start", "message": {"usage": {"input_tokens": 10}}},
            {"type": "content_block_start", "index": 0, "content_block": thinking},
            {"type": "content_block_delta", "index": 0, "delta": {"type": "signature_delta", "signature": "SIG"}},
            {"type": "content_block_start", "index": 1, "content_block": call},
            {"type": "message_delta", "delta": {"stop_reason": "tool_use"}},
            {"type": "message_stop"},
        ),
    ]

    _, bodies = await audit_with(service, responses.pop)

    assert bodies[1]["messages"][1]["content"] == [thinking, call]


@pytest.mark.parametrize(
    ("status", "kind", "says"),
    [
        (200, "invalid_request_error", "broke off"),
        (200, "authentication_error", "broke off"),
        (200, "permission_error", "broke off"),
        (429, "rate_limit_error", "answered 429"),
        (500, "api_error", "answered 500"),
    ],
)
async def test_an_error_that_no_retry_can_cure_is_not_retried(service, status, kind, says):
    refusal = httpx2.Response(status, json=failure(kind), headers={"x-should-retry": "false"})

    report, bodies = await audit_with(service, lambda: stream(failure(kind)) if status == 200 else refusal)

    assert (len(bodies), report.lanes["lane"].ending) == (1, Ending.FAILED)
    assert says in report.lanes["lane"].reason


async def test_a_prompt_that_is_found_too_long_in_the_stream_counts_as_too_long(service):
    report, bodies = await audit_with(service, lambda: stream(failure("invalid_request_error", "prompt is too long")))

    assert len(bodies) == 1
    assert "overflows" in report.lanes["lane"].reason


async def test_a_clients_own_betas_are_still_sent(service):
    betas = []

    def handle(request):
        betas.extend(request.headers.get_list("anthropic-beta", split_commas=True))
        return stream(failure("invalid_request_error"))

    headers = {"Laneaudit-Upstream": "anthropic", "Anthropic-Beta": "own-2026-01-01"}
    async with httpx2.AsyncClient(transport=httpx2.MockTransport(handle)) as http:
        client = AsyncAnthropic(api_key="dummy", base_url="http://127.0.0.1", http_client=http, default_headers=headers)
        await run_audit(service, [LANE], client=client)

    assert sorted(betas) == ["fallback-credit-2026-07-01", "own-2026-01-01"]


async def test_a_lane_without_tools_sends_neither_tools_nor_a_choice_of_them(service):
    model = ScriptedModel(forever(calls("list_modules")))
    lane = LANE.model_copy(update={"tools": [], "budget": Budget(max_turns=1)})

    await run_audit(service, [lane], model=model, verify=False)

    assert len(model.requests) > 2
    assert not any({"tools", "tool_choice"} & prompt.body.keys() for prompt in model.requests)


def test_a_stall_ends_a_lane_once_it_has_used_the_lanes_time(service):
    class SkippingLoop(asyncio.SelectorEventLoop):
        skipped_s = 0

        def time(self):
            return super().time() + self.skipped_s

    class Stalling:
        attempts = 0

        async def send(self, request, on_start):
            self.attempts += 1
            asyncio.get_running_loop().skipped_s += 61
            await anyio.sleep_forever()

    model, lane = Stalling(), LANE.model_copy(update={"budget": Budget(max_seconds=60)})
    model.name = ScriptedModel().name

    report = anyio.run(lambda: run_audit(service, [lane], model=model), backend_options={"loop_factory": SkippingLoop})

    assert (model.attempts, report.lanes["lane"].ending) == (1, Ending.FAILED)
    assert "within 60 seconds" in report.lanes["lane"].reason


async def test_a_cap_that_faults_used_up_names_the_fault(service):
    with FakeAPI(faults=Fault.CUT_STREAM) as api:
        report = await run_audit(service, [LANE], client=api.client(), max_usd=0.1)

    assert report.lanes["lane"].ending is Ending.OUT_OF_MONEY
    assert "The reply ended early" in report.lanes["lane"].reason


@pytest.mark.parametrize("limit", [{"requests": 600}, {"input_tokens": 300_000}, {"tokens": 300_000}])
async def test_lanes_keep_to_the_rate_that_the_headers_give(service, limit):
    lanes = [Lane(name=f"lane-{number}", focus="Find flaws. " * 100) for number in range(16)]

    with FakeAPI(limits=RateLimits(**limit, burst_s=1)) as api:
        report = await run_audit(service, lanes, client=api.client(), verify=False)

    assert report.complete
    assert sum(exchange.status == 429 for exchange in api.requests) <= 1


async def test_an_endpoint_that_cannot_be_reached_stops_the_run_and_costs_nothing(service):
    class Unreachable:
        lanes = frozenset()

        async def send(self, request, on_start):
            self.lanes |= {request.lane}
            raise ModelError("Could not connect.", ErrorKind.UNREACHABLE, unbilled=True, retry_after_s=0)

    model = Unreachable()
    report = await run_audit(service, ["injection", "cryptography"], model=model, concurrency=1)

    assert (model.lanes, report.problems[0], report.unconfirmed_usd) == ({"injection"}, "Could not connect.", 0)
