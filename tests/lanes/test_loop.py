import json

import pytest

from laneaudit import Budget, Ending, Lane, load_report, run_audit
from laneaudit.testing import ScriptedModel, answers, calls, forever, refuses, reports, says, searches, stops, together

READ = calls("read_file", path="orders.py")


async def hunt(repo, model, **budget):
    lane = Lane(name="lane", focus="Look for flaws.", budget=Budget(**budget))
    report = await run_audit(repo, [lane], model=model, verify=False)
    return report, report.lanes["lane"]


@pytest.mark.parametrize(
    ("step", "ending", "turns"),
    [
        (answers(summary="Done."), Ending.FINISHED, 1),
        (stops("stop_sequence", says('{"summary": "Done."}')), Ending.FINISHED, 1),
        (searches("known flaws"), Ending.FINISHED, 2),
        (stops("compaction", searches("known flaws")), Ending.FINISHED, 2),
        (stops("max_tokens", READ), Ending.FINISHED, 2),
        (stops("schema_enforcement_failed", READ), Ending.FINISHED, 2),
        (stops("tool_use"), Ending.FINISHED, 2),
        (stops("model_context_window_exceeded"), Ending.FAILED, 1),
        (refuses("bio"), Ending.REFUSED, 1),
        (stops("server_timeout"), Ending.FAILED, 1),
        (stops("a_reason_from_the_future"), Ending.FAILED, 1),
    ],
)
async def test_every_stop_reason_has_its_outcome_and_only_tool_use_runs_tools(service, step, ending, turns):
    report, lane = await hunt(service, ScriptedModel(step))

    assert (lane.ending, lane.turns, lane.tool_calls) == (ending, turns, 0)
    assert report.complete == ending.complete


async def test_an_answer_in_a_code_fence_is_accepted(service):
    _, lane = await hunt(service, ScriptedModel(says('Here:\n```json\n{"summary": "All read."}\n```')))

    assert lane.summary == "All read."


async def test_an_invalid_answer_is_corrected_twice_and_then_fails_the_lane(service):
    model = ScriptedModel(forever(says('{"verdict": "fine"}')))

    _, lane = await hunt(service, model)

    assert (lane.ending, lane.turns) == (Ending.FAILED, 3)
    assert "summary: Field required" in model.requests[1].notices[0]


async def test_a_reply_that_was_cut_off_gets_more_room(service):
    model = ScriptedModel(stops("max_tokens", READ))

    await hunt(service, model)

    assert [prompt.body["max_tokens"] for prompt in model.requests] == [16_000, 32_000]


@pytest.mark.parametrize(
    ("budget", "limit"),
    [
        ({"max_turns": 3}, "limit of 3 turns"),
        ({"max_turns": 0}, "limit of 0 turns"),
        ({"max_tool_calls": 2}, "limit of 2 tool calls"),
        ({"max_seconds": 0}, "time limit of 0 seconds"),
        ({"max_usd": 0.12}, "limit of $0.12"),
    ],
)
async def test_a_limit_brings_the_wrap_up_and_then_one_call_without_tools(service, budget, limit):
    model = ScriptedModel(forever(READ))

    report, lane = await hunt(service, model, **budget)

    *_, wrap_up, final = model.requests
    assert (lane.ending, lane.reason, report.complete) == (Ending.WRAPPED_UP, limit, True)
    assert (wrap_up.wrapping_up, wrap_up.tool_choice, final.tool_choice) == (True, "auto", "none")
    assert final.results[0].is_error
    assert lane.cost_usd <= budget.get("max_usd", 10)
    assert lane.tool_calls <= budget.get("max_tool_calls", 100)


async def test_a_lane_can_still_report_after_it_is_told_to_wrap_up(service):
    model = ScriptedModel(READ, reports("images.py", 5, quote='os.system("convert " + name)'))

    report, lane = await hunt(service, model, max_tool_calls=1)

    assert lane.ending is Ending.WRAPPED_UP
    assert [finding.locations[0].path for finding in report.findings] == ["images.py"]


async def test_history_only_grows_and_nothing_else_changes_between_turns(service):
    model = ScriptedModel(READ, says("Not an answer."), forever(READ))

    await hunt(service, model, max_turns=4)

    def without_breakpoints(prompt):
        return json.dumps(prompt.messages).replace(', "cache_control": {"type": "ephemeral"}', "")

    for before, after in zip(model.requests, model.requests[1:], strict=False):
        assert without_breakpoints(after).startswith(without_breakpoints(before)[:-1])
        assert all(before.body[key] == after.body[key] for key in ("model", "system", "tools", "output_config"))
    assert model.requests[-1].messages[1]["content"][0]["type"] == "thinking"


async def test_lanes_share_their_source_and_nothing_else(service):
    model = ScriptedModel(lanes={"a": [calls("write_notes", text="kept by a")], "b": [READ, calls("read_notes")]})

    await run_audit(service, [Lane(name=name, focus=f"Focus of {name}.") for name in "ab"], model=model)

    first, last = model.requests_of("a")[0], model.requests_of("b")[-1]
    assert first.opening == last.opening
    assert "SELECT * FROM orders" in first.opening
    assert "kept by a" not in json.dumps(last.body)
    assert "Focus of a." not in json.dumps(last.body)


async def test_a_slip_in_a_report_during_the_wrap_up_can_be_corrected_once(service):
    slip, right = (reports("images.py", 5, quote=quote) for quote in ("os.popen(name)", "os.system("))

    report, lane = await hunt(service, ScriptedModel(slip, right), max_turns=0)
    stubborn, _ = await hunt(service, ScriptedModel(forever(slip)), max_turns=0)

    assert (len(report.findings), lane.refused_findings, lane.ending) == (1, 1, Ending.WRAPPED_UP)
    assert (stubborn.findings, stubborn.lanes["lane"].turns) == ([], 3)


async def test_notes_count_against_the_limit_of_tool_calls(service):
    notes = together(*(calls("write_notes", text=f"Fact {number}.") for number in range(50)))

    _, lane = await hunt(service, ScriptedModel(notes), max_tool_calls=6)

    assert lane.tool_calls == 6


class Canned:
    """A server that ignores `tool_choice`, and sends these blocks in turn, the last for ever."""

    def __init__(self, *blocks):
        self.blocks = list(blocks)

    async def send(self, request, on_start):
        block = self.blocks.pop(0) if self.blocks[1:] else self.blocks[0]
        return {"stop_reason": "end_turn" if "text" in block else "tool_use", "content": [block]}


async def test_a_server_that_ignores_the_final_call_gets_no_other(service):
    _, lane = await hunt(
        service, Canned({"type": "tool_use", "id": "a", "name": "list_leads", "input": {}}), max_turns=1
    )

    assert (lane.ending, lane.turns) == (Ending.FAILED, 3)


async def test_a_malformed_block_is_never_stored(service):
    model = Canned({"type": "tool_use", "id": "a", "name": "list_leads"}, {"type": "text", "text": '{"summary": ""}'})

    report, lane = await hunt(service, model)

    assert (lane.ending, lane.turns) == (Ending.FINISHED, 1)
    assert load_report(report.folder).complete
