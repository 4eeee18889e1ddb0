"""The requests that the Messages API turns down with a 400."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from ..lanes.opening import BACKGROUND_CALL, SOURCE_CALL
from .prompt import Block, Prompt, blocks_of
from .tokens import Prefix, Signature, prefixes_of

MAX_BREAKPOINTS = 4
MAX_OUTPUT_TOKENS = 128_000
MAX_OPTIONAL_PARAMETERS = 24
UNSUPPORTED_KEYWORDS = {
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "maxItems", "uniqueItems", "oneOf", "prefixItems", "nullable"),
}


class InvalidRequestError(Exception):
    pass


def checked_prefixes(prompt: Prompt, bytes_per_token: float) -> list[Prefix]:
    """Read a request, or raise `InvalidRequestError` for the first rule that it breaks."""
    try:
        prefixes = prefixes_of(prompt, bytes_per_token)
        problems = [
            *_parameters(prompt),
            *_messages(prompt),
            *_calls(prompt, prefixes),
            *_tool_pairs(prefixes),
            *_breakpoints(prompt, prefixes),
            *_thinking(prefixes),
            *_schemas(prompt),
        ]
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InvalidRequestError(f"The request is malformed: {error!r}") from None
    if problems:
        raise InvalidRequestError(problems[0])
    return prefixes


def check_provider(prompt: Prompt, provider: str) -> None:
    """Raises `InvalidRequestError` for a feature that this cloud lacks, or has switched off by default."""
    searches = {tool["type"] for tool in prompt.body.get("tools") or () if "web_search" in tool.get("type", "")}
    if lacking := {"bedrock": searches, "vertex": searches - {"web_search_20250305"}}.get(provider):
        raise InvalidRequestError(f"tools: {min(lacking)} is not supported")
    if provider == "vertex" and prompt.output_format:
        raise InvalidRequestError("constraints/vertexai.allowedPartnerModelFeatures does not allow structured_outputs")


def _parameters(prompt: Prompt) -> Iterator[str]:
    body = prompt.body
    if not isinstance(body["model"], str):
        yield "model: Input should be a valid string"
    for name in {"temperature", "top_p", "top_k"} & body.keys():
        yield f"{name}: this parameter is not supported"
    if not 0 <= body["max_tokens"] <= MAX_OUTPUT_TOKENS:
        yield f"max_tokens: {body['max_tokens']} is not between 0 and {MAX_OUTPUT_TOKENS}"
    if (body.get("thinking") or {"type": "adaptive"})["type"] != "adaptive":
        yield "thinking.type: only adaptive thinking is supported"
    if prompt.tool_choice not in ("auto", "none"):
        yield f"tool_choice: type {prompt.tool_choice!r} forces tool use, which is not supported"
    names = [tool["name"] for tool in body.get("tools") or ()]
    if len(set(names)) < len(names):
        yield "tools: tool names must be unique"


def _messages(prompt: Prompt) -> Iterator[str]:
    for number, message in enumerate(prompt.body["messages"]):
        if message["role"] not in ("user", "assistant", "system"):
            yield f"messages.{number}: unexpected role {message['role']!r}"
        if not message["content"]:
            yield f"messages.{number}: all messages must have non-empty content"
        blocks = blocks_of(message["content"])
        for position, block in enumerate(blocks):
            if block["type"] == "text" and not block["text"].strip() and not _is_signed(block, blocks[position:]):
                yield f"messages.{number}: text content blocks must contain non-whitespace text"
            if block["type"] == "tool_result" and block.get("is_error") and not block.get("content"):
                yield f"messages.{number}: tool_result content cannot be empty if is_error is true"
    last = prompt.body["messages"][-1]
    paused = any(block["type"] == "server_tool_use" for block in blocks_of(last["content"]))
    if last["role"] == "assistant" and not paused:
        yield "Assistant message prefill is not supported. The conversation must end with a user message."


def _is_signed(text: Block, following: list[Block]) -> bool:
    return bool(text["text"]) and any(block["type"] == "thinking" for block in following)


def _calls(prompt: Prompt, prefixes: list[Prefix]) -> Iterator[str]:
    """A model may call a tool that does not exist, so only the calls that the engine writes must name one."""
    declared = {tool["name"] for tool in prompt.body.get("tools") or ()}
    for call in (prefix.block for prefix in prefixes if prefix.block.get("type") == "tool_use"):
        if not re.fullmatch(r"[a-zA-Z0-9_-]+", call["id"]):
            yield f"tool_use.id: {call['id']!r} may hold only letters, digits, '_' and '-'"
        if call["id"] in (SOURCE_CALL, BACKGROUND_CALL) and call["name"] not in declared:
            yield f"tool_use.name: {call['name']!r} is not among the request's tools"


def _tool_pairs(prefixes: list[Prefix]) -> Iterator[str]:
    seen: set[str] = set()
    waiting: list[str] = []
    for _, run in groupby(prefixes, lambda prefix: prefix.section):
        blocks = [prefix.block for prefix in run]
        results = [block["tool_use_id"] for block in blocks if block.get("type") == "tool_result"]
        if sorted(results) != sorted(waiting):
            yield f"Each tool_use needs one tool_result in the next message. Calls: {waiting}; results: {results}"
        if any(block["type"] != "tool_result" for block in blocks[: len(results)]):
            yield "tool_result blocks must come before any other content in their message"
        waiting = [block["id"] for block in blocks if block.get("type") == "tool_use"]
        if seen.intersection(waiting):
            yield "tool_use ids must be unique"
        seen.update(waiting)
    if waiting:
        yield f"Each tool_use needs one tool_result in the next message. Calls: {waiting}; results: []"


def _breakpoints(prompt: Prompt, prefixes: list[Prefix]) -> Iterator[str]:
    marked = [prefix.block for prefix in prefixes if prefix.block.get("cache_control")]
    if any(block.get("type") == "thinking" for block in marked):
        yield "cache_control cannot be set on a thinking block"
    markers = [holder["cache_control"] for holder in (*marked, prompt.body) if holder.get("cache_control")]
    if len(markers) > MAX_BREAKPOINTS:
        yield f"A maximum of {MAX_BREAKPOINTS} blocks with cache_control may be provided. Found {len(markers)}."
    hourly = [marker.get("ttl") == "1h" for marker in markers]
    if hourly != sorted(hourly, reverse=True):
        yield "A cache_control block with ttl='1h' must not come after one with ttl='5m'"


def _thinking(prefixes: list[Prefix]) -> Iterator[str]:
    earlier = None
    for prefix in prefixes:
        if prefix.block.get("type") == "thinking":
            signature = Signature.of(prefix.block)
            if signature.history != prefix.fingerprint.hex() or prefix.block["thinking"]:
                yield "Invalid signature in thinking block: it, or what came before it, has been changed"
            if earlier not in (None, signature.earlier_thinking):
                yield "Invalid signature in thinking block: an earlier thinking block has been removed"
            earlier = signature.history


def _schemas(prompt: Prompt) -> Iterator[str]:
    schemas = [tool["input_schema"] for tool in prompt.body.get("tools") or () if tool.get("strict")]
    schemas += [prompt.output_format["schema"]] if prompt.output_format else []
    optional = 0
    for root in schemas:
        for schema in _parts(root, root, ()):
            for keyword in UNSUPPORTED_KEYWORDS & schema.keys():
                yield f"Invalid schema: {keyword!r} is not supported"
            if schema.get("minItems", 0) > 1:
                yield "Invalid schema: 'minItems' values other than 0 or 1 are not supported"
            if schema.get("type") == "object" and schema.get("additionalProperties") is not False:
                yield "Invalid schema: for 'object' type, 'additionalProperties' must be set to false"
            optional += len(schema.get("properties", {}).keys() - set(schema.get("required", ())))
    if optional > MAX_OPTIONAL_PARAMETERS:
        yield f"Invalid schema: {optional} optional parameters, over the limit of {MAX_OPTIONAL_PARAMETERS}"


def _parts(schema: Block, root: Block, entered: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    yield schema
    if reference := schema.get("$ref"):
        if reference in entered or reference == "#":
            raise InvalidRequestError("Invalid schema: recursive schemas are not supported")
        yield from _parts(root["$defs"][reference.rpartition("/")[2]], root, (*entered, reference))
    children = [*schema.get("properties", {}).values(), *schema.get("anyOf", ()), *schema.get("allOf", ())]
    for child in [*children, schema["items"]] if "items" in schema else children:
        yield from _parts(child, root, entered)
