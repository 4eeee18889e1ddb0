"""The loop. Hunters, verifiers, the planner and the judge all run this one."""

from .entries import Ended
from .session import Session
from .spec import Ending, EndLane


async def investigate(lane: Session) -> Ended:
    """Take turns until the lane ends. After a crash it goes on from the last step in the journal."""
    try:
        while True:
            with lane.iteration():
                reply = lane.stored_reply or await lane.ask()
                match reply.stop_reason:
                    case "tool_use" if reply.calls:
                        await lane.run_tools()
                    case "end_turn" | "stop_sequence":
                        if ended := await lane.accept_answer(reply):
                            return ended
                    case "pause_turn" | "compaction":
                        continue
                    case "max_tokens":
                        await lane.retry_with_more_room()
                    case "schema_enforcement_failed" | "tool_use":
                        await lane.correct("Your last reply was malformed, so none of it was used.")
                    case "model_context_window_exceeded":
                        await lane.restart()
                    case "refusal":
                        raise EndLane(Ending.REFUSED, f"The model declined ({reply.refusal or 'no category given'}).")
                    case unknown:
                        raise EndLane(Ending.FAILED, f"The reply stopped for an unknown reason: {unknown}.")
    except EndLane as end:
        return Ended(lane.name, end.ending, end.reason)
