"""What a confined command can see: the bubblewrap command line."""

import os
import stat
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...codebase.repository import installed_program
from ...common.errors import ToolError
from .environment import HOME, PROGRAMS, Environment

READY = b"confined\n"
"""The first output of a sandbox that was set up, which tells its failures from the command's."""

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
PUBLIC_SETTINGS = "alternatives ld.so.cache fonts mime.types os-release protocols services ssl/certs"
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
MB = 1 << 20
NOBODY = 65534

# Tests ask who they run as and what `localhost` is. The host's own answers are not theirs to see.
_NAMES = {
    "passwd": f"sandbox:x:$(id -u):$(id -g)::{HOME}:/bin/bash",
    "group": "sandbox:x:$(id -g):",
    "hosts": "127.0.0.1 localhost sandbox",
}


@dataclass(frozen=True, kw_only=True)
class Limits:
    timeout_s: float = 120
    memory_mb: int = 2_048
    """For all of a command's processes together."""
    disk_mb: int = 512
    """For each of the copy, /tmp and /dev/shm, which are held in memory too."""
    processes: int = 256
    """Threads count as well."""
    toolchains: Sequence[Path | str] = ()
    """More folders to show read-only, such as a virtual environment elsewhere. Their `bin` leads the PATH."""


def command_line(command: str, limits: Limits, repository: Path, environment: Environment) -> list[str]:
    """Runs `command` in a copy that is unpacked from a tar archive on standard input.

    The copy stands at the repository's own path, where editable installs and the scripts of an environment look.
    """
    bubblewrap = _bubblewrap(repository)
    toolchains = [Path(folder).expanduser().absolute() for folder in limits.toolchains]
    mounts = environment.mounts | {folder: folder.resolve() for folder in toolchains}
    path = [*(folder / "bin" for folder in toolchains), *environment.path, PROGRAMS, SYSTEM_PATH]
    variables = {"PATH": SYSTEM_PATH, "HOME": HOME, "LANG": "C.UTF-8", "TERM": "dumb", "NO_COLOR": 1}

    line: list[object] = [bubblewrap, "--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"]
    line += ["--die-with-parent", "--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"]
    for folder in (*SYSTEM, "/sys/devices/system/cpu", *(f"/etc/{name}" for name in PUBLIC_SETTINGS.split())):
        line += ["--ro-bind-try", folder, folder]
    if (home := Path.home().resolve()).is_dir() and any(map(home.is_relative_to, SYSTEM)):
        line += ["--size", MB, "--tmpfs", home]
    # Outermost first, so that the copy covers the real repository even where a toolchain's folder holds it.
    for place in sorted({HOME, Path("/dev/shm"), repository, *mounts}):
        if place in mounts and place not in (HOME, repository):
            line += ["--ro-bind", mounts[place], place]
        else:
            line += ["--size", limits.disk_mb * MB, "--tmpfs", place]
    for place in environment.scratch:
        line += ["--size", limits.disk_mb * MB, "--tmpfs", place]
    for place in environment.hidden:
        line += ["--tmpfs", place, "--remount-ro", place] if place.is_dir() else ["--ro-bind", os.devnull, place]
    for name, program in environment.programs.items():
        line += ["--symlink", program, PROGRAMS / name]
    for name in _NAMES:
        line += ["--symlink", f"{HOME}/.{name}", f"/etc/{name}"]
    for name, value in (variables | environment.variables).items():
        line += ["--setenv", name, value]
    line += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", repository]

    rlimits = f"--nproc={limits.processes} --data={limits.memory_mb * MB} --fsize={limits.disk_mb * MB} --core=0"
    names = "".join(f'echo "{text}" >/etc/{name}; ' for name, text in _NAMES.items())
    shell = f"bash -c 'echo {READY.decode().strip()}; PATH=$1 exec /bin/bash -c \"$0\"'"
    script = f'{names}tar -xmf - && exec prlimit {rlimits} {shell} "$1" "$2" </dev/null'
    # The project's programs join the PATH only once the limits are set, or one of them could pose as `prlimit`.
    confined = [*line, "/bin/sh", "-c", script, "sh", command, ":".join(map(str, path))]
    return list(map(str, [*_as_nobody(bubblewrap, mounts.values()), *confined]))


def _as_nobody(bubblewrap: str, sources: Iterable[Path]) -> list[object]:
    """The kernel does not hold root to a limit on processes, and root could read more of the system's files.

    Where a mount lies behind a folder that only root may enter, an outer bubblewrap first opens a way to it alone.
    """
    if os.geteuid() != 0:
        return []
    gates = {source: gate for source in sorted(sources) if source.exists() and (gate := _closed_folder_above(source))}
    line: list[object] = [bubblewrap, "--die-with-parent", "--dev-bind", "/", "/"] if gates else []
    for gate in set(gates.values()):
        line += ["--tmpfs", gate]
    for source in gates:
        line += ["--dir", source.parent, "--ro-bind", source, source]
    return [*line, "/usr/bin/setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


def _closed_folder_above(path: Path) -> Path | None:
    return next((folder for folder in reversed(path.parents) if not folder.stat().st_mode & stat.S_IXOTH), None)


def _bubblewrap(repository: Path) -> str:
    if found := installed_program("bwrap", repository):
        return found
    raise ToolError(
        "Not run: commands run only under bubblewrap, which is not installed here (on Debian: apt install bubblewrap)."
    )
