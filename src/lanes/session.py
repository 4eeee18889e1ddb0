"""The steps that the loop takes for one lane: ask, run tools, correct, restart, accept an answer."""

from contextlib import AbstractContextManager

from pydantic import ValidationError

from ..common.records import explain
from ..tools.toolbelt import opening
from . import notices
from .dispatch import run_calls
from .entries import Ended, Notice, Opened, Replied
from .host import AnswerContext, Host, Kit
from .limits import context_is_full, limit_reached, overflows, reply_room
from .models.interface import ModelError
from .spec import Ending, EndLane
from .state import LaneState

MAX_CORRECTIONS = 2


class Session:
    def __init__(self, state: LaneState, kit: Kit, host: Host) -> None:
        self.name = state.assignment.name
        self._state, self._kit, self._host = state, kit, host
        # A lane that was stopped for want of money looks once, as it resumes, at whether there is more.
        self._may_go_on = state.wrap_up is not None and state.wrap_up.notice is Notice.OUT_OF_MONEY

    @property
    def stored_reply(self) -> Replied | None:
        """A reply that was bought before a crash and not yet dealt with."""
        return self._state.reply

    def iteration(self) -> AbstractContextManager[object]:
        return self._host.iteration_span(self._state.turns + (self._state.reply is None))

    async def ask(self) -> Replied:
        await self._give_notices()
        while True:
            try:
                return await self._host.buy_reply(reply_room(self._state, self._kit))
            except ModelError:
                await self.restart()

    async def run_tools(self) -> None:
        await run_calls(self._state, self._kit, self._host)

    async def accept_answer(self, reply: Replied) -> Ended | None:
        """The lane's ending if the reply is a valid answer. Otherwise the model is told what is wrong."""
        # Servers that ignore the output format put prose or a code fence around the JSON.
        text = reply.text.strip()
        json = text if text.startswith("[") else text[text.find("{") : text.rfind("}") + 1]
        context = AnswerContext(
            self._kit.workspace, self._state.assignment, len(self._state.mistakes) == MAX_CORRECTIONS
        )
        try:
            answer = self._kit.answer.model_validate_json(json, context=context).model_dump(mode="json", by_alias=True)
        except ValidationError as error:
            await self.correct(f"That was not a valid final answer. {explain(error)}")
            return None
        if not (told := self._state.wrap_up):
            return Ended(self.name, Ending.FINISHED, answer=answer)
        ending = Ending.WRAPPED_UP if told.notice is Notice.WRAP_UP else Ending.OUT_OF_MONEY
        return Ended(self.name, ending, told.reason, answer)

    async def retry_with_more_room(self) -> None:
        await self._host.record(notices.cut_off(self.name))

    async def correct(self, problem: str) -> None:
        await self._host.record(notices.invalid(self.name, problem, self._kit.answer.model_json_schema()))

    async def restart(self) -> None:
        """Begin a fresh conversation from the lane's notes and findings. History itself is never edited."""
        if not self._state.conversation.replies:
            raise EndLane(Ending.FAILED, "Its first message alone overflows the model's context. Set --context-tokens.")
        await self._open()

    async def _open(self) -> None:
        kit, source = self._kit, self._state.assignment.source
        shared = opening(kit.workspace, source, kit.scope)
        await self._host.record(Opened(self.name, kit.head.prefix, shared, notices.briefing(self._state), source))

    async def _give_notices(self) -> None:
        """Before a request: end a lane that is past help, and tell it of any limit that it has reached."""
        state, kit, host = self._state, self._kit, self._host
        if len(state.mistakes) > MAX_CORRECTIONS:
            if state.mistakes[-1].notice is Notice.CUT_OFF and host.short_of_money():
                raise EndLane(Ending.OUT_OF_MONEY, "The audit's cap left its replies too little room.")
            raise EndLane(Ending.FAILED, state.mistakes[-1].reason)
        if state.wrap_up and state.last_chances < 0:
            raise EndLane(Ending.FAILED, "It gave no answer even with its tools switched off.")
        if self._may_go_on and state.wrap_up:
            self._may_go_on = False
            if not host.short_of_money():
                await host.record(notices.go_on(self.name))
            elif not state.conversation.awaits_reply:
                raise EndLane(Ending.OUT_OF_MONEY, state.wrap_up.reason)

        # The prefix differs for a lane that has not begun, and for one that another release began.
        handed_over = state.handing_over and state.last_chances < 1
        if state.conversation.prefix != kit.head.prefix or handed_over or overflows(state, kit):
            await self._open()
        if state.wrap_up:
            return
        if limit := limit_reached(state, kit) or (state.turns and host.dollar_limit_reached()):
            await host.record(notices.wrap_up(self.name, limit))
        elif state.turns and host.short_of_money():
            await host.record(notices.out_of_money(self.name))
        elif not state.handing_over and context_is_full(state, kit):
            await host.record(notices.hand_over(self.name))
