"""Where a lane stands. Only journal entries change it, so a resumed lane is the same as one that never stopped."""

from dataclasses import dataclass, field
from typing import assert_never

from ..common.lines import Lines, LineSet
from ..findings import Finding
from ..findings.fix import Attempt
from .conversation import Conversation
from .entries import (
    PAUSES,
    ConversationStarted,
    Ended,
    FellBack,
    LaneEntry,
    Notice,
    NoticeSent,
    Replied,
    SourceShown,
    ToolCall,
    ToolResult,
)
from .spec import Assignment, Ending


def _no_conversation() -> Conversation:
    return Conversation("", "", "")


@dataclass(slots=True, eq=False)
class LaneState:
    assignment: Assignment
    conversation: Conversation = field(default_factory=_no_conversation)
    ended: Ended | None = None

    turns: int = 0
    tool_calls: int = 0
    seconds: float = 0
    """Spent on replies and tools. Waiting for money or for a rate limit is not the lane's doing."""
    notes: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)

    in_context: LineSet = field(default_factory=LineSet)
    read: LineSet = field(default_factory=LineSet)
    """Lines that a request carried to the model, and that it then replied to."""
    unsent: list[Lines] = field(default_factory=list)

    reply: Replied | None = None
    """The last reply, until it has been dealt with."""
    calls: list[ToolCall] = field(default_factory=list)
    results: dict[int, ToolResult] = field(default_factory=dict)

    mistakes: list[NoticeSent] = field(default_factory=list)
    """Corrections since its last sound reply."""
    cut_offs: int = 0
    longest_reply: int = 0
    """In tokens."""
    fallback: str | None = None
    """The model that has taken over from one that declined."""
    wrap_up: NoticeSent | None = None
    handing_over: bool = False
    last_chances: int = 0
    """Turns with tools that it still gets once they are closing: 1 on notice, and below 0 if it defies the switch."""
    repaired: bool = False
    reminded: bool = False
    """Whether this conversation has tried to end once already, and was sent back."""
    refused_findings: int = 0

    @property
    def closing(self) -> bool:
        return self.wrap_up is not None or self.handing_over

    @property
    def tool_free(self) -> bool:
        return self.wrap_up is not None and self.last_chances < 1

    @property
    def summary(self) -> str:
        answer = self.ended.answer if self.ended else None
        return str(answer.get("summary", "")) if isinstance(answer, dict) else ""

    @property
    def open_questions(self) -> list[str]:
        answer = self.ended.answer if self.ended else None
        questions = answer.get("open_questions") if isinstance(answer, dict) else None
        return [text for each in questions if (text := str(each).strip())] if isinstance(questions, list) else []

    @property
    def can_go_on(self) -> bool:
        """Whether a resume would take it up."""
        return not self.ended or not self.ended.ending.complete

    def apply(self, entry: LaneEntry) -> None:
        match entry:
            case ToolResult():
                self._returned(entry)
            case Replied():
                self._replied(entry)
            case NoticeSent():
                self._told(entry)
            case ConversationStarted():
                self.conversation = Conversation(entry.prefix, entry.shared, entry.own)
                self.in_context, self.unsent = LineSet(entry.shown), list(entry.shown)
                self.reply, self.handing_over, self.reminded = None, False, False
            case SourceShown():
                self.in_context.add(entry.shown)
                self.unsent += entry.shown
            case FellBack():
                self.reply = None
                self._switch_model(entry.model)
            case Ended():
                self.ended = entry
                if not self.calls:
                    self.reply = None
                if entry.ending.complete:
                    self.conversation = _no_conversation()
            case _:
                assert_never(entry)

    def start_with(self, assignment: Assignment) -> None:
        """Take another assignment, before any turn. The first message is then written anew."""
        self.assignment, self.conversation = assignment, _no_conversation()

    def forget_source(self) -> None:
        """What it was shown has been edited since. It keeps its notes and findings, and starts a new conversation."""
        self.conversation, self.in_context, self.read, self.unsent = _no_conversation(), LineSet(), LineSet(), []
        self.reply, self.calls, self.results = None, [], {}

    def reopen(self) -> None:
        if self.ended and self.can_go_on:
            if self.ended.ending is not Ending.INTERRUPTED:
                self.mistakes, self.last_chances = [], max(0, self.last_chances)
            if self.ended.ending is Ending.REFUSED:
                self._switch_model(None)
            self.ended = None

    def _switch_model(self, fallback: str | None) -> None:
        self.fallback = fallback
        self.conversation.forget_measure()

    def _replied(self, reply: Replied) -> None:
        self.turns += 1
        self.seconds += reply.seconds
        self.reply, self.calls = None if reply.stop_reason in PAUSES else reply, reply.calls
        self.longest_reply = max(self.longest_reply, reply.usage.output)
        if reply.echoable:
            counted = reply.usage.prompt and not reply.searched
            self.conversation.add_reply(reply.content, reply.usage.prompt + reply.usage.output if counted else 0)
            self.read.add(self.unsent)
            self.unsent = []
        if self.calls or reply.stop_reason in PAUSES:
            self.mistakes = []
            self.last_chances -= self.closing

    def _returned(self, result: ToolResult) -> None:
        self.results[result.call] = result
        self.tool_calls += result.ran
        self.notes += result.notes
        self.findings += result.findings
        self.attempts += result.attempts
        if len(self.results) < len(self.calls):
            return
        # Results join the history together and in call order, however they arrived.
        for number, call in enumerate(self.calls):
            result = self.results[number]
            self.conversation.add_result(call.id, result.text, result.is_error)
            self.in_context.add(result.shown)
            self.unsent += result.shown
        refused = sum(self.results[n].is_error for n, call in enumerate(self.calls) if call.name == "report_finding")
        self.refused_findings += refused
        if refused and self.closing and not self.repaired and not self.last_chances:
            # One more turn to correct it, or a real finding would be lost to a slip in its quote.
            self.last_chances, self.repaired = 1, True
        self.seconds += max(result.seconds for result in self.results.values())
        self.findings.sort(key=lambda finding: finding.origin or ())
        self.reply, self.calls, self.results = None, [], {}

    def _told(self, told: NoticeSent) -> None:
        self.conversation.add_notice(told.text)
        self.reply = None
        match told.notice:
            case Notice.INVALID | Notice.CUT_OFF:
                self.mistakes.append(told)
                self.cut_offs += told.notice is Notice.CUT_OFF
            case Notice.WRAP_UP | Notice.OUT_OF_MONEY:
                self.wrap_up, self.last_chances, self.repaired = told, 1, False
            case Notice.UNREAD:
                self.reminded = True
            case Notice.GO_ON:
                self.wrap_up = None
            case Notice.HAND_OVER:
                self.handing_over, self.last_chances, self.repaired = True, 1, False
            case _:
                assert_never(told.notice)
