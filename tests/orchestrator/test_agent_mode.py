import json
import random
import re
import sqlite3
from contextlib import closing

import anyio
import pytest

from laneaudit import (
    AgentRun,
    Budget,
    Lane,
    SetupError,
    load_report,
    load_turns,
    render,
    resume_audit,
    run_audit,
    start_agent_audit,
)
from laneaudit.testing import ScriptedModel, reports

FLAW = {
    "title": "Shell injection",
    "description": "The name reaches a shell.",
    "severity": "high",
    "path": "images.py",
    "start_line": 5,
    "end_line": 5,
    "quote": 'os.system("convert " + name)',
}
DONE = {"summary": "Done."}


def answer_to(claim):
    numbers = re.findall(r"^Finding (\d+):", claim.text, re.MULTILINE)
    verdicts = [{"finding": int(number), "verdict": "confirmed", "reason": "It does."} for number in numbers]
    return DONE | {"lanes": [], "same": [], "verdicts": verdicts}


async def read_pages(run, claim):
    page = 1
    while not (await run.call(claim.lane, "read_source", {"page": page})).is_error:
        page += 1


async def play(folder, name=lambda number: f"agent-{number}", flaw=FLAW):
    """Each lane gets a run of its own, as a fresh process would."""
    for number in range(200):
        async with AgentRun(folder) as run:
            claim = await run.next_lane(name(number))
            if claim.done:
                return load_report(folder / "report.json")
            await read_pages(run, claim)
            if claim.role == "hunt" and flaw:
                await run.call(claim.lane, "report_finding", flaw)
            assert not (await run.finish(claim.lane, answer_to(claim))).is_error
    raise AssertionError("The audit never ended.")


@pytest.fixture
def large(make_repo):
    body = "".join(f"def f{n}(value):\n    return weigh(value, {n}, 'a long enough argument')\n" for n in range(500))
    return make_repo({"a.py": body, "b.py": body})


async def test_agents_come_to_the_same_result_as_a_model(service):
    by_model = await run_audit(service, model=ScriptedModel(reports(**FLAW, line=5)))

    by_agents = await play(await start_agent_audit(service))

    assert by_agents.complete
    assert (by_agents.coverage, by_agents.lanes.keys()) == (by_model.coverage, by_model.lanes.keys())
    assert [(f.id, f.verdict) for f in by_agents.findings] == [(by_model.findings[0].id, "confirmed")]


async def test_no_format_shows_the_audit_as_free_or_capped(service):
    folder = await start_agent_audit(service, ["injection"])

    report = await play(folder)

    assert report.max_usd is None
    for text in (render(report, "text"), *(file.read_text() for file in folder.glob("report.*"))):
        assert "could neither count nor cap" in " ".join(text.split())
        assert not re.search(r"\$0\.00|\$10|No cost", text)


@pytest.mark.parametrize(
    ("name", "independent", "said"),
    [(str, True, None), (lambda _: "same", False, "Not independent"), (lambda _: "", None, "it is not known")],
)
async def test_the_report_says_whether_verifiers_were_independent(service, name, independent, said):
    report = await play(await start_agent_audit(service, ["injection"]), name)

    summary = " ".join(json.loads(render(report, "json"))["summary"])
    assert report.lanes["verify-1"].independent is independent
    assert said in summary if said else "independent" not in summary


async def test_only_the_pages_that_were_fetched_count_as_read(large):
    folder = await start_agent_audit(large, ["injection"])
    async with AgentRun(folder) as run:
        claim = await run.next_lane()
        page = await run.call("injection", "read_source", {"page": 2})
        refused, accepted = await run.finish("injection", DONE), await run.finish("injection", DONE)

    assert max(len(claim.text), len(page.text)) < 25_000
    assert (refused.is_error, "page 1, 3" in refused.text) == (True, True)
    assert (accepted.is_error, "counts as unread" in accepted.text) == (False, True)
    assert load_report(folder).coverage.lines_read == len(re.findall(r"^\d+\t", page.text, re.MULTILINE))


