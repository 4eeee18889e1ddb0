"""Which readings stand in for those that an audit would buy, and where their lines are now."""

import hashlib
from collections.abc import Iterable

from pydantic_core import to_json

from ...common.lines import LineSet
from ...lanes.presets import PRESETS, SYSTEM_PROMPT
from ...lanes.spec import Assignment, Lane, Role
from ...lanes.tiers import AGENT, TIERS, is_as_strong
from ...reports.report import Reading
from ..config.settings import Settings
from .changes import Changes


def method_of(settings: Settings, lane: Lane | None = None) -> Reading:
    """How this given lane reads, or else the hunters of a plan, who share the presets among them. It has no lines."""
    asked = [lane.focus, lane.tools, lane.effort] if lane else [preset.focus for preset in PRESETS.values()]
    prompts = to_json([SYSTEM_PROMPT, settings.context, settings.scope.diff, asked])
    model = settings.model_of(Assignment(lane=lane)) if lane else settings.model_for(Role.HUNT)
    return Reading(
        model=settings.stand_in or model, tier=settings.tier, prompts=hashlib.sha256(prompts).hexdigest()[:16]
    )


def stands_in(reading: Reading, wanted: Reading) -> bool:
    """Nothing is known of a coding agent's model, so it ranks below every other. Rules are free, and never skipped."""
    good_model = wanted.model in (reading.model, AGENT) or is_as_strong(reading.model, wanted.model)
    good_tier = reading.tier in list(TIERS)[list(TIERS).index(wanted.tier) :]
    return good_model and good_tier and reading.prompts == wanted.prompts


def carry_readings(readings: Iterable[Reading], changes: Changes) -> list[Reading]:
    """Each with the lines that still hold, where they now stand."""
    carried = (
        reading.of(
            changes.with_blank_lines(LineSet(now for then in reading.stretches() for now in changes.settled(then)))
        )
        for reading in readings
    )
    return [reading for reading in carried if reading.lines]
