"""The model behind `--offline`. It works through the same loop and tools, and reports the leads as they are."""

import json
from typing import Any

from ...codebase.leads import Lead
from ...tools.context import ToolContext
from ...tools.toolbelt.leads import leads_of
from ..config import LaneConfig
from ..spec import Assignment
from .interface import ErrorKind, Message, ModelError, OnStart, Request


class OfflineModel:
    """Lists one lane's leads, reads them, reports them, and answers."""

    def __init__(self, assignment: Assignment, config: LaneConfig) -> None:
        topics = assignment.topics
        leads = leads_of(ToolContext(config.workspace, assignment.name, config.scope, topics))
        self._snapshot = config.workspace.snapshot
        self._leads = [lead for lead in leads if not topics or lead.topic in topics]

    async def send(self, request: Request, on_start: OnStart) -> Message:
        body = json.loads(request.body)
        turn = len(body["messages"]) // 2
        calls = [] if "tool_choice" in body else self._calls(turn)
        if calls:
            content = [
                {"type": "tool_use", "id": f"offline_{turn}_{number}", "name": name, "input": arguments}
                for number, (name, arguments) in enumerate(calls)
            ]
            return {"stop_reason": "tool_use", "content": content}
        if self._leads:
            self._check_reported(turn, body["messages"][-1]["content"])
        summary = f"Rule matches that no model reviewed: {len(self._leads)}."
        return {"stop_reason": "end_turn", "content": [{"type": "text", "text": json.dumps({"summary": summary})}]}

    def _calls(self, turn: int) -> list[tuple[str, dict[str, Any]]]:
        match turn:
            case 0:
                return [("list_leads", {})]
            case 1:
                return [("read_file", _place(lead)) for lead in self._leads]
            case 2:
                return [("report_finding", self._finding(lead)) for lead in self._leads]
            case _:
                return []

    def _finding(self, lead: Lead) -> dict[str, Any]:
        quote = "\n".join(self._snapshot.source(lead.path).lines[lead.start_line - 1 : lead.end_line])
        said = lead.model_dump(
            mode="json", include={"title", "description", "severity", "cwe", "recommendation", "rule"}
        )
        return {name: value for name, value in said.items() if value} | _place(lead) | {"quote": quote}

    def _check_reported(self, turn: int, results: list[dict[str, Any]]) -> None:
        """A rule cannot correct itself, so a match that went unreported must fail the lane, not vanish."""
        refusals = [result["content"] for result in results if result.get("is_error")]
        if turn < 3 or refusals:
            why = refusals[0] if refusals else "The lane's budget ended first."
            raise ModelError(f"Some rule matches were not reported. {why}", ErrorKind.REQUEST, unbilled=True)


def _place(lead: Lead) -> dict[str, Any]:
    return {"path": lead.path, "start_line": lead.start_line, "end_line": lead.end_line}
