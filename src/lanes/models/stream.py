"""Putting a streamed reply together. Deltas are joined once, and each tool input is parsed once."""

import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from .interface import ErrorKind, Message, ModelError

_TEXT_FIELDS = {"text_delta": "text", "thinking_delta": "thinking", "input_json_delta": "partial_json"}


class StreamAccumulator:
    def __init__(self) -> None:
        self._message: Message = {}
        self._blocks: dict[int, dict[str, Any]] = {}
        self._pieces: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
        self._stopped = False

    def add(self, event: Mapping[str, Any]) -> None:
        match event["type"]:
            case "content_block_delta":
                delta = event["delta"]
                if field := _TEXT_FIELDS.get(delta["type"]):
                    self._pieces[event["index"], field].append(delta[field])
                elif delta["type"] == "signature_delta":
                    self._blocks[event["index"]]["signature"] = delta["signature"]
                elif delta["type"] == "citations_delta":
                    block = self._blocks[event["index"]]
                    block["citations"] = [*(block.get("citations") or ()), delta["citation"]]
            case "content_block_start":
                self._blocks[event["index"]] = event["content_block"]
            case "message_start":
                self._message = event["message"]
            case "message_delta":
                # Counts are cumulative: a later one replaces the earlier.
                counts = {name: count for name, count in (event.get("usage") or {}).items() if count is not None}
                self._message |= event["delta"] | {"usage": (self._message.get("usage") or {}) | counts}
            case "message_stop":
                self._stopped = True

    def message(self) -> Message:
        """Raises `ModelError` unless the stream ran to its end, since a cut one can look whole."""
        if not self._stopped or not self._message.get("stop_reason"):
            raise ModelError("The reply ended early, or was not a reply at all.", ErrorKind.TRANSIENT, unbilled=False)
        for (index, field), pieces in self._pieces.items():
            block, text = self._blocks[index], "".join(pieces)
            if field != "partial_json":
                block[field] = (block.get(field) or "") + text
            elif text:
                block["input"] = self._parse_input(text)
        return self._message | {"content": list(self._blocks.values())}

    def _parse_input(self, text: str) -> object:
        try:
            return json.loads(text)
        except ValueError:
            if self._message["stop_reason"] in ("tool_use", "pause_turn"):
                raise ModelError("A tool call arrived truncated.", ErrorKind.TRANSIENT, unbilled=False) from None
            return {}
