"""Putting a streamed reply together. Deltas are joined once, and each tool input is parsed once."""

import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from .interface import ErrorKind, Message, ModelError, Receipt

_TEXT_FIELDS = {"text_delta": "text", "thinking_delta": "thinking", "input_json_delta": "partial_json"}
_UNTRANSLATED_STOPS = {"stop": "end_turn", "tool_calls": "tool_use", "length": "max_tokens"}
"""Gateways in front of other vendors' models let these through."""


class StreamAccumulator:
    def __init__(self, receipt: Receipt, region: str | None = None) -> None:
        """`region` is that of an endpoint which does not name its own in the usage."""
        self.started = self.stopped = False
        self._receipt = receipt
        self._usage: dict[str, Any] = {}
        self._place = {"inference_geo": region} if region else {}
        self._message: Message = {}
        self._blocks: dict[int, dict[str, Any]] = {}
        self._pieces: defaultdict[tuple[int, str], list[str]] = defaultdict(list)

    def add(self, event: Mapping[str, Any]) -> None:
        match event.get("type"):
            case "content_block_delta":
                delta = event["delta"]
                if field := _TEXT_FIELDS.get(delta["type"]):
                    self._pieces[event["index"], field].append(delta[field] or "")
                elif delta["type"] == "signature_delta":
                    self._blocks[event["index"]]["signature"] = delta["signature"]
                elif delta["type"] == "citations_delta":
                    block = self._blocks[event["index"]]
                    block["citations"] = [*(block.get("citations") or ()), delta["citation"]]
            case "content_block_start":
                self._blocks[event["index"]] = event["content_block"]
            case "message_start":
                self._message, self.started = event["message"], True
                self._count(self._message.get("usage"))
            case "message_delta":
                self._message |= {name: value for name, value in event["delta"].items() if value is not None}
                self._count(event.get("usage"))
            case "message_stop":
                self.stopped = True
            case "message":
                # A gateway that does not stream sends the reply whole.
                self._message, self._blocks = dict(event), dict(enumerate(event["content"]))
                self._count(event.get("usage"))

    @property
    def has_output(self) -> bool:
        return bool(self._blocks)

    def most_output(self) -> int | None:
        """A token for each byte so far. Thinking arrives only in its signature, so until then there is no bound."""
        if any(block["type"] == "thinking" and not block.get("signature") for block in self._blocks.values()):
            return None
        return len(json.dumps([*self._blocks.values(), *map("".join, self._pieces.values())]))

    def message(self) -> Message:
        """Raises `ModelError` unless the reply said why it stopped, since a cut one can look whole."""
        if not (reason := self._message.get("stop_reason")):
            raise ModelError("The reply ended early, or was not a reply at all.", ErrorKind.TRANSIENT, unbilled=False)
        reason = _UNTRANSLATED_STOPS.get(reason) or str(reason)
        for (index, field), pieces in self._pieces.items():
            block, text = self._blocks[index], "".join(pieces)
            if field != "partial_json":
                block[field] = (block.get(field) or "") + text
            elif text:
                block["input"] = _parse_input(text, reason)
        for block in self._blocks.values():
            if block["type"] == "tool_use" and block.get("input") is None:
                block["input"] = {}
        return self._message | {"stop_reason": reason, "content": list(self._blocks.values()), "usage": self._usage}

    def _count(self, usage: Mapping[str, Any] | None) -> None:
        # Counts are cumulative, so a later one replaces the earlier. Gateways send zeros for those that they lack.
        self._usage |= {name: count for name, count in (usage or {}).items() if count} | self._place
        self._receipt.usage = self._usage


def _parse_input(text: str, stop_reason: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        if stop_reason in ("tool_use", "end_turn", "pause_turn"):
            raise ModelError("A tool call arrived truncated.", ErrorKind.TRANSIENT, unbilled=False) from None
        return {}
