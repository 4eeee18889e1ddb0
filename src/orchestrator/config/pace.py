"""How a model goes about a lane. Every estimate of cost starts from one of these."""

from dataclasses import dataclass, replace

from ...lanes.spec import Effort

PREFIX_TOKENS = 9_000


@dataclass(frozen=True, slots=True)
class Pace:
    """In turns and tokens, so that it holds for a part of any size and a model of any price."""

    turns: float
    """Of a hunter that is left to finish."""
    output_tokens: float
    """Of one turn, thinking included."""
    growth_tokens: float
    """What one turn adds to the context: its reply and its tools' results."""
    prefix_tokens: float = PREFIX_TOKENS
    """What a first request holds besides the source: tools, system prompt and brief."""
    findings: float = 2
    """That a hunter reports."""
    turns_per_check: float = 2
    """That a verifier takes over one finding."""
    cache_misses: float = 0
    """The share of its context that a turn pays for afresh."""


# Assumptions, not measurements of a model. A run replaces them with what its journal shows.
BRISK = Pace(turns=2, output_tokens=1_200, growth_tokens=2_700, turns_per_check=0.5)
USUAL = Pace(turns=12, output_tokens=1_200, growth_tokens=2_700)
HEAVY = Pace(turns=22, output_tokens=7_000, growth_tokens=8_500)

_TURNS = {"low": 10, "medium": 12, "high": 16, "xhigh": 20, "max": 24}


def usual_pace(effort: Effort) -> Pace:
    return replace(USUAL, turns=_TURNS[effort])


def pace_range(known: Pace | None) -> tuple[Pace, Pace]:
    """The cheapest and the dearest that a plan allows for. Even a known model takes longer over some code."""
    if known is None:
        return BRISK, HEAVY
    return replace(known, turns=known.turns * 2 / 3), replace(known, turns=known.turns * 3 / 2)
