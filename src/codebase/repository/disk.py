"""The audited folder on disk: names that are safe to show, and reads that follow no link and never block."""

import io
import os
import re
import shutil
import stat
from contextlib import suppress
from pathlib import Path

MAX_FILE_MB = 5
MAX_FILE_BYTES = MAX_FILE_MB * 1_000_000

_FLAGS = sum(getattr(os, flag, 0) for flag in ("O_RDONLY", "O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))


def escape(name: str | bytes) -> str:
    r"""A file name as valid Unicode: a byte that is not UTF-8 becomes `\xbc`. No two names give the same result."""
    return os.fsencode(name).replace(rb"\x", rb"\x5cx").decode(errors="backslashreplace")


def on_disk(root: Path, path: str) -> str:
    """Where the file with the escaped `path` is."""
    if path.isascii() and "\\" not in path:
        return f"{root}/{path}"
    name = re.sub(rb"\\x(5c|[89a-f][0-9a-f])", lambda code: bytes([int(code[1], 16)]), path.encode())
    return f"{root}/{os.fsdecode(name)}"


def read_bytes(root: Path, path: str, limit: int = MAX_FILE_BYTES) -> bytes | None:
    """A regular file's content, cut just past the size limit; None if it is anything else or cannot be read."""
    try:
        with io.FileIO(os.open(on_disk(root, path), _FLAGS)) as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                return None
            content, size = b"", min(status.st_size, limit + 1)
            # Unbuffered, to spare system calls. A network file system may give less than it is asked for.
            while len(content) < size and (more := file.read(size - len(content))):
                content += more
            return content
    except OSError:
        return None


def redirected_output() -> set[tuple[int, int]]:
    """The device and inode of what this process's standard output and error are written to."""
    found = set()
    for descriptor in (1, 2):
        with suppress(OSError):
            status = os.fstat(descriptor)
            found.add((status.st_dev, status.st_ino))
    return found


def entries(root: Path, folder: str) -> dict[str, os.DirEntry[str]]:
    """What is in `folder`, by escaped name. Raises `OSError`."""
    with os.scandir(on_disk(root, folder)) as found:
        return {escape(entry.name): entry for entry in found}


def real_path(root: Path, path: str) -> str | None:
    """`path` with its links resolved; None if that leads out of `root`, or to nothing."""
    try:
        return escape(Path(os.path.realpath(on_disk(root, path), strict=True)).relative_to(root).as_posix())
    except (OSError, ValueError):
        return None


def installed_program(name: str, repository: Path) -> str | None:
    """A program on the PATH. Any folder or link that leads into `repository` is passed over."""
    for folder in filter(Path.is_absolute, map(Path, os.get_exec_path())):
        program = shutil.which(folder / name)
        if program and not any(path.resolve().is_relative_to(repository) for path in (folder, Path(program))):
            return program
    return None


def lineage(path: str) -> list[str]:
    """The folders above `path`, outermost first, and then itself."""
    return [path[: slash.start()] for slash in re.finditer("/", path)] + [path]
