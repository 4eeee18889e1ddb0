"""Looking at a run that has ended or was killed."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ...common.errors import SetupError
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
        Path | None, Option(metavar="FILE", help="Write or update this file, keeping the reasons in it.")
    ] = None,
) -> None:
    """Accept a run's findings, in a file for --baseline."""
    from ...api import load_report
    from ...common.files import write_atomically
    from ...orchestrator.baseline import baseline_text, read_baseline

    if out and out.suffix.lower() == ".json":
        raise SetupError(f"A baseline is TOML. Give --out a name such as baseline.toml, not {out.name}.")
    accepted = load_report(run)
    if not accepted.complete:
        log.warning("That audit is incomplete, so a later one may find more.")
    text = baseline_text(accepted, read_baseline(out) if out and out.exists() else None)
    if out is None:
        print_document(text)
        return
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(out, text)
    except OSError as error:
        raise SetupError(f"Cannot write the baseline {out}: {error.strerror}.") from None
    log.info("Wrote %s. Give each entry a reason, and delete those that you mean to fix.", out)
