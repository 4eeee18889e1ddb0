"""Each cloud's wire, against a loopback gateway that turns it into a request to the fake API.

Every client is given its credentials, so none goes looking for any.
"""

import base64
import json
import struct
import zlib
from contextlib import asynccontextmanager
from urllib.parse import unquote

import anthropic
import pytest
from aiohttp import ClientSession, web
from aiohttp.test_utils import RawTestServer

from laneaudit import Lane, Price, SetupError, run_audit
from laneaudit.testing import FakeAPI, Rates, ScriptedModel, reports

MODEL = "claude-sonnet-5-6"
SEARCHING = Lane(name="searching", focus="Find flaws.", web_searches=1)


def as_aws_frames(events):
    headers = b"".join(
        bytes([len(name)]) + name + b"\x07" + struct.pack(">H", len(value)) + value
        for name, value in [(b":message-type", b"event"), (b":event-type", b"chunk")]
    )
    for line in events.splitlines():
        if line.startswith(b"data:"):
            payload = json.dumps({"bytes": base64.b64encode(line[5:]).decode()}).encode()
            lengths = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
            frame = lengths + struct.pack(">I", zlib.crc32(lengths)) + headers + payload
            yield frame + struct.pack(">I", zlib.crc32(frame))


@asynccontextmanager
async def gateway(api, seen):
    async def relay(request):
        body = await request.json()
        seen.append((unquote(request.path), body.get("model"), request.headers))
        body.pop("anthropic_version", None)
        key = {"x-api-key": api.env["ANTHROPIC_API_KEY"]}
        sent = session.post(f"{api.url}/v1/messages", json=body | {"model": MODEL, "stream": True}, headers=key)
        async with sent as response:
            events = await response.read()
        if request.path.endswith("invoke-with-response-stream"):
            return web.Response(body=b"".join(as_aws_frames(events)), content_type="application/vnd.amazon.eventstream")
        return web.Response(body=events, status=response.status, content_type=response.content_type)

    async with ClientSession() as session, RawTestServer(relay) as server:
        yield f"http://127.0.0.1:{server.port}"


VERTEX_PATH = f"/projects/p/locations/global/publishers/anthropic/models/{MODEL}:streamRawPredict"


@pytest.mark.parametrize(
    ("provider", "variables", "path", "model", "premium"),
    [
        (
            "bedrock",
            {"ANTHROPIC_BEDROCK_MANTLE_BASE_URL": "{}", "AWS_REGION": "us-east-1", "AWS_BEARER_TOKEN_BEDROCK": "dummy"},
            "/v1/messages",
            f"anthropic.{MODEL}",
            1.1,
        ),
        (
            "bedrock",
            {"ANTHROPIC_BEDROCK_BASE_URL": "{}", "AWS_REGION": "us-east-1", "AWS_BEARER_TOKEN_BEDROCK": "dummy"},
            f"/model/us.anthropic.{MODEL}/invoke-with-response-stream",
            None,
            1.1,
        ),
        (
            "vertex",
            {
                "ANTHROPIC_VERTEX_BASE_URL": "{}",
                "CLOUD_ML_REGION": "global",
                "ANTHROPIC_VERTEX_PROJECT_ID": "p",
                "ANTHROPIC_CUSTOM_HEADERS": "Authorization: Bearer dummy",
            },
            VERTEX_PATH,
            None,
            1,
        ),
        (
            "foundry",
            {"ANTHROPIC_FOUNDRY_BASE_URL": "{}", "ANTHROPIC_FOUNDRY_API_KEY": "dummy"},
            "/v1/messages",
            MODEL,
            1,
        ),
    ],
)
async def test_a_provider_is_set_up_from_its_variables(service, monkeypatch, provider, variables, path, model, premium):
    seen = []
    with FakeAPI(ScriptedModel(reports("orders.py", 5)), provider=provider.replace("foundry", "anthropic")) as api:
        async with gateway(api, seen) as url:
            for name, value in variables.items():
                monkeypatch.setenv(name, value.format(url))
            report = await run_audit(service, ["injection"], provider=provider)

    assert (report.complete, len(report.findings)) == (True, 1)
    assert {request[:2] for request in seen} == {(path, model)}
    assert any("dummy" in value for value in seen[0][2].values())
    assert api.model.requests[0].body["messages"][2]["content"][0]["type"] == "tool_result"
    assert report.cost_usd == pytest.approx(api.bill_usd * premium, rel=1e-4)


@pytest.mark.parametrize(
    ("kind", "settings", "path"),
    [
        (
            anthropic.AsyncAnthropicBedrock,
            {"api_key": "dummy", "aws_region": "us-east-1"},
            f"/model/us.anthropic.{MODEL}/invoke-with-response-stream",
        ),
        (anthropic.AsyncAnthropicVertex, {"access_token": "dummy", "region": "global", "project_id": "p"}, VERTEX_PATH),
        (
            anthropic.AsyncAnthropicAWS,
            {"api_key": "dummy", "aws_region": "us-east-1", "workspace_id": "w"},
            "/v1/messages",
        ),
        (anthropic.AsyncAnthropicGoogleCloud, {"skip_auth": True}, "/v1/messages"),
    ],
)
async def test_any_of_the_sdks_async_clients_can_be_given_and_is_left_open(service, kind, settings, path):
    seen = []
    with FakeAPI(ScriptedModel(reports("orders.py", 5))) as api:
        async with gateway(api, seen) as url, kind(base_url=url, **settings) as client:
            report = await run_audit(service, ["injection"], client=client)
            assert not client.is_closed()

    assert (report.complete, len(report.findings)) == (True, 1)
    assert {request[0] for request in seen} == {path}


