"""Between an audit and its provider stand gateways and proxies, which bend the wire and fail in their own ways."""

import json
import socket
import ssl
import subprocess
from contextlib import asynccontextmanager
from shutil import which

import anthropic
import anyio
import httpx2
import pytest
from aiohttp import ClientSession, web
from aiohttp.test_utils import RawTestServer

from laneaudit import Ending, Lane, run_audit
from laneaudit.lanes.models.claude import Claude
from laneaudit.lanes.models.interface import ErrorKind, ModelError, Request
from laneaudit.testing import FakeAPI, ScriptedModel, calls, reports, says, searches, together

LANE = Lane(name="lane", focus="Find flaws.")
FLAW = reports("images.py", 5, quote='os.system("convert " + name)')
HTTP_CLIENTS = pytest.mark.parametrize("kind", [anthropic.DefaultAioHttpClient, anthropic.DefaultAsyncHttpxClient])


@asynccontextmanager
async def through_a_gateway(api, bend=lambda text: text, *, stream=True, hang=False):
    async def relay(request):
        body, key = await request.json() | {"stream": stream}, {"x-api-key": api.env["ANTHROPIC_API_KEY"]}
        async with session.post(f"{api.url}/v1/messages", json=body, headers=key) as answer:
            response = web.StreamResponse(status=answer.status, headers={"content-type": answer.content_type})
            await response.prepare(request)
            await response.write(bend(await answer.text()).encode())
        if hang:
            await anyio.sleep_forever()
        return response

    async with (
        ClientSession() as session,
        RawTestServer(relay) as server,
        anthropic.AsyncAnthropic(base_url=f"http://127.0.0.1:{server.port}", api_key="dummy") as client,
    ):
        yield client


def without(words):
    return lambda text: "".join(line for line in text.splitlines(keepends=True) if words not in line)


def stopping_with(reason):
    return lambda text: text.replace('"stop_reason": "tool_use"', f'"stop_reason": "{reason}"')


DEVIATIONS = {
    "a call ends the turn": {"bend": stopping_with("end_turn")},
    "another vendor's stop reason": {"bend": stopping_with("tool_calls")},
    "unnamed events": {"bend": without("event: ")},
    "no message_stop": {"bend": without("message_stop")},
    "comments and a last word": {"bend": lambda text: f": waiting\n\n{text}data: [DONE]\n\n"},
    "null for an empty input": {"bend": lambda text: text.replace('"input": {}', '"input": null')},
    "no stream": {"stream": False},
    "the response stays open": {"hang": True},
}


@pytest.mark.parametrize("deviation", DEVIATIONS)
async def test_a_harmless_deviation_changes_neither_the_findings_nor_the_cost(service, deviation):
    with FakeAPI(ScriptedModel(FLAW)) as api:
        async with through_a_gateway(api, **DEVIATIONS[deviation]) as client:
            report = await run_audit(service, [LANE], client=client, verify=False)

    assert (report.complete, len(report.findings), len(api.requests)) == (True, 1, 2)
    assert (report.cost_usd, report.unconfirmed_usd) == (pytest.approx(api.bill_usd), 0)


async def test_white_space_ahead_of_thinking_is_echoed(service):
    with FakeAPI(ScriptedModel(together(says("\n\n"), FLAW))) as api:
        report = await run_audit(service, [LANE], client=api.client(), verify=False)

    echoed = api.model.requests[1].messages[1]["content"]
    assert [block["type"] for block in echoed] == ["text", "thinking", "tool_use"]
    assert report.complete


async def test_a_lane_whose_history_is_turned_down_starts_afresh_with_its_findings(service):
    model = ScriptedModel(lambda prompt: says('{"summary": ""}') if "cleared" in prompt.brief else FLAW)

    with FakeAPI(model) as api:
        async with through_a_gateway(api, lambda text: text.replace('"thinking": ""', '"thinking": "x"')) as client:
            report = await run_audit(service, [LANE], client=client, verify=False)

    assert [exchange.status for exchange in api.requests] == [200, 400, 200]
    assert (report.complete, len(report.findings)) == (True, 1)


async def test_the_passes_of_a_search_are_not_taken_for_a_full_context(service):
    model = ScriptedModel(calls("list_modules"), together(*[searches("flaws")] * 8), calls("list_modules"))
    lane = LANE.model_copy(update={"web_searches": 8})

    with FakeAPI(model) as api:
        await run_audit(service, [lane], client=api.client(), verify=False, context_tokens=30_000)

    assert [(prompt.turn, prompt.notices) for prompt in model.requests] == [(turn, []) for turn in range(4)]


