"""A model's prose, which is loosely Markdown. Its code is kept as code, and the rest of its markup becomes text."""

import re
from collections.abc import Iterator
from itertools import cycle

from ..common.visible import visible
from .escapes import one_line

_FENCE = re.compile(r"^[ \t]*+```[\w+#-]*+[ \t]*+$", re.MULTILINE)
_CODE_SPAN = re.compile(r"`([^`\n]++)`")
# Forges link addresses, mentions and issue numbers even when they are escaped. Only code is left alone.
_WORD = r"[^\s<>()\[\]`]"
_LINKED = re.compile(rf"(?<!{_WORD})(?={_WORD}*?(?:://|www\.|@|#\d|GH-\d))({_WORD}++)", re.IGNORECASE)
_MARKUP = re.compile(r"[\\`*\[\]#|~$]|(?<![^\W_])_|_(?![^\W_])|^[-+=:](?! \w)")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def blocks(text: str) -> Iterator[tuple[str, bool]]:
    """The stretches of `text`, each with whether it was fenced as code."""
    stretches = _FENCE.split(visible(text.replace("\r\n", "\n")))
    return ((block.strip("\n"), fenced) for block, fenced in zip(stretches, cycle((False, True))) if block.strip())


def spans(text: str) -> Iterator[tuple[str, bool]]:
    """The stretches of a block, each with whether it stood in backticks."""
    return zip(_CODE_SPAN.split(text), cycle((False, True)))


def paragraphs(text: str) -> str:
    """Markdown that shows `text` with its lists and code, and with no heading, HTML, image, link or mention."""
    return "\n\n".join(
        fence(block) if fenced else "\n".join(map(inline, block.split("\n"))) for block, fenced in blocks(text)
    )


def inline(text: str) -> str:
    """The same within one line."""
    pieces: list[str] = []
    after_code = False
    for span, quoted in spans(one_line(text).strip()):
        for piece, is_code in [(span, True)] if quoted else zip(_LINKED.split(span), cycle((False, True))):
            if piece:
                # Two code spans that touched would be read as one longer run of backticks.
                pieces.append(" " * after_code + code(piece) if is_code else _escape(piece))
                after_code = is_code
    return "".join(pieces)


def code(text: str) -> str:
    text = one_line(text)
    ticks = _ticks(text, at_least=1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text or ' '}`"


def fence(text: str, language: str = "") -> str:
    ticks = _ticks(text, at_least=3)
    return f"{ticks}{language}\n{visible(text)}\n{ticks}"


def _ticks(text: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", text))])


def _escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text).translate(_ENTITIES)
