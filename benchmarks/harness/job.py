"""The work that a contender is given, and what it took."""

import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import anyio

from laneaudit.lanes.limits import REPLY_TOKENS
from laneaudit.lanes.presets import SYSTEM_PROMPT
from laneaudit.lanes.tiers import SONNET


@dataclass(frozen=True)
class Job:
    """Every contender uses the same model, system prompt and `max_tokens`: laneaudit's."""

    lanes: Mapping[str, str]
    """Each lane's focus, by name."""
    tools: Sequence[Callable[..., Awaitable[str]]] = ()
    repo: Path | None = None
    """For laneaudit. Without one it audits a single line."""
    max_usd: float | None = None
    max_turns: int = 10_000
    shared: str = ""
    """What a peer adds to the system prompt of all its lanes."""
    head_start_s: float = 0
    """How long a peer's first lane runs alone, so that the others find the shared prefix cached."""

    model = SONNET
    max_tokens = REPLY_TOKENS

    @property
    def system(self) -> str:
        return f"{SYSTEM_PROMPT}\n\n{self.shared}".strip()


@dataclass
class Stopwatch:
    wall_s: float = 0
    cpu_s: float = 0
    _began: tuple[float, float] = field(default=(0, 0), repr=False)

    def start(self) -> None:
        self._began = time.monotonic(), time.process_time()

    def stop(self) -> None:
        self.wall_s, self.cpu_s = time.monotonic() - self._began[0], time.process_time() - self._began[1]


@dataclass
class Effort:
    lanes: Stopwatch = field(default_factory=Stopwatch)
    """From before the first lane starts until the last has ended."""
    whole: Stopwatch = field(default_factory=Stopwatch)
    """With all that comes before and after, such as indexing and writing reports."""
    peak_mb: float = 0
    held_usd: list[float] = field(default_factory=list)
    """What laneaudit's open holds came to, each time that it took one."""


async def side_by_side(job: Job, effort: Effort, converse: Callable[[str], Awaitable[object]]) -> None:
    """Run a peer's lanes at once. A first message names its lane as laneaudit's does, for the script to go by."""
    effort.lanes.start()
    async with anyio.create_task_group() as tasks:
        for number, (name, focus) in enumerate(job.lanes.items()):
            tasks.start_soon(converse, f"Lane: {name}\nRole: hunt\n\n{focus}")
            if number == 0:
                await anyio.sleep(job.head_start_s)
    effort.lanes.stop()
