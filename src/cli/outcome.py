"""The end of a run: its report on standard output, and how to go on from it on standard error."""

import math
import shlex
from pathlib import Path

from ..lanes.spec import Ending
from ..reports.formats import Format, render
from ..reports.report import Report
from ..reports.terminal.findings import print_report
from .logs import log
from .streams import console, print_document


def show(report: Report, report_format: Format) -> None:
    if report_format == "text":
        print_report(report, console())
    else:
        print_document(render(report, report_format))


def advise(report: Report, fail_on: str | None) -> None:
    if not (folder := report.folder):
        return
    log.info("Reports: %s", folder / "report.html")
    if report.complete:
        return
    endings = {lane.ending for lane in report.lanes.values() if not lane.ending.complete}
    if Ending.REFUSED in endings:
        log.warning("A refused lane is not tried again. Audit its part anew, with another focus or --model.")
    # A cap that is too low need not stop any lane: it may have kept part of the scope out of the plan.
    cut_short = report.interrupted or bool(endings - {Ending.REFUSED})
    if cut_short and Ending.OUT_OF_MONEY not in endings:
        log.warning("To go on: %s", resume_command(folder, fail_on))
    elif cut_short or report.usd_to_finish or not endings:
        log.warning("To go on with a higher cap: %s", resume_command(folder, fail_on, _next_cap(report)))


def resume_command(folder: Path, fail_on: str | None, max_usd: int | None = None) -> str:
    """The gate is not stored with the run, so it is given again."""
    cap, gate = f" --max-usd {max_usd}" if max_usd else "", f" --fail-on {fail_on}" if fail_on else ""
    return f"laneaudit resume {shlex.quote(str(folder))}{cap}{gate}"


def _next_cap(report: Report) -> int:
    """Whole dollars, and one to spare: a request is sent only while its worst case still fits."""
    return math.ceil(report.max_usd + (report.usd_to_finish or report.max_usd)) + 1
