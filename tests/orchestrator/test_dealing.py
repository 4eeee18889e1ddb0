"""Hunters are dealt by what the run's lanes have cost. The fake API's long replies stand for a model that thinks."""

import re

import pytest

from laneaudit import Ending, Role, SetupError, load_report, plan_audit, resume_audit, run_audit
from laneaudit.lanes.models.interface import ErrorKind, ModelError
from laneaudit.lanes.presets import PRESETS
from laneaudit.reports.advice import next_steps
from laneaudit.reports.wording import cautions
from laneaudit.testing import FakeAPI, RateLimits, ScriptedModel, answers, calls, forever, reports

READ = calls("read_file", path="m0.py", start_line=1, end_line=3)


def modules(count):
    """Of 50,000 characters each, so that two make a part."""
    line = "def f{0}_{1}(first, second):\n    return first * {1} + len(str(second))  # " + "x" * 180 + "\n"
    return {f"m{number}.py": "".join(line.format(number, n) for n in range(200)) for number in range(count)}


def hunters(report):
    return {name: lane for name, lane in report.lanes.items() if lane.role is Role.HUNT}


def printed_cap(report):
    return int(re.search(r"--max-usd (\d+)", next_steps(report, report.folder)[-1].command)[1])


async def test_only_hunters_that_can_finish_start_and_the_printed_resume_finishes_the_rest(make_repo):
    with FakeAPI(ScriptedModel(READ, READ, READ), full_length=True) as api:
        first = await run_audit(make_repo(modules(10)), client=api.client(), tier="quick", max_usd=3)
        last = await resume_audit(first.folder, client=api.client(), max_usd=printed_cap(first))

    assert {lane.ending for lane in hunters(first).values()} == {Ending.FINISHED}
    assert len(hunters(first)) > 1
    assert (first.complete, last.complete, last.coverage.percent) == (False, True, 100)


async def test_every_part_gets_a_hunter_before_any_gets_a_second(make_repo):
    with FakeAPI(ScriptedModel(READ), full_length=True) as api:
        report = await run_audit(make_repo(modules(6)), client=api.client(), tier="quick", max_usd=3)

    # In the order of dealing, since lanes that start together reach the API in any order.
    parts = [name.partition("/")[0] for name in hunters(report)]
    assert report.complete
    assert sorted(parts[:3]) == ["part-1", "part-2", "part-3"]
    assert len(parts) > 3


async def test_depth_that_the_cap_did_not_buy_is_stated_and_a_higher_cap_takes_it_up(make_repo):
    model = ScriptedModel(READ, READ, READ, READ, READ)
    with FakeAPI(model, full_length=True) as api:
        first = await run_audit(make_repo(modules(1)), client=api.client(), tier="quick", max_usd=2)
        same = await resume_audit(first.folder, client=api.client())
        last = await resume_audit(first.folder, client=api.client(), max_usd=20)

    assert (first.complete, len(hunters(first)), same.cost_usd) == (True, 1, first.cost_usd)
    assert all(PRESETS[name].focus in model.requests[0].brief for name in ("injection", "access-control"))
    assert any("did not buy" in caution for caution in cautions(first))
    assert printed_cap(first) > 2
    assert first.depth_not_bought
    assert {last.lanes[name].ending for name in first.depth_not_bought} == {Ending.FINISHED}
    assert (last.complete, last.depth_not_bought) == (True, [])


async def test_a_parts_only_hunter_that_the_cap_cuts_short_is_not_complete_and_is_resumed(make_repo):
    model = ScriptedModel(*[READ] * 10)
    with FakeAPI(model, full_length=True) as api:
        first = await run_audit(make_repo(modules(1)), client=api.client(), tier="quick", max_usd=1)
        last = await resume_audit(first.folder, client=api.client(), max_usd=printed_cap(first))

    ((name, lane),) = hunters(first).items()
    assert (first.complete, first.coverage.percent, lane.ending) == (False, 100, Ending.OUT_OF_MONEY)
    assert (last.complete, last.lanes[name].ending) == (True, Ending.FINISHED)


