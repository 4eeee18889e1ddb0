"""A worker process from the outside: how it is started, fed and buried."""

import marshal
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from io import BufferedIOBase
from pathlib import Path
from typing import cast

from ...common.errors import SetupError
from .worker import receive, send

PACKAGE = Path(__file__).parents[2]

# The packages above the jobs are entered without running their `__init__`, which may import what a worker never needs.
# So is the index's, whose readers any job may use.
_BOOTSTRAP = """
import sys
folder, worker, jobs, *libraries = sys.argv[1:]
sys.path += libraries
for job in worker, *jobs.split(), "laneaudit.codebase.index.job":
    parts = job.split(".")
    for depth in range(1, len(parts)):
        name = ".".join(parts[:depth])
        sys.modules.setdefault(name, type(sys)(name)).__path__ = ["/".join([folder, *parts[1:depth]])]
__import__(worker)
sys.modules[worker].serve(jobs.split())
"""
_CAUSES = {
    "SIGPROF": "the parser ran out of time",
    "SIGABRT": "the parser ran out of memory",
    "SIGSEGV": "the parser crashed",
    "SIGBUS": "the parser crashed",
}


def library_folders() -> list[str]:
    """Where installed packages live. The rest of `sys.path` may well hold the audited repository."""
    return [
        folder
        for folder in sys.path
        if Path(folder).is_absolute()
        and (Path(folder).name in ("site-packages", "dist-packages") or Path(folder, "laneaudit") == PACKAGE)
    ]


class WorkerDiedError(Exception):
    """The file that was next is to blame if `repeatable`; otherwise something outside stopped the process."""

    def __init__(self, status: int) -> None:
        cause = next((cause for name, cause in _CAUSES.items() if getattr(signal, name, None) == -status), None)
        super().__init__(cause or f"the parser stopped with status {status}")
        self.repeatable = cause is not None


class Worker:
    def __init__(self, jobs: Sequence[str]) -> None:
        """Each job is named as `module:function`."""
        arguments = [str(PACKAGE), send.__module__, " ".join(jobs), *library_folders()]
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _BOOTSTRAP, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=PACKAGE,
            env={name: os.environ[name] for name in ("SYSTEMROOT", "LD_LIBRARY_PATH") if name in os.environ},
            start_new_session=True,  # Ctrl-C is for the parent to handle
        )
        self._requests = cast(BufferedIOBase, self._process.stdin)
        self._replies = cast(BufferedIOBase, self._process.stdout)
        if receive(self._replies) is None:
            self.close()
            raise SetupError(f"{sys.executable} could not start a parser process for {jobs[0]}. Reinstall laneaudit.")

    def run(self, tasks: Sequence[tuple[str, str, str, tuple[object, ...]]]) -> Iterator[bytes]:
        """One reply for each `(path, text, job, arguments)`, in order. Neighbours with one file share its tree."""
        with suppress(BrokenPipeError):
            send(self._requests, marshal.dumps(list(tasks)))
        for _ in tasks:
            if (reply := receive(self._replies)) is None:
                raise WorkerDiedError(self._process.wait())
            yield reply

    def close(self) -> None:
        self._process.kill()
        with suppress(BrokenPipeError):
            self._requests.close()
        self._replies.close()
        self._process.wait()
