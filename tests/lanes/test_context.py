import pytest

from laneaudit import Ending, Lane, run_audit
from laneaudit.testing import FakeAPI, ScriptedModel, answers, calls, forever, reports, stops, together

LANE = Lane(name="lane", focus="Read everything.")
FILES = 24


@pytest.fixture
def long_files(make_repo):
    def text(file):
        return "".join(f"value_{file}_{line} = compute({line}, 'some padding text')\n" for line in range(200))

    return make_repo({f"m{file:02}.py": text(file) for file in range(FILES)})


def reader(at_once=1):
    """Reads one file after another, going by what its context says that it has read."""

    def step(prompt):
        if any("will be cleared" in notice for notice in prompt.notices):
            return calls("write_notes", text="The tenant check is in m00.")
        seen = prompt.brief.partition("You have read")[2] + "".join(
            result.arguments["path"] for result in prompt.all_results if result.name == "read_file"
        )
        unread = [path for file in range(FILES) if (path := f"m{file:02}.py") not in seen]
        return together(*(calls("read_file", path=path) for path in unread[:at_once])) if unread else answers()

    return forever(step)


async def test_a_long_lane_restarts_from_its_notes_and_findings_and_stays_small(long_files):
    model = ScriptedModel(reports("m00.py", 1, title="Planted", quote="value_0_0 = compute"), reader())

    with FakeAPI(model, context_tokens=30_000) as api:
        report = await run_audit(long_files, [LANE], client=api.client(), context_tokens=30_000, verify=False)

    restarts = [prompt for prompt in model.requests[1:] if prompt.turn == 0]
    assert len(restarts) > 1
    assert all("The tenant check is in m00." in prompt.brief and "Planted" in prompt.brief for prompt in restarts)
    assert {exchange.status for exchange in api.requests} == {200}
    assert (report.lanes["lane"].ending, len(report.findings), report.coverage.percent) == (Ending.FINISHED, 1, 100)
    assert report.cost_usd == pytest.approx(api.bill_usd)


async def test_a_prompt_that_the_server_finds_too_long_restarts_the_lane(long_files):
    with FakeAPI(ScriptedModel(reader()), context_tokens=25_000) as api:
        report = await run_audit(long_files, [LANE], client=api.client(), verify=False)

    assert 400 in {exchange.status for exchange in api.requests}
    assert (report.lanes["lane"].ending, report.coverage.percent) == (Ending.FINISHED, 100)


async def test_results_that_never_reached_the_model_do_not_count_as_read(long_files):
    def once(prompt):
        return answers() if "cleared" in prompt.brief else calls("read_file", path="m00.py")

    report = await run_audit(long_files, [LANE], model=ScriptedModel(once, stops("model_context_window_exceeded")))

    assert report.lanes["lane"].ending is Ending.FINISHED
    assert (report.coverage.lines_read, report.complete) == (0, False)


async def test_a_slip_or_a_cut_off_in_the_hand_over_loses_nothing(long_files):
    slip, right = (reports("m00.py", 1, quote=quote) for quote in ("not there", "value_0_0 = compute"))
    hand_over = iter([stops("max_tokens"), slip, right])

    def step(prompt):
        told = any("will be cleared" in notice for message in prompt.messages for notice in prompt.notices_in(message))
        return next(hand_over) if told else answers() if "cleared" in prompt.brief else reader()

    report = await run_audit(
        long_files, [LANE], model=ScriptedModel(forever(step)), context_tokens=30_000, verify=False
    )

    assert (len(report.findings), report.complete) == (1, True)


@pytest.mark.parametrize(("count", "opens_with_source"), [(1, False), (2, True)])
async def test_lanes_that_share_a_scope_get_more_of_it_in_their_first_message(make_repo, count, opens_with_source):
    repo = make_repo({f"m{file}.py": "total = price(order) - refund(order)\n" * 1_000 for file in range(5)})
    model, lanes = ScriptedModel(), [Lane(name=f"lane-{number}", focus="Read.") for number in range(count)]

    await run_audit(repo, lanes, model=model, verify=False)

    assert {"refund(order)" in prompt.opening for prompt in model.requests} == {opens_with_source}
