"""What the run's lanes have taken so far, in turns and tokens. Lanes that report no usage teach nothing."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

from ...lanes.conversation import BYTES_PER_TOKEN
from ...lanes.models.pricing import Usage
from ...lanes.spec import Role
from ...lanes.state import LaneState
from ..config.pace import Pace

OUTLAST = 1.25
"""Lanes that are still going are taken to outlast the longest so far by this much at most."""


@dataclass(slots=True)
class _Tokens:
    """Sums over one model's turns. Only a turn that follows another shows growth, and what the cache lost."""

    turns: int = 0
    output: int = 0
    later_turns: int = 0
    growth: int = 0
    carried: int = 0
    missed: int = 0

    def count(self, usage: Usage, last_prompt: int | None) -> None:
        self.turns += 1
        self.output += usage.output
        if last_prompt is not None:
            carried = min(last_prompt, usage.prompt)
            self.later_turns += 1
            self.growth += usage.prompt - carried
            self.carried += carried
            self.missed += max(0, carried - usage.cache_read)


class Experience:
    def __init__(self) -> None:
        self._tokens: defaultdict[str, _Tokens] = defaultdict(_Tokens)
        self._last_prompts: dict[str, int] = {}
        self._hunters, self._verifiers = Counter[str](), Counter[str]()

    @property
    def has_hunted(self) -> bool:
        return self._hunters["turns"] > 0

    @property
    def hunters_completed(self) -> int:
        return self._hunters["completed"]

    @property
    def has_verified(self) -> bool:
        return self._verifiers["checks"] > 0

    def replied(self, lane: LaneState, model: str, usage: Usage) -> None:
        name, role = lane.assignment.name, lane.assignment.role
        # The other roles read no code, so their turns say nothing of a hunter's.
        if not usage.prompt or role not in (Role.PLAN, Role.HUNT, Role.VERIFY):
            return
        self._tokens[model].count(usage, self._last_prompts.get(name))
        self._last_prompts[name] = usage.prompt
        if role is Role.HUNT and lane.turns == 1:
            source = int(lane.conversation.shared_bytes / BYTES_PER_TOKEN)
            self._hunters.update(started=1, prefixes=usage.prompt - source)
        if role is Role.HUNT:
            self._hunters["turns"] += 1
            self._hunters["longest"] = max(self._hunters["longest"], lane.turns)

    def completed(self, lane: LaneState) -> None:
        if self._last_prompts.pop(lane.assignment.name, None) is None:
            return
        if lane.assignment.role is Role.HUNT:
            self._hunters.update(completed=1, findings=len(lane.findings))
        elif lane.assignment.role is Role.VERIFY:
            self._verifiers.update(turns=lane.turns, checks=sum(map(len, lane.assignment.subjects)))

    def pace(self, model: str, assumed: Pace) -> Pace:
        """`assumed`, with each figure that the run has shown put in its place."""
        hunters, verifiers = self._hunters, self._verifiers
        seen = {"turns": max(assumed.turns, hunters["longest"] * OUTLAST)}
        if hunters["started"]:
            seen["prefix_tokens"] = max(assumed.prefix_tokens, hunters["prefixes"] / hunters["started"])
        if completed := hunters["completed"]:
            # The first to finish are the shortest, so the turns of those that have not finished count too.
            seen["turns"] = min(hunters["turns"] / completed, hunters["longest"] * OUTLAST)
            seen["findings"] = hunters["findings"] / completed
        if self.has_verified:
            seen["turns_per_check"] = verifiers["turns"] / verifiers["checks"]
        if tokens := self._tokens.get(model):
            seen["output_tokens"] = tokens.output / tokens.turns
            seen["growth_tokens"] = seen["output_tokens"] + assumed.growth_tokens - assumed.output_tokens
            if tokens.later_turns:
                seen["growth_tokens"] = tokens.growth / tokens.later_turns
                seen["cache_misses"] = tokens.missed / tokens.carried
        return replace(assumed, **seen)
