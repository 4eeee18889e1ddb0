"""Standard output and error, as they really come: closed early, full, or short of characters."""

import io
import os
import sys
from collections.abc import Generator
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout
from typing import TYPE_CHECKING, TextIO

from ..common.errors import StorageError

if TYPE_CHECKING:
    from rich.console import Console


class _Outlet(io.TextIOWrapper):
    """Drops what nobody is left to read, so that the command goes on to its own exit code."""

    def __init__(self, stream: TextIO | None, *, essential: bool) -> None:
        buffer, encoding = (stream.buffer, stream.encoding) if stream else (io.BytesIO(), "utf-8")
        super().__init__(buffer, encoding, errors="backslashreplace")
        self._essential = essential

    def write(self, text: str) -> int:
        try:
            super().write(text)
            self.flush()
        except OSError as error:
            # What is still buffered would fail again when Python exits, and change the exit code.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())
            if self._essential and not isinstance(error, BrokenPipeError):
                raise StorageError(f"Could not write the result: {error.strerror}.") from None
        return len(text)

    def close(self) -> None:
        """The stream underneath is only borrowed."""
        self.detach()


@contextmanager
def forgiving_streams() -> Generator[None]:
    with (
        closing(_Outlet(sys.stdout, essential=True)) as results,
        closing(_Outlet(sys.stderr, essential=False)) as progress,
        redirect_stdout(results),
        redirect_stderr(progress),
    ):
        yield


def console(stream: TextIO | None = None) -> "Console":
    from rich.console import Console

    return Console(file=stream or sys.stdout, markup=False, emoji=False, highlight=False)


def print_document(text: str) -> None:
    """JSON, Markdown and TOML are UTF-8, whatever the locale."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    sys.stdout.write(text)
