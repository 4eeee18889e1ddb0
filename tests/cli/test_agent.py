import json
import os
import re
import subprocess
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters

FLAW = {
    "title": "Shell injection",
    "description": "The host's name reaches a shell.",
    "severity": "high",
    "path": "app.py",
    "start_line": 6,
    "end_line": 6,
    "quote": 'os.system("ping " + request.args["host"])',
}
CONFIRMED = {"verdicts": [{"finding": 1, "verdict": "confirmed", "reason": "Nothing stops it."}]}


def server(cwd, *arguments):
    command = str(Path(sys.executable).with_name("laneaudit"))
    return Client(StdioServerParameters(command=command, args=["mcp", *arguments], cwd=cwd, env=dict(os.environ)))


def test_a_shell_runs_an_audit_to_its_report(laneaudit, spawn, app, tmp_path):
    run = tmp_path / "a run"
    started = laneaudit("agent", "start", app, "--lane", "injection", "--out", run)
    claim = laneaudit("agent", "next", run, "--format", "json").json
    early = laneaudit("report", run)

    garbled = laneaudit("agent", "call", run, "injection", "report_finding", "{'title': 1}")
    call = spawn("agent", "call", run, "injection", "report_finding", stdin=subprocess.PIPE)
    recorded, _ = call.communicate(json.dumps(FLAW))
    wrong = laneaudit("agent", "finish", run, "injection", "{}")
    laneaudit("agent", "finish", run, "injection", '{"summary": "Read it."}')
    verifier = laneaudit("agent", "next", run).out
    laneaudit("agent", "finish", run, "verify-1", json.dumps(CONFIRMED))

    assert (started.code, str(run) in started.out) == (0, True)
    assert (claim["lane"], claim["role"], claim["done"]) == ("injection", "hunt", False)
    assert f"laneaudit agent call '{run}' injection TOOL" in claim["text"]
    assert (early.code, "laneaudit agent status" in early.err) == (3, True)
    assert (garbled.code, "one JSON object" in garbled.err) == (2, True)
    assert (call.returncode, recorded) == (0, "Recorded at app.py:6-6.\n")
    assert (wrong.code, "summary: Field required" in wrong.out) == (2, True)
    assert "Finding 1:" in verifier
    assert laneaudit("agent", "next", run, "--format", "json").json["done"]
    assert laneaudit("report", run, "--fail-on", "high").code == 1
    assert "report_finding" in laneaudit("trace", run).out


def test_processes_that_claim_at_once_never_share_a_lane(laneaudit, spawn, app, tmp_path):
    lanes = ["injection", "cryptography", "access-control"]
    laneaudit("agent", "start", app, *(f"--lane={lane}" for lane in lanes), "--out", tmp_path / "run")

    claims = [spawn("agent", "next", tmp_path / "run", "--format=json") for _ in lanes]

    assert sorted(json.loads(claim.communicate()[0])["lane"] for claim in claims) == sorted(lanes)


async def test_an_mcp_client_runs_an_audit_of_its_working_folder(laneaudit, app):
    async with server(app) as client:
        early = await client.call_tool("next_lane")
        started = await client.call_tool("start_audit", {"lanes": ["injection"]})
        lane = (await client.call_tool("next_lane", {"agent": "a"})).structured_content["lane"]
        read = await client.call_tool("read_file", {"lane": lane, "path": "app.py"})
        nameless = await client.call_tool("read_file", {"path": "app.py"})
        await client.call_tool("report_finding", {"lane": lane, **FLAW})
        await client.call_tool("finish_lane", {"lane": lane, "answer": {"summary": "Read it."}})
    async with server(app, started.structured_content["folder"]) as client:
        lane = (await client.call_tool("next_lane", {"agent": "b"})).structured_content["lane"]
        await client.call_tool("finish_lane", {"lane": lane, "answer": CONFIRMED})
        status = (await client.call_tool("audit_status")).structured_content

    assert (early.is_error, "start_audit" in early.content[0].text) == (True, True)
    assert ("6\t    os.system" in read.content[0].text, read.structured_content) == (True, None)
    assert (nameless.is_error, "Give `lane`" in nameless.content[0].text) == (True, True)
    report = laneaudit("report", status["folder"], "--format", "json").json
    assert (status["done"], report["complete"], report["findings"][0]["verdict"]) == (True, True, "confirmed")


async def test_the_plugins_lane_agent_has_every_tool_of_a_lane_and_no_other(project, app):
    async with server(app, "--allow-commands") as client:
        served = (await client.list_tools()).tools

    allowed = re.findall(r"^  - (.*)$", (project / "src/plugin/agents/lane.md").read_text(), re.MULTILINE)
    names = {tool.name for tool in served} - {"start_audit", "audit_status"}
    assert set(allowed) == {f"mcp__plugin_laneaudit_laneaudit__{name}" for name in names}
    assert max(len(tool.description) for tool in served) < 2_000


def test_the_skill_is_printed_with_its_name(laneaudit):
    assert laneaudit("agent", "skill").out.startswith("---\nname: laneaudit\ndescription: ")
