"""Running a turn's tool calls: admit, approve, run in parallel, and answer every one."""

from copy import deepcopy
from time import monotonic

import anyio

from ..common.errors import ToolError
from ..common.lines import LineSet
from ..findings import Origin
from ..tools.context import ToolContext
from ..tools.evidence import excerpts_around
from ..tools.tool import Tool
from .config import LaneConfig
from .entries import ToolCall, ToolResult
from .ports import Recorder, Tracer
from .state import LaneState

PARALLEL_CALLS = 16
SPARE_REPORTS = 100
"""Past the limit of tool calls, which must not cost a finding."""


async def run_calls(state: LaneState, config: LaneConfig, recorder: Recorder, tracer: Tracer) -> None:
    """Answer the calls of the last reply that have no result yet."""
    admitted, results = _admit(state, config)

    async def run_admitted() -> None:
        while admitted:
            result = await _run(admitted.pop(), state, config, tracer)
            call = state.calls[result.call]
            if result.findings or result.notes or config.tools[call.name].access != "read":
                await recorder.record(result)
            else:
                # A read can be repeated after a crash, so it waits to share one write with the rest.
                results.append(result)

    async with anyio.create_task_group() as tasks:
        for _ in range(min(len(admitted), PARALLEL_CALLS)):
            tasks.start_soon(run_admitted)
    # A tool or approver that lets out a cancellation of its own ends its task without a word.
    answered = state.results.keys() | {result.call for result in results}
    results += [
        ToolResult(call.lane, number, "The call was cancelled.", is_error=True)
        for number, call in enumerate(state.calls)
        if number not in answered
    ]
    if results:
        await recorder.record(*results)


def _admit(state: LaneState, config: LaneConfig) -> tuple[list[int], list[ToolResult]]:
    """The calls to run, last first, and the refusals of the others."""
    admitted, refused = [], []
    room = config.limits.tool_calls - state.tool_calls + sum(result.ran for result in state.results.values())
    for number, call in enumerate(state.calls):
        if not (tool := config.tools.get(call.name)):
            refusal = f"This lane has no tool named {call.name}. Its tools are: {', '.join(config.tools) or 'none'}."
        elif state.closing and not tool.keeps:
            refusal = "Not run: tools that explore are closed."
        elif room + SPARE_REPORTS * (tool.keeps == "findings") < 1:
            refusal = "Not run: this lane has reached its limit of tool calls."
        else:
            refusal, room = "", room - 1
        if number in state.results:
            continue
        if refusal:
            refused.append(ToolResult(call.lane, number, refusal, is_error=True, ran=False))
        else:
            admitted.append(number)
    return admitted[::-1], refused


async def _run(number: int, state: LaneState, config: LaneConfig, tracer: Tracer) -> ToolResult:
    call, assignment = state.calls[number], state.assignment
    known = state.in_context if config.points_back else LineSet()
    context = ToolContext(
        config.workspace, call.lane, config.scope, assignment.topics, known, state.notes, state.findings
    )
    context.attempts, context.secrets = state.attempts, assignment.secrets
    with tracer.tool_call(call, state.turns, number) as span:
        if await _denied(call, config):
            error: str | None = "denied"
            result = ToolResult(call.lane, number, "Not run: the operator denied this call.", is_error=True, ran=False)
        else:
            began = monotonic()
            text, error = await _outcome(config.tools[call.name], call, context)
            result = ToolResult(call.lane, number, text.encode(errors="replace").decode(), bool(error))
            result.seconds = monotonic() - began
            if not error:
                origin = {"origin": Origin(call.lane, state.turns, number), "lanes": [call.lane]}
                result.findings = [finding.model_copy(update=origin) for finding in context.effects.findings]
                result.excerpts = excerpts_around(config.workspace.snapshot, result.findings)
                result.shown, result.notes = context.effects.shown, context.effects.notes
                result.attempts = context.effects.attempts
        tracer.describe_result(span, call, result, error)
    return result


async def _denied(call: ToolCall, config: LaneConfig) -> bool:
    try:
        return config.approve is not None and await config.approve(deepcopy(call)) is not True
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