async def test_a_region_of_vertex_can_search_is_told_the_answers_form_and_costs_a_tenth_more(service):
    settings = {"access_token": "dummy", "region": "us-east5", "project_id": "p"}
    with FakeAPI(provider="vertex") as api:
        async with gateway(api, []) as url, anthropic.AsyncAnthropicVertex(base_url=url, **settings) as client:
            report = await run_audit(service, [SEARCHING], client=client)

    assert (report.complete, report.cost_usd) == (True, pytest.approx(api.bill_usd * 1.1))
    assert api.model.requests[0].answer_schema["required"] == ["summary"]


@pytest.mark.parametrize(
    ("region", "model", "profile", "premium"),
    [
        ("eu-central-1", MODEL, "eu", 1.1),
        ("ap-northeast-1", MODEL, "jp", 1.1),
        ("ap-southeast-2", MODEL, "au", 1.1),
        ("sa-east-1", f"global.anthropic.{MODEL}", "global", 1),
    ],
)
async def test_bedrock_keeps_to_the_regions_geography_unless_told_otherwise(service, region, model, profile, premium):
    seen, settings = [], {"api_key": "dummy", "aws_region": region}
    with FakeAPI(provider="bedrock") as api:
        async with gateway(api, seen) as url, anthropic.AsyncAnthropicBedrock(base_url=url, **settings) as client:
            report = await run_audit(service, ["injection"], client=client, model=model)

    assert {request[0] for request in seen} == {f"/model/{profile}.anthropic.{MODEL}/invoke-with-response-stream"}
    assert report.cost_usd == pytest.approx(api.bill_usd * premium, rel=1e-4)


@pytest.mark.parametrize("region", ["sa-east-1", "ap-northeast-2", "us-gov-west-1"])
async def test_a_region_with_no_known_profile_is_told_what_to_pass(service, monkeypatch, region):
    seen = []
    with FakeAPI(provider="bedrock") as api:
        async with gateway(api, seen) as url:
            variables = {"ANTHROPIC_BEDROCK_BASE_URL": url, "AWS_REGION": region, "AWS_BEARER_TOKEN_BEDROCK": "dummy"}
            for name, value in variables.items():
                monkeypatch.setenv(name, value)
            with pytest.raises(SetupError, match=f"geography of {region}.*--model global.anthropic.claude-"):
                await run_audit(service, ["injection"], provider="bedrock")

    assert seen == []


async def test_bedrock_is_not_asked_for_a_web_search(service):
    with pytest.raises(SetupError, match="web search"):
        await run_audit(service, [SEARCHING], provider="bedrock")


async def test_bedrock_may_think_in_silence_for_longer_than_a_stream_with_pings(service):
    seen, settings = [], {"api_key": "dummy", "aws_region": "us-east-1"}
    with FakeAPI(provider="bedrock") as api:
        async with gateway(api, seen) as url, anthropic.AsyncAnthropicBedrock(base_url=url, **settings) as client:
            await run_audit(service, ["injection"], client=client)

    assert float(seen[0][2]["x-stainless-read-timeout"]) >= 900


async def test_a_client_that_cannot_authenticate_stops_the_run_with_nothing_charged(service):
    def no_token():
        raise RuntimeError("Sign in first.")

    with FakeAPI() as api:
        async with anthropic.AsyncAnthropicFoundry(base_url=api.url, azure_ad_token_provider=no_token) as client:
            report = await run_audit(service, ["injection", "cryptography"], client=client)

    assert "Sign in first." in report.problems[0]
    assert (report.unconfirmed_usd, api.requests) == (0, [])


async def test_a_sync_client_is_refused(service):
    with anthropic.Anthropic(api_key="dummy") as client, pytest.raises(SetupError, match="async clients"):
        await run_audit(service, client=client)


async def test_a_local_server_gets_fresh_connections_short_replies_and_no_effort(service):
    seen, model = [], ScriptedModel()
    options = {"model": "local", "price": Price(input=0, output=0), "context_tokens": 16_000, "max_usd": 0}
    with FakeAPI(model, rates={"local": Rates(0, 0, 0)}) as api:
        async with gateway(api, seen) as url, anthropic.AsyncAnthropic(base_url=url, api_key="dummy") as client:
            report = await run_audit(service, ["injection"], client=client, **options)

    assert (report.complete, report.cost_usd, seen[0][2]["connection"]) == (True, 0, "close")
    assert model.requests[0].body["max_tokens"] == 4_000
    assert "effort" not in model.requests[0].body["output_config"]
