import anyio
import pytest
from pydantic import BaseModel

from laneaudit import Budget, Lane, Policy, Price, Role, SetupError, plan_audit, resume_audit, run_audit, run_lane, tool
from laneaudit.testing import FakeAPI, ScriptedModel, answers, calls, forever, reports, together

READ = calls("read_file", path="orders.py")


def lane(**fields):
    return Lane(name="lane", focus="Look.", **fields)


@pytest.fixture
def erase():
    @tool(access="write")
    async def erase() -> str:
        """Erases something."""
        return "Erased."

    return erase


async def test_a_lane_gets_only_the_tools_it_lists_whatever_the_model_asks(service):
    model = ScriptedModel(together(READ, calls("search_code", pattern="id"), reports("orders.py", 1, quote="from db")))

    events = []
    report = await run_audit(service, [lane(tools=["read_file"])], model=model, on_event=events.append)

    assert [declared["name"] for declared in model.requests[0].body["tools"]] == ["read_file"]
    assert [result.is_error for result in model.requests[1].results] == [False, True, True]
    assert not report.findings
    assert "can report nothing" in events[0].warnings[0]


@pytest.mark.parametrize(
    ("fields", "options", "ran"), [({}, {}, False), ({"tools": ["erase"]}, {}, True), ({}, {"allow": ["erase"]}, True)]
)
async def test_a_tool_that_writes_is_off_until_it_is_named(service, erase, fields, options, ran):
    model = ScriptedModel(calls("erase"))

    await run_audit(service, [lane(**fields)], model=model, tools=[erase], **options)

    assert (model.requests[1].results[0].text == "Erased.") == ran
    assert "run_command" not in [declared["name"] for declared in model.requests[0].body["tools"]]


@pytest.mark.parametrize("decision", [False, None, "yes", RuntimeError("The approver is down.")])
async def test_anything_but_true_from_the_approver_denies_the_call(service, decision):
    asked = []

    async def approve(call):
        asked.append((call.lane, call.name, call.arguments))
        if isinstance(decision, Exception):
            raise decision
        return decision

    model = ScriptedModel(READ)
    report = await run_audit(service, [lane()], model=model, approve=approve)

    assert asked == [("lane", "read_file", {"path": "orders.py"})]
    assert "denied" in model.requests[1].results[0].text
    assert report.lanes["lane"].tool_calls == 0


async def test_an_approver_cannot_change_what_was_stored_or_what_runs(service):
    async def approve(call):
        call.arguments["path"] = "images.py"
        return True

    model = ScriptedModel(READ)
    await run_audit(service, [lane()], model=model, approve=approve)

    assert "orders.py" in model.requests[1].results[0].text


class Risk(BaseModel):
    level: int


async def test_a_lane_names_its_own_model_effort_and_answer(service):
    model = ScriptedModel(answers(level="high"), answers(level=3))
    own = lane(model="claude-opus-5-6", effort="max", answer=Risk)

    with FakeAPI(model) as api:
        result = await run_lane(service, own, client=api.client())

    assert (result.answer, result.report.lanes["lane"].answer) == (Risk(level=3), {"level": 3})
    assert {(p.body["model"], p.body["output_config"]["effort"]) for p in model.requests} == {
        ("claude-opus-5-6", "max")
    }
    assert result.report.cost_usd == pytest.approx(api.bill_usd)


async def test_a_resume_will_not_go_on_without_the_runs_own_tools_answer_and_approver(service, erase):
    async def approve(call):
        return True

    stop, model = anyio.Event(), ScriptedModel(answers(level=1))
    stop.set()
    own = {"model": model, "tools": [erase], "approve": approve}
    first = await run_audit(service, [lane(answer=Risk)], stop=stop, **own)

    with pytest.raises(SetupError, match=r"tool erase.*answer type Risk.*model object.*approver"):
        await resume_audit(first.folder)
    last = await resume_audit(first.folder, answers=[Risk], **own)

    assert (first.interrupted, last.complete, last.lanes["lane"].answer) == (True, True, {"level": 1})


POLICY = Policy(tiers=["quick"], max_usd=1, max_lanes=2)


@pytest.mark.parametrize(
    ("lanes", "options"),
    [
        ([lane()], {"tier": "deep"}),
        ([lane()], {"model": "claude-opus-5-6"}),
        ([lane(model="claude-opus-5-6")], {}),
        ([lane(tools=["run_command"])], {}),
        ([lane()], {"allow": ["run_command"]}),
        ([lane(web_searches=1)], {}),
        ([lane()], {"model": "claude-sonnet-5-6", "price": Price(input=0, output=0)}),
        (["injection", "cryptography", "oracles"], {}),
    ],
)
async def test_the_policy_refuses_what_it_does_not_list(service, lanes, options):
    with pytest.raises(SetupError, match="policy"):
        await run_audit(service, lanes, policy=POLICY, **{"tier": "quick", "model": ScriptedModel()} | options)


async def test_nothing_that_a_client_sends_raises_a_limit_even_on_resume(service):
    greedy = lane(budget=Budget(max_turns=1000, max_tool_calls=1000, max_usd=1000))
    options = {"model": ScriptedModel(forever(READ)), "policy": POLICY, "max_usd": 1000}
    stop = anyio.Event()
    stop.set()

    first = await run_audit(service, [greedy], tier="quick", stop=stop, **options)
    last = await resume_audit(first.folder, **options)

    assert (first.max_usd, last.max_usd, last.lanes["lane"].reason) == (1, 1, "limit of 25 turns")


@pytest.mark.parametrize("most", [1, 2, 4])
async def test_the_policy_bounds_planned_lanes_and_their_tools(service, most):
    proposed = [{"name": "more", "focus": "More.", "paths": []}] * 5
    model = ScriptedModel(lanes={"plan": [answers(lanes=proposed)]})

    report = await run_audit(service, model=model, policy=Policy(max_lanes=most, tools=["read_file"]))

    assert [each.role for each in report.lanes.values()].count(Role.HUNT) == most
    assert {declared["name"] for p in model.requests for declared in p.body["tools"]} == {"read_file", "report_finding"}
    assert report.complete


async def test_a_plan_shows_the_limits_that_the_policy_will_enforce(service):
    greedy = lane(budget=Budget(max_turns=1000, max_tool_calls=7))

    plan = await plan_audit(service, [greedy], tier="quick", policy=POLICY)

    assert (plan.lanes[0].max_turns, plan.lanes[0].max_tool_calls) == (25, 7)
