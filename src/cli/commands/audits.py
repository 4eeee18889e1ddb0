"""Planning an audit, running it, and going on with it."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Option

from .. import groups, options
from ..groups import Keywords, takes
from ..streams import console, print_document

if TYPE_CHECKING:
    from ..foreground import Foreground


@takes(foreground=groups.foreground, subject=groups.subject, models=groups.models, workers=groups.workers)
def audit(
    *,
    subject: Keywords,
    models: Keywords,
    concurrency: Annotated[int, Option(metavar="N", help="How many lanes run at once.")] = 16,
    workers: Keywords,
    out: options.Out = None,
    foreground: "Foreground",
) -> int:
    """Audit a repository."""
    from ...api import run_audit

    return foreground.run(partial(run_audit, **subject, **models, **workers, concurrency=concurrency, out=out))


@takes(subject=groups.subject, models=groups.models)
def plan(subject: Keywords, models: Keywords, output: options.TextOrJson = "text") -> None:
    """Show an audit's lanes, scope and cost. Needs no key."""
    import anyio

    from ...api import plan_audit
    from ...reports.escapes import plain_json
    from ...reports.terminal.plan import print_plan

    planned = anyio.run(partial(plan_audit, **subject, **models))
    if output == "json":
        print_document(plain_json(planned.model_dump_json(indent=2, ensure_ascii=True)) + "\n")
    else:
        print_plan(planned, console())


@takes(foreground=groups.foreground, workers=groups.workers)
def resume(
    folder: options.Folder,
    *,
    max_usd: options.NewCap = None,
    workers: Keywords,
    foreground: "Foreground",
) -> int:
    """Go on with a run, or attach to one on workers. No finished reply is bought again."""
    from ...api import resume_audit

    return foreground.run(partial(resume_audit, folder, max_usd=max_usd, **workers))
