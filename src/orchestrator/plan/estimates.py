"""What lanes are likely to cost, at a pace that is assumed or that a run has shown."""

from contextlib import closing
from dataclasses import dataclass
from math import ceil
from pathlib import Path

from ...common.errors import SetupError
from ...common.run_files import JOURNAL_FILE
from ...lanes.conversation import BYTES_PER_TOKEN
from ...lanes.limits import CONTEXT_TOKENS, REPLY_TOKENS
from ...lanes.models.pricing import ModelPricing, Nanos, Usage
from ...lanes.spec import Role
from ..config.pace import HEAVY, Pace, usual_pace
from ..config.settings import Settings
from ..journal import RunState, SQLiteStore, replay
from ..journal.folder import existing_folder

NUMBERING = 1.1
"""Line numbers and file names add about a tenth to the source."""

CHECKED_CHARS = 20_000
"""What a verifier opens with."""
CHECKS_PER_LANE = 10

MARGIN = 1.2
"""Money is set aside for this much more than an estimate."""


def source_tokens(characters: int) -> int:
    return int(characters * NUMBERING / BYTES_PER_TOKEN)


@dataclass(frozen=True)
class Costs:
    """Of lanes on one model at one pace. `characters` is the size of the source that a lane opens with."""

    pricing: ModelPricing
    pace: Pace

    def source(self, characters: int) -> Nanos:
        """Of writing a part to the cache, once for all its lanes."""
        return self.pricing.cost(Usage(cache_write=source_tokens(characters)))

    def turns(self, characters: int, turns: float, after: int = 0) -> Nanos:
        """Of this many turns of a lane that has taken `after`, and finds its part in the cache."""
        pace, context = self.pace, self._context(characters, after + turns / 2)
        missed = int(context * pace.cache_misses)
        usage = Usage(0, missed + int(pace.growth_tokens), context - missed, int(pace.output_tokens))
        return int(turns * self.pricing.cost(usage))

    def lane(self, characters: int) -> Nanos:
        """Of a part's first hunter."""
        return self.source(characters) + self.turns(characters, self.pace.turns)

    def rest(self, characters: int, turns_taken: int) -> Nanos:
        """Of a hunter from here to its end. One that has outlasted the usual lane is taken to be near it."""
        if not turns_taken:
            return self.lane(characters)
        return self.turns(characters, max(self.pace.turns - turns_taken, self.pace.turns / 5), turns_taken)

    def headroom(self, characters: int) -> Nanos:
        """What must be there and is never spent, since a request is sent only if its worst case fits."""
        reply = int(min(REPLY_TOKENS, 2 * self.pace.output_tokens + 2_048))
        # A first request is held at a token a byte, and escapes lengthen it.
        opening = self._context(characters, 0) * BYTES_PER_TOKEN * MARGIN
        first = self.pricing.quote(int(opening)).worst(reply)
        last = self.pricing.quote(self._context(characters, self.pace.turns)).worst(reply)
        return max(last, first - self.lane(characters))

    def checks(self, findings: float) -> Nanos:
        """Of verifying this many findings, with the headroom for it."""
        if not findings:
            return 0
        lanes = ceil(findings / CHECKS_PER_LANE)
        turns = max(1, findings * self.pace.turns_per_check / lanes)
        hold = self.pricing.quote(max(25_000, self._context(CHECKED_CHARS, turns)))
        each = self.source(CHECKED_CHARS) + self.turns(CHECKED_CHARS, turns)
        return lanes * each + hold.worst(2_048 + int(self.pace.output_tokens))

    def _context(self, characters: int, turn: float) -> int:
        """A long lane starts afresh from its notes, so its context stops growing."""
        grown = min(self.pace.growth_tokens * turn, CONTEXT_TOKENS / 2)
        return int(self.pace.prefix_tokens + source_tokens(characters) + grown)


def assumed(settings: Settings, role: Role = Role.HUNT, pace: Pace | None = None) -> Costs:
    """Before a run: at `pace`, or that of the earlier run which was named, or else the usual one."""
    pace = pace or settings.pace or usual_pace(settings.limits.effort)
    return Costs(settings.pricing(settings.model_for(role)), pace)


def pace_of(folder: Path) -> Pace:
    """That of the run in `folder`. Raises `SetupError` if there is none, or if its hunters reported no usage."""
    with closing(SQLiteStore(existing_folder(folder) / JOURNAL_FILE)) as store:
        state = replay(store.rows(after=0))
    if not state.experience.has_hunted:
        raise SetupError(f"No hunter of the run in {folder} was billed, so it says nothing of costs. Give another.")
    return state.experience.pace(state.settings.model_for(Role.HUNT), assumed(state.settings).pace)


def learned(state: RunState, role: Role = Role.HUNT) -> Costs:
    """During a run. What it has yet to show is taken to be dear: that can delay a lane, and the opposite strands it."""
    settings = state.settings
    pace = state.experience.pace(settings.model_for(Role.HUNT), settings.pace or HEAVY)
    if (model := settings.model_for(role)) != settings.model_for(Role.HUNT):
        pace = state.experience.pace(model, pace)
    return Costs(settings.pricing(model), pace)
