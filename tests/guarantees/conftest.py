"""Every audit here goes through the real SDK to the fake API, which rejects a malformed conversation."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from laneaudit import Lane, run_audit
from laneaudit.cli import main

SOURCES = {
    "orders.py": (
        "import os\n"
        "\n"
        "def find(db, name):\n"
        "    return db.execute('SELECT * FROM orders WHERE name = ' + name)\n"
        "\n"
        "def export(name):\n"
        "    os.system('zip orders.zip ' + name)\n"
    ),
    "prices.py": "def total(order):\n    return eval(order.formula)\n",
    "settings.py": "".join(f"OPTION_{number} = {number}\n" for number in range(1, 129)),
}


@pytest.fixture
def repo(make_repo):
    return make_repo(SOURCES)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def audit(repo, out):
    """Run lanes, given as `Lane`s or as bare names, against `api`. Nothing is verified unless the test asks."""

    async def run(api, lanes=("hunter",), **options):
        lanes = lanes and [Lane(name=lane, focus="Find flaws.") if isinstance(lane, str) else lane for lane in lanes]
        return await run_audit(repo, lanes, **{"client": api.client(), "out": out, "verify": False} | options)

    return run


@pytest.fixture
def found():
    """Each finding as its lane reported it, before any merge: sorted (lane, path, line)."""

    def places(report):
        members = [member for finding in report.findings for member in (finding, *finding.duplicates)]
        return sorted((each.origin.lane, each.locations[0].path, each.locations[0].start_line) for each in members)

    return places


@pytest.fixture
def command(monkeypatch):
    """Run the command in this process, against `api`, and return its exit code."""

    def run(api, *arguments):
        for name, value in api.env.items():
            monkeypatch.setenv(name, value)
        return main([str(argument) for argument in arguments])

    return run


@pytest.fixture
def spawn(tmp_path):
    """Start the installed command against `api`. Its standard error is a pipe."""
    processes = []

    def start(api, *arguments, launcher=()):
        line = [*launcher, Path(sys.executable).with_name("laneaudit"), *map(str, arguments)]
        streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        processes.append(subprocess.Popen(line, env=os.environ | api.env, cwd=tmp_path, **streams))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()
