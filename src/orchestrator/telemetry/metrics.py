"""The GenAI token and duration histograms, with the conventions' bucket bounds."""

from opentelemetry.metrics import MeterProvider

from ...lanes.entries import Replied

TOKEN_BOUNDS = [4**power for power in range(14)]
SECOND_BOUNDS = [0.01 * 2**power for power in range(14)]


class Metrics:
    def __init__(self, meters: MeterProvider, provider: str) -> None:
        self._provider = provider
        self._tokens, self._model_s, self._tool_s = (
            meters.get_meter("laneaudit").create_histogram(name, unit, explicit_bucket_boundaries_advisory=bounds)
            for name, unit, bounds in (
                ("gen_ai.client.token.usage", "{token}", TOKEN_BOUNDS),
                ("gen_ai.client.operation.duration", "s", SECOND_BOUNDS),
                ("gen_ai.execute_tool.duration", "s", SECOND_BOUNDS),
            )
        )

    def count_reply(self, model: str, reply: Replied) -> None:
        about = self._about(model)
        self._tokens.record(reply.usage.prompt, about | {"gen_ai.token.type": "input"})
        self._tokens.record(reply.usage.output, about | {"gen_ai.token.type": "output"})
        self._model_s.record(reply.seconds, about)

    def count_failure(self, model: str, seconds: float, error: str) -> None:
        self._model_s.record(seconds, self._about(model) | {"error.type": error})

    def count_tool_call(self, name: str, seconds: float, error: str | None) -> None:
        self._tool_s.record(seconds, {"gen_ai.tool.name": name} | ({"error.type": error} if error else {}))

    def _about(self, model: str) -> dict[str, str]:
        return {"gen_ai.operation.name": "chat", "gen_ai.provider.name": self._provider, "gen_ai.request.model": model}
