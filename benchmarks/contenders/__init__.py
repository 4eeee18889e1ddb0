"""laneaudit and its peers. Each module has `async work(job, effort, **options)`, and is imported in its own process."""

from typing import NamedTuple


class Contender(NamedTuple):
    label: str
    module: str
    options: dict[str, object]
    uvloop: bool = False


OURS = Contender("laneaudit", "ours", {})

RUNNER = Contender("SDK tool runner", "runner", {"tuned": False})
PYDANTIC_AI = Contender("pydantic-ai", "pydantic_agent", {"tuned": False})
LANGGRAPH = Contender("LangGraph", "langgraph_agent", {"tuned": False})
AS_THEY_COME = RUNNER, PYDANTIC_AI, LANGGRAPH

TUNED_RUNNER = Contender("SDK tool runner, tuned", "runner", {"tuned": True}, uvloop=True)
TUNED_PYDANTIC_AI = Contender("pydantic-ai, tuned", "pydantic_agent", {"tuned": True}, uvloop=True)
TUNED_LANGGRAPH = Contender("LangGraph, tuned", "langgraph_agent", {"tuned": True}, uvloop=True)
TUNED = TUNED_RUNNER, TUNED_PYDANTIC_AI, TUNED_LANGGRAPH

STREAMING_RUNNER = Contender(
    "SDK tool runner, tuned, streaming, no threads", "runner", {"tuned": True, "stream": True, "thread": False}, True
)
BARE = Contender("The SDK's streaming POST alone", "bare", {})
