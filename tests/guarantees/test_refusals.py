"""A declined request goes unchanged to the fallback model, within the cap and the policy, or waits for a resume."""

from unittest.mock import ANY

import pytest

from laneaudit import Ending, Policy, resume_audit
from laneaudit.testing import FakeAPI, Fault, Reply, ScriptedModel, forever, refuses, reports, says

USUAL, FALLBACK = "claude-sonnet-5-6", "claude-sonnet-5"
FLAW = reports("prices.py", 2, quote="eval(order.formula)")


def declined_by_the_usual_model(step):
    return lambda prompt: refuses() if prompt.model == USUAL else step


async def test_the_fallback_gets_the_very_same_request_and_keeps_the_lane(audit, found):
    second = reports("orders.py", 7, quote="os.system('zip orders.zip ' + name)")
    model = ScriptedModel(FLAW, declined_by_the_usual_model(second))

    with FakeAPI(model) as api:
        report = await audit(api)

    assert [exchange.model for exchange in api.requests] == [USUAL, USUAL, FALLBACK, FALLBACK]
    assert model.requests[2].body == model.requests[1].body | {"model": FALLBACK, "fallback_credit_token": ANY}
    assert (report.complete, len(found(report)), report.lanes["hunter"].model) == (True, 2, FALLBACK)
    assert (report.cost_usd, report.unconfirmed_usd) == (pytest.approx(api.bill_usd), 0)


@pytest.mark.parametrize(
    ("headers", "redeemed"),
    [
        ({"Laneaudit-Upstream": "anthropic"}, True),
        ({"Laneaudit-Upstream": "anthropic", "Anthropic-Beta": "another-2026-01-01"}, True),
        ({}, False),
    ],
)
async def test_the_fallback_reads_from_the_cache_what_the_model_that_declined_did(audit, headers, redeemed):
    model = ScriptedModel(FLAW, declined_by_the_usual_model(FLAW))

    with FakeAPI(model, faults=[None, None, Fault.OVERLOADED]) as api:
        report = await audit(api, client=api.client(default_headers=headers))

    refused, retried = (api.requests[number].usage["cache_read_input_tokens"] for number in (1, 3))
    assert refused > 0
    assert retried == refused * redeemed
    assert ["fallback_credit_token" in prompt.body for prompt in model.requests] == [False, False, redeemed, False]
    assert (report.complete, report.cost_usd) == (True, pytest.approx(api.bill_usd))


async def test_a_refusal_that_stands_is_explained_keeps_what_was_found_and_is_taken_up_by_a_resume(audit, out, found):
    with FakeAPI(ScriptedModel(FLAW, refuses("cyber", "This could enable harm."))) as api:
        report = await audit(api)
    with FakeAPI() as verified:
        resumed = await resume_audit(out, client=verified.client())

    assert (report.lanes["hunter"].ending, report.complete, len(found(report))) == (Ending.REFUSED, False, 1)
    for words in ("cyber", "This could enable harm", "Cyber Verification Program", FALLBACK):
        assert words in report.problems[0]
    assert [(exchange.model, exchange.turn) for exchange in verified.requests] == [(USUAL, 1)]
    assert (resumed.complete, len(found(resumed))) == (True, 1)


@pytest.mark.parametrize(
    ("refusal", "billed"),
    [
        (refuses("cyber"), False),
        (refuses(None), False),
        (refuses("reasoning_extraction"), True),
        (Reply(says("First,").content, "refusal", refuses("cyber").stop_details), True),
    ],
)
async def test_a_refusal_costs_what_the_provider_bills_for_it(audit, refusal, billed):
    with FakeAPI(ScriptedModel(refusal)) as api:
        report = await audit(api)

    assert (report.cost_usd > 0, report.unconfirmed_usd) == (billed, 0)
    assert report.cost_usd == pytest.approx(api.bill_usd)


@pytest.mark.parametrize(
    ("category", "options", "asked"),
    [
        ("bio", {}, [USUAL]),
        ("reasoning_extraction", {}, [USUAL]),
        ("cyber", {"fallback": "none"}, [USUAL]),
        ("cyber", {"fallback": "claude-opus-5"}, [USUAL, "claude-opus-5"]),
        ("cyber", {"policy": Policy()}, [USUAL]),
        ("cyber", {"policy": Policy(models=[USUAL, FALLBACK])}, [USUAL, FALLBACK]),
    ],
)
async def test_only_a_refusal_of_security_work_falls_back_and_only_as_allowed(audit, category, options, asked):
    with FakeAPI(ScriptedModel(refuses(category))) as api:
        report = await audit(api, **options)

    assert ([exchange.model for exchange in api.requests], report.lanes["hunter"].ending) == (asked, Ending.REFUSED)


async def test_a_dearer_fallback_is_held_at_its_own_price(audit):
    model = ScriptedModel(declined_by_the_usual_model(FLAW))

    with FakeAPI(model, full_length=True, bytes_per_token=1) as api:
        await audit(api, fallback="claude-fable-5-2", max_usd=0.5)

    assert 0.25 < api.bill_usd <= 0.5


async def test_a_fallback_that_the_account_lacks_stops_no_other_lane(audit):
    model = ScriptedModel(lanes={"first": [refuses()]})

    with FakeAPI(model, faults=lambda prompt: Fault.UNKNOWN_MODEL if prompt.model == FALLBACK else None) as api:
        report = await audit(api, ["first", "second"], concurrency=1)

    assert [lane.ending for lane in report.lanes.values()] == [Ending.REFUSED, Ending.FINISHED]
    assert "could not be used" in report.lanes["first"].reason


async def test_a_resume_completes_an_audit_whose_planner_declined(audit, out):
    with FakeAPI(ScriptedModel(lanes={"plan": [forever(refuses())]})) as api:
        report = await audit(api, None, tier="deep")
    with FakeAPI() as verified:
        resumed = await resume_audit(out, client=verified.client())

    assert (report.complete, resumed.complete, verified.requests[0].role) == (False, True, "plan")
