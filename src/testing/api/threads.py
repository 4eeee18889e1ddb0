"""Conversations that the server holds, so that a client can send only what is new. The SDK's tool runner uses them."""

from typing import Any

from ...lanes.models.interface import Message
from ..rules import InvalidRequestError

Body = dict[str, Any]


class Threads:
    def __init__(self) -> None:
        self._held: dict[str, Body] = {}

    def whole(self, body: Body) -> Body:
        """The request as if the client had sent all of it."""
        match body:
            case {"thread": {"type": "continue", "previous_message_id": str(previous)}, "messages": [*added]}:
                if (held := self._held.get(previous)) is None:
                    raise InvalidRequestError(f"thread: there is no thread at {previous}")
                return body | held | {"messages": held["messages"] + added}
        return body

    def hold(self, body: Body, reply: Message) -> None:
        if body.get("thread"):
            messages = [*body["messages"], {"role": "assistant", "content": reply["content"]}]
            self._held[reply["id"]] = {"tools": body.get("tools"), "system": body.get("system"), "messages": messages}
