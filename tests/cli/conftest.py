import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import pytest

from laneaudit.cli import main
from laneaudit.testing import FakeAPI, ScriptedModel


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(scope="session")
def project():
    return Path(__file__).parents[2]


@pytest.fixture(scope="session")
def shop(project):
    return project / "examples" / "shop"


@pytest.fixture
def app(make_repo):
    source = 'import os\nfrom flask import request\n\n\ndef ping():\n    os.system("ping " + request.args["host"])\n'
    return make_repo({"app.py": source})


@pytest.fixture
def laneaudit(capsys):
    """Run the command in this process."""
    return lambda *arguments: Result(main([str(argument) for argument in arguments]), *capsys.readouterr())


@pytest.fixture
def spawn():
    """Start the installed command, for what only a real process shows."""
    with ExitStack() as stack:

        def start(*arguments, env=(), **options):
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
            command = [Path(sys.executable).with_name("laneaudit"), *arguments]
            process = subprocess.Popen(command, env=os.environ | dict(env), text=True, **pipes | options)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture
def serve(monkeypatch):
    """Point the command at a fake API that follows a script."""
    with ExitStack() as stack:

        def start(*steps, lanes=None, **settings):
            api = stack.enter_context(FakeAPI(ScriptedModel(*steps, lanes=lanes), **settings))
            for name, value in api.env.items():
                monkeypatch.setenv(name, value)
            return api

        yield start
