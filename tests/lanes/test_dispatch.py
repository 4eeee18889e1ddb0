import anyio

from laneaudit import Lane, ToolError, run_audit, tool
from laneaudit.testing import ScriptedModel, calls, together

LANE = Lane(name="lane", focus="Look for flaws.")


async def test_a_turns_calls_run_together_and_answer_in_call_order(service):
    done = [anyio.Event() for _ in range(4)]

    @tool(timeout_s=5)
    async def relay(number: int) -> int:
        """Finishes only after the call that follows it."""
        if number < 3:
            await done[number + 1].wait()
        done[number].set()
        return number

    model = ScriptedModel(together(*(calls("relay", number=number) for number in range(4))))

    await run_audit(service, [LANE], model=model, tools=[relay])

    assert [result.text for result in model.requests[1].results] == ["0", "1", "2", "3"]


async def test_each_kind_of_bad_call_goes_back_to_the_model_and_spares_the_others(service):
    @tool(timeout_s=0.01)
    async def misbehave(how: str) -> str:
        """Goes wrong on request."""
        if how == "hang":
            await anyio.sleep_forever()
        raise ToolError("Try another.") if how == "refuse" else KeyError(how)

    model = ScriptedModel(
        together(
            calls("no_such_tool"),
            calls("read_file", file="orders.py"),
            *(calls("misbehave", how=how) for how in ("hang", "refuse", "crash")),
            calls("read_file", path="images.py", start_line=5, end_line=5),
        )
    )

    report = await run_audit(service, [LANE], model=model, tools=[misbehave])

    results = model.requests[1].results
    expected = ["no tool named", "path: Field required", "timed out", "Try another.", "KeyError", "os.system"]
    assert all(words in result.text for words, result in zip(expected, results, strict=True))
    assert [result.is_error for result in results] == [True] * 5 + [False]
    assert report.complete


async def test_a_result_is_never_empty_or_unbounded(service):
    @tool
    async def repeat(times: int) -> str:
        """Returns that many characters."""
        return "x" * times

    model = ScriptedModel(together(calls("repeat", times=0), calls("repeat", times=10**6)))

    await run_audit(service, [LANE], model=model, tools=[repeat])

    empty, huge = model.requests[1].results
    assert empty.text == "(no output)"
    assert len(huge.text) < 33_000
    assert huge.text.endswith("Ask for less.]")


async def test_a_tool_that_lets_out_a_cancellation_of_its_own_is_answered_once(service):
    @tool
    async def abandoned() -> str:
        """Awaits work that someone else has cancelled."""
        raise anyio.get_cancelled_exc_class()

    model = ScriptedModel(calls("abandoned"))

    report = await run_audit(service, [LANE], model=model, tools=[abandoned])

    assert (report.complete, model.requests[1].results[0].is_error) == (True, True)
