"""The steps that the loop takes for one lane: ask, run tools, correct, restart, accept an answer."""

from contextlib import AbstractContextManager

from pydantic import ValidationError

from ..common.records import explain
from . import notices
from .answers import read_answer
from .config import AnswerContext, LaneConfig
from .conversation import NextRequest
from .dispatch import run_calls
from .entries import ConversationStarted, Ended, FellBack, Notice, Replied
from .limits import context_is_full, limit_reached, overflows, reply_room
from .ports import Gateway, Recorder, Tracer
from .refusals import FALLBACK_CATEGORIES, refusal_reason
from .spec import Ending, EndLane
from .state import LaneState

MAX_CORRECTIONS = 2


class ActiveLane:
    def __init__(self, state: LaneState, config: LaneConfig, recorder: Recorder, tracer: Tracer) -> None:
        self.name = state.assignment.name
        self._state, self._config, self._recorder, self._tracer = state, config, recorder, tracer
        # A lane that was stopped for want of money looks once, as it resumes, at whether there is more.
        self._may_go_on = state.wrap_up is not None and state.wrap_up.notice is Notice.OUT_OF_MONEY

    @property
    def stored_reply(self) -> Replied | None:
        """A reply that was bought before a crash and not yet dealt with."""
        return self._state.reply

    def iteration(self) -> AbstractContextManager[object]:
        return self._tracer.iteration(self.name, self._state.turns + (self._state.reply is None))

    async def next_request(self, gateway: Gateway) -> NextRequest:
        """Give the notices that are due, and say what to send. Raises `EndLane` for a lane that is past help."""
        state, config, record = self._state, self._config, self._recorder.record
        self._check_mistakes(gateway)
        await self._go_on_if_funded(gateway)
        # The prefix differs for a lane that has not begun, and for one that another release began.
        handed_over = state.handing_over and state.last_chances < 1
        if state.conversation.prefix_digest != config.prefix.digest or handed_over or overflows(state, config):
            await self._open()
        await self.check_limits()
        if state.turns and not state.wrap_up:
            if limit := gateway.dollar_limit_reached():
                await record(notices.wrap_up(self.name, limit))
            elif gateway.short_of_money():
                await record(notices.out_of_money(self.name))
            elif not state.handing_over and context_is_full(state, config):
                await record(notices.hand_over(self.name))
        return NextRequest(state.turns + 1, state.conversation, reply_room(state, config), state.tool_free)

    async def check_limits(self) -> None:
        """Tell the lane to wrap up if its turns, calls or time are used up."""
        if not self._state.wrap_up and (limit := limit_reached(self._state, self._config)):
            await self._recorder.record(notices.wrap_up(self.name, limit))

    async def run_tools(self) -> None:
        await run_calls(self._state, self._config, self._recorder, self._tracer)

    async def accept_answer(self, reply: Replied) -> Ended | None:
        """The lane's ending if the reply is a valid answer. Otherwise the model is told what is wrong."""
        context = AnswerContext(
            self._config.workspace, self._state.assignment, len(self._state.mistakes) >= MAX_CORRECTIONS
        )
        try:
            answer = read_answer(reply.text, self._config.answer, context).model_dump(mode="json", by_alias=True)
        except ValidationError as error:
            reports = any(tool.keeps == "findings" for tool in self._config.tools.values())
            await self.correct(f"That was not a valid final answer. {explain(error)}{notices.REPORT_IT * reports}")
            return None
        if not (told := self._state.wrap_up):
            return Ended(self.name, Ending.FINISHED, answer=answer)
        ending = Ending.WRAPPED_UP if told.notice is Notice.WRAP_UP else Ending.OUT_OF_MONEY
        return Ended(self.name, ending, told.reason, answer)

    async def fall_back(self, refusal: Replied) -> None:
        """Pass the conversation, as it stands, to the fallback model. Raises `EndLane` if there is none to try."""
        fallback = self._config.fallback
        if not fallback or self._state.fallback or refusal.refusal not in FALLBACK_CATEGORIES:
            raise EndLane(Ending.REFUSED, refusal_reason(refusal, self._state.fallback))
        await self._recorder.record(FellBack(self.name, fallback.prefix.model))

    async def retry_with_more_room(self) -> None:
        await self._recorder.record(notices.cut_off(self.name))

    async def correct(self, problem: str) -> None:
        await self._recorder.record(notices.invalid(self.name, problem, self._config.answer.model_json_schema()))

    async def restart(self) -> None:
        """Begin a fresh conversation from the lane's notes and findings. History itself is never edited."""
        conversation = self._state.conversation
        if conversation.prefix_digest and not conversation.replies:
            raise EndLane(Ending.FAILED, "Its first message alone overflows the model's context. Set --context-tokens.")
        await self._open()

    async def _open(self) -> None:
        config, source = self._config, self._state.assignment.source
        shared = config.opening(source)
        await self._recorder.record(
            ConversationStarted(self.name, config.prefix.digest, shared, notices.briefing(self._state), source)
        )

    def _check_mistakes(self, gateway: Gateway) -> None:
        state = self._state
        if len(state.mistakes) > MAX_CORRECTIONS:
            if state.mistakes[-1].notice is Notice.CUT_OFF and gateway.short_of_money():
                raise EndLane(Ending.OUT_OF_MONEY, "The audit's cap left its replies too little room.")
            raise EndLane(Ending.FAILED, state.mistakes[-1].reason)
        if state.wrap_up and state.last_chances < 0:
            raise EndLane(Ending.FAILED, "It gave no answer even with its tools switched off.")

    async def _go_on_if_funded(self, gateway: Gateway) -> None:
        if self._may_go_on and (told := self._state.wrap_up):
            self._may_go_on = False
            if not gateway.short_of_money():
                await self._recorder.record(notices.go_on(self.name))
            elif not self._state.conversation.awaits_reply:
                raise EndLane(Ending.OUT_OF_MONEY, told.reason)
