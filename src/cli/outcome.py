"""The end of a run: its report on standard output, and how to go on from it on standard error."""

from ..reports.advice import next_steps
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
    for step in next_steps(report, folder, fail_on):
        log.warning("%s", " ".join(filter(None, step)))
