"""However `run_audit` ends, it leaves no task, hold or open span, and raises only what it documents."""

import asyncio
import contextlib
import logging

import anyio
import pytest
from opentelemetry.sdk.trace import SpanProcessor, TracerProvider

from laneaudit import Budget, Ending, Lane, Report, TurnStarted, resume_audit, run_audit, tool
from laneaudit.testing import FakeAPI, Fault, ScriptedModel, calls, forever, reports

FLAW = reports("prices.py", 2, quote="eval(order.formula)")
THREE = ["first", "second", "third"]


class OpenSpans(SpanProcessor):
    def __init__(self):
        self.count = self.started = 0

    def on_start(self, span, parent_context=None):
        self.count += 1
        self.started += 1

    def on_end(self, span):
        self.count -= 1


@pytest.fixture
def leaves_nothing(caplog):
    """A block that gives a tracer provider, and then checks that no span or task has outlived it."""

    @contextlib.asynccontextmanager
    async def block():
        spans, provider, tasks = OpenSpans(), TracerProvider(shutdown_on_exit=False), asyncio.all_tasks()
        provider.add_span_processor(spans)
        yield provider
        assert asyncio.all_tasks() <= tasks
        assert spans.started > spans.count == 0
        assert [record.getMessage() for record in caplog.records if record.levelno >= logging.ERROR] == []

    return block


@pytest.mark.parametrize("nth_event", [1, 4, 6, 8, 11, 14, 18, 22])
@pytest.mark.parametrize("how", ["anyio", "asyncio"])
async def test_cancelled_at_any_event_it_leaves_nothing_behind_and_resumes(
    audit, out, found, leaves_nothing, nth_event, how
):
    events, scope = [], anyio.CancelScope()

    def on_event(event):
        events.append(event)
        if len(events) == nth_event:
            (scope if how == "anyio" else task).cancel()

    async def work(provider):
        with scope:
            await audit(api, THREE, verify=True, on_event=on_event, tracer_provider=provider)

    with FakeAPI(ScriptedModel(FLAW)) as api:
        async with leaves_nothing() as provider:
            await asyncio.wait([task := asyncio.create_task(work(provider))])
        partial = Report.model_validate_json((out / "report.json").read_bytes())
        assert round(partial.cost_usd + partial.unconfirmed_usd, 9) >= api.bill_usd
        resumed = await resume_audit(out, client=api.client())

    assert task.cancelled() or scope.cancelled_caught
    assert (partial.interrupted, partial.complete) == (True, False)
    assert (resumed.complete, len(found(resumed))) == (True, 3)
    assert resumed.unconfirmed_usd == partial.unconfirmed_usd
    assert round(resumed.cost_usd + resumed.unconfirmed_usd, 9) >= api.bill_usd


async def test_a_request_cancelled_in_mid_stream_stays_charged(audit, out, leaves_nothing):
    with FakeAPI(faults=[Fault.STALL]) as api:
        async with leaves_nothing() as provider, anyio.create_task_group() as tasks:
            tasks.start_soon(lambda: audit(api, tracer_provider=provider))
            while not api.bill_usd:  # noqa: ASYNC110 (the server has a loop of its own)
                await anyio.sleep(0.01)
            tasks.cancel_scope.cancel()

    partial = Report.model_validate_json((out / "report.json").read_bytes())
    assert partial.unconfirmed_usd >= api.bill_usd


async def test_a_tool_is_cancelled_with_its_audit_and_runs_again_on_resume(audit, out, leaves_nothing):
    scope, runs = anyio.CancelScope(), []

    @tool
    async def hang() -> str:
        """Hang the first time."""
        runs.append(True)
        if len(runs) == 1:
            scope.cancel()
            await anyio.sleep_forever()
        return "Done."

    with FakeAPI(ScriptedModel(calls("hang"))) as api:
        async with leaves_nothing() as provider:
            with scope:
                await audit(api, tools=[hang], tracer_provider=provider)
        report = await resume_audit(out, client=api.client(), tools=[hang])

    assert (report.complete, len(runs), len(api.requests), report.unconfirmed_usd) == (True, 2, 2, 0)


async def test_limits_and_faults_close_every_span(audit, leaves_nothing):
    lane = Lane(name="limited", focus="Never stop.", budget=Budget(max_turns=2))

    with FakeAPI(ScriptedModel(forever(calls("list_modules"))), faults=[Fault.OVERLOADED_IN_STREAM]) as api:
        async with leaves_nothing() as provider:
            report = await audit(api, [lane], tracer_provider=provider)

    assert report.lanes["limited"].ending is Ending.WRAPPED_UP


async def test_a_crash_in_one_lane_costs_no_other_its_findings(repo, out, found):
    def crashes(prompt):
        raise ExceptionGroup("several", [ZeroDivisionError("the real cause")])

    model = ScriptedModel(FLAW, lanes={"second": [FLAW, crashes]})

    report = await run_audit(repo, [Lane(name=name, focus="Look.") for name in THREE], model=model, out=out)

    assert [report.lanes[name].ending for name in THREE] == [Ending.FINISHED, Ending.FAILED, Ending.FINISHED]
    assert "the real cause" in report.lanes["second"].reason
    assert (report.complete, len(found(report))) == (False, 3)


async def test_a_listener_that_raises_never_surfaces_as_a_group_or_loses_paid_work(audit, out, found):
    def on_event(event):
        if isinstance(event, TurnStarted) and event.turn == 2:
            raise ZeroDivisionError

    with FakeAPI(ScriptedModel(FLAW)) as api:
        with contextlib.suppress(ZeroDivisionError):
            await audit(api, THREE, on_event=on_event)
        report = await resume_audit(out, client=api.client())

    assert (report.complete, len(found(report))) == (True, 3)
