"""A real PostgreSQL, Temporal dev server and workers, on loopback, for laneaudit's own tests and benchmarks."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self, TypeVar

import psycopg

PASSWORD = "not-a-real-password"
COMMAND = Path(sys.executable).with_name("laneaudit")

T = TypeVar("T")


def find_program(name: str) -> str | None:
    """Debian keeps PostgreSQL's programs off the PATH."""
    return shutil.which(
        name, path=os.pathsep.join([*os.get_exec_path(), *map(str, Path("/usr/lib/postgresql").glob("*/bin"))])
    )


def wait_until(condition: Callable[[], T], seconds: float = 40) -> T:
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, f"Waited {seconds} s in vain."
        time.sleep(0.02)
    return outcome


def reserve_port() -> socket.socket:
    """Refuses connections, and is given to no other program that asks for a free port. A server can still bind it."""
    reserved = socket.socket()
    reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reserved.bind(("127.0.0.1", 0))
    return reserved


class Server(ABC):
    stop_signal = signal.SIGKILL
    process: "subprocess.Popen[bytes] | None"
    runs_as: dict[str, Any]

    @abstractmethod
    def command(self) -> list[Any]: ...

    @abstractmethod
    def answers(self) -> bool: ...

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            self.port = stack.enter_context(reserve_port()).getsockname()[1]
            self.process = None
            stack.callback(self.stop)
            self.create()
            self.start()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def create(self) -> None:
        self.runs_as = {}

    def start(self) -> None:
        with (self.folder / "log").open("a") as log:
            process = subprocess.Popen(self.command(), stdout=log, stderr=log, cwd=self.folder, **self.runs_as)
        self.process = process
        wait_until(lambda: process.poll() is not None or self.answers())
        assert process.poll() is None, (self.folder / "log").read_text()

    def stop(self) -> None:
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait()


class Postgres(Server):
    stop_signal = signal.SIGINT

    @property
    def url(self) -> str:
        return f"postgresql://auditor:{PASSWORD}@127.0.0.1:{self.port}/postgres"

    def create(self) -> None:
        self.runs_as = {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}
        if self.runs_as:
            shutil.chown(self.folder, "nobody")
        (self.folder / "password").write_text(PASSWORD)
        options = ["--username=auditor", "--pwfile=password", "--auth=scram-sha-256", "--no-sync", "--no-locale"]
        command: list[Any] = [find_program("initdb"), *options, "--encoding=UTF8", "data"]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True, **self.runs_as)

    def command(self) -> list[Any]:
        return [find_program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-F"]

    def answers(self) -> bool:
        try:
            return bool(self.rows("SELECT 1"))
        except psycopg.OperationalError:
            return False

    def rows(self, statement: str, *values: object) -> list[Any]:
        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else []

    def newest_run(self) -> str:
        return str(self.rows("SELECT run FROM laneaudit_entries WHERE position = 1 ORDER BY time DESC LIMIT 1")[0][0])

    def losses(self) -> Counter[str]:
        """How many workers each lane of the newest run has lost."""
        rows = self.rows("SELECT data FROM laneaudit_entries WHERE run = %s AND kind = 'Lost'", self.newest_run())
        return Counter(json.loads(data)["lane"] for (data,) in rows)


class Temporal(Server):
    def __init__(self, *namespaces: str, settings: Iterable[str] = ()) -> None:
        self._options = [f"--namespace={name}" for name in namespaces]
        self._options += [
            f"--dynamic-config-value={each}" for each in ("frontend.enableServerVersionCheck=false", *settings)
        ]

    @property
    def address(self) -> str:
        return f"127.0.0.1:{self.port}"

    def command(self) -> list[Any]:
        place = ["--headless", "--ip=127.0.0.1", f"--port={self.port}", "--db-filename=temporal.db"]
        return [
            find_program("temporal"),
            "server",
            "start-dev",
            *place,
            "--sqlite-pragma=synchronous=off",
            *self._options,
        ]

    def start(self) -> None:
        (self.folder / "log").unlink(missing_ok=True)
        super().start()

    def answers(self) -> bool:
        return f":{self.port}" in (self.folder / "log").read_text()


class Worker:
    """The `worker` command, in a folder of its own."""

    def __init__(
        self, temporal: Temporal, postgres: Postgres, folder: Path, environment: Mapping[str, str], *options: object
    ) -> None:
        folder.mkdir(exist_ok=True)
        self.name, self._log = folder.name, folder / "log"
        servers = ["--temporal", temporal.address, "--journal", postgres.url]
        own = {"OTEL_SERVICE_NAME": self.name, "XDG_CACHE_HOME": str(folder)}
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [COMMAND, "worker", *servers, "--log-format=json", *map(str, options)],
                env={**os.environ, **environment, **own},
                cwd=folder,
                stderr=log,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    @property
    def log(self) -> str:
        return self._log.read_text()

    def logged(self, event: str) -> list[dict[str, Any]]:
        lines = [json.loads(line) for line in self.log.split("\n")[:-1] if line.startswith("{")]
        return [line for line in lines if line["event"] == event]

    def wait_until_ready(self) -> None:
        wait_until(lambda: self.process.poll() is not None or self.logged("worker_ready"))
        assert self.process.poll() is None, self.log