async def test_the_sweep_takes_what_agents_left_unread_and_the_audit_ends_even_if_they_never_read(large):
    folder = await start_agent_audit(large, tier="quick")
    async with AgentRun(folder) as run:
        while not (claim := await run.next_lane()).done:
            await run.finish(claim.lane, DONE)
            await run.finish(claim.lane, DONE)

    report = load_report(folder)
    assert (report.complete, report.coverage.lines_read, "sweep-1" in report.lanes) == (False, 0, True)


@pytest.mark.parametrize("seed", range(5))
async def test_the_pages_hold_every_line_once_whatever_the_files_are_like(make_repo, seed):
    chance = random.Random(seed)
    licence = "# Copyright\n" * 6
    rows = ["", "File x.py, whole", "7\tx = 1", "x = 1", "y = '" + "y " * 900 + "'"]
    files = {f"m{n}.py": licence + "".join(f"{chance.choice(rows)}\n" for _ in range(60)) for n in range(4)}

    report = await play(await start_agent_audit(make_repo(files), ["injection"]), flaw=None)

    assert report.coverage.lines_read == report.coverage.lines == 4 * 66


async def test_a_long_brief_is_paged_too(service):
    folder = await start_agent_audit(service, [Lane(name="long", focus="Look closely.\n" * 2_000 + "The end.")])
    async with AgentRun(folder) as run:
        claim, rest = await run.next_lane(), await run.call("long", "read_brief", {"page": 2})

    assert (len(claim.text) < 25_000, "read_brief" in claim.text, "The end." in rest.text) == (True, True, True)


@pytest.mark.parametrize("budget", [Budget(max_turns=2), Budget(max_tool_calls=2)])
async def test_limits_close_the_tools_that_explore_and_cost_no_finding(service, budget):
    folder = await start_agent_audit(service, [Lane(name="a", focus="Look.", budget=budget)], verify=False)
    async with AgentRun(folder) as run:
        await run.next_lane()
        reads = [await run.call("a", "read_file", {"path": "orders.py"}) for _ in range(3)]
        kept = [await run.call("a", "report_finding", FLAW | {"title": f"Flaw {n}"}) for n in range(4)]
        await run.finish("a", DONE)

    assert [read.is_error for read in reads] == [False, False, True]
    assert "Wrap up" in reads[1].text
    assert not any(outcome.is_error for outcome in kept)
    assert (load_report(folder).lanes["a"].ending, load_report(folder).lanes["a"].findings) == ("wrapped_up", 4)


async def test_agents_at_once_get_a_lane_each_and_their_parallel_calls_all_count(service):
    lanes = [Lane(name=f"lane-{n}", focus="Look.") for n in range(4)]
    folder = await start_agent_audit(service, lanes, verify=False)
    claimed = []

    async def work():
        async with AgentRun(folder) as run:
            claimed.append(lane := (await run.next_lane()).lane)
            if lane:
                async with anyio.create_task_group() as calls:
                    for number in range(5):
                        calls.start_soon(run.call, lane, "write_notes", {"text": f"Note {number}"})
                await run.finish(lane, DONE)

    async with anyio.create_task_group() as agents:
        for _ in range(5):
            agents.start_soon(work)

    assert sorted(claimed, key=str) == [None, *(lane.name for lane in lanes)]
    assert [lane.tool_calls for lane in load_report(folder / "report.json").lanes.values()] == [5] * 4


