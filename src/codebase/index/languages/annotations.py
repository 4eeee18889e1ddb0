"""Annotations and attributes: the guards, and the routes of Spring, JAX-RS, ASP.NET, Symfony, actix and Rocket."""

import re
from collections.abc import Iterable, Sequence

from tree_sitter import Node

from ..reader import HTTP_VERBS, quoted, text

_NAME = re.compile(r"[@#\[\s]*(?:\w+(?:\.|::|\\))*(\w*)")
_ROUTE = re.compile(rf"(?:http)?({HTTP_VERBS})(?:mapping)?|requestmapping|route|path|acceptverbs", re.IGNORECASE)
_PATH = re.compile(r"""(?:[({\[]\s*|\b(?:path|value|uri|template)\s*[=:][\s{]*)(["'])(.*?)\1""")
_OTHER_LISTS = re.compile(r"\b(?!path|value)\w+\s*[=:]\s*[{\[][^\]}]*[\]}]")
_METHOD = re.compile(rf"""\bmethods?\s*[=:][\s{{\["']*(?:RequestMethod\.)?({HTTP_VERBS})\b""", re.IGNORECASE)
_INERT = re.compile(
    r"Override|Suppress\w+|Produces\w*|Obsolete|(?i:deprecated)|allow|doc|expect|inline|must_use|warn|nodiscard"
)
_HANDLERS = re.compile(
    r"(Message|Query|Mutation|Subscribe|Schema)Mapping|(Kafka|Rabbit|Jms|Sqs)Listener|OnMessage|WebMethod|Scheduled"
    r"|AsMessageHandler"
)


def written(annotations: Iterable[Node], form: str = "{}") -> list[str]:
    """Each on one line, less those that speak only to a compiler or a reader."""
    lines = (quoted(form.format(text(annotation))) for annotation in annotations)
    return [line for line in lines if not _INERT.fullmatch(name_of(line))]


def name_of(annotation: str) -> str:
    """`Route`, for `@a.Route("/")`, `[Route]` or `#[a::Route]`."""
    return found[1] if (found := _NAME.match(annotation)) else ""


def entry_of(annotations: Sequence[str], of_class: Sequence[str] = ()) -> str:
    """Why a function with these annotations is an entry point, or "". Its class may give the start of its path."""
    verb, path = _route(annotations)
    if path is None:
        return next((f"handler {name}" for name in map(name_of, annotations) if _HANDLERS.fullmatch(name)), "")
    parts = (part.strip("/") for part in (_route(of_class)[1] or "", path))
    return " ".join(filter(None, ("route", verb.upper(), "/" + "/".join(filter(None, parts)))))


def _route(annotations: Sequence[str]) -> tuple[str, str | None]:
    verb, path = "", None
    for annotation in annotations:
        if route := _ROUTE.fullmatch(name_of(annotation)):
            method, written = _METHOD.search(annotation), _PATH.search(_OTHER_LISTS.sub("", annotation))
            verb = verb or route[1] or (method[1] if method else "")
            path = path or (written[2] if written else "")
    return verb, path
