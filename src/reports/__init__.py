"""What people see of an audit: the terminal, JSON, Markdown, SARIF and HTML, all drawn from one `Report`."""

from .escapes import plain
from .formats import Format, render, write_atomically, write_reports
from .terminal.findings import print_report
from .terminal.plan import print_plan
from .terminal.trace import print_trace

__all__ = [
    "Format",
    "plain",
    "print_plan",
    "print_report",
    "print_trace",
    "render",
    "write_atomically",
    "write_reports",
]
