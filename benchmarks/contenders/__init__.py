"""laneaudit and its peers. Each module has `async work(job, effort, **options)`, and is imported in its own process."""

from typing import NamedTuple

PYTHONS_THRESHOLD, RAISED_THRESHOLD = 700, 50_000


class Contender(NamedTuple):
    label: str
    module: str
    options: dict[str, object]
    uvloop: bool = False
    gc_threshold: int = RAISED_THRESHOLD


def _as_it_comes(label: str, module: str) -> Contender:
    return Contender(label, module, {"tuned": False}, gc_threshold=PYTHONS_THRESHOLD)


def _tuned(peer: Contender, variant: str = "", **options: object) -> Contender:
    return Contender(f"{peer.label}, tuned{variant}", peer.module, {"tuned": True, **options}, uvloop=True)


OURS = Contender("laneaudit", "ours", {})
EMBEDDED = OURS._replace(label="laneaudit, with Python's default collector", gc_threshold=PYTHONS_THRESHOLD)
BARE = Contender("The SDK's streaming POST alone", "bare", {})

RUNNER = _as_it_comes("SDK tool runner", "runner")
AS_THEY_COME = RUNNER, _as_it_comes("pydantic-ai", "pydantic_agent"), _as_it_comes("LangGraph", "langgraph_agent")
TUNED = TUNED_RUNNER, TUNED_PYDANTIC_AI, TUNED_LANGGRAPH = tuple(map(_tuned, AS_THEY_COME))
STREAMING_RUNNER = _tuned(RUNNER, ", streaming, no threads", stream=True, thread=False)
