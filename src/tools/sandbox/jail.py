"""What a confined command can see: the bubblewrap command line, and the copy of the snapshot."""

import io
import tarfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ...codebase.repository import Snapshot, installed_program
from ...common.errors import ToolError

READY = b"confined\n"
"""The first output of a sandbox that was set up, which tells its failures from the command's."""

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
MB = 1 << 20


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
    """Folders outside /usr to show read-only, such as a virtual environment. Their `bin` goes on the PATH."""


def command_line(command: str, limits: Limits, repository: Path) -> list[str]:
    """Runs `command` in a copy that is unpacked from a tar archive on standard input."""
    toolchains = [Path(folder).expanduser().absolute() for folder in limits.toolchains]
    path = [*(f"{folder}/bin" for folder in toolchains), "/usr/local/bin", "/usr/bin", "/bin"]
    environment = {"PATH": ":".join(path), "HOME": "/tmp", "LANG": "C.UTF-8", "TERM": "dumb", "NO_COLOR": "1"}

    line = [_bubblewrap(repository), "--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"]
    line += ["--die-with-parent", "--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"]
    for folder in SYSTEM:
        line += ["--ro-bind-try", folder, folder]
    # In a container the repository is often under /usr, and with it the secrets that the snapshot left out.
    for private in sorted({repository, Path("~").expanduser().resolve()}, reverse=True):
        if private.is_dir() and any(map(private.is_relative_to, SYSTEM)):
            line += ["--tmpfs", str(private), "--remount-ro", str(private)]
    for folder in ("/repo", "/tmp", "/dev/shm"):
        line += ["--size", str(limits.disk_mb * MB), "--tmpfs", folder]
    for toolchain in toolchains:
        line += ["--ro-bind", str(toolchain), str(toolchain)]
    for name, value in environment.items():
        line += ["--setenv", name, value]
    line += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/repo"]

    rlimits = f"--nproc={limits.processes} --data={limits.memory_mb * MB} --fsize={limits.disk_mb * MB} --core=0"
    shell = f"bash -c 'echo {READY.decode().strip()}; exec bash -c \"$0\"'"
    script = f'tar -xmf - && exec prlimit {rlimits} {shell} "$1" </dev/null'
    return [*line, "/bin/sh", "-c", script, "sh", command]


def pack(snapshot: Snapshot, archive: IO[bytes]) -> None:
    """Write the text that lanes can read. It comes from the snapshot, so no link, secret or `.git` comes along."""
    texts = snapshot.dependencies.carried() | {path: source.text for path, source in snapshot.sources.items()}
    with tarfile.open(fileobj=archive, mode="w", format=tarfile.GNU_FORMAT) as tar:
        for path, text in texts.items():
            content = text.encode()
            member = tarfile.TarInfo(path)
            member.size, member.mode = len(content), 0o755 if text.startswith("#!") else 0o644
            tar.addfile(member, io.BytesIO(content))
    archive.seek(0)


def _bubblewrap(repository: Path) -> str:
    if found := installed_program("bwrap", repository):
        return found
    raise ToolError(
        "Not run: commands run only under bubblewrap, which is not installed here (on Debian: apt install "
        "bubblewrap). Go on by reading the code."
    )
