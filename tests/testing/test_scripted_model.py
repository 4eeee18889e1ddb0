"""The scripted model, driving real audits."""

import re
from enum import Enum
from pathlib import Path

import pytest
from pydantic import BaseModel

from laneaudit import Budget, Lane, run_audit
from laneaudit.testing import ScriptedModel, answers, calls, forever, refuses, reports, says, stops, together, verdicts

SOURCE = "".join(f"step_{number} = run({number})\n" for number in range(1, 31))


@pytest.fixture
def audit(make_repo):
    async def run(model, *lanes, verify=False):
        lanes = [Lane(name=lane, focus="Look.") if isinstance(lane, str) else lane for lane in lanes or ["hunter"]]
        return await run_audit(make_repo({"steps.py": SOURCE}), lanes, model=model, verify=verify)

    return run


async def test_reports_finds_its_own_quote_and_the_script_goes_on_after_it(audit):
    pair = together(reports("steps.py", 2), reports("steps.py", 10, end_line=20), calls("list_modules"))
    model = ScriptedModel(pair, answers(summary="Two flaws."))

    report = await audit(model)

    members = [member for finding in report.findings for member in (finding, *finding.duplicates)]
    assert sorted((each.locations[0].start_line, each.locations[0].end_line) for each in members) == [(2, 2), (10, 20)]
    assert [result.name for result in model.requests[-1].results] == [*["report_finding"] * 2, "list_modules"]
    assert report.lanes["hunter"].summary == "Two flaws."


async def test_a_lane_takes_the_script_of_its_name_then_of_a_glob_then_of_all_hunters(audit):
    scripts = {"pay*": [answers(summary="glob")], "payouts": [answers(summary="name")]}
    model = ScriptedModel(answers(summary="all"), lanes=scripts)

    report = await audit(model, "payouts", "payments", "refunds")

    assert [lane.summary for lane in report.lanes.values()] == ["name", "glob", "all"]
    assert [prompt.turn for prompt in model.requests_of("refunds")] == [0]


GUARD = {"path": "steps.py", "start_line": 1, "end_line": 1, "quote": "step_1 = run(1)"}


@pytest.mark.parametrize(
    ("script", "verdict"),
    [([], "confirmed"), ([verdicts("rejected", guard=GUARD)], "rejected"), ([refuses()], "unverified")],
)
async def test_a_verifier_confirms_unless_it_has_a_script_of_its_own(audit, script, verdict):
    report = await audit(ScriptedModel(reports("steps.py", 5), lanes={"verify": script}), verify=True)

    assert [finding.verdict for finding in report.findings + report.rejected] == [verdict]


async def test_each_step_is_taken_once_whether_or_not_the_engine_keeps_its_reply(audit):
    model = ScriptedModel(
        says("Not JSON."), stops("max_tokens"), calls("list_modules"), stops("end_turn"), answers(summary="Last.")
    )

    report = await audit(model)

    assert (report.lanes["hunter"].summary, len(model.requests)) == ("Last.", 5)


async def test_forever_ends_only_when_tools_are_switched_off(audit):
    model = ScriptedModel(forever(calls("list_modules")))

    report = await audit(model, Lane(name="endless", focus="Go on.", budget=Budget(max_turns=2)))

    seen = [(prompt.wrapping_up, prompt.tool_choice) for prompt in model.requests]
    assert seen == [(False, "auto"), (False, "auto"), (True, "auto"), (True, "none")]
    assert report.complete


async def test_the_default_answer_fits_a_lanes_own_type(audit):
    class Risk(Enum):
        LOW = "low"

    class Part(BaseModel):
        risk: Risk
        owner: str | None

    class Review(BaseModel):
        worst: Part
        others: list[Part]
        safe: bool
        score: float

    report = await audit(ScriptedModel(answers(score=7)), Lane(name="review", focus="Rate it.", answer=Review))

    assert Review.model_validate(report.lanes["review"].answer).score == 7


EXAMPLES = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/testing.md").read_text(), re.DOTALL)


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_manuals_examples_run(example, tmp_path):
    names = {}
    exec(example, names)

    tests = [function for name, function in names.items() if name.startswith("test_")]
    for test in tests:
        test(tmp_path)
    assert tests or isinstance(names["model"], ScriptedModel)
