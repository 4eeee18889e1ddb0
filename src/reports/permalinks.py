"""Addresses of the audited commit, and of lines in it, on the repository's code host."""

from urllib.parse import quote, urlsplit

from ..codebase.repository import Revision
from ..codebase.repository.disk import lineage
from ..findings import Location

# By a word in the host's name: the page of a commit, and that of some lines. Other hosts mostly follow GitHub.
_GITHUB = "/commit/{commit}", "/blob/{commit}/{path}{plain}#L{start}-L{end}"
_GITEA = "/commit/{commit}", "/src/commit/{commit}/{path}#L{start}-L{end}"
_HOSTS = {
    "gitlab": ("/-/commit/{commit}", "/-/blob/{commit}/{path}{plain}#L{start}-{end}"),
    "bitbucket.org": ("/commits/{commit}", "/src/{commit}/{path}#lines-{start}:{end}"),
    "dev.azure.com": (
        "/commit/{commit}",
        "?path=/{path}&version=GC{commit}&line={start}&lineEnd={after}&lineStartColumn=1&lineEndColumn=1",
    ),
    "codeberg": _GITEA,
    "forgejo": _GITEA,
    "gitea": _GITEA,
}


class Permalinks:
    """Each method gives None where a link would lead nowhere, or to other code than was audited."""

    def __init__(self, revision: Revision | None) -> None:
        self._revision = revision
        self._uncommitted = frozenset(revision.uncommitted if revision else ())
        host = urlsplit(revision.url or "").netloc.lower() if revision else ""
        self._commit, self._lines = next((forms for word, forms in _HOSTS.items() if word in host), _GITHUB)

    def commit(self) -> str | None:
        revision = self._revision
        return revision.url + self._commit.format(commit=revision.commit) if revision and revision.url else None

    def place(self, location: Location) -> str | None:
        revision = self._revision
        if not (revision and revision.url and self._uncommitted.isdisjoint(lineage(location.path))):
            return None
        address = revision.url + self._lines.format(
            commit=revision.commit,
            path=quote(revision.folder + location.path, errors="replace"),
            # A rendered document has no lines to point at.
            plain="?plain=1" if location.path.lower().endswith((".md", ".mdx", ".rst", ".ipynb", ".svg")) else "",
            start=location.start_line,
            end=location.end_line,
            after=location.end_line + 1,
        )
        return address.removesuffix(f"-L{location.start_line}")
