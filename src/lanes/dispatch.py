"""Running a turn's tool calls: admit, approve, run in parallel, and answer every one."""

from copy import deepcopy
from time import monotonic

import anyio

from ..common.errors import ToolError
from ..findings import Origin
from ..tools.context import ToolContext
from ..tools.tool import Tool
from .entries import Returned, ToolCall
from .host import Host, Kit
from .state import LaneState

PARALLEL_CALLS = 16
STAY_OPEN = ("report_finding", "write_notes")
"""These keep what a lane has already paid for, so they work while it wraps up."""

SPARE_CALLS = {"report_finding": 100}
"""Past the limit of tool calls, which must not cost a finding."""


async def run_calls(state: LaneState, kit: Kit, host: Host) -> None:
    """Answer the calls of the last reply that have no result yet."""
    admitted, results = _admit(state, kit)

    async def run_admitted() -> None:
        while admitted:
            result = await _run(admitted.pop(), state, kit, host)
            call = state.calls[result.call]
            if result.findings or result.notes or kit.tools[call.name].access != "read":
                await host.record(result)
            else:
                # A read can be repeated after a crash, so it waits to share one write with the rest.
                results.append(result)

    async with anyio.create_task_group() as tasks:
        for _ in range(min(len(admitted), PARALLEL_CALLS)):
            tasks.start_soon(run_admitted)
    # A tool or approver that lets out a cancellation of its own ends its task without a word.
    answered = state.results.keys() | {result.call for result in results}
    results += [
        Returned(call.lane, number, "The call was cancelled.", is_error=True)
        for number, call in enumerate(state.calls)
        if number not in answered
    ]
    if results:
        await host.record(*results)


def _admit(state: LaneState, kit: Kit) -> tuple[list[int], list[Returned]]:
    """The calls to run, last first, and the refusals of the others."""
    admitted, refused = [], []
    room = kit.limits.tool_calls - state.tool_calls + sum(result.ran for result in state.results.values())
    for number, call in enumerate(state.calls):
        if call.name not in kit.tools:
            refusal = f"This lane has no tool named {call.name}. Its tools are: {', '.join(kit.tools) or 'none'}."
        elif call.name not in STAY_OPEN and state.closing:
            refusal = "Not run: tools that explore are closed."
        elif room + SPARE_CALLS.get(call.name, 0) < 1:
            refusal = "Not run: this lane has reached its limit of tool calls."
        else:
            refusal, room = "", room - 1
        if number in state.results:
            continue
        if refusal:
            refused.append(Returned(call.lane, number, refusal, is_error=True, ran=False))
        else:
            admitted.append(number)
    return admitted[::-1], refused


async def _run(number: int, state: LaneState, kit: Kit, host: Host) -> Returned:
    call, assignment = state.calls[number], state.assignment
    context = ToolContext(
        kit.workspace, call.lane, kit.scope, assignment.topics, state.in_context, state.notes, state.findings
    )
    with host.tool_span(call, number) as span:
        if await _denied(call, kit):
            error: str | None = "denied"
            result = Returned(call.lane, number, "Not run: the operator denied this call.", is_error=True, ran=False)
        else:
            began = monotonic()
            text, error = await _outcome(kit.tools[call.name], call, context)
            result = Returned(call.lane, number, text.encode(errors="replace").decode(), bool(error))
            result.seconds = monotonic() - began
            if not error:
                origin = {"origin": Origin(call.lane, state.turns, number), "lanes": [call.lane]}
                result.findings = [finding.model_copy(update=origin) for finding in context.effects.findings]
                result.shown, result.notes = context.effects.shown, context.effects.notes
        host.describe_result(span, call, result, error)
    return result


async def _denied(call: ToolCall, kit: Kit) -> bool:
    try:
        return kit.approve is not None and await kit.approve(deepcopy(call)) is not True
    except Exception:
        return True


async def _outcome(tool: Tool, call: ToolCall, context: ToolContext) -> tuple[str, str | None]:
    """The text for the model, and the kind of error if it is one."""
    try:
        with anyio.move_on_after(tool.timeout_s):
            return await tool.run(call.arguments, context), None
    except ToolError as error:
        return str(error) or "The call failed.", "ToolError"
    except Exception as error:
        return f"The tool failed with {type(error).__name__}: {error!s:.500}", type(error).__name__
    return f"The tool timed out after {tool.timeout_s:g} seconds.", "timeout"
