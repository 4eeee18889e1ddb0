"""Which commit a snapshot is of, and where that commit can be seen on the web."""

import os
import re
from collections.abc import Mapping

from pydantic import Field

from ...common.errors import SetupError
from ...common.records import Record
from .disk import MAX_FILE_BYTES, lineage, on_disk
from .git import Git, Tracked
from .snapshot import Snapshot
from .text import decode

_WEB_ADDRESS = r"https?://[A-Za-z0-9.-]+(?::\d+)?(?:/[A-Za-z0-9_.~%+-]+)+"
_REMOTE = re.compile(
    r"(?:(?P<scheme>[a-z+]+)://)?(?:.*@)?(?P<host>[^/:]+\.[^/:]+)(?(scheme)(?P<port>:\d+)?/|:)(?P<path>.+)"
)
# Such as ssh.github.com, or github.com-work from a user's ssh configuration.
_SSH_ALIAS = re.compile(r"^(?:alt)?ssh\.|(?<=\.com|\.org)[-_][\w-]+$")


class Revision(Record):
    """The state of the git checkout when the audit began."""

    commit: str = Field(pattern=r"^[0-9a-f]{40,64}$")
    branch: str | None = None
    """None for a detached HEAD."""
    dirty: bool = False
    """A file that lanes could read was edited or added since the commit, or a tracked file was deleted."""
    url: str | None = Field(default=None, pattern=f"^{_WEB_ADDRESS}$")
    """The repository's page on its code host. It never holds credentials."""
    folder: str = ""
    """The audited folder within the repository, with a closing slash. It is empty for the root."""
    uncommitted: list[str] = Field(default_factory=list)
    """The files and folders whose text the commit does not hold: edits, submodules and installed dependencies."""


def revision_of(snapshot: Snapshot) -> Revision | None:
    """None unless git can name a commit that holds some of the snapshot's folder."""
    try:
        git = Git.find(snapshot.root)
        return _revision(git, snapshot) if git else None
    except SetupError:
        return None


def web_address(remote: str) -> str | None:
    """The page of the repository that git fetches from `remote`, or None if that is on no web host."""
    if not (parts := _REMOTE.fullmatch(remote)) or parts["scheme"] == "file":
        return None
    path = re.split("[?#]", parts["path"])[0].strip("/").removesuffix(".git")
    if parts["scheme"] in ("http", "https"):
        address = f"{parts['scheme']}://{parts['host']}{parts['port'] or ''}/{path}"
    elif parts["host"] == "ssh.dev.azure.com":
        address = "https://dev.azure.com/{}/_git/{}".format(*path.removeprefix("v3/").rpartition("/")[::2])
    else:
        address = f"https://{_SSH_ALIAS.sub('', parts['host'])}/{path}"
    return address if re.fullmatch(_WEB_ADDRESS, address) else None


def _revision(git: Git, snapshot: Snapshot) -> Revision | None:
    commit, branch = git.head()
    if not (files := git.tree(commit)):
        return None
    links = {path for path, file in files.items() if not file.regular}
    texts = {path: source.unmasked.text for path, source in snapshot.sources.items() if links.isdisjoint(lineage(path))}
    edited = _edited(git, files, texts)
    deleted = [
        path
        for path in files.keys() - snapshot.sources.keys()
        if not os.path.lexists(on_disk(snapshot.root, path)) and git.tracked.get(path, files[path]).checked_out
    ]
    committed_folders = {folder for path in files for folder in lineage(path)} if snapshot.dependencies.folders else ()
    installed = [folder for folder in snapshot.dependencies.folders if folder not in committed_folders]
    removed = [path for path, change in snapshot.changes.items() if change.deleted]
    remote = git.remote(branch)
    return Revision(
        commit=commit,
        branch=branch,
        dirty=bool(edited or deleted),
        url=web_address(remote) if remote else None,
        folder="".join(f"{part}/" for part in git.folder.relative_to(git.checkout).parts),
        uncommitted=sorted({*edited, *links, *installed, *removed}),
    )


def _edited(git: Git, files: Mapping[str, Tracked], texts: Mapping[str, str]) -> list[str]:
    """`git status` would run the repository's filters. Text is compared, so line ends and encodings don't count."""
    added = [path for path in texts if path not in files]
    doubtful = [path for path, text in texts.items() if path in files and not files[path].holds(text.encode())]
    contents = git.contents([files[path].object_id for path in doubtful], MAX_FILE_BYTES)
    return added + [path for path in doubtful if decode(contents.get(files[path].object_id, b"")) != texts[path]]
