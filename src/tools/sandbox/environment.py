"""What a project's tests need from the host: its installed dependencies, and the toolchains on the user's PATH.

The repository is not trusted to name a folder of the host. It can only lead to what is plainly a Python installation.
"""

import os
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from weakref import WeakKeyDictionary

from ...codebase.repository import Snapshot, installed_program
from ...codebase.repository.dependencies import CarriedDependencies, Dependencies
from ...codebase.repository.disk import escape, on_disk, read_bytes, real_path
from ...codebase.repository.kinds import Kind, kind_by_name, suffix_of
from ...codebase.repository.text import decode
from ...codebase.repository.walk import VERSION_CONTROL

HOME = Path("/tmp")
PROGRAMS = Path("/toolchains")
"""Holds links to single programs, whose neighbours on the host are none of a command's business."""

_CACHES = (".cache", ".vite", ".vite-temp")


@dataclass
class Environment:
    mounts: dict[Path, Path] = field(default_factory=dict)
    """What is shown read-only: the host's path, by its place in the sandbox."""
    hidden: list[Path] = field(default_factory=list)
    """Files and folders within the mounts that must not be read."""
    scratch: list[Path] = field(default_factory=list)
    """Folders within the mounts that are empty and writable."""
    programs: dict[str, Path] = field(default_factory=dict)
    path: list[Path] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)

    def show(self, *paths: Path) -> None:
        self.mounts |= {path: path.resolve() for path in paths if os.path.exists(path)}  # noqa: PTH110 (never raises)


_known: WeakKeyDictionary[Dependencies, Environment] = WeakKeyDictionary()


def environment_of(snapshot: Snapshot) -> Environment:
    """Found once for a snapshot and its edited copies, since it walks every dependency."""
    if (environment := _known.get(snapshot.dependencies)) is None:
        environment = Environment()
        if not isinstance(snapshot.dependencies, CarriedDependencies):
            _add_dependencies(environment, snapshot)
        suffixes = {suffix_of(path) for path in snapshot.sources}
        for its_suffixes, add in _TOOLCHAINS:
            if not suffixes.isdisjoint(its_suffixes.split()):
                add(environment, snapshot.root)
        _known[snapshot.dependencies] = environment
    return environment


def _add_dependencies(environment: Environment, snapshot: Snapshot) -> None:
    for name in sorted(snapshot.dependencies.folders, key=lambda name: (name.count("/"), name)):
        if real_path(snapshot.root, name) != name:
            continue
        environment.show(folder := Path(on_disk(snapshot.root, name)))
        environment.hidden += _private(folder, snapshot)
        if folder.name == "node_modules":
            environment.path.append(folder / ".bin")
            environment.scratch += [cache for each in _CACHES if (cache := folder / each).is_dir()]
        elif (folder / "bin/python").is_symlink() or (folder / "bin/python").exists():
            environment.path.append(folder / "bin")
            _add_base_python(environment, folder, snapshot.root)


def _private(folder: Path, snapshot: Snapshot) -> Iterator[Path]:
    """The credentials, histories, sockets and excluded files that lie among installed packages."""
    pending, start = [str(folder)], len(str(snapshot.root)) + 1
    while pending:
        try:
            found = list(os.scandir(pending.pop()))
        except OSError:
            continue
        for entry in found:
            if entry.is_symlink():
                continue
            path = escape(entry.path[start:]) + "/" * entry.is_dir()
            if entry.name in VERSION_CONTROL or snapshot.dependencies.excluded(path):
                yield Path(entry.path)
            elif entry.is_dir():
                pending.append(entry.path)
            elif not entry.is_file() or _holds_credentials(snapshot.root, path):
                yield Path(entry.path)


def _holds_credentials(root: Path, path: str) -> bool:
    # Bundles of certificates are named like keys, and libraries load them as they are imported.
    if path.endswith(".pem"):
        return b"PRIVATE KEY" in (read_bytes(root, path) or b"")
    return path.endswith("/pip.conf") or kind_by_name(path, 0) is Kind.SECRET


