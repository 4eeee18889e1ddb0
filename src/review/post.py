"""Posting the review: what is new, each finding on its lines if the diff shows them, and the others in the body."""

from collections.abc import Sequence
from dataclasses import dataclass
from http import HTTPStatus

from ..findings import Finding
from ..reports.report import Report
from . import wording
from .diff import FileDiff, moved_lines, shown_lines
from .github import Comment, PullRequest, RefusedError, Review, pull_request
from .marks import unposted

MAX_COMMENTS = 50
"""More would bury a pull request. The least severe findings go in the body."""


@dataclass(frozen=True)
class PostedReview:
    """Where a report's findings went, as counts. `url` is None if nothing was new, so that nothing was posted."""

    url: str | None
    inline: int
    in_body: int
    earlier: int


async def post_review(
    report: Report, pull: int, *, repository: str | None = None, token: str | None = None, api_url: str | None = None
) -> PostedReview:
    """Post the findings that no earlier review of pull request number `pull` has named, as one review on GitHub.

    `repository` (OWNER/NAME), `token` and `api_url` default to GITHUB_REPOSITORY, GITHUB_TOKEN and GITHUB_API_URL.
    Raises `SetupError` if one is missing or GitHub refuses. It is always safe to call again.
    """
    async with pull_request(pull, repository, token, api_url) as request:
        head = await request.head()
        new = unposted(report, await request.own_posts())
        if not new:
            return PostedReview(None, 0, 0, len(report.findings))

        async def post(comments: list[Comment], others: Sequence[Finding]) -> PostedReview:
            review = Review(commit_id=head, body=wording.body(report, len(comments), others), comments=comments)
            return PostedReview(await request.post(review), len(comments), len(others), len(report.findings) - len(new))

        comments, others = await _place(report, new, request, head)
        try:
            return await post(comments, others)
        except RefusedError as error:
            # A push in the meantime can move a comment out of the diff.
            if error.status != HTTPStatus.UNPROCESSABLE_ENTITY or not comments:
                raise
            return await post([], new)


async def _place(
    report: Report, findings: Sequence[Finding], request: PullRequest, head: str
) -> tuple[list[Comment], list[Finding]]:
    """The comments, and the findings that get none."""
    patches = await request.patches()
    diffs: dict[str, FileDiff] = {}
    comments: list[Comment] = []
    others = []
    for finding in findings:
        path = finding.locations[0].path if finding.locations else ""
        if not (patch := patches.get(report.prefix + path)) or len(comments) == MAX_COMMENTS:
            others.append(finding)
            continue
        if path not in diffs:
            diffs[path] = await _file_diff(report, path, patch, request, head)
        if span := diffs[path].span(finding.locations[0]):
            here = {part.path for part in finding.replacements} == {path}
            suggestion = diffs[path].suggestion(finding.replacements) if here else None
            comments.append(wording.comment(report, finding, report.prefix + path, span, suggestion))
        else:
            others.append(finding)
    return comments, others


async def _file_diff(report: Report, path: str, patch: str, request: PullRequest, head: str) -> FileDiff:
    shown, revision = shown_lines(patch), report.revision
    if not revision or path in revision.uncommitted:
        return FileDiff(shown, None)
    if revision.commit == head:
        return FileDiff(shown, {number: number for number in shown})
    audited, now = [await request.text(report.prefix + path, commit) for commit in (revision.commit, head)]
    return FileDiff(shown, None if audited is None or now is None else moved_lines(audited, now))
