"""The loop. Every lane of every stage takes its turns here, whoever writes its replies."""

from .active import ActiveLane
from .entries import Ended, Replied
from .models.interface import ModelError
from .ports import Gateway
from .spec import Ending, EndLane


async def investigate(lane: ActiveLane, gateway: Gateway) -> Ended:
    """Buy replies until the lane ends. After a crash it goes on from the last step in the journal."""
    try:
        while True:
            with lane.iteration():
                if ended := await accept(lane, lane.stored_reply or await _ask(lane, gateway)):
                    return ended
    except EndLane as end:
        return Ended(lane.name, end.ending, end.reason)


async def accept(lane: ActiveLane, reply: Replied) -> Ended | None:
    """Act on a reply that is in the journal. It may be a model's or a coding agent's."""
    match reply.stop_reason:
        case "tool_use" if reply.calls:
            await lane.run_tools()
        case "end_turn" | "stop_sequence":
            return await lane.accept_answer(reply)
        case "pause_turn" | "compaction":
            pass
        case "max_tokens":
            await lane.retry_with_more_room()
        case "schema_enforcement_failed" | "tool_use":
            await lane.correct("Your last reply was malformed, so none of it was used.")
        case "model_context_window_exceeded":
            await lane.restart()
        case "refusal":
            await lane.fall_back(reply)
        case unknown:
            raise EndLane(Ending.FAILED, f"The reply stopped for an unknown reason: {unknown}.")
    return None


async def _ask(lane: ActiveLane, gateway: Gateway) -> Replied:
    while True:
        try:
            return await gateway.send(await lane.next_request(gateway))
        except ModelError:
            await lane.restart()
