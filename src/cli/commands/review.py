"""Posting a run's findings to a pull request."""

from functools import partial
from typing import Annotated

from typer import Option

from .. import options
from ..logs import log
from ..streams import print_document


def review(
    run: options.Run,
    pull: Annotated[int, Option(metavar="NUMBER", min=1, help="The pull request.")],
    repository: Annotated[
        str | None, Option(metavar="OWNER/NAME", help="Its repository. [default: $GITHUB_REPOSITORY]")
    ] = None,
) -> None:
    """Post a run's new findings to a GitHub pull request, as one review. It needs $GITHUB_TOKEN."""
    import anyio

    from ...api import load_report
    from ...review.post import post_review

    posted = anyio.run(partial(post_review, load_report(run), pull, repository=repository))
    if posted.url is None:
        log.info("No finding is new to this pull request, so nothing was posted.")
        return
    log.info("Posted a review: %d on the diff, %d in its body.", posted.inline, posted.in_body)
    print_document(f"{posted.url}\n")
