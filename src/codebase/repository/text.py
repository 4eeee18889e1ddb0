"""Turning bytes into text, for the repository's files and for those that the user names."""

import codecs
import re
from difflib import SequenceMatcher
from pathlib import Path

from charset_normalizer import from_bytes

from ...common.errors import SetupError

MAX_USER_FILE_MB = 100

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")


def decode(content: bytes) -> str:
    """The text of `content`, without a byte order mark and with LF as its only line break."""
    return _detect(content)[1].replace("\r\n", "\n").replace("\r", "\n")


def rewrite(content: bytes, old: str, new: str) -> bytes:
    """The file that reads as `old`, changed to read as `new`. Its other lines, encoding and line ends are kept.

    Raises `UnicodeEncodeError` if its encoding lacks a character.
    """
    encoding, text = _detect(content)
    # These two would write their own byte order mark, in this machine's order.
    if encoding in ("utf_16", "utf_32"):
        encoding += "_le" if content.startswith(codecs.BOM_LE) else "_be"
    saved, wanted = _LINE.findall(text), _LINE.findall(new)
    line_end = max(("\n", "\r\n", "\r"), key=[line[len(line.rstrip("\r\n")) :] for line in saved].count)
    lines = []
    for kind, start, end, first, last in SequenceMatcher(None, _LINE.findall(old), wanted).get_opcodes():
        lines += saved[start:end] if kind == "equal" else [line.replace("\n", line_end) for line in wanted[first:last]]
    mark = content[: len(content) - len(text.encode(encoding))]
    return mark + "".join(lines).encode(encoding)


def _detect(content: bytes) -> tuple[str, str]:
    # With no sample to judge, the first encoding that fits wins. Left to guess, it reads a short "café" as Arabic.
    matches = from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"],
        steps=1,
        chunk_size=1,
        threshold=100,
        preemptive_behaviour=False,
    )
    best = matches.best()
    return (best.encoding, str(best)) if best is not None else ("utf_8", "")


def is_binary(text: str) -> bool:
    """Whether control characters are common. A stray NUL is not enough, or one byte could hide a source file."""
    head = text[:8000]
    return "\0" in head and len(_CONTROL.findall(head)) > max(3, len(head) // 20)


def read_user_file(path: Path | str, what: str) -> str:
    """The text of a file or pipe that the user named. `what` names it in errors, as in "scope file"."""
    limit = MAX_USER_FILE_MB * 1_000_000
    try:
        with Path(path).open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise SetupError(f"Cannot read the {what} {path}: {error.strerror}. Check the path.") from None
    if len(content) > limit:
        raise SetupError(f"The {what} {path} is over the limit of {MAX_USER_FILE_MB} MB. Give a smaller one.")
    if is_binary(text := decode(content)):
        raise SetupError(f"The {what} {path} is not text. Save it as plain text, in UTF-8.")
    return text
