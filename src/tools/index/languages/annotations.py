"""Entry points that an annotation or an attribute declares, as in Spring, JAX-RS, ASP.NET, Symfony and actix."""

import re
from collections.abc import Sequence

_VERBS = "get|post|put|patch|delete|head|options"
_NAME = re.compile(r"[@#\[\s]*(?:\w+(?:\.|::|\\))*(\w*)")
_ROUTE = re.compile(rf"(?:http)?({_VERBS})(?:mapping)?|requestmapping|route|path|acceptverbs", re.IGNORECASE)
_PATH = re.compile(r"""(?:[({\[]\s*|\b(?:path|value|uri|template)\s*[=:][\s{]*)(["'])(.*?)\1""")
_OTHER_LISTS = re.compile(r"\b(?!path|value)\w+\s*[=:]\s*[{\[][^\]}]*[\]}]")
_METHOD = re.compile(rf"""\bmethods?\s*[=:][\s{{\["']*(?:RequestMethod\.)?({_VERBS})\b""", re.IGNORECASE)
_HANDLERS = re.compile(
    r"(Message|Query|Mutation|Subscribe|Schema)Mapping|(Kafka|Rabbit|Jms|Sqs)Listener|OnMessage|WebMethod|Scheduled"
    r"|AsMessageHandler"
)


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