def _add_base_python(environment: Environment, venv: Path, root: Path) -> None:
    """The installation that a virtual environment was made from."""
    home = re.search(r"^home *= *(/.*)$", decode(read_bytes(venv, "pyvenv.cfg") or b""), re.MULTILINE)
    linked = Path(os.path.realpath(venv / "bin/python")).parent.parent
    for prefix in {linked, Path(os.path.normpath(home[1])).parent if home else linked}:
        if not Path(os.path.realpath(prefix)).is_relative_to(root) and any(prefix.glob("lib/python3*/os.py")):
            _add_prefix(environment, prefix)


def _add_prefix(environment: Environment, prefix: Path) -> None:
    # A link would let a made-up installation lead anywhere.
    parts = (prefix / name for name in ("bin", "lib", "lib64", "pyvenv.cfg"))
    environment.show(*(part for part in parts if part.resolve().is_relative_to(prefix.resolve())))


def _add_python(environment: Environment, root: Path) -> None:
    """The one on the PATH, unless the project has its own."""
    if any(folder.name == "bin" for folder in environment.path):
        return
    for executable in map(Path, _ask(root, "python3", "-I", "-S", "-c", "import sys; print(sys.executable)")):
        environment.path.append(executable.parent)
        _add_prefix(environment, executable.parent.parent)
        _add_base_python(environment, executable.parent.parent, root)


def _add_node(environment: Environment, root: Path) -> None:
    for executable in map(Path, _ask(root, "node", "--print", "process.execPath")):
        environment.path.append(executable.parent)
        _add_prefix(environment, executable.parent.parent)
    environment.variables |= {"npm_config_offline": "true", "npm_config_update_notifier": "false"}


def _add_go(environment: Environment, root: Path) -> None:
    if len(folders := _ask(root, "go", "env", "GOROOT", "GOMODCACHE")) == 2:
        goroot, modules = map(Path, folders)
        environment.show(goroot, modules)
        environment.path.append(goroot / "bin")
        environment.hidden += [clones] if (clones := modules / "cache/vcs").is_dir() else []
        environment.variables |= {"GOROOT": str(goroot), "GOMODCACHE": str(modules)}
    environment.variables |= {"GOPROXY": "off", "GOFLAGS": "-buildvcs=false", "GOTOOLCHAIN": "local"}


def _add_foundry(environment: Environment, root: Path) -> None:
    """The programs alone: Foundry keeps its keystores beside them."""
    for name in ("forge", "solc"):
        if found := installed_program(name, root):
            environment.programs[name] = program = Path(found).resolve()
            packages = [folder for folder in program.parents if folder.name == "node_modules"]
            environment.show(packages[-1] if packages else program)
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    if compilers := next(filter(Path.is_dir, (Path.home() / ".svm", data / "svm")), None):
        environment.mounts[HOME / ".svm"] = compilers.resolve()
    elif "solc" in environment.programs:
        environment.variables["FOUNDRY_SOLC"] = str(PROGRAMS / "solc")
    environment.variables["FOUNDRY_OFFLINE"] = "true"


_TOOLCHAINS = [
    ("py", _add_python),
    ("js jsx cjs mjs ts tsx sol", _add_node),
    ("go", _add_go),
    ("sol", _add_foundry),
]


def _ask(root: Path, name: str, *arguments: str) -> list[str]:
    """Where one of the user's own programs lives. It is asked, since what is on the PATH is often a manager's shim."""
    if not (program := installed_program(name, root)):
        return []
    outside = [each for each in os.get_exec_path() if Path(each).is_absolute() and root not in Path(each, "_").parents]
    variables = os.environ | {"PATH": os.pathsep.join(outside), "NODE_OPTIONS": "", "GOTOOLCHAIN": "local"}
    try:
        done = subprocess.run(
            [program, *arguments], cwd="/", env=variables, stdin=subprocess.DEVNULL, capture_output=True, timeout=30
        )
    except (OSError, subprocess.TimeoutExpired):
        return []
    return [line for line in os.fsdecode(done.stdout).splitlines() if line.startswith("/")]
