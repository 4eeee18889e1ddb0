"""A simulated model that thinks for as long as its shape says, and the repository that it audits.

It ignores its allowance. It confirms three flaws of its part, at random turns past the first third of a lane.
"""

import random
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import anyio
from pydantic_core import from_json

from laneaudit import Role
from laneaudit.testing import Prompt, ScriptedModel, answers, calls, reports, says, stops, together
from laneaudit.testing.api.bill import RATES
from laneaudit.testing.api.cache import PromptCache
from laneaudit.testing.message import write_message
from laneaudit.testing.rules import checked_prefixes
from laneaudit.testing.steps import resolve

BYTES_PER_TOKEN = 3
TOKENS_PER_S = 80
FILE_LINES, FLAW_EVERY = 300, 100
FLAWS_A_LANE = 3
NARROW_LANES = 4


class Shape(NamedTuple):
    turns: tuple[int, int]
    thinking: tuple[int, int]


SHAPES = {
    "brisk": Shape((2, 2), (300, 2_000)),
    "light": Shape((10, 15), (300, 2_000)),
    "heavy": Shape((15, 30), (2_000, 12_000)),
}


def write_repository(folder: Path, lines: int) -> None:
    for number in range(lines // FILE_LINES):
        text = "".join(_function(number, line) for line in range(1, FILE_LINES, 4))
        file = folder / _path(number)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)


def _path(number: int) -> str:
    return f"package_{number // 10}/module_{number}.py"


def _flaw(number: int, line: int) -> str:
    return f'return shell(f"convert {{path}} flaw_{number}_{line}.png")'


def _function(number: int, line: int) -> str:
    last = _flaw(number, line + 2) if line % FLAW_EVERY == 1 else f"return store.lookup(path, token, limit={line})"
    head = f"def step_{number}_{line}(store, path, password):"
    return f"{head}\n    token = store.session.digest(password, path)\n    {last}\n\n"


class Auditor(ScriptedModel):
    """Billed by the fake API's own cache and prices."""

    def __init__(self, shape: Shape, seed: int, lines: int) -> None:
        super().__init__()
        self.bill_usd = 0.0
        self._shape, self._seed, self._files = shape, seed, lines // FILE_LINES
        self._cache, self._turns = PromptCache(300, enabled=True), Counter[str]()

    async def send(self, request, on_start):
        prompt = Prompt(from_json(request.body))
        prefixes = checked_prefixes(prompt, BYTES_PER_TOKEN)
        cache_use = self._cache.read(prompt, prefixes)
        luck = random.Random(f"{self._seed} {prompt.lane} {request.turn}")
        reply = await resolve(self._step(prompt, luck), prompt)
        length = luck.randint(*self._shape.thinking) + 250 * len(reply.content)
        if length > prompt.body["max_tokens"]:
            reply = stops("max_tokens", says("So"))
        else:
            prompt.body["max_tokens"] = length
            self._turns[prompt.lane] += not prompt.wrapping_up
        message = write_message(reply, prompt, prefixes, BYTES_PER_TOKEN, full_length=True)
        message["usage"] |= cache_use.usage
        self.bill_usd += RATES[prompt.body["model"]].cost_usd(message["usage"])
        await anyio.sleep(2)
        self._cache.write(cache_use)
        on_start({})
        await anyio.sleep(message["usage"]["output_tokens"] / TOKENS_PER_S)
        return message

    def _step(self, prompt: Prompt, luck: random.Random):
        lane = random.Random(f"{self._seed} {prompt.lane}")
        turn, turns = self._turns[prompt.lane] + 1, lane.randint(*self._shape.turns)
        if prompt.role is Role.VERIFY:
            turns = min(turns, 2 * len(prompt.findings))
        if turn >= turns or prompt.wrapping_up or prompt.role in (Role.MERGE, Role.REMEMBER):
            return answers(lanes=self._narrow_lanes(lane)) if prompt.role is Role.PLAN else answers()
        if prompt.role is Role.HUNT:
            shown = re.findall(r"flaw_(\d+)_(\d+)", prompt.opening)
            flaws = [(lane.randint(max(1, turns // 3), turns - 1), flaw) for flaw in lane.sample(shown, len(shown))]
            if now := [_report(*map(int, flaw)) for when, flaw in flaws[:FLAWS_A_LANE] if when == turn]:
                return together(*now)
        start = luck.randint(1, FILE_LINES - 100)
        return calls("read_file", path=_path(luck.randrange(self._files)), start_line=start, end_line=start + 100)

    def _narrow_lanes(self, lane: random.Random) -> list[dict[str, object]]:
        return [
            {"name": f"question {n}", "focus": "Who may call this?", "paths": [_path(lane.randrange(self._files))]}
            for n in range(NARROW_LANES)
        ]


def _report(number: int, line: int):
    said = {"title": f"Shell injection in step_{number}_{line - 2}", "cwe": "CWE-78"}
    return reports(_path(number), line, quote=_flaw(number, line), **said)
