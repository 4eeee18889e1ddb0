"""Looking at a run that has ended or was killed."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ...common.listing import some
from .. import options
from ..exits import exit_for
from ..logs import log
from ..streams import console, print_document


def report(folder: options.Folder, report_format: options.ReportFormat = "text", fail_on: options.FailOn = None) -> int:
    """Rebuild a run's reports from its journal, and print one."""
    from ...api import load_report
    from ..outcome import advise, show

    rebuilt = load_report(folder)
    show(rebuilt, report_format)
    advise(rebuilt, fail_on)
    return exit_for(rebuilt, fail_on)


def trace(
    folder: options.Folder,
    lane: Annotated[str | None, Option(metavar="NAME", help="Show all that this lane called and was shown.")] = None,
) -> None:
    """Show a run's lanes, turns and tool calls as a tree."""
    from ...api import load_turns
    from ...reports.terminal.trace import print_trace

    print_trace(folder, console(), lane, load_turns(folder))


def baseline(
    run: options.Run,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write this file, or update it. An update accepts nothing unasked.")
    ] = None,
    accept: Annotated[
        list[str] | None, Option(metavar="ID", help="Accept this finding, or `all` that are in force. Repeatable.")
    ] = None,
    reason: Annotated[str, Option(metavar="TEXT", help="Why you accept them.")] = "",
    prune: Annotated[bool, Option("--prune", help="Drop the entries that are fixed, with their reasons.")] = False,
) -> None:
    """Accept a run's findings, in a file for --baseline."""
    from ...api import load_report
    from ...orchestrator.baseline.writing import write_baseline

    audited = load_report(run)
    update = write_baseline(audited, out, accept=accept or (), reason=reason, prune=prune)
    if not audited.complete:
        log.warning("That audit is incomplete, so a later one may find more.")
    if out is None:
        print_document(update.text)
        return
    log.info("Wrote %s: %d accepted, %d dropped as fixed.", out, len(update.accepted), len(update.dropped))
    if update.accepted and not accept and not reason:
        log.info("Give each entry a reason, and delete those that you mean to fix.")
    if update.in_force:
        log.warning("Not accepted: %s. To accept one, add --accept ID --reason TEXT.", some(update.in_force))
    if update.fixed:
        log.info("Fixed, and kept for their reasons: %s. To drop them, add --prune.", some(update.fixed))


def runs(
    prune: Annotated[
        float | None, Option(metavar="DAYS", help="Delete those that have not been written to for this long.")
    ] = None,
    output: options.TextOrJson = "text",
) -> None:
    """List the runs in your state directory. They hold source, and only --prune deletes them."""
    from rich.filesize import decimal

    from ...orchestrator.runs import list_runs, prune_runs
    from ...reports.escapes import json_text, one_line
    from ...reports.wording import count, dollars

    listed = list_runs() if prune is None else prune_runs(prune)
    if output == "json":
        print_document(json_text([run.model_dump(mode="json") for run in listed], indent=2))
        return
    for run in listed:
        status = {True: "complete", False: "incomplete", None: "no report"}[run.complete]
        found, cost = ("", "") if run.findings is None else (count(run.findings, "finding"), dollars(run.cost_usd or 0))
        print_document(
            f"{run.used_at.astimezone():%Y-%m-%d %H:%M}  {decimal(run.size_bytes):>9}  {status:<10}  {found:>12}  "
            f"{cost:>7}  {(run.commit or '')[:8]:<8}  {one_line(str(run.folder))}\n"
        )
    size = decimal(sum(run.size_bytes for run in listed))
    log.info("%s %s, %s in all.", "Listed" if prune is None else "Deleted", count(len(listed), "run"), size)
