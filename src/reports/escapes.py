"""Text from a repository or a model, made harmless to a terminal, a CI log and a reader's eye."""

import re

# Controls other than tab and newline, lone surrogates, and characters that reorder or hide text.
_UNSEEN = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u180e\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f"
    r"\ud800-\udfff\ufeff\ufff9-\ufffb\U000e0000-\U000e007f]"
)
# GitHub obeys `::name` at the start of a line. Known names are broken elsewhere too, in case the line is wrapped.
_WORKFLOW_COMMAND = re.compile(
    r"^([^\S\n]*:)(?=:)|((?<![\w>]):)(?=:(?:error|warning|notice|debug|echo|group|endgroup|\w+-\w))",
    re.MULTILINE | re.IGNORECASE,
)
# GitHub, Azure Pipelines and TeamCity obey these anywhere in a line.
_LOG_COMMAND = re.compile(r"(##(?:vso|teamcity)?)\[", re.IGNORECASE)


def visible(text: str) -> str:
    """Spell out the characters that a reader would not see, as Python does: `\\x1b`, `\\u202e`."""
    return _UNSEEN.sub(lambda found: ascii(found[0])[1:-1], text)


def plain(text: str) -> str:
    """Make `text` safe to print: controls and bidi marks are spelled out, and a backslash breaks CI commands."""
    text = _LOG_COMMAND.sub(r"\1\\[", visible(text))
    return _WORKFLOW_COMMAND.sub(r"\1\2\\", text) if "::" in text else text


def one_line(text: str) -> str:
    """For a name or a title, which must not pose as further lines of the report."""
    return visible(text).replace("\n", r"\n").replace("\t", " ")


def plain_html(page: str) -> str:
    """Make a page safe to print, without changing what a browser shows."""
    return re.sub(r"(\n[^\S\n]*+:):", r"\1&#58;", _LOG_COMMAND.sub(r"\1&#91;", page))


def plain_json(document: str) -> str:
    """Make JSON safe to print, without changing what it decodes to. Only ASCII is looked at."""
    return _LOG_COMMAND.sub(r"\1\\u005b", document).replace("\x7f", r"\u007f")
