"""The inside of a worker process: batches of tasks come in on stdin, and one reply for each task goes out on stdout."""

import faulthandler
import gc
import marshal
import signal
import sys
from contextlib import suppress
from functools import lru_cache
from io import BufferedIOBase
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from .dialects import DIALECTS
from .grammars import language_of, parser_for

if TYPE_CHECKING:
    from tree_sitter import Parser, Tree

MAX_MEMORY_BYTES = 1 << 30
BASE_CPU_S = 2
CPU_S_PER_MB = 4


def send(pipe: BufferedIOBase, message: bytes) -> None:
    pipe.write(len(message).to_bytes(4) + message)
    pipe.flush()


def receive(pipe: BufferedIOBase) -> bytes | None:
    """The next message, or None once the other side is gone."""
    size = int.from_bytes(pipe.read(4))
    message = pipe.read(size)
    return message if size and len(message) == size else None


def serve(names: list[str]) -> None:
    """Reply to each task with `(result, "")` or `(None, reason)`. Past a limit, the process dies."""
    jobs = {name: resolve_name(name) for name in names}
    with open(0, "rb") as requests, open(1, "wb") as replies:
        _limit_memory()
        gc.set_threshold(100_000)
        send(replies, b"ready")
        while batch := receive(requests):
            for path, text, job, arguments in marshal.loads(batch):
                language = language_of(path, text)
                parser = parser_for(language)
                source = text.encode(errors="replace")
                _limit_time(BASE_CPU_S + CPU_S_PER_MB * len(source) / 1e6)
                try:
                    reply = marshal.dumps(
                        (jobs[job](*_parsed(parser, source, language), path, language, *arguments), "")
                    )
                except Exception as error:
                    reply = marshal.dumps((None, f"its analysis failed with {type(error).__name__}: {error}"))
                send(replies, reply)
            faulthandler.cancel_dump_traceback_later()


@lru_cache(maxsize=1)
def _parsed(parser: "Parser", source: bytes, language: str) -> tuple["Tree", bytes]:
    source = DIALECTS[language].rewrite(source) if language in DIALECTS else source
    return parser.parse(source), source


def _limit_memory() -> None:
    if sys.platform != "win32":
        import resource

        # A crash must not leave the audited source behind in a core dump.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError, OSError):  # macOS refuses, and so does a system whose limit is lower already
            resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))


def _limit_time(seconds: float) -> None:
    if sys.platform == "win32":
        faulthandler.dump_traceback_later(5 * seconds, exit=True)
    else:
        # CPU time, so that a busy machine fails no file. The signal kills, also in the middle of C code.
        signal.setitimer(signal.ITIMER_PROF, seconds)
