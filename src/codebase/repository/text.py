"""Turning bytes into text, for the repository's files and for those that the user names."""

import re
from pathlib import Path

from charset_normalizer import from_bytes

from ...common.errors import SetupError

MAX_USER_FILE_MB = 100

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")


def decode(content: bytes) -> str:
    """The text of `content`, without a byte order mark and with LF as its only line break."""
    # With no sample to judge, the first encoding that fits wins. Left to guess, it reads a short "café" as Arabic.
    matches = from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"],
        steps=1,
        chunk_size=1,
        threshold=100,
        preemptive_behaviour=False,
    )
    return str(matches.best()).replace("\r\n", "\n").replace("\r", "\n")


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
