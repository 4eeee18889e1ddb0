"""The page itself. Findings and costs are plain HTML; scripts add the filters, the map and the waterfall."""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup, escape
from pydantic_core import to_json

from ...common.visible import visible
from ...findings import Finding, Severity
from .. import handover, prose, wording
from ..advice import next_steps
from ..escapes import one_line, plain_html, plain_json
from ..permalinks import Permalinks
from ..report import Report, Turn
from ..timeline import read_timeline
from ..weaknesses import weakness
from .source import Sources
from .waterfall import Waterfall


def page(report: Report, folder: Path, turns: Mapping[str, Sequence[Turn]]) -> str:
    waterfall = Waterfall(read_timeline(folder, turns), report)
    severities = Counter(finding.severity for finding in report.findings)
    everything = [*report.findings, *report.rejected, *report.suppressed]
    excerpts = (each for lane in turns.values() for turn in lane for step in turn.steps for each in step.excerpts)
    html = _template().render(
        report=report,
        everything=everything,
        reporting_lanes=sorted({lane for finding in everything for lane in finding.lanes}),
        anchor=_Anchors(everything),
        sources=Sources(excerpts, everything),
        links=Permalinks(report.revision),
        next_steps=next_steps(report, folder),
        severities=[(severity, severities[severity]) for severity in Severity],
        gaps=list(wording.gaps(report)),
        waterfall=waterfall,
        trace_data=_embedded({"rows": waterfall.rows, "texts": list(waterfall.texts)}),
        coverage_data=_embedded(_files(report)),
    )
    return plain_html(html)


class _Anchors:
    """A finding's anchor is its id, so that a link still holds after a resume, even if the finding is merged."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        seen = Counter[str]()
        self._names: dict[int, str] = {}
        duplicates = [duplicate for finding in findings for duplicate in finding.duplicates]
        for finding in (*findings, *duplicates):
            name = f"finding-{quote(finding.id, safe='', errors='replace')}"
            self._names.setdefault(id(finding), f"{name}.{seen[name]}" if seen[name] else name)
            seen[name] += 1

    def __call__(self, finding: Finding) -> str:
        return self._names[id(finding)]


def _breakable(path: str) -> Markup:
    """On a narrow page, a path breaks after a slash rather than inside a name."""
    return Markup(re.sub(r"(?<=\w/)", "<wbr>", escape(visible(path))))


def _files(report: Report) -> list[dict[str, object]]:
    found = Counter(location.path for finding in report.findings for location in finding.locations[:1])
    return [
        {
            "path": one_line(path),
            "lines": file.lines,
            "read": file.lines_read,
            "unread": file.unread,
            "unreadFunctions": wording.some(file.unread_functions, 8),
            "findings": found[path],
        }
        for path, file in report.coverage.files.items()
    ]


def _embedded(data: object) -> Markup:
    """JSON that cannot end the script element that holds it."""
    return Markup(plain_json(to_json(data).decode()).replace("<", r"\u003c"))


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        finalize=lambda value: visible(value) if type(value) is str else value,
    )
    style, script = _bundle("styles"), _bundle("scripts")
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    environment.globals.update(
        wording=wording,
        prose=prose,
        weakness=weakness,
        handover=handover,
        style=style,
        script=script,
        policy=Markup(policy),
    )
    environment.filters.update(one_line=one_line, breakable=_breakable, grouped="{:,}".format, percent="{:.0%}".format)
    return environment.get_template("page.jinja")


def _bundle(folder: str) -> Markup:
    """The folder's files as one text. Its `page` file goes first, since the others build on it."""
    parts = sorted(
        files(__package__).joinpath(folder).iterdir(), key=lambda part: (not part.name.startswith("page."), part.name)
    )
    return Markup("\n".join(part.read_text("utf-8") for part in parts))


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
