"""Text from a repository or a model, made harmless to a terminal, a CI log and a reader's eye."""

import re

from pydantic_core import to_json

from ..common.visible import unbroken, visible

# GitHub obeys `::name` at the start of a line. Known names are broken elsewhere too, in case the line is wrapped.
_WORKFLOW_COMMAND = re.compile(
    r"^([^\S\n]*:)(?=:)|((?<![\w>]):)(?=:(?:error|warning|notice|debug|echo|group|endgroup|\w+-\w))",
    re.MULTILINE | re.IGNORECASE,
)
# GitHub, Azure Pipelines and TeamCity obey these anywhere in a line.
_LOG_COMMAND = re.compile(r"(##(?:vso|teamcity)?)\[", re.IGNORECASE)


def plain(text: str) -> str:
    """Make `text` safe to print: controls and bidi marks are spelled out, and a backslash breaks CI commands."""
    text = _LOG_COMMAND.sub(r"\1\\[", visible(text))
    return _WORKFLOW_COMMAND.sub(r"\1\2\\", text) if "::" in text else text


def one_line(text: str) -> str:
    """For a name or a title, which must not pose as further lines of the report."""
    return unbroken(text).replace("\t", " ")


def plain_html(page: str) -> str:
    """Make a page safe to print, without changing what a browser shows."""
    return re.sub(r"(\n[^\S\n]*+:):", r"\1&#58;", _LOG_COMMAND.sub(r"\1&#91;", page))


def plain_json(document: str) -> str:
    """Make JSON safe to print, without changing what it decodes to. Only ASCII is looked at."""
    return _LOG_COMMAND.sub(r"\1\\u005b", document).replace("\x7f", r"\u007f")


def json_text(document: object, indent: int | None = 2) -> str:
    return plain_json(to_json(document, indent=indent, ensure_ascii=True).decode()) + "\n"
