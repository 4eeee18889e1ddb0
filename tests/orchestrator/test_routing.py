"""Each role can have a model of its own."""

import pytest

from laneaudit import Policy, Price, SetupError, load_report, plan_audit, run_audit
from laneaudit.cli import main
from laneaudit.testing import FakeAPI, Rates, ScriptedModel, reports

HAIKU, OPUS = "claude-haiku-5-5", "claude-opus-5-6"


def test_a_cheap_model_hunts_and_a_strong_one_verifies(service, tmp_path, monkeypatch):
    line = ["audit", str(service), "--lane", "injection", "--out", str(tmp_path / "run")]
    with FakeAPI(ScriptedModel(reports("orders.py", 5))) as api:
        for name, value in api.env.items():
            monkeypatch.setenv(name, value)
        assert main([*line, "--model", f"Verify={OPUS.upper()}", "--model", HAIKU]) == 0

    report = load_report(tmp_path / "run")
    for each in (api.requests, report.lanes.values()):
        assert {(one.role, one.model) for one in each} == {("hunt", HAIKU), ("verify", OPUS)}
    assert report.cost_usd == pytest.approx(api.bill_usd)


async def test_a_given_price_is_for_the_role_whose_model_has_none(service):
    options = {"models": {"hunt": "local"}, "price": Price(input=0, output=0)}
    with FakeAPI(ScriptedModel(reports("orders.py", 5)), rates={"local": Rates(0, 0, 0)}) as api:
        report = await run_audit(service, ["injection"], client=api.client(), **options)

    assert (report.stages["hunt"].cost_usd, report.cost_usd) == (0, pytest.approx(api.bill_usd))
    assert report.stages["verify"].cost_usd > 0


async def test_a_plan_shows_the_routed_model(service):
    plan = await plan_audit(service, ["injection"], models={"hunt": HAIKU})

    assert [lane.model for lane in plan.lanes] == [HAIKU]


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"models": {"hunter": HAIKU}}, "no role 'hunter'.*hunt"),
        ({"models": {"hunt": " "}}, "models"),
        ({"models": HAIKU}, "for each role"),
        ({"models": {"verify": "unheard-of"}}, "No price"),
        ({"fallback": "unheard-of"}, "No price"),
        ({"models": {"verify": "offline"}}, "every role or in none"),
        ({"models": {"verify": OPUS}, "model": "offline"}, "every role or in none"),
        ({"models": {"merge": OPUS}, "policy": Policy()}, "does not allow"),
        ({"fallback": OPUS, "policy": Policy()}, "does not allow"),
    ],
)
async def test_a_route_that_cannot_be_taken_is_refused_before_any_spend(service, options, says):
    with pytest.raises(SetupError, match=says):
        await plan_audit(service, **options)