@pytest.mark.parametrize(
    "text",
    [
        'The f-string `{order_id}` is unsafe.\n{"summary": "A {brace}."}',
        '```json\n{"summary": "A {brace}."}\n```\nAn empty {} or a [1] proves nothing }',
        '[note] The form is {"summary": "..."}, so: {"summary": "A {brace}."}',
    ],
)
async def test_an_answer_is_found_among_prose_that_holds_braces(service, text):
    lane = (await run_audit(service, [LANE], model=ScriptedModel(says(text)))).lanes["lane"]

    assert (lane.ending, lane.turns, lane.summary) == (Ending.FINISHED, 1, "A {brace}.")


@pytest.mark.parametrize("text", ['{"draft": {"summary": "Clean."}, "summ', "[" * 5_000])
async def test_part_of_a_broken_answer_is_not_an_answer(service, text):
    report = await run_audit(service, [LANE], model=ScriptedModel(says(text)))

    assert (report.lanes["lane"].turns, report.lanes["lane"].summary) == (2, "Done.")


async def failure_of(url, http_client, key="dummy"):
    async with anthropic.AsyncAnthropic(base_url=url, api_key=key, http_client=http_client) as client:
        with pytest.raises(ModelError) as raised:
            await Claude(client).send(Request("lane", 1, json.dumps({}).encode()), lambda headers: None)
    return raised.value


async def wants_a_password(request):
    return web.Response(status=407)


@HTTP_CLIENTS
@pytest.mark.filterwarnings("ignore::DeprecationWarning:anthropic", "ignore::DeprecationWarning:aiohttp")
@pytest.mark.parametrize("scheme", ["https", "http"])
async def test_a_proxy_that_turns_the_request_down_is_named_and_costs_nothing(kind, scheme):
    async with RawTestServer(wants_a_password) as proxy:
        address = f"127.0.0.1:{proxy.port}"
        error = await failure_of(f"{scheme}://{address}", kind(proxy=f"http://me:hunter2@{address}"))

    assert (error.kind, error.unbilled) == (ErrorKind.ACCOUNT, True)
    assert ("proxy" in str(error), "407" in str(error), "hunter2" in str(error)) == (True, True, False)


@HTTP_CLIENTS
async def test_a_closed_port_is_named_and_costs_nothing(kind):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        error = await failure_of(f"http://127.0.0.1:{deaf.getsockname()[1]}", kind())

    assert (error.kind, error.unbilled, "refused" in str(error)) == (ErrorKind.UNREACHABLE, True, True)


@HTTP_CLIENTS
async def test_tls_to_a_plain_server_is_named_and_costs_nothing(kind):
    async with RawTestServer(wants_a_password) as server:
        error = await failure_of(f"https://127.0.0.1:{server.port}", kind())

    assert (error.kind, error.unbilled, "SSL" in str(error)) == (ErrorKind.UNREACHABLE, True, True)


@HTTP_CLIENTS
@pytest.mark.skipif(not which("openssl"), reason="needs openssl")
async def test_an_untrusted_certificate_is_named_and_costs_nothing(kind, tmp_path):
    line = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost -keyout key -out certificate"
    await anyio.run_process(line.split(), cwd=tmp_path, stderr=subprocess.DEVNULL)
    context, server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), RawTestServer(wants_a_password)
    context.load_cert_chain(tmp_path / "certificate", tmp_path / "key")
    await server.start_server(ssl=context)
    async with server:
        error = await failure_of(f"https://127.0.0.1:{server.port}", kind())

    assert (error.kind, error.unbilled, "self-signed" in str(error)) == (ErrorKind.ACCOUNT, True, True)


@pytest.mark.parametrize(
    ("raised", "cause", "words", "unbilled"),
    [
        (httpx2.ConnectError, socket.gaierror(-2, "Name or service not known"), "could not be resolved", True),
        (httpx2.ConnectTimeout, None, "timed out", True),
        (httpx2.ReadError, ConnectionResetError("Connection reset by peer"), "reset by peer", False),
    ],
)
async def test_other_failures_are_named_and_free_only_if_nothing_was_sent(raised, cause, words, unbilled):
    def fail(request):
        raise raised("", request=request) from cause

    error = await failure_of("http://127.0.0.1", httpx2.AsyncClient(transport=httpx2.MockTransport(fail)))

    assert (words in str(error), error.unbilled) == (True, unbilled)


async def test_a_key_that_cannot_be_sent_is_named_but_not_shown():
    with FakeAPI() as api:
        error = await failure_of(api.url, anthropic.DefaultAioHttpClient(), key="sec\nret")

    assert (error.unbilled, "line break" in str(error), "sec" in str(error)) == (True, True, False)
