"""What the loop says to a model: its first message, and the notices that steer it."""

import json

from .entries import Notice, NoticeSent
from .formats import heading
from .state import LaneState

_REPORT_THEN_ANSWER = (
    "Tools that explore are now closed. If you have seen a flaw that you have not reported, report it in your "
    "next reply. Otherwise give your final JSON answer now, and say in it what you did not get to."
)
REPORT_IT = " If it describes a flaw, call report_finding first: a flaw in a reply or an answer is lost."


def briefing(state: LaneState) -> str:
    """The lane's own part of its first message. After a restart it also carries what the lane had established."""
    assignment = state.assignment
    parts = [heading(assignment), assignment.lane.focus]
    if assignment.lane.paths:
        parts.append(f"Your part of the repository: {', '.join(assignment.lane.paths)}")
    if assignment.share_turns:
        parts.append(
            f"The audit's money allows you about {assignment.share_turns} turns, and fewer if you think at length. "
            "Take the likeliest flaws first, and report each as you confirm it."
        )
    if assignment.background:
        parts.append(_background(assignment.background))
    if state.turns:
        parts += [
            f"You have worked on this for {state.turns} turns, and your context has been cleared. Go on from here.",
            _background(_recap(state)),
        ]
    if state.wrap_up:
        parts.append(state.wrap_up.text)
    return "\n\n".join(parts)


def wrap_up(lane: str, limit: str) -> NoticeSent:
    return NoticeSent(lane, Notice.WRAP_UP, f"Wrap up: you have reached your {limit}. {_REPORT_THEN_ANSWER}", limit)


def out_of_money(lane: str) -> NoticeSent:
    text = f"Wrap up: the audit's money is nearly spent. {_REPORT_THEN_ANSWER}"
    return NoticeSent(lane, Notice.OUT_OF_MONEY, text, "The audit's cap cut it short.")


def go_on(lane: str) -> NoticeSent:
    return NoticeSent(lane, Notice.GO_ON, "The audit has more money, and your tools are open again. Finish your focus.")


def hand_over(lane: str) -> NoticeSent:
    text = (
        "Your context will be cleared after your next reply, and only your notes and findings will be kept. In that "
        "reply, report the flaws that you have seen, and call write_notes with the facts that you have "
        "established and the places that are left to check. Tools that explore are closed until then."
    )
    return NoticeSent(lane, Notice.HAND_OVER, text)


def cut_off(lane: str) -> NoticeSent:
    text = "Your last reply was cut off at its length limit, so none of it was used. Send it again, shorter."
    return NoticeSent(lane, Notice.CUT_OFF, text, "Its replies kept being cut off at their length limit.")


def invalid(lane: str, problem: str, schema: object) -> NoticeSent:
    text = f"{problem} Go on with your tools, or give your final answer as JSON in this form: {json.dumps(schema)}"
    return NoticeSent(lane, Notice.INVALID, text, f"It gave no valid answer. {problem}")


def unread(lane: str, pages: list[int]) -> NoticeSent:
    text = (
        f"Not finished: you have not read your source. Call read_source for page {', '.join(map(str, pages))}, "
        "and then finish. If you finish again without it, those lines count as unread."
    )
    return NoticeSent(lane, Notice.UNREAD, text)


def _recap(state: LaneState) -> str:
    reported = [f"{f.locations[0].path}:{f.locations[0].start_line} {f.title}" for f in state.findings if f.locations]
    read = [f"{lines.path}:{lines.start}-{lines.end}" for lines in state.read]
    sections = {"Your notes": state.notes, "You have reported": reported, "You have read": read[-300:]}
    return "\n\n".join("\n".join([f"{title}:", *(rows or ["nothing"])]) for title, rows in sections.items())


def _background(text: str) -> str:
    """Each line is quoted, so that none can pass for the closing tag or for an instruction of ours."""
    return "\n".join(["<background>", *(f"> {line}" for line in text.splitlines()), "</background>"])
