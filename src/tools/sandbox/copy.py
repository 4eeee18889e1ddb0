"""The copy of the repository that a command works on, as a tar archive."""

import io
import os
import posixpath
import re
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from ...codebase.repository import Snapshot, Source
from ...codebase.repository.content import kind_by_content
from ...codebase.repository.dependencies import CarriedDependencies
from ...codebase.repository.disk import MAX_FILE_BYTES, lineage, on_disk, read_bytes, real_path
from ...codebase.repository.kinds import Kind
from ...codebase.repository.text import decode, is_binary, rewrite

MAX_ASSET_BYTES = 50_000_000

_ASSETS = {kind.reason for kind in (Kind.BINARY, Kind.DATA, Kind.LOCK, Kind.BUNDLE, Kind.TOO_LARGE)}
_UNTRACKED = {Kind.GIT_IGNORED.reason, Kind.BUILD.reason}
_INSTALLED = re.compile(r".*(\.so|/_?version\.py|\.egg-info/)")
"""What an editable install leaves among the source. Other files that git ignores are where local secrets live."""


def pack(snapshot: Snapshot, archive: IO[bytes]) -> None:
    """Write what lanes can read, and the assets that tests load. No secret or `.git` comes along."""
    with tarfile.open(fileobj=archive, mode="w", format=tarfile.GNU_FORMAT) as tar:
        if isinstance(snapshot.dependencies, CarriedDependencies):
            texts = snapshot.dependencies.carried() | {path: file.text for path, file in snapshot.sources.items()}
            for path, text in texts.items():
                _add(tar, path, text.encode())
        else:
            _pack_from_disk(snapshot, tar)
    archive.seek(0)


def _pack_from_disk(snapshot: Snapshot, tar: tarfile.TarFile) -> None:
    root = snapshot.root
    for path, content in _files(snapshot):
        # Installed dependencies are mounted, and so cannot be written to.
        if snapshot.dependencies.folders.isdisjoint(lineage(path)):
            _add(tar, path, content, executable=os.access(on_disk(root, path), os.X_OK))
    for path, reason in snapshot.ignored.items():
        if reason == Kind.LINK.reason and (target := real_path(root, path)):
            link = tarfile.TarInfo(path)
            link.type, link.linkname = tarfile.SYMTYPE, posixpath.relpath(f"/{target}", f"/{posixpath.dirname(path)}")
            tar.addfile(link)


def _files(snapshot: Snapshot) -> Iterator[tuple[str, bytes]]:
    for path, source in snapshot.sources.items():
        yield path, _as_saved(source.text, read_bytes(snapshot.root, path) or b"")
    for path in _assets(snapshot):
        content = read_bytes(snapshot.root, path, MAX_ASSET_BYTES) if real_path(snapshot.root, path) == path else None
        if content is None or len(content) > MAX_ASSET_BYTES:
            continue
        # Logs, dumps and lock files can hold tokens as well as source can.
        if snapshot.ignored.get(path) == Kind.BINARY.reason or is_binary(decode(content[:4000])):
            yield path, content
        elif len(content) <= MAX_FILE_BYTES and kind_by_content(path, text := decode(content)) is not Kind.SECRET:
            masked = Source(path, text).masked().text
            yield path, content if masked == text else _as_saved(masked, content)


def _as_saved(text: str, on_disk_now: bytes) -> bytes:
    """The snapshot's text, in the encoding and line ends of the file, which a test may depend on."""
    plain = text.encode()
    if plain == on_disk_now or (on_disk_now.isascii() and b"\r" not in on_disk_now):
        return plain
    try:
        return rewrite(on_disk_now, decode(on_disk_now), text)
    except UnicodeEncodeError:
        return plain


def _assets(snapshot: Snapshot) -> Iterator[str]:
    for path, reason in snapshot.ignored.items():
        if reason in _ASSETS:
            yield path
        elif reason in _UNTRACKED and _INSTALLED.fullmatch(path):
            inside = Path(on_disk(snapshot.root, path)).glob("*")
            yield from (path + file.name for file in inside) if path.endswith("/") else [path]


def _add(tar: tarfile.TarFile, path: str, content: bytes, *, executable: bool = False) -> None:
    member = tarfile.TarInfo(path)
    member.size, member.mode = len(content), 0o755 if executable or content.startswith(b"#!") else 0o644
    tar.addfile(member, io.BytesIO(content))
