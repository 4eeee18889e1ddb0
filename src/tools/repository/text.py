"""Turning bytes into text."""

from pathlib import Path

from ...errors import SetupError


def decode(content: bytes) -> str:
    return content.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")


def read_user_file(path: Path | str, what: str) -> str:
    """The text of a file that the user named. `what` names it in errors, as in "scope file"."""
    try:
        return decode(Path(path).read_bytes())
    except OSError as error:
        raise SetupError(f"Cannot read the {what} {path}: {error.strerror}.") from None
