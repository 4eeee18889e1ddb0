"""A run as coding agents see it: claim a lane, call its tools, finish it. All that they share is in the journal."""

import secrets
import shlex
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing
from pathlib import Path
from typing import Any, Self, Unpack

from pydantic_core import to_json

from ....common.errors import SetupError
from ....common.listing import some
from ....common.records import Record
from ....common.run_files import JOURNAL_FILE
from ....common.tasks import plain_errors
from ....lanes.spec import Role
from ...config.dependencies import dependencies_from
from ...config.options import AgentOptions, PathName
from ...config.validation import check_resumption
from ...journal import Journal, SQLiteStore
from ...journal.entries import Claimed, Entry, Lost
from ...journal.folder import existing_folder, turn_at
from ...results.publish import publish
from ...stages import advance
from ...telemetry import Telemetry, TraceFile
from .lane import AgentLane, Outcome
from .source import WatchedSource

Arguments = Mapping[str, Any]

LEASE_S = 900
"""An agent that makes no call for this long is presumed dead, and its lane is due again."""


class Claim(Record):
    """A lane to work on, or none. `text` is all that its agent needs to be told."""

    lane: str | None
    role: Role | None
    text: str
    done: bool
    """Nothing is due or running, and the reports are written."""


class AgentStatus(Record):
    """Where a run stands, by the names of its lanes. More fall due as these end."""

    folder: Path
    due: list[str]
    running: list[str]
    ended: list[str]
    text: str
    done: bool


class AgentRun:
    """The run that `start_agent_audit` left in `folder`, for use in `async with`. Many may be open at once.

    A lane that is unknown, unclaimed or finished, or a source that has changed, raises `SetupError`.
    With `shell`, a brief tells its agent to use the `laneaudit agent` commands.
    """

    def __init__(self, folder: PathName, *, shell: bool = False, **options: Unpack[AgentOptions]) -> None:
        self.folder = existing_folder(Path(folder))
        self._shell, self._options = self.folder if shell else None, options
        self._dependencies = dependencies_from(options, AgentOptions)

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            self._store = stack.enter_context(closing(SQLiteStore(self.folder / JOURNAL_FILE)))
            self._journal = await Journal.open(self._store)
            self._state = state = self._journal.state
            if not state.settings.agent:
                raise SetupError(f"{self.folder} is not a run for coding agents. Go on with it by `laneaudit resume`.")
            check_resumption(state.settings, {"policy": self._dependencies.policy})
            self._dependencies.check_against(state.settings)
            self._source = WatchedSource(state, self.folder)
            telemetry = Telemetry(state.settings, self._dependencies, TraceFile(self.folder).write)
            self._telemetry = await stack.enter_async_context(telemetry)
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *error: Any) -> None:
        await self._stack.__aexit__(*error)

    async def next_lane(self, agent: str = "", lane: str | None = None) -> Claim:
        """Claim the most urgent lane that is due, or take over `lane` from an agent that died.

        `agent` is any name of the caller's. With names, the report can tell whether a verifier was also a hunter.
        """
        waiting = await self._advance()

        def decide() -> list[Entry]:
            name = self._unended(lane) if lane else next(filter(self._is_due, waiting), None)
            if name is None:
                return []
            lost: list[Entry] = [Lost(name)] if self._state.owners.get(name) else []
            return [*lost, Claimed(name, secrets.token_hex(8), agent.strip())]

        match await self._journal.commit(decide):
            case [*_, Claimed(lane=name)]:
                async with self._holding(name) as held:
                    text = await held.begin()
                return Claim(lane=name, role=self._state.lanes[name].assignment.role, text=text, done=False)
            case _:
                status = self._status()
                return Claim(lane=None, role=None, text=f"No lane is due. {status.text}", done=status.done)

    async def call(self, lane: str, tool: str, arguments: Arguments | Sequence[Arguments] | None = None) -> Outcome:
        """Call one of the lane's tools. `report_finding` and `write_notes` also take a list, as one turn."""
        async with self._holding(lane) as held:
            return await held.call(tool, arguments if isinstance(arguments, Sequence) else [arguments or {}])

    async def finish(self, lane: str, answer: str | Mapping[str, Any]) -> Outcome:
        """End the lane with its typed answer, as JSON or a mapping."""
        async with self._holding(lane) as held:
            outcome = await held.finish(answer if isinstance(answer, str) else to_json(answer).decode())
        if outcome.is_error:
            return outcome
        return Outcome(f"{outcome.text} {(await self.status()).text}")

    async def status(self) -> AgentStatus:
        """Which lanes are due, running and ended."""
        await self._advance()
        return self._status()

    async def _advance(self) -> list[str]:
        await self._journal.catch_up()
        waiting = [] if self._state.finished else await advance(self._journal, await self._source.workspace())
        if self._state.finished:
            async with turn_at(self.folder):
                await self._journal.catch_up()
                await publish(self._journal, self._store, self.folder)
        return waiting

    @asynccontextmanager
    async def _holding(self, name: str) -> AsyncIterator[AgentLane]:
        """A lane's calls take turns, though its agent may send them together."""
        await self._journal.catch_up()
        self._unended(name)
        workspace = await self._source.workspace()
        async with turn_at(self.folder, name):
            await self._journal.catch_up()
            if not self._state.owners.get(self._unended(name)):
                raise SetupError(f"The lane {name!r} is not claimed. Ask for the next lane, or for this one by name.")
            try:
                with plain_errors():
                    yield AgentLane(name, self._journal, workspace, self._dependencies, self._telemetry, self._shell)
            finally:
                self._telemetry.flush()

    def _unended(self, name: str) -> str:
        lanes = self._state.lanes
        if name not in lanes:
            live = some([each for each in lanes if not lanes[each].ended], 10) or "none"
            raise SetupError(f"There is no lane {name!r}. Those that have not ended are: {live}.")
        if lanes[name].ended:
            raise SetupError(f"The lane {name!r} has already ended, and all that it reported is kept.")
        return name

    def _is_due(self, name: str) -> bool:
        state = self._state
        is_held = state.owners.get(name) and time.time() - state.active_at[name] < LEASE_S
        return not (state.lanes[name].ended or is_held)

    def _status(self) -> AgentStatus:
        lanes, done = self._state.lanes, self._state.finished
        due = list(filter(self._is_due, lanes))
        ended = [name for name in lanes if lanes[name].ended]
        running = [name for name in lanes if not lanes[name].ended and not self._is_due(name)]
        if done:
            text = f"The audit is done. Read it with: laneaudit report {shlex.quote(str(self.folder))}"
        else:
            advice = "Each due lane needs a fresh agent." if due else "More may fall due when those end."
            text = f"Lanes: {len(due)} due, {len(running)} running, {len(ended)} ended. {advice}"
        return AgentStatus(folder=self.folder, due=due, running=running, ended=ended, text=text, done=done)
