"""A report as text in each format, and as the files of a run folder."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, get_args

from rich.console import Console

from ..common.errors import StorageError
from ..common.files import write_atomically
from . import wording
from .escapes import json_text
from .markdown.comment import comment
from .markdown.document import document
from .report import Report, Turn
from .sarif import sarif
from .terminal.findings import print_report

Format = Literal["text", "json", "markdown", "markdown-full", "sarif"]


def render(report: Report, format: Format) -> str:  # noqa: A002
    """The whole report, ending in a newline, and safe to print to a terminal or a CI log."""
    match format:
        case "text":
            text = io.StringIO()
            print_report(report, Console(file=text, width=100, color_system=None, force_jupyter=False))
            return text.getvalue()
        case "json":
            lead = {"complete": report.complete, "summary": [wording.headline(report), *wording.cautions(report)]}
            return json_text(lead | report.model_dump(mode="json"))
        case "markdown":
            return comment(report)
        case "markdown-full":
            return document(report)
        case "sarif":
            return sarif(report)
        case _:
            raise ValueError(f"There is no format {format!r}. Take one of: {', '.join(get_args(Format))}.")


def write_reports(report: Report, folder: Path, turns: Mapping[str, Sequence[Turn]]) -> None:
    """Write the four report files. JSON goes first, so that the result is safe whatever befalls the others."""
    from .html.page import page

    try:
        write_atomically(folder / "report.json", render(report, "json"))
        write_atomically(folder / "report.md", render(report, "markdown-full"))
        write_atomically(folder / "report.sarif", render(report, "sarif"))
        write_atomically(folder / "report.html", page(report, folder, turns))
    except OSError as error:
        remedy = "Put that right, then run `laneaudit report` on the folder."
        raise StorageError(f"Could not write the reports in {folder}: {error.strerror}. {remedy}") from error
