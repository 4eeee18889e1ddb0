"""The few calls of GitHub's REST API that a review needs."""

import os
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count
from typing import Literal, TypeVar
from urllib.parse import quote

import httpx2
from pydantic import TypeAdapter, ValidationError

from ..codebase.repository.text import decode
from ..common.errors import SetupError
from ..common.records import Record
from ..common.visible import unbroken

Reply = TypeVar("Reply")

TIMEOUT_S = 60
_PAGE = 100
_ADVICE = {
    401: "Check the token.",
    403: "The token needs `pull-requests: write`, which a workflow run for a fork does not get.",
    404: "Check the repository and the number, and that the token may see them.",
}


class RefusedError(SetupError):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(f"GitHub answered {status}: {unbroken(reason):.300}. {_ADVICE.get(status, 'Try again.')}")
        self.status = status


class Comment(Record):
    """On lines of the head commit, which must lie within one hunk of the diff."""

    path: str
    body: str
    line: int
    side: Literal["RIGHT"] = "RIGHT"
    start_line: int | None = None
    start_side: Literal["RIGHT"] | None = None


class Review(Record):
    commit_id: str
    body: str
    comments: list[Comment]
    event: Literal["COMMENT"] = "COMMENT"


class _Commit(Record):
    sha: str


class _Pull(Record):
    head: _Commit


class _File(Record):
    filename: str
    patch: str = ""


class _User(Record):
    login: str
    type: str = "User"


class _Post(Record):
    user: _User | None = None
    body: str | None = None
    html_url: str = ""


class _Failure(Record):
    message: str


class PullRequest:
    def __init__(self, client: httpx2.AsyncClient, repository: str, number: int) -> None:
        self._client = client
        self._repository, self._pull = f"repos/{repository}", f"repos/{repository}/pulls/{number}"

    async def head(self) -> str:
        return _parsed(_Pull, await self._send("GET", self._pull)).head.sha

    async def patches(self) -> dict[str, str]:
        """By path. That of a binary or a very large change is empty."""
        return {file.filename: file.patch for file in await self._all(list[_File], "files")}

    async def text(self, path: str, commit: str) -> str | None:
        """None if GitHub has no such commit or file, or will not serve it."""
        address = f"{self._repository}/contents/{quote(path)}?ref={quote(commit)}"
        try:
            return decode(await self._send("GET", address, accept="application/vnd.github.raw+json"))
        except RefusedError:
            return None

    async def own_posts(self) -> list[str]:
        """What this token's owner has written in reviews. Anyone else could write a mark to keep a finding out."""
        try:
            login = _parsed(_User, await self._send("GET", "user")).login
        except RefusedError as error:
            if error.status != httpx2.codes.FORBIDDEN:
                raise
            # The token of a workflow or an app may not ask who it is, and posts as a bot.
            login = None
        posts = [*await self._all(list[_Post], "reviews"), *await self._all(list[_Post], "comments")]
        return [
            post.body
            for post in posts
            if post.body and post.user and (post.user.login == login if login else post.user.type == "Bot")
        ]

    async def post(self, review: Review) -> str:
        """Returns the review's address."""
        reply = await self._send("POST", f"{self._pull}/reviews", review.model_dump(exclude_none=True))
        return _parsed(_Post, reply).html_url

    async def _all(self, kind: type[list[Reply]], what: str) -> list[Reply]:
        items: list[Reply] = []
        for page in count(1):
            items += _parsed(kind, await self._send("GET", f"{self._pull}/{what}?per_page={_PAGE}&page={page}"))
            if len(items) < page * _PAGE:
                break
        return items

    async def _send(
        self, method: str, path: str, body: object = None, accept: str = "application/vnd.github+json"
    ) -> bytes:
        try:
            reply = await self._client.request(method, path, json=body, headers={"Accept": accept})
        except httpx2.HTTPError as error:
            raise SetupError(f"Cannot reach {self._client.base_url.host}: {error or type(error).__name__}.") from None
        if reply.is_success:
            return reply.content
        try:
            reason = _Failure.model_validate_json(reply.content).message
        except ValidationError:
            reason = reply.reason_phrase
        raise RefusedError(reply.status_code, reason.rstrip("."))


@asynccontextmanager
async def pull_request(
    number: int, repository: str | None, token: str | None, api_url: str | None
) -> AsyncIterator[PullRequest]:
    """What is not given comes from the variables that GitHub Actions sets, and never from the audited repository."""
    repository = repository or os.environ.get("GITHUB_REPOSITORY", "")
    token = (token or os.environ.get("GITHUB_TOKEN", "")).strip()
    api_url = api_url or os.environ.get("GITHUB_API_URL") or "https://api.github.com"
    if not re.fullmatch(r"[\w-]+/[\w.-]+", repository, re.ASCII):
        raise SetupError("Name the repository as OWNER/NAME, with --repository or in GITHUB_REPOSITORY.")
    if not re.fullmatch(r"[!-~]+", token):
        raise SetupError("Set GITHUB_TOKEN to a token that may write to pull requests.")
    headers = {"Authorization": f"Bearer {token}", "User-Agent": "laneaudit"}
    try:
        client = httpx2.AsyncClient(base_url=api_url, headers=headers, timeout=TIMEOUT_S)
    except httpx2.InvalidURL as error:
        raise SetupError(f"GITHUB_API_URL is not an address: {error}.") from None
    async with client:
        yield PullRequest(client, repository, number)


def _parsed(kind: type[Reply], content: bytes) -> Reply:
    try:
        return TypeAdapter(kind).validate_json(content)
    except ValidationError:
        raise SetupError("The reply was not one of GitHub's API. Check GITHUB_API_URL.") from None