async def test_depth_that_proves_dear_gives_way_and_leaves_the_audit_complete(make_repo):
    def first_is_quick(prompt):
        return reports("m0.py", 1, quote="def f0_0(") if not prompt.turn else answers()

    repo = make_repo(modules(1))
    opener = (await plan_audit(repo, tier="quick")).lanes[0].name
    model = ScriptedModel(forever(READ), lanes={opener: [forever(first_is_quick)]})
    with FakeAPI(model, full_length=True) as api:
        report = await run_audit(repo, client=api.client(), tier="quick")

    cut_short = [name for name, lane in report.lanes.items() if lane.ending is Ending.OUT_OF_MONEY]
    assert cut_short
    assert set(cut_short) <= set(report.depth_not_bought)
    assert (report.complete, [finding.verdict for finding in report.findings]) == (True, ["confirmed"])


async def test_a_hunter_is_told_an_allowance_that_grows_with_the_cap(service):
    async def allowance(cap):
        model = ScriptedModel()
        await run_audit(service, model=model, tier="quick", max_usd=cap)
        return int(re.search(r"allows you about (\d+) turns", model.requests[0].brief)[1])

    assert await allowance(1) < await allowance(2) < await allowance(100) == 25


@pytest.mark.parametrize(("files", "tier"), [(1, "quick"), (7, "quick"), (7, "standard")])
async def test_the_plans_cap_for_all_is_enough_when_passed_back(make_repo, files, tier):
    repo = make_repo(modules(files))
    cap = (await plan_audit(repo, tier=tier, max_usd=0.1)).usd_for_all

    plan = await plan_audit(repo, tier=tier, max_usd=cap)
    report = await run_audit(repo, model=ScriptedModel(READ), tier=tier, max_usd=cap)

    assert (plan.usd_for_all, plan.percent_covered, report.complete) == (cap, 100, True)


async def test_an_earlier_run_narrows_the_plans_range_around_the_bill(make_repo):
    repo, options = make_repo(modules(2)), {"tier": "quick", "max_usd": 100}
    with FakeAPI(ScriptedModel(READ, READ), full_length=True) as api:
        earlier = await run_audit(repo, client=api.client(), **options)

    assumed, learned = await plan_audit(repo, **options), await plan_audit(repo, costs_from=earlier.folder, **options)

    assert assumed.low_usd < learned.low_usd < api.bill_usd < learned.high_usd < assumed.high_usd
    assert learned.likely_usd == pytest.approx(api.bill_usd, rel=0.2)


async def test_costs_cannot_come_from_a_run_that_was_never_billed_or_from_no_run(service):
    offline = await run_audit(service, model="offline")

    with pytest.raises(SetupError, match="says nothing of costs"):
        await plan_audit(service, costs_from=offline.folder)
    with pytest.raises(SetupError, match="not a run folder"):
        await plan_audit(service, costs_from=service)


class Throttled(ScriptedModel):
    """Its limit never takes a larger request than this. It does not say what remains, so nobody waits for that."""

    LIMIT = 30_000

    async def send(self, request, on_start):
        if len(request.body) / 3 > self.LIMIT:
            headers = {"anthropic-ratelimit-input-tokens-limit": str(self.LIMIT)}
            raise ModelError("Too many tokens.", ErrorKind.RATE_LIMIT, unbilled=True, retry_after_s=0, headers=headers)
        return await super().send(request, on_start)


@pytest.mark.parametrize("tier", ["quick", "standard"])
async def test_parts_shrink_to_a_rate_limit_that_is_smaller_than_one_opening(make_repo, tier):
    report = await run_audit(make_repo(modules(4)), model=Throttled(), tier=tier)

    assert (report.complete, report.coverage.percent) == (True, 100)
    assert load_report(report.folder).lanes == report.lanes


async def test_a_given_lane_whose_source_the_rate_limit_never_takes_gets_the_map(make_repo):
    model = ScriptedModel(READ)
    with FakeAPI(model, limits=RateLimits(input_tokens=25_000, overdraft=False)) as api:
        report = await run_audit(make_repo(modules(2)), ["injection"], client=api.client())

    assert (api.requests[0].status, report.complete) == (429, True)
    assert "Your scope is 2 files" in model.requests[0].opening
