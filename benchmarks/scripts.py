"""The benchmarks that stand alone as scripts, and the arguments that they get from here."""

import sys
from pathlib import Path
from typing import NamedTuple

from .harness.repositories import Repositories

REPO = "REPO"


class Arguments(NamedTuple):
    full: list[str]
    quick: list[str]


# Help stands in where a script needs labelled data or has no quick size. It proves that the script still imports.
_HELP = Arguments(["--help"], ["--help"])

SCRIPTS = {
    "index_speed": Arguments([REPO], [REPO, "--runs=1"]),
    "leads": Arguments([REPO], [REPO]),
    "navigation": Arguments([REPO], [REPO, "--functions=5"]),
    "merge": Arguments([], ["--findings=200"]),
    "reports": Arguments([], ["--quick"]),
    "faults": Arguments([], ["--lanes=1", "--seeds=1", "--rate=0.05"]),
    "crashes": Arguments([], ["--help"]),
    "workers": Arguments([], ["--help"]),
    "call_graph": _HELP,
    "reach": _HELP,
    "evaluate": _HELP,
}


def command_for(name: str, repositories: Repositories, quick: bool) -> list[str]:
    arguments = SCRIPTS[name].quick if quick else SCRIPTS[name].full
    script, repo = Path(__file__).with_name(f"{name}.py"), repositories.usual.path
    return [sys.executable, str(script), *(str(repo) if each == REPO else each for each in arguments)]
