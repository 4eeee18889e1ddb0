"""A model that follows a script."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from anyio.lowlevel import checkpoint
from pydantic_core import from_json

from ..lanes.entries import Replied
from ..lanes.models.interface import ErrorKind, Message, ModelError, OnStart, Request
from ..lanes.models.pricing import Usage
from ..lanes.spec import Role
from ..lanes.tiers import SONNET
from .message import is_aside, write_message
from .prompt import Prompt, blocks_of
from .rules import InvalidRequestError, checked_prefixes
from .steps import Forever, Reply, Step, answers, resolve
from .tokens import BYTES_PER_TOKEN

_CORRECTIONS = ("Your last reply was", "That was not a valid")


class ScriptedModel:
    """Takes its steps in order, one a turn, and gives a valid answer once they run out.

    Every hunter follows `steps`, unless `lanes` has a script under its name, a glob that matches its name, or its
    role. The step is chosen from the request alone, so a script holds across retries, resumes and processes.
    Pass it as `model=`, or serve it with `FakeAPI`. `name` is the model whose prices apply.
    """

    def __init__(self, *steps: Step, lanes: Mapping[str, Sequence[Step]] | None = None, name: str = SONNET) -> None:
        self.name = name
        self.requests: list[Prompt] = []
        self._steps = steps
        self._lanes = dict(lanes or {})

    def requests_of(self, lane: str) -> list[Prompt]:
        return [prompt for prompt in self.requests if prompt.lane == lane]

    async def send(self, request: Request, on_start: OnStart) -> Message:
        prompt = Prompt(from_json(request.body))
        try:
            prefixes = checked_prefixes(prompt, BYTES_PER_TOKEN)
        except InvalidRequestError as error:
            raise ModelError(str(error), ErrorKind.REQUEST, unbilled=True) from None
        self.requests.append(prompt)
        on_start({})
        await checkpoint()
        return write_message(await self.reply_to(prompt), prompt, prefixes, BYTES_PER_TOKEN)

    async def reply_to(self, prompt: Prompt) -> Reply:
        reply = await resolve(_next_step(self._script_for(prompt), prompt), prompt)
        if prompt.tool_choice == "none" and reply.calls_tools:
            return await resolve(answers(), prompt)
        return reply

    def _script_for(self, prompt: Prompt) -> Sequence[Step]:
        globs = (key for key in self._lanes if fnmatchcase(prompt.lane, key))
        for key in (prompt.lane, *globs, prompt.role):
            if key in self._lanes:
                return self._lanes[key]
        return self._steps if prompt.role is Role.HUNT else ()


def _next_step(script: Sequence[Step], prompt: Prompt) -> Step:
    steps = iter(script)
    step = next(steps, None)
    answered = False
    for message in prompt.messages:
        if step is None or isinstance(step, Forever):
            break
        if message["role"] == "assistant":
            answered = blocks_of(message["content"])[-1]["type"] == "text"
            step = step if is_aside(message) else next(steps, None)
            continue
        # A reply that the engine discards leaves no trace but a correction. So does an invalid answer, which it keeps.
        corrections = sum(notice.startswith(_CORRECTIONS) for notice in prompt.notices_in(message))
        for _ in range(corrections - answered):
            step = next(steps, None) if _is_discarded(step) else step
    return step or answers()


def _is_discarded(step: Step | None) -> bool:
    """False for a sound step that a fault cut off, so that it is taken again."""
    if not isinstance(step, Reply):
        return False
    blocks = [{"id": ""} | block for block in step.content]
    return not Replied.of("", {"content": blocks, "stop_reason": step.stop_reason}, Usage(), 0, 0).echoable
