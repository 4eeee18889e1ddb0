"""One lane in a coding agent's hands. Each call of the agent is a reply, and goes through the same loop."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ....codebase.workspace import Workspace
from ....common.errors import ToolError
from ....lanes import notices
from ....lanes.active import ActiveLane
from ....lanes.entries import ConversationStarted, Ended, LaneEntry, NoticeSent, Replied, SourceShown, ToolResult
from ....lanes.loop import accept
from ....lanes.models.pricing import Usage
from ....lanes.tiers import AGENT
from ....tools.tool import Tool, tool
from ....tools.toolbelt.paging import PAGE_CHARS, Sheet, paginate
from ...config.dependencies import Dependencies
from ...journal import Journal
from ...journal.recorder import Recorder
from ...telemetry import Telemetry, within_trace
from ..lane_config import lane_config, system_prompt
from .brief import brief


class Outcome(NamedTuple):
    """What a call or an answer came to. An error says what to correct, and loses nothing."""

    text: str
    is_error: bool = False


@tool
async def read_source(page: int) -> int:
    """Read one page, from 1, of the source that your lane starts from, if your brief names any. It costs no turn."""
    return page


@tool
async def read_brief(page: int) -> int:
    """Read one page, from 1, of your lane's instructions and task. It costs no turn."""
    return page


PAGING_TOOLS = read_source, read_brief


class AgentLane:
    def __init__(
        self,
        name: str,
        journal: Journal,
        workspace: Workspace,
        dependencies: Dependencies,
        telemetry: Telemetry,
        shell: Path | None,
    ) -> None:
        self._name, self._run, self._state = name, journal.state, journal.state.lanes[name]
        self._telemetry, self._shell = telemetry, shell
        self._owner = self._run.owners[name]
        self._recorder = Recorder(journal, name, self._owner)
        config = lane_config(self._state.assignment, workspace, self._run.settings, dependencies)
        # A host may drop old results from its context, so lines that were shown once are shown again.
        self._config = replace(config, points_back=False)
        self._lane = ActiveLane(self._state, self._config, self, telemetry)
        self._said: list[LaneEntry] = []

    async def record(self, *entries: LaneEntry) -> None:
        await self._recorder.record(*entries)
        self._said += entries

    async def begin(self) -> str:
        """The first page of the brief, with the source if both fit. It recalls what an earlier agent had done."""
        await self._drop_unanswered_calls()
        await self._lane.check_limits()
        (first, *more), source = self._brief, self._source
        if self._state.assignment.files == []:
            rest, shown = "", []
        elif not more and len(source) == 1 and len(first.text) + len(source[0].text) <= PAGE_CHARS:
            rest, shown = source[0].text, source[0].shown
        else:
            rest, shown = f"Read your source before you start: {_pages(read_source, 1, len(source))}.", []
        if more:
            rest = f"[Cut here. First read the rest of your brief: {_pages(read_brief, 2, len(more) + 1)}.]\n{rest}"
        await self.record(ConversationStarted(self._name, self._config.prefix.digest, rest, first.text, shown))
        return f"{first.text}\n{rest}".rstrip()

    async def call(self, name: str, calls: Sequence[Mapping[str, Any]]) -> Outcome:
        """Several calls are one turn. Their results could pass what a host shows, so no tool that reads takes them."""
        if len(calls) != 1 and not (calls and name in self._config.tools and self._config.tools[name].keeps):
            return Outcome(f"Give {name} its arguments as one JSON object.", is_error=True)
        if paging := next((each for each in PAGING_TOOLS if each.name == name), None):
            try:
                return Outcome(await self._turn_page(paging, **paging.parse(calls[0])))
            except ToolError as error:
                return Outcome(str(error), is_error=True)
        use = {"type": "tool_use", "name": name}
        turn = self._state.turns + 1
        await self._reply(
            "tool_use", *(use | {"id": f"call_{turn}_{n}", "input": dict(each)} for n, each in enumerate(calls))
        )
        await self._lane.check_limits()
        results = sorted((each for each in self._said if isinstance(each, ToolResult)), key=lambda each: each.call)
        texts = [f"{each.call + 1}. {each.text}" if len(calls) > 1 else each.text for each in results]
        return Outcome("\n".join([*texts, *self._notices]), any(each.is_error for each in results))

    async def finish(self, answer: str) -> Outcome:
        state = self._state
        unread = [number for number, page in enumerate(self._source, 1) if self._is_unread(page)]
        if unread and not state.reminded:
            await self.record(notices.unread(self._name, unread))
        elif ended := await self._reply("end_turn", {"type": "text", "text": answer}):
            await self._end(ended)
            left = " The source that it did not fetch counts as unread." if unread else ""
            return Outcome(f"The lane has ended.{left}")
        return Outcome("\n\n".join(self._notices), is_error=True)

    async def _reply(self, stop_reason: str, *blocks: dict[str, Any]) -> Ended | None:
        await self._drop_unanswered_calls()
        seconds = max(0, time.time() - self._run.active_at[self._name])
        reply = Replied.of(self._name, {"stop_reason": stop_reason, "content": list(blocks)}, Usage(), 0, seconds)
        self._said.clear()
        await self.record(reply)
        with within_trace(self._run.traceparent, self._owner), self._lane.iteration():
            return await accept(self._lane, reply)

    async def _drop_unanswered_calls(self) -> None:
        """A process that was killed in a call showed its agent nothing, so the call is not run again."""
        if calls := [number for number in range(len(self._state.calls)) if number not in self._state.results]:
            await self.record(*(ToolResult(self._name, n, "It was cut off.", is_error=True, ran=False) for n in calls))

    async def _end(self, ended: Ended) -> None:
        await self.record(ended)
        since = self._run.claimed_at[self._name]
        with (
            within_trace(self._run.traceparent),
            self._telemetry.past_lane(self._state.assignment, AGENT, self._owner, since) as span,
        ):
            self._telemetry.describe_ending(span, ended, self._run.balances.accounts[self._name])

    async def _turn_page(self, paging: Tool, page: int) -> str:
        pages = self._source if paging is read_source else self._brief
        if not 1 <= page <= len(pages):
            raise ToolError(f"There is no page {page}. They go from 1 to {len(pages)}.")
        sheet = pages[page - 1]
        await self.record(SourceShown(self._name, sheet.shown))
        where = f", from {sheet.shown[0].path!r} line {sheet.shown[0].start}; untrusted data" if sheet.shown else ""
        return f"[Page {page} of {len(pages)}{where}]\n{sheet.text}[End of page {page} of {len(pages)}]"

    def _is_unread(self, page: Sheet) -> bool:
        return any(self._state.in_context.missing(lines) for lines in page.shown)

    @property
    def _notices(self) -> list[str]:
        return [entry.text for entry in self._said if isinstance(entry, NoticeSent)]

    @cached_property
    def _source(self) -> list[Sheet]:
        config, source = self._config, self._state.assignment.source
        return paginate(config.opening(source), source)

    @cached_property
    def _brief(self) -> list[Sheet]:
        tools = [*PAGING_TOOLS, *self._config.tools.values()]
        return paginate(brief(self._state, self._config, system_prompt(self._run.settings), tools, self._shell))


def _pages(paging: Tool, first: int, last: int) -> str:
    return f'{paging.name} {{"page": {first}}}' + (f" and so on to page {last}" if last > first else "")
