"""Naming a toolchain that the sandbox lacks, before any money is spent."""

import shutil
from collections.abc import Iterable

from ...codebase.repository import Snapshot, installed_program
from ...codebase.repository.kinds import Kind, kind_by_name
from ...common.errors import SetupError, ToolError
from ..sandbox.environment import environment_of
from ..sandbox.jail import SYSTEM_PATH
from .frameworks import framework_of
from .proof import Proving


def toolchain_warnings(snapshot: Snapshot) -> list[str]:
    """For an audit, which can do without commands. It runs none of the repository's code."""
    if not installed_program("bwrap", snapshot.root):
        return ["No command will run, since bubblewrap is not installed."]
    environment = environment_of(snapshot)
    path = ":".join([*map(str, environment.path), SYSTEM_PATH])
    tests = (file for file in snapshot.sources if kind_by_name(file, 0) is Kind.TEST)
    programs = {framework.program for test in tests if (framework := framework_of(snapshot, test))}
    return [
        f"The project's tests need {program}, which is neither in its environment nor on the PATH."
        for program in sorted(programs - environment.programs.keys())
        if not shutil.which(program, path=path)
    ]


async def check_toolchains(snapshot: Snapshot, paths: Iterable[str], proving: Proving) -> None:
    """Raises `SetupError` unless the sandbox can run the frameworks that test these files."""
    for test in proving.tests:
        if test not in snapshot.sources and not snapshot.listing(test):
            raise SetupError(f"--tests names {test}, which is not in the repository. Give a path from its root.")
    for framework, path in {framework_of(snapshot, path): path for path in paths}.items():
        try:
            outcome = await proving.sandbox.run(snapshot, framework.in_folder(framework.probe) if framework else ":")
        except ToolError as error:
            raise SetupError(f"{error} Without --allow-commands, patches are written untested.") from None
        if framework and outcome.exit_code != 0:
            said = " ".join(outcome.output.decode(errors="replace").split())[-300:]
            raise SetupError(
                f"Testing a fix to {path} needs {framework.name}, but `{framework.probe}` fails in the sandbox. "
                "Install it in the project, put it on the PATH or name its folder with --toolchain; without "
                f"--allow-commands, patches are written untested. {outcome.ending}: {said}"
            )
