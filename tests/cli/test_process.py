"""What only a real process shows: signals, terminals, pipes and imports."""

import asyncio
import json
import os
import pty
import shlex
import signal
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from laneaudit.testing import calls, reports

PATIENCE_S = 60


class Gate:
    """A step that keeps its request in flight until it is opened."""

    def __init__(self):
        self.reached, self.opened = threading.Event(), threading.Event()

    async def __call__(self, prompt):
        self.reached.set()
        while not self.opened.is_set():  # noqa: ASYNC110 (it is set from another thread)
            await asyncio.sleep(0.01)
        return calls("list_modules")


@pytest.fixture
def in_flight(spawn, serve, app, tmp_path):
    """An audit that has one finding, and is waiting for its third reply."""
    gate = Gate()
    api = serve(reports("app.py", 6), gate)
    process = spawn("audit", app, "--lane", "injection", "--no-verify", "--out", tmp_path / "my run")
    while not gate.reached.wait(0.1):
        assert process.poll() is None, process.stderr.read()
    return process, gate, api


def saved(tmp_path):
    report = json.loads((tmp_path / "my run" / "report.json").read_text())
    return report["complete"], len(report["findings"]), report["unconfirmed_usd"] > 0


def press_ctrl_c(process):
    process.send_signal(signal.SIGINT)
    assert any("Ctrl-C again" in line for line in process.stderr)


def test_the_first_ctrl_c_keeps_the_reply_in_flight_and_its_advice_finishes_the_run(in_flight, laneaudit, tmp_path):
    process, gate, api = in_flight

    press_ctrl_c(process)
    gate.opened.set()
    out, err = process.communicate(timeout=PATIENCE_S)

    assert (process.returncode, saved(tmp_path)) == (130, (False, 1, False))
    assert out.startswith("Audit incomplete")
    assert laneaudit(*shlex.split(err.rpartition("To go on: laneaudit")[2])).code == 0
    assert [request.turn for request in api.requests] == [0, 1, 2, 3]


@pytest.mark.parametrize("last", [signal.SIGINT, signal.SIGTERM])
def test_a_second_ctrl_c_or_sigterm_does_not_wait_for_the_reply(in_flight, tmp_path, last):
    process, _, _ = in_flight

    if last == signal.SIGINT:
        press_ctrl_c(process)
    process.send_signal(last)
    _, err = process.communicate(timeout=PATIENCE_S)

    assert (process.returncode, saved(tmp_path)) == (130, (False, 1, True))
    assert err.endswith(f"To go on: laneaudit resume '{tmp_path}/my run'\n")


def test_ctrl_c_before_the_lanes_start_exits_quietly(spawn, make_repo):
    repo = make_repo({f"m{number}.py": f"def f{number}(x):\n    return g(x)\n" * 2000 for number in range(20)})
    process = spawn("audit", repo, "--offline")

    assert "Reading" in process.stderr.readline()
    process.send_signal(signal.SIGINT)

    assert (*process.communicate(timeout=PATIENCE_S), process.returncode) == ("", "", 130)


def test_closed_pipes_do_not_change_the_exit_code(spawn, app):
    reader, writer = os.pipe()
    os.close(reader)
    process = spawn("audit", app, "--offline", stdout=writer, stderr=writer)
    os.close(writer)

    assert process.wait(PATIENCE_S) == 0


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_result_that_cannot_be_written_exits_3(spawn):
    with Path("/dev/full").open("w") as full:
        process = spawn("--version", stdout=full)

    assert "No space left" in process.communicate(timeout=PATIENCE_S)[1]
    assert process.returncode == 3


def test_an_ascii_terminal_gets_the_table_without_colour_and_its_cursor_back(spawn, make_repo):
    repo = make_repo({"caf\xe9.py": "import pickle\nfrom flask import request\npickle.loads(request.data)  # \u2603\n"})
    screen, terminal = pty.openpty()
    settings = {"PYTHONIOENCODING": "ascii", "TERM": "xterm", "NO_COLOR": "1", "CI": ""}
    process = spawn("audit", repo, "--offline", env=settings, stdout=terminal, stderr=terminal)
    os.close(terminal)
    shown = b""
    with os.fdopen(screen, "rb", buffering=0) as reader, suppress(OSError):
        while chunk := reader.read(4096):
            shown += chunk

    assert process.wait(PATIENCE_S) == 0
    assert b"100% read, 1 raw finding" in shown
    assert rb"caf\xe9.py:3" in shown
    assert b"\x1b[3" not in shown
    assert shown.rindex(b"\x1b[?25h") > shown.rindex(b"\x1b[?25l")


def test_help_imports_nothing_of_the_engine(spawn):
    _, timings = spawn("--help", env={"PYTHONPROFILEIMPORTTIME": "1"}).communicate(timeout=PATIENCE_S)

    imported = {line.rpartition("|")[2].strip() for line in timings.splitlines()}
    assert "typer" in imported
    assert not imported & {"anthropic", "anyio", "pydantic", "rich", "structlog", "tree_sitter"}