@pytest.mark.parametrize("way", ["by name", "after a silence", "by resume"])
async def test_a_dead_agents_lane_is_claimed_again_with_its_notes_and_findings(service, way):
    folder = await start_agent_audit(service, ["injection"], verify=False)
    async with AgentRun(folder) as run:
        await run.next_lane()
        await run.call("injection", "write_notes", {"text": "Names come from uploads."})
        await run.call("injection", "report_finding", FLAW)
        assert (await run.next_lane()).lane is None

    if way == "by resume":
        await resume_audit(folder)
    elif way == "after a silence":
        with closing(sqlite3.connect(folder / "journal.sqlite")) as journal, journal:
            journal.execute("UPDATE entries SET time = time - 901")
    async with AgentRun(folder) as run:
        claim = await run.next_lane(lane="injection" if way == "by name" else None)
        await run.finish("injection", DONE)

    assert "Names come from uploads." in claim.text
    assert "Shell injection" in claim.text
    assert (load_report(folder).complete, len(load_report(folder).findings)) == (True, 1)


async def test_each_mistake_gets_one_clear_message_and_loses_nothing(service):
    folder = await start_agent_audit(service, ["injection", "cryptography"], verify=False)
    async with AgentRun(folder) as run:
        await run.next_lane()
        await run.call("injection", "report_finding", FLAW)
        for lane, message in (("injecton", "There is no lane"), ("cryptography", "is not claimed")):
            with pytest.raises(SetupError, match=message):
                await run.call(lane, "read_notes")
        for _ in range(5):
            assert "not a valid final answer" in (await run.finish("injection", "{")).text
        assert "no tool named grep" in (await run.call("injection", "grep")).text
        assert "not in the file" in (await run.call("injection", "report_finding", FLAW | {"quote": "eval(x)"})).text

        before = (service / "orders.py").read_text()
        (service / "orders.py").write_text(before.replace("find", "seek"))
        with pytest.raises(SetupError, match=r"source has changed.*orders\.py"):
            await run.call("injection", "read_notes")
        (service / "orders.py").write_text(before)

        assert not (await run.finish("injection", DONE)).is_error
        with pytest.raises(SetupError, match="already ended"):
            await run.finish("injection", DONE)

    assert [finding.title for finding in load_report(folder).findings] == ["Shell injection"]


async def test_the_trace_is_one_tree_though_many_processes_wrote_it(service):
    folder = await start_agent_audit(service, ["injection"])

    await play(folder)

    lines = map(json.loads, (folder / "trace.jsonl").read_text().splitlines())
    spans = {span["spanId"]: span for line in lines for span in line["resourceSpans"][0]["scopeSpans"][0]["spans"]}
    [span] = [span for span in spans.values() if span["name"] == "execute_tool report_finding"]
    ancestors = []
    while span := spans.get(span["parentSpanId"]):
        ancestors.append(span["name"])
    assert ancestors == ["iteration", "invoke_agent injection", "invoke_workflow audit"]
    assert load_turns(folder)["injection"][0].steps[0].arguments == FLAW


@pytest.mark.parametrize("option", [{"max_usd": 1}, {"model": "offline"}, {"temporal": "localhost:7233"}])
async def test_what_agents_cannot_honour_is_refused_at_once(service, option):
    with pytest.raises(SetupError, match=f"Leave out {next(iter(option))}"):
        await start_agent_audit(service, **option)


async def test_a_models_run_is_not_opened_for_agents(service):
    report = await run_audit(service, model="offline")

    with pytest.raises(SetupError, match="not a run for coding agents"):
        await AgentRun(report.folder).__aenter__()


async def test_several_findings_go_in_one_turn_and_a_wrong_one_costs_no_other(service):
    folder = await start_agent_audit(service, ["injection"], verify=False)
    async with AgentRun(folder) as run:
        await run.next_lane()
        mixed = await run.call("injection", "report_finding", [FLAW | {"quote": "eval(x)"}, FLAW])
        reads = await run.call("injection", "read_file", [{"path": "orders.py"}, {"path": "images.py"}])

    assert (mixed.is_error, mixed.text.endswith("2. Recorded at images.py:5-5.")) == (True, True)
    assert (reads.is_error, "one JSON object" in reads.text) == (True, True)
    assert (load_report(folder).lanes["injection"].turns, len(load_report(folder).findings)) == (1, 1)
