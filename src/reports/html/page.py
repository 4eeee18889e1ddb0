"""The page itself. Findings and costs are plain HTML; scripts add the filters, the map and the waterfall."""

import base64
import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC
from functools import cache
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup
from pydantic_core import to_json

from ...common.visible import visible
from ...findings import Severity
from .. import prose, wording
from ..escapes import one_line, plain_html, plain_json
from ..report import Report, Turn
from ..timeline import read_timeline
from ..weaknesses import weakness
from .source import highlighted
from .waterfall import Waterfall


def page(report: Report, folder: Path, turns: Mapping[str, Sequence[Turn]]) -> str:
    waterfall = Waterfall(read_timeline(folder, turns), report)
    severities = Counter(finding.severity for finding in report.findings)
    html = _template().render(
        report=report,
        started=f"{report.started_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC",
        severities=[(severity, severities[severity]) for severity in Severity],
        gaps=list(wording.gaps(report)),
        waterfall=waterfall,
        trace_data=_embedded({"rows": waterfall.rows, "texts": list(waterfall.texts)}),
        coverage_data=_embedded(_files(report)),
    )
    return plain_html(html)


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
        highlighted=highlighted,
        style=style,
        script=script,
        policy=Markup(policy),
    )
    environment.filters.update(one_line=one_line, grouped="{:,}".format, percent="{:.0%}".format)
    return environment.get_template("page.jinja")


def _bundle(folder: str) -> Markup:
    """The folder's files as one text. Its `page` file goes first, since the others build on it."""
    parts = sorted(
        files(__package__).joinpath(folder).iterdir(), key=lambda part: (not part.name.startswith("page."), part.name)
    )
    return Markup("\n".join(part.read_text("utf-8") for part in parts))


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
